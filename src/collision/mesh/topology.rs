//! Whether a mesh is closed, and which of its triangles bound its solid.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Closure {
    /// Some triangle with an area is in no closed piece.
    Open,
    /// Closed, but its triangles are not wound consistently.
    Unoriented,
    /// Closed, and every edge is run along equally often in both directions.
    Oriented,
}

/// What a triangle is to the solid. Every triangle is part of the surface, whatever its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It bounds the solid.
    Solid,
    /// It has the corners of an earlier triangle.
    Repeat,
    /// It has the solid on both sides.
    Inner,
    /// It is in no closed piece.
    Loose,
}

pub(crate) const NO_PIECE: u32 = u32::MAX;

#[derive(Clone)]
pub(crate) struct Topology {
    pub closure: Closure,
    /// Whether it has a closed piece, as even an open mesh may.
    pub has_solid: bool,
    /// 1 if the solid's triangles face outwards, -1 if inwards, and 0 if they cannot be made to agree.
    pub facing: i8,
    /// Empty if every triangle has the same role.
    pub(super) roles: Vec<Role>,
    /// Each triangle's closed piece, if it bounds the solid. Empty unless there are several pieces.
    pub pieces: Vec<u32>,
}

impl Topology {
    /// For a mesh that is either all solid or all open.
    pub(super) fn plain(closure: Closure, facing: i8) -> Self {
        let (has_solid, facing) =
            (closure != Closure::Open, if closure == Closure::Unoriented { 0 } else { facing });
        Self { closure, has_solid, facing, roles: Vec::new(), pieces: Vec::new() }
    }

    #[inline]
    pub fn role(&self, face: u32) -> Role {
        let of_all = if self.has_solid { Role::Solid } else { Role::Loose };
        self.roles.get(face as usize).copied().unwrap_or(of_all)
    }

    #[inline]
    pub fn bounds_solid(&self, face: u32) -> bool {
        self.role(face) == Role::Solid
    }

    /// Whether a point with this winding number is in the solid.
    pub fn is_inside(&self, winding: i32) -> bool {
        // Unlike parity, any winding also counts the space where two pieces overlap.
        if self.facing == 0 { winding % 2 != 0 } else { winding != 0 }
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
}
