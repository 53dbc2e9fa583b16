//! What the overlap queries need to know about each vertex. It is built when first used.

use super::Mesh;
use crate::base::Vec3;

/// A vertex moves at most this many times as far as its faces do when the solid is shrunk.
const MAX_INSET: f64 = 20.0;

/// The triangles of the solid around each vertex.
pub(crate) struct Adjacency {
    starts: Vec<u32>,
    faces: Vec<u32>,
}

impl Adjacency {
    pub(super) fn of(mesh: &Mesh) -> Self {
        let corners =
            || mesh.solid_faces().flat_map(|face| mesh.faces[face as usize].map(|at| (at, face)));
        let mut starts = vec![0; mesh.vertices.len() + 1];
        corners().for_each(|(vertex, _)| starts[vertex as usize] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut faces = vec![0; starts[mesh.vertices.len()] as usize];
        for (vertex, face) in corners() {
            starts[vertex as usize] -= 1;
            faces[starts[vertex as usize] as usize] = face;
        }
        Self { starts, faces }
    }

    pub fn faces_at(&self, vertex: u32) -> &[u32] {
        &self.faces
            [self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }
}

/// For each vertex, a move that takes every triangle of the solid around it about one unit inwards,
/// or more.
pub(super) fn insets(mesh: &Mesh) -> Vec<Vec3> {
    let mut normals = Vec::new();
    let inset = |vertex: u32| {
        normals.clear();
        normals.extend(mesh.adjacency().faces_at(vertex).iter().filter_map(|&face| {
            let [a, b, c] = mesh.outward_corners(face).map(|at| mesh.vertices[at as usize]);
            // A needle's normal is only rounding error.
            (c - a).cross(&(b - a)).try_normalize(1e-9 * (b - a).norm() * (c - a).norm())
        }));
        // Each pass projects the move onto the constraints that it breaks.
        let mut inset = Vec3::zeros();
        for _ in 0..64 {
            let before = inset;
            for normal in &normals {
                let along = inset.dot(normal);
                inset += normal * if along < 0.9 { 1.0 - along } else { 0.0 };
            }
            if inset == before {
                break;
            }
        }
        inset.cap_magnitude(MAX_INSET)
    };
    (0..mesh.vertices.len() as u32).map(inset).collect()
}
