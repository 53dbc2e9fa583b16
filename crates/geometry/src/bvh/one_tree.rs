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
        dispatch!(self.level, simd => mesh.tree().faces_in(simd, ray, &mut self.stack, visit));
    }

    /// The indices, ascending, of the vertices that lie at least `limit` along a unit direction.
    pub fn vertices_past(&mut self, mesh: &Surface, direction: &Vec3, limit: f64) -> &[u32] {
        self.vertices.clear();
        let Some(beyond) = BeyondPlane::clipped_to(mesh, direction, limit) else { return &[] };
        let is_past = |&vertex: &u32| {
            mesh.vertices.get(vertex as usize).is_some_and(|it| it.dot(direction) >= limit)
        };
        if let Some(lanes) = &mesh.lanes {
            let keep = |lane| self.vertices.extend(Some(lane as u32).filter(is_past));
            dispatch!(self.level, simd => lanes.beyond(simd, beyond.direction, beyond.limit, keep));
            return &self.vertices;
        }
        let keep =
            |face| self.vertices.extend(mesh.faces[face as usize].into_iter().filter(is_past));
        dispatch!(self.level, simd => mesh.tree().faces_in(simd, &beyond, &mut self.stack, keep));
        self.vertices.sort_unstable();
        self.vertices.dedup();
        &self.vertices
    }
}
