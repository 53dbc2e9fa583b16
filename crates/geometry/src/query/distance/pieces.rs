//! Distances between shapes that are not both plain meshes.

use super::meshes::closest_of_surfaces;
use crate::bvh::front::FrontCache;
use crate::math::{Pair, Vec3};
use crate::query::contains::{contained_vertex, contains_point};
use crate::query::context::Context;
use crate::query::convex;
use crate::query::convex::gap::{DistanceGoal, Gap};
use crate::query::inset_pair::InsetPair;
use crate::query::shape_pair::{Cores, STOP, ShapePair};
use crate::shape::convex::piece::Piece;

/// The closest two pieces, and the gap between their cores, if that is within the goal's limit.
#[inline]
pub(crate) fn closest_cores(
    pair: &ShapePair,
    mut goal: DistanceGoal,
    cache: &mut FrontCache,
    context: &mut Context,
) -> Option<(Pair, Gap)> {
    if let Cores::Meshes(meshes) = &pair.cores {
        let points @ [a, b] = closest_of_surfaces(meshes, goal, cache, context)?;
        let normal = (b - a).try_normalize(0.0).unwrap_or(Vec3::x());
        return Some((cache.faces?, Gap { distance: (b - a).norm(), normal, points }));
    }
    let mut best: Option<(Pair, Gap)> = None;
    pair.near_pieces(goal.limit, context, |numbers, a, b| {
        // The lower numbers break a tie, so that the order of the search does not matter.
        if let Some(gap) = convex::closest(a, b, goal)
            && best.is_none_or(|best| (gap.distance, numbers) < (best.1.distance, best.0))
        {
            best = Some((numbers, gap));
            goal.limit = if goal.any || gap.distance == 0.0 { STOP } else { gap.distance };
        }
        goal.limit
    });
    best
}

/// A point of one core that is inside the other, which is a closed mesh. No pieces may overlap.
#[inline]
pub(crate) fn contained_point(pair: &ShapePair, context: &mut Context) -> Option<Vec3> {
    match &pair.cores {
        Cores::Convex(_) => None,
        Cores::Mixed(mesh, piece) => {
            let bounds = mesh.bounds();
            let is_within = |k: usize| (bounds.min[k]..=bounds.max[k]).contains(&piece.position[k]);
            let may_be_inside =
                !mesh.is_points && (0..3).all(is_within) && bounds.contains(&piece.aabb());
            (may_be_inside && contains_point(mesh, &piece.position, context))
                .then_some(piece.position)
        }
        Cores::Meshes(meshes) => contained_vertex(&InsetPair::exact(meshes), context),
    }
}

/// The gap between the solids, if it is within the goal's limit. In contact it is 0, at a shared point.
#[inline]
pub(crate) fn closest_of_solids(
    pair: &ShapePair,
    goal: DistanceGoal,
    cache: &mut FrontCache,
    context: &mut Context,
) -> Option<Gap> {
    let of_cores = DistanceGoal { limit: goal.limit + pair.reach(), ..goal };
    match closest_cores(pair, of_cores, cache, context).map(|it| it.1.between_solids(pair.radii)) {
        Some(gap) if gap.distance == 0.0 || goal.any => Some(gap),
        apart => {
            let inside = |point| Gap { distance: 0.0, normal: Vec3::x(), points: [point; 2] };
            contained_point(pair, context).map(inside).or(apart)
        }
    }
}

/// The gap between the surfaces, if it is within the goal's limit. Every piece's surface counts, even
/// where others bury it. If two cross, it is 0, at a point that both pieces contain.
pub(crate) fn closest_of_piece_surfaces(
    pair: &ShapePair,
    goal: DistanceGoal,
    cache: &mut FrontCache,
    context: &mut Context,
) -> Option<Gap> {
    let of_cores = DistanceGoal { limit: goal.limit + pair.reach(), ..goal };
    let (first, gap) = closest_cores(pair, of_cores, cache, context)?;
    let [a, b] = pair.pieces(first);
    let mut best = between_surfaces(&a, &b, gap, pair.radii);
    let limit = |best: &Gap| match best.distance == 0.0 || (goal.any && best.distance <= goal.limit)
    {
        true => STOP,
        false => best.distance.min(goal.limit) + pair.reach(),
    };
    let is_closest = !goal.any && gap.distance > pair.reach();
    if !is_closest && limit(&best) != STOP {
        pair.near_pieces(limit(&best), context, |numbers, a, b| {
            let goal = DistanceGoal { limit: limit(&best), any: false };
            let found = (numbers != first).then(|| convex::closest(a, b, goal)).flatten();
            let found = found.map(|gap| between_surfaces(a, b, gap, pair.radii));
            best = found.filter(|it| it.distance < best.distance).unwrap_or(best);
            limit(&best)
        });
    }
    Some(best).filter(|best| best.distance <= goal.limit)
}

/// From the gap between two cores, to that between their grown surfaces.
fn between_surfaces(a: &Piece, b: &Piece, gap: Gap, radii: [f64; 2]) -> Gap {
    let solids = gap.between_solids(radii);
    if solids.distance > 0.0 {
        return solids;
    }
    let reversed = || clearance_inside(b, a, [radii[1], radii[0]]).map(Gap::reversed);
    clearance_inside(a, b, radii).or_else(reversed).unwrap_or(solids)
}

/// The gap between the surfaces, if one piece is wholly inside the other.
fn clearance_inside(outer: &Piece, inner: &Piece, radii: [f64; 2]) -> Option<Gap> {
    let height = |point: &Vec3| outer.project(point).distance + radii[1] - radii[0];
    let corners = [Vec3::x(), Vec3::y(), Vec3::z()].into_iter().flat_map(|axis| [axis, -axis]);
    if corners.map(|it| inner.support(&(outer.rotation * it))).any(|point| height(&point) >= 0.0) {
        return None;
    }
    let point = inner.maximize(height);
    let (distance, normal) = (-height(&point), outer.project(&point).normal);
    let on_inner = point + normal * radii[1];
    (distance > 0.0).then(|| Gap {
        distance,
        normal: -normal,
        points: [on_inner + normal * distance, on_inner],
    })
}
