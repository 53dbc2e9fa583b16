//! Where a persistent manifold searches two meshes.
//!
//! The search over features is reliable only when the meshes nearly touch. So a pair that is apart, or
//! that penetrates deeply, is first translated until it touches.

use super::features::Tolerances;
use crate::bvh::front::FrontCache;
use crate::math::Vec3;
use crate::query::contact_point::Candidate;
use crate::query::context::{Context, ManifoldBuffers};
use crate::query::convex::gap::DistanceGoal;
use crate::query::distance::meshes::closest_of_surfaces;
use crate::query::impact::first_contact_along;
use crate::query::inset_pair::InsetPair;
use crate::query::intersect::{Relation, mesh_relation};
use crate::query::pair::MeshPair;
use crate::query::penetration::meshes::separating_translation;
use crate::triangle::distance::ClosestPoints;

/// Whether a pair may touch in the coming step. Lengths are in the first mesh's units.
pub(super) enum Prospect {
    /// It may, and is to be searched with the second mesh translated by this.
    SearchAt(Vec3),
    /// A lower bound on its distance, which the step cannot close.
    Clear(f64),
}

/// For meshes that are apart and move slowly, by their distance. The step can close a gap of `reach`.
pub(super) fn by_distance(pair: &MeshPair, reach: f64, context: &mut Context) -> Prospect {
    // Measuring farther than is needed lets the answer serve for several steps.
    let goal = DistanceGoal { limit: 2.0 * reach, any: false };
    match closest(pair, goal, context).map_or(goal.limit, |[on_a, on_b]| (on_b - on_a).norm()) {
        distance if distance > reach => Prospect::Clear(distance),
        _ => Prospect::SearchAt(Vec3::zeros()),
    }
}

/// For meshes that are apart and move fast, where the second will be when they meet, if they do. They
/// will be placed as `end`, after a `translation` and a rotation. Unless they `may_pass` through each
/// other on the way, they meet only if they cross there.
pub(super) fn meeting(
    [pair, end]: [&MeshPair; 2],
    translation: &Vec3,
    may_pass: bool,
    reach: f64,
    context: &mut Context,
) -> Option<Vec3> {
    let will_cross = context.search(end, &mut |a, b| end.faces_intersect(a, b)) == Some(true);
    if (will_cross || may_pass)
        && let Some((_, interval)) =
            first_contact_along(&InsetPair::exact(pair), translation, context)
    {
        return Some(translation * interval.enter);
    }
    // It is the rotation that brings them together.
    let nearest =
        will_cross.then(|| closest(pair, DistanceGoal { limit: reach, any: false }, context));
    nearest?.map(|[on_a, on_b]| on_a - on_b)
}

/// Finds the candidates with the second mesh translated by `offset`, or else by the translation that
/// separates them. Returns that translation, if it was needed.
pub(super) fn search(
    pair: &MeshPair,
    offset: &Vec3,
    tolerances: Tolerances,
    may_be_inside: bool,
    buffers: &mut ManifoldBuffers,
    context: &mut Context,
) -> Option<Vec3> {
    let slop = tolerances.slop;
    let is_shallow = buffers.search(&pair.moved(offset), tolerances, context);
    let touches = buffers.candidates.iter().any(|it| it.separation() <= slop);
    if is_shallow && (!may_be_inside || touches || mesh_relation(pair, context) == Relation::Apart)
    {
        return None;
    }
    let offset = separating_translation(pair, context);
    buffers.search(&pair.moved(&offset), tolerances, context);
    let opposes_offset = |it: &Candidate| it.separation() <= slop && it.normal.dot(&offset) > 0.0;
    if offset.norm() > slop && !buffers.candidates.iter().any(opposes_offset) {
        let nearest = closest(&pair.moved(&offset), DistanceGoal::CLOSEST, context);
        buffers.candidates.extend(nearest.map(|points| Candidate {
            id: u64::MAX,
            points,
            normal: offset.normalize(),
            face_side: 1,
            radii: [0.0; 2],
        }));
    }
    Some(offset)
}

/// An empty front allocates nothing.
fn closest(pair: &MeshPair, goal: DistanceGoal, context: &mut Context) -> Option<ClosestPoints> {
    closest_of_surfaces(pair, goal, &mut FrontCache::default(), context)
}
