//! A ray in a mesh's unit frame, which culls the BVH's nodes and triangles in f32.

use super::surface::Surface;
use super::tree::{Leaf, Node, Region};
use crate::math::Vec3;
use crate::math::simd::*;

pub(crate) struct RayCull {
    origin: [f32; 3],
    /// An orthonormal basis whose last vector is the ray's direction.
    frame: [[f32; 3]; 3],
    margin: f32,
    /// How far `origin` is along the real ray. Starting at the bounding sphere preserves f32
    /// precision.
    pub skipped: f64,
}

impl RayCull {
    /// From a ray with a unit direction, in the mesh's own coordinates. `slack` is any error in its
    /// origin. Returns `None` if it misses the bounding sphere.
    #[inline(always)]
    pub fn new(mesh: &Surface, origin: &Vec3, direction: &Vec3, slack: f64) -> Option<Self> {
        let offset = origin - mesh.center;
        let margin = mesh.margin() + slack + 1e-14 * offset.amax();
        let radius = mesh.radius + margin;
        let nearest = -offset.dot(direction);
        if (offset + direction * nearest.max(0.0)).norm_squared() > radius * radius {
            return None;
        }
        let skipped = (nearest - radius).max(0.0);
        let unit = 1.0 / mesh.radius;
        let [x, y, z]: [f32; 3] = direction.cast::<f32>().into();
        // An orthonormal basis with no branch (Duff et al. 2017).
        let sign = 1f32.copysign(z);
        let a = -1.0 / (sign + z);
        let b = x * y * a;
        Some(Self {
            origin: ((offset + direction * skipped) * unit).cast::<f32>().into(),
            frame: [
                [1.0 + sign * x * x * a, sign * b, -sign * x],
                [b, sign + y * y * a, -y],
                [x, y, z],
            ],
            margin: (margin * unit).min(1e6) as f32,
            skipped,
        })
    }

    /// Where the ray enters each OBB, and a bit for each OBB that it hits no later than `limit`.
    #[inline(always)]
    pub fn entries<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (f32x8<S>, u64) {
        let axes = Vec3x8::load_three(simd, &node.axes);
        let center = Vec3x8::load(simd, &node.center) - Vec3x8::splat(simd, self.origin);
        let half = Vec3x8::load(simd, &node.half) + Vec3x8::splat(simd, [self.margin; 3]);
        let speed = Vec3x8::splat(simd, self.frame[2]).along(&axes);
        let [first, last] = slabs(center.along(&axes), half, speed);
        (first, first.max(0.0).simd_le(last.min(limit)).to_bitmask())
    }
}

impl Region for RayCull {
    #[inline(always)]
    fn obbs<S: Simd>(&self, simd: S, node: &Node) -> u64 {
        self.entries(simd, node, f32::MAX).1
    }

    /// A ray misses a triangle that is behind it, or two of whose edges it passes in opposite senses.
    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        let origin = Vec3x8::splat(simd, self.origin);
        let frame = Vec3x8::splat_three(simd, &self.frame);
        let [a, b, c] = Vec3x8::load_three(simd, &leaf.corners);
        let [ax, ay, az] = (a - origin).along(&frame).0;
        let [bx, by, bz] = (b - origin).along(&frame).0;
        let [cx, cy, cz] = (c - origin).along(&frame).0;
        let (u, v, w) = (ax * by - ay * bx, bx * cy - by * cx, cx * ay - cy * ax);
        let size = ax.abs() + ay.abs() + bx.abs() + by.abs() + cx.abs() + cy.abs();
        let opposed = u.max(v).max(w).min(-u.min(v).min(w));
        let passes = opposed.simd_le((size + self.margin) * self.margin);
        (passes & az.max(bz).max(cz).simd_ge(-self.margin)).to_bitmask()
    }
}
