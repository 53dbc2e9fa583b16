//! The distance between a small mesh and a much larger one with coarse triangles.
//!
//! A simultaneous descent would open most of the small BVH, since the large one's OBBs and its
//! rounding margin are both as thick as the small mesh. Instead the large triangles are taken one at
//! a time, the nearest first, and the small BVH is searched for each in its own frame.

use super::best::ClosestSoFar;
use crate::bvh::axis_extents::AxisExtents;
use crate::bvh::best_first::{self, Bounds};
use crate::bvh::front::FrontCache;
use crate::bvh::prism::{Prism, least_extent};
use crate::bvh::size_mismatch::SizeMismatch;
use crate::bvh::tree::{Leaf, Node};
use crate::math::Vec3;
use crate::math::simd::*;
use crate::query::context::Context;
use crate::query::convex::gap::DistanceGoal;
use crate::triangle::distance::{ClosestPoints, on_triangle};

/// The large mesh may have this many triangles per unit of the squared ratio of the radii. With
/// more, too many are nearly as near as the nearest.
const MAX_FINENESS: f64 = 64.0;
/// Covers the f32 rounding of a distance that is far more than the small mesh's size.
const SHRINK: f32 = 1.0 - 1e-6;

/// The distance to one triangle, in the small mesh's unit frame.
struct ToTriangle {
    prism: Prism,
    /// From the small mesh's centre to the triangle, and the triangle's least extent that way.
    towards: [f32; 3],
    reach: f32,
}

impl ToTriangle {
    /// From the supports along the prism's axes, against its normal, and along `towards`.
    #[inline(always)]
    fn bounds<S: Simd>(&self, supports: [f32x8<S>; 6], limit: f32) -> (f32x8<S>, u64) {
        let [up, a, b, c, down, ahead] = supports;
        let Prism { low, high, .. } = &self.prism;
        let height = (-up + low[0]).max(-down - *high).max(0.0);
        let beside = (-a + low[1]).max(-b + low[2]).max(-c + low[3]).max(0.0);
        let bounds = (height * height + beside * beside).sqrt().max(-ahead + self.reach) * SHRINK;
        (bounds, bounds.simd_le(limit).to_bitmask())
    }

    #[inline(always)]
    fn directions<S: Simd>(&self, simd: S) -> [Vec3x8<S>; 6] {
        let [up, a, b, c] = self.prism.axes;
        let up = Vec3x8::splat(simd, up);
        let [a, b, c] = Vec3x8::splat_three(simd, &[a, b, c]);
        [up, a, b, c, -up, Vec3x8::splat(simd, self.towards)]
    }
}

impl Bounds for ToTriangle {
    #[inline(always)]
    fn of_obbs<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (f32x8<S>, u64) {
        let mut supports = [f32x8::splat(simd, 0.0); 6];
        for (support, direction) in supports.iter_mut().zip(self.directions(simd)) {
            *support = node.support(simd, direction);
        }
        self.bounds(supports, limit)
    }

    #[inline(always)]
    fn of_triangles<S: Simd>(&self, simd: S, leaf: &Leaf, limit: f32) -> (f32x8<S>, u64) {
        let mut supports = [f32x8::splat(simd, 0.0); 6];
        for (support, direction) in supports.iter_mut().zip(self.directions(simd)) {
            *support = leaf.support(simd, direction);
        }
        self.bounds(supports, limit)
    }
}

pub(super) enum SearchOutcome {
    /// With the closest points, if they are within the goal's limit.
    Finished(Option<ClosestPoints>),
    /// The large mesh is too fine, or there are too many near-ties.
    GaveUp,
}

/// Whatever the outcome, `cache` is left with the best pair of faces found.
#[inline(never)]
pub(super) fn nearest_to_small(
    mismatch @ SizeMismatch { pair, side }: SizeMismatch,
    goal: DistanceGoal,
    cache: &mut FrontCache,
    context: &mut Context,
) -> SearchOutcome {
    let small = mismatch.small();
    let large = mismatch.large();
    let (center, radius) = mismatch.sphere();
    if large.faces.len() as f64 > MAX_FINENESS * (large.radius / radius).powi(2) {
        return SearchOutcome::GaveUp;
    }
    let [own, other] = mismatch.scales();
    let margin = mismatch.margin();
    let mut best = ClosestSoFar::new(pair, goal, 1.0 / (small.radius * own), margin as f32);
    let counts = &mut context.counts;
    best.start_from(cache, counts);
    let level = context.traverser.level;
    let budget = AxisExtents::cost(pair);
    let mut stack = std::mem::take(&mut context.inner_stack);
    let is_over = |best: &ClosestSoFar| best.is_final || best.work > budget;
    let reach =
        |best: &ClosestSoFar| if is_over(best) { -1.0 } else { best.distance / other + radius };
    context.traverser.faces_near(large, &center, reach(&best), |face| {
        let triangle = mismatch.triangle(face);
        // Far from the meshes, the rounding of the pose grows with the distance.
        let margin = margin + 1e-14 * triangle[0].amax();
        let towards =
            on_triangle(&Vec3::zeros(), &triangle).try_normalize(1e-100).unwrap_or(Vec3::x());
        let ahead = least_extent(&triangle, &towards, margin);
        let towards = towards.cast::<f32>().into();
        counts.volumes += 1;
        best.work += 1;
        if (ahead - small.support.bound(towards)) * SHRINK <= best.cutoff {
            let prism = dispatch!(level, simd => Prism::of(simd, &triangle, margin));
            let cost = ToTriangle { prism, towards, reach: ahead };
            counts.volumes += LANES as u64;
            dispatch!(level, simd => best_first::search(simd, small.tree(), &cost, &mut stack, best.cutoff, |own, bound| {
                counts.triangles += 1;
                best.offer(if side == 0 { [own, face] } else { [face, own] }, bound);
                if is_over(&best) { -1.0 } else { best.cutoff }
            }));
        }
        reach(&best)
    });
    context.inner_stack = stack;
    let points = best.finish(cache);
    if best.is_final || best.work <= budget {
        SearchOutcome::Finished(points)
    } else {
        SearchOutcome::GaveUp
    }
}
