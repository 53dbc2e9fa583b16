//! The closest points of two meshes, in the first one's coordinates.

use super::descent;
use super::size_mismatch::{self, SearchOutcome};
use crate::bvh::front::FrontCache;
use crate::bvh::size_mismatch::SizeMismatch;
use crate::bvh::transform::RelativeTransforms;
use crate::math::simd::dispatch;
use crate::query::contains::contained_vertex;
use crate::query::context::Context;
use crate::query::convex::gap::DistanceGoal;
use crate::query::inset_pair::InsetPair;
use crate::query::pair::MeshPair;
use crate::triangle::distance::ClosestPoints;

/// The closest points of their solids, if they are within `limit`.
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
    // Points hardly ever cross anything, so it would visit all that overlap, and find nothing.
    if !(is_near || pair.a.is_points || pair.b.is_points) {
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
