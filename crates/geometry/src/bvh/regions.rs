//! The parts of space that a mesh's tree is searched for, in its unit frame.

use super::surface::Surface;
use super::tree::{Leaf, Node, Region};
use crate::math::Vec3;
use crate::math::simd::*;

/// The points at least `limit` along a unit direction.
pub(crate) struct BeyondPlane {
    pub direction: [f32; 3],
    pub limit: f32,
}

impl BeyondPlane {
    /// Converts a half-space from the mesh's own coordinates. Returns `None` if the mesh lies
    /// wholly outside it.
    pub fn clipped_to(mesh: &Surface, direction: &Vec3, limit: f64) -> Option<Self> {
        let limit = limit - mesh.center.dot(direction) - mesh.margin();
        let direction = direction.cast::<f32>().into();
        let limit = (limit / mesh.radius).max(-2.0) as f32;
        (mesh.support.bound(direction) >= limit).then_some(Self { direction, limit })
    }
}

impl Region for BeyondPlane {
    #[inline(always)]
    fn obbs<S: Simd>(&self, simd: S, node: &Node) -> u64 {
        node.support(simd, Vec3x8::splat(simd, self.direction)).simd_ge(self.limit).to_bitmask()
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        leaf.support(simd, Vec3x8::splat(simd, self.direction)).simd_ge(self.limit).to_bitmask()
    }
}

/// Where the other mesh can be: within its bounding sphere, and within its support bound.
pub(crate) struct Cap {
    pub beyond: BeyondPlane,
    pub center: [f32; 3],
    pub radius: f32,
}

impl Region for Cap {
    #[inline(always)]
    fn obbs<S: Simd>(&self, simd: S, node: &Node) -> u64 {
        let gap = node.distance_squared(simd, Vec3x8::splat(simd, self.center));
        self.beyond.obbs(simd, node) & gap.simd_le(self.radius * self.radius).to_bitmask()
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        // Any direction may show that a triangle misses the sphere. The one from the triangle's
        // middle to the sphere's centre nearly always does, if any can.
        let [a, b, c] = Vec3x8::load_three(simd, &leaf.corners);
        let center = Vec3x8::splat(simd, self.center);
        let to_center = [center - a, center - b, center - c];
        let axis = to_center[0] + to_center[1] + to_center[2];
        let [a, b, c] = axis.along(&to_center).0;
        let near = a.min(b).min(c).simd_le(axis.dot(axis).sqrt() * self.radius);
        self.beyond.triangles(simd, leaf) & near.to_bitmask()
    }
}
