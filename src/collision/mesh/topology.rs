//! Whether a mesh is closed, and which connected components it has.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Closure {
    /// Some edge borders an odd number of triangles, so there is no inside.
    Open,
    /// Closed, but neighbouring triangles have inconsistent winding.
    Unoriented,
    /// Closed, and every edge is run along equally often in both directions.
    Oriented,
}

pub(crate) struct Topology {
    pub closure: Closure,
    /// One vertex of each connected component. A component that crosses no surface is wholly on the
    /// side where its seed is.
    pub seeds: Vec<u32>,
}

impl Topology {
    pub fn of(vertex_count: usize, faces: &[[u32; 3]]) -> Self {
        Self { closure: closure(faces), seeds: seeds(vertex_count, faces) }
    }
}

/// Sorted. An edge is its two ends in order, then one bit for the direction it is run along.
fn edges(faces: &[[u32; 3]]) -> Vec<u64> {
    let all = || {
        let ends =
            faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).filter(|(a, b)| a != b);
        ends.map(|(a, b)| u64::from(a.min(b)) << 33 | u64::from(a.max(b)) << 1 | u64::from(a < b))
    };
    // A counting sort by the lower end leaves only a handful at each vertex to sort.
    let mut ends =
        vec![0u32; faces.as_flattened().iter().max().map_or(0, |&last| last as usize + 1)];
    all().for_each(|edge| ends[(edge >> 33) as usize] += 1);
    let total = ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut edges = vec![0; total as usize];
    all().for_each(|edge| {
        let end = &mut ends[(edge >> 33) as usize];
        edges[*end as usize] = edge;
        *end += 1;
    });
    edges.chunk_by_mut(|a, b| a >> 33 == b >> 33).for_each(<[u64]>::sort_unstable);
    edges
}

/// The edges that border an odd number of triangles.
pub(crate) fn open_edges(faces: &[[u32; 3]]) -> Vec<[u32; 2]> {
    let edges = edges(faces);
    let odd = edges.chunk_by(|a, b| a >> 1 == b >> 1).filter(|uses| uses.len() % 2 == 1);
    odd.map(|uses| [(uses[0] >> 33) as u32, (uses[0] >> 1) as u32]).collect()
}

pub(super) fn closure(faces: &[[u32; 3]]) -> Closure {
    let edges = edges(faces);
    let mut closure = if edges.is_empty() { Closure::Open } else { Closure::Oriented };
    for uses in edges.chunk_by(|a, b| a >> 1 == b >> 1) {
        if uses.len() % 2 == 1 {
            return Closure::Open;
        }
        if 2 * uses.iter().filter(|&edge| edge & 1 == 1).count() != uses.len() {
            closure = Closure::Unoriented;
        }
    }
    closure
}

fn seeds(vertex_count: usize, faces: &[[u32; 3]]) -> Vec<u32> {
    fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
        while parents[vertex as usize] != vertex {
            parents[vertex as usize] = parents[parents[vertex as usize] as usize];
            vertex = parents[vertex as usize];
        }
        vertex
    }
    let mut parents: Vec<u32> = (0..vertex_count as u32).collect();
    let mut used = vec![false; vertex_count];
    for face in faces {
        let roots = face.map(|vertex| root(&mut parents, vertex));
        let least = roots[0].min(roots[1]).min(roots[2]);
        roots.iter().for_each(|&r| parents[r as usize] = least);
        used[least as usize] = true;
    }
    (0..vertex_count as u32).filter(|&v| used[v as usize] && parents[v as usize] == v).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TETRAHEDRON: [[u32; 3]; 4] = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];

    #[test]
    fn a_hole_opens_a_mesh_and_a_flipped_face_only_unorients_it() {
        assert_eq!(closure(&TETRAHEDRON), Closure::Oriented);
        assert_eq!(closure(&TETRAHEDRON[1..]), Closure::Open);
        let mut flipped = TETRAHEDRON;
        flipped[0].reverse();
        assert_eq!(closure(&flipped), Closure::Unoriented);
    }

    #[test]
    fn each_component_has_one_seed_and_an_unused_vertex_has_none() {
        assert_eq!(seeds(9, &[[0, 1, 2], [6, 7, 8], [2, 3, 4]]), [0, 6]);
    }
}
