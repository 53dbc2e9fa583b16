//! Rules out an impact by the solid of revolution that a turning mesh sweeps.
//!
//! A rotation keeps each point's distance from its axis and its height along that. So a shaft that turns in
//! its bore is cleared in one pass over the triangles, where a descent would follow each facet past each other.

use super::relative_motion::RelativeMotion;
use crate::bvh::aabb_tree::AabbTree;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::triangle::distance::on_triangle;

impl RelativeMotion<'_> {
    /// Whether exactly one of the meshes rotates.
    pub(super) fn has_one_axis(&self) -> bool {
        (self.angular_speeds[0] == 0.0) != (self.angular_speeds[1] == 0.0)
    }

    /// For a motion that [has one axis](Self::has_one_axis): whether no two triangles ever come near in both
    /// their distance from that axis and their height along it.
    pub(super) fn are_profiles_apart(&self) -> bool {
        let (start, turning) = (self.at(0.0), usize::from(self.angular_speeds[0] == 0.0));
        let (axis, pivot) = (start.angular_velocities[turning].normalize(), start.pivots[turning]);
        // The other mesh's translation, relative to the axis.
        let travel = self.translation_at_start() * [1.0, -1.0][turning];
        let (rise, drift) = (travel.dot(&axis), travel.cross(&axis).norm());
        let profile = |side: usize, face: u32| {
            let corners = if side == 0 {
                start.pair.a.triangle(face)
            } else {
                start.pair.triangle_of_b(face)
            };
            let heights = Vec3::from(corners.map(|it| (it - pivot).dot(&axis)));
            let flat = [0, 1, 2].map(|k| corners[k] - pivot - axis * heights[k]);
            let radii = [
                on_triangle(&Vec3::zeros(), &flat).norm(),
                flat.iter().map(Vec3::norm).fold(0.0, f64::max),
            ];
            if side == turning {
                return Aabb::new([radii[0], heights.min(), 0.0], [radii[1], heights.max(), 0.0]);
            }
            let (low, high) = (
                [radii[0] - drift, heights.min() + rise.min(0.0), 0.0],
                [radii[1] + drift, heights.max() + rise.max(0.0), 0.0],
            );
            Aabb::new(low, high).inflated(self.reach() + 1e-9 * (radii[1] + heights.amax()))
        };
        let faces = |side: usize| 0..[start.pair.a, start.pair.b][side].faces.len() as u32;
        let tree = AabbTree::new(&Vec::from_iter(faces(0).map(|face| profile(0, face))));
        !faces(1)
            .map(|face| profile(1, face))
            .any(|own| tree.any(&|aabb| aabb.overlaps(&own), &mut |_| true))
    }
}
