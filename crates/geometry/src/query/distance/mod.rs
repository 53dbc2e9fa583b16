//! The distance between two shapes, and their closest points.

mod best;
mod descent;
pub mod meshes;
pub(crate) mod pieces;
mod size_mismatch;

use super::context::Context;
use super::convex::gap::DistanceGoal;
use super::shape_pair::{Cores, ShapePair, plain_meshes};
use crate::bvh::front::FrontCache;
use crate::math::Vec3;
use crate::shape::placed::Placed;
use crate::triangle::distance::ClosestPoints;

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
    let local = |unit: f64| limit / unit * (1.0 + 1e-14);
    let found = if let Some(pair) = plain_meshes(a, b) {
        let points = meshes::closest_of_solids(&pair, local(a.scale), cache, context)?;
        let distance = (points[0] - points[1]).norm() * a.scale;
        Separation { distance, points: points.map(|it| a.to_world(&it)) }
    } else {
        let pair = ShapePair::new(a, b);
        let goal =
            DistanceGoal { limit: local(pair.frame.scale) + 1e-14 * pair.reach(), any: false };
        let gap = pieces::closest_of_solids(&pair, goal, cache, context)?;
        Separation {
            distance: gap.distance * pair.frame.scale,
            points: pair.points_in_world(gap.points),
        }
    };
    (found.distance <= limit).then_some(found)
}

/// Whether two solids are within a distance. It stops at the first points that are.
pub fn are_within(a: &Placed, b: &Placed, limit: f64, context: &mut Context) -> bool {
    let (cache, pair) = (&mut FrontCache::default(), ShapePair::new(a, b));
    let goal = DistanceGoal { limit: limit / pair.frame.scale, any: true };
    pieces::closest_of_solids(&pair, goal, cache, context).is_some()
}

/// The closest points of two surfaces, even if one is inside the other, if they meet the goal.
#[inline]
pub fn surface_distance(
    a: &Placed,
    b: &Placed,
    goal: DistanceGoal,
    cache: &mut FrontCache,
    context: &mut Context,
) -> Option<Separation> {
    let local = |unit: f64| DistanceGoal { limit: goal.limit / unit, ..goal };
    if let Some(pair) = plain_meshes(a, b) {
        let points = meshes::closest_of_surfaces(&pair, local(a.scale), cache, context)?;
        let distance = (points[0] - points[1]).norm() * a.scale;
        return Some(Separation { distance, points: points.map(|it| a.to_world(&it)) });
    }
    let pair = ShapePair::new(a, b);
    let gap = pieces::closest_of_piece_surfaces(&pair, local(pair.frame.scale), cache, context)?;
    Some(Separation {
        distance: gap.distance * pair.frame.scale,
        points: pair.points_in_world(gap.points),
    })
}

/// A lower bound on the distance, from the support functions along the line of centres.
pub fn gap_along_centres(a: &Placed, b: &Placed) -> f64 {
    let pair = ShapePair::new(a, b);
    let [(first, _), (second, _)] = pair.spheres();
    let axis = match (&pair.cores, pair.are_half_spaces()) {
        (_, [true, true]) => return 0.0,
        (Cores::Convex([plane, _]), [true, _]) => plane.axis(),
        (_, [_, true]) => -Vec3::from(pair.rotation().column(2)),
        _ => (second - first).try_normalize(0.0).unwrap_or(Vec3::x()),
    };
    let [high, low] = match &pair.cores {
        Cores::Convex([a, b]) => [a.support(&axis).dot(&axis), b.support(&-axis).dot(&axis)],
        Cores::Mixed(mesh, piece) => [mesh.support_bound(&axis), piece.support(&-axis).dot(&axis)],
        Cores::Meshes(it) => {
            let theirs = it.b.support_bound(&-it.rotation.tr_mul(&axis)) * it.scale;
            [it.a.support_bound(&axis), it.shift.dot(&axis) - theirs]
        }
    };
    (low - high - pair.reach() - 1e-14 * pair.extent()) * pair.frame.scale
}
