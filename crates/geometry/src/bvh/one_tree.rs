//! Traversals of one BVH that visit every face or vertex in a region.

use super::buffers::Traverser;
use super::ray::RayCull;
use super::regions::BeyondPlane;
use super::surface::Surface;
use crate::math::Vec3;
use crate::math::simd::*;

impl Traverser {
    /// Visits the faces that a ray may hit.
    pub fn faces_along(&mut self, mesh: &Surface, ray: &RayCull, visit: impl FnMut(u32)) {
        dispatch!(self.level, simd => mesh.tree.faces_in(simd, ray, &mut self.stack, visit));
    }

    /// The indices, ascending, of the vertices that lie at least `limit` along a unit direction.
    pub fn vertices_past(&mut self, mesh: &Surface, direction: &Vec3, limit: f64) -> &[u32] {
        self.vertices.clear();
        if let Some(beyond) = BeyondPlane::clipped_to(mesh, direction, limit) {
            dispatch!(self.level, simd => mesh.tree.faces_in(simd, &beyond, &mut self.stack, |face| {
                let corners = mesh.faces[face as usize].into_iter();
                self.vertices.extend(corners.filter(|&corner| mesh.vertices[corner as usize].dot(direction) >= limit));
            }));
        }
        self.vertices.sort_unstable();
        self.vertices.dedup();
        &self.vertices
    }
}
