//! The distance between two shapes, and their closest points.

pub mod best;
mod descent;
mod size_mismatch;

use super::contains::contained_vertex;
use super::context::Context;
use super::inset_pair::InsetPair;
use super::pair::MeshPair;
use crate::bvh::front::FrontCache;
use crate::bvh::size_mismatch::SizeMismatch;
use crate::bvh::transform::RelativeTransforms;
use crate::math::Vec3;
use crate::math::simd::dispatch;
use crate::shape::collider::Placed;
use crate::triangle::distance::ClosestPoints;
use best::DistanceGoal;
use size_mismatch::SearchOutcome;

/// How near two shapes are.
#[derive(Clone, Copy)]
pub struct Separation {
    pub distance: f64,
    /// On each shape, in world coordinates.
    pub points: ClosestPoints,
}

/// The closest points of two solids, if they are within `limit`. A solid that is inside the other is
/// at distance 0. `cache` must be for the same two shapes.
pub fn distance(
    a: &Placed,
    b: &Placed,
    limit: f64,
    cache: &mut FrontCache,
    context: &mut Context,
) -> Option<Separation> {
    // The search's limit allows for rounding in the change of units. The final comparison decides.
    let local_limit = limit / a.scale * (1.0 + 1e-14);
    let points = closest_of_solids(&MeshPair::new(a, b), local_limit, cache, context)?;
    let distance = (points[0] - points[1]).norm() * a.scale;
    (distance <= limit).then(|| Separation { distance, points: points.map(|it| a.to_world(&it)) })
}

/// Like [`distance`] for two meshes, in the first one's coordinates.
pub(crate) fn closest_of_solids(
    pair: &MeshPair,
    limit: f64,
    cache: &mut FrontCache,
    context: &mut Context,
) -> Option<ClosestPoints> {
    match closest_of_surfaces(pair, DistanceGoal { limit, any: false }, cache, context) {
        Some([a, b]) if a == b => Some([a, b]),
        apart => {
            contained_vertex(&InsetPair::exact(pair), context).map(|point| [point; 2]).or(apart)
        }
    }
}

/// The closest points of two meshes' surfaces, if they are within the goal's limit.
pub fn closest_of_surfaces(
    pair: &MeshPair,
    goal: DistanceGoal,
    cache: &mut FrontCache,
    context: &mut Context,
) -> Option<ClosestPoints> {
    let transforms = RelativeTransforms::at_any_distance(pair);
    let is_near = cache.advance(pair, &transforms);
    // The intersection test detects crossing meshes far sooner, and costs little if they are apart.
    if !is_near {
        context.search(pair, &mut |a, b| {
            cache.faces = pair.faces_intersect(a, b).then_some([a, b]);
            cache.faces.is_some()
        });
    }
    if let Some(mismatch) = SizeMismatch::of(pair)
        && let SearchOutcome::Finished(found) =
            size_mismatch::nearest_to_small(mismatch, goal, cache, context)
    {
        return found;
    }
    dispatch!(context.traverser.level, simd => descent::search(simd, pair, &transforms, goal, cache, is_near, context))
}

/// A lower bound on the distance, from the support functions along the line of centres.
pub fn gap_along_centres(a: &Placed, b: &Placed) -> f64 {
    let pair = MeshPair::new(a, b);
    let axis = (pair.to_a(&pair.b.center) - pair.a.center).try_normalize(0.0).unwrap_or(Vec3::x());
    let supports = pair.a.support_bound(&axis)
        + pair.b.support_bound(&-pair.rotation.tr_mul(&axis)) * pair.scale;
    (pair.shift.dot(&axis) - supports - 1e-14 * pair.shift.amax()) * a.scale
}
