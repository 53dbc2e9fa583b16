//! The triangles of a mesh's solid around each vertex.

use super::topology::Topology;
use crate::bvh::surface::Surface;

/// The triangles of the solid around each vertex.
pub(crate) struct Adjacency {
    starts: Vec<u32>,
    faces: Vec<u32>,
}

impl Adjacency {
    pub(super) fn of(mesh: &Surface, topology: &Topology) -> Self {
        Self::of_faces(mesh, || topology.solid_faces(mesh))
    }

    /// Of any of its triangles.
    pub fn of_faces<I: Iterator<Item = u32>>(mesh: &Surface, faces: impl Fn() -> I) -> Self {
        let corners = || faces().flat_map(|face| mesh.faces[face as usize].map(|at| (at, face)));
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
