//! Continuous collision detection: the first time at which two moving shapes come within a margin.
//!
//! For two meshes, the descent of both BVHs rules out the times at which two volumes or triangles cannot be that
//! near. Conservative advancement then follows each pair of triangles that is left.

mod advance;
mod descent;
mod linearized;
pub mod moving;
pub mod options;
mod pieces;
mod relative_motion;
mod revolution;

use nalgebra::Rotation3;

use super::context::Context;
use super::convex::gap::Gap;
use super::distance::meshes::closest_of_solids;
use super::inset_pair::InsetPair;
use super::intersect::{Relation, mesh_relation};
use crate::bvh::front::FrontCache;
use crate::math::Vec3;
use crate::math::motion::Motion;
use crate::math::pose::Pose;
use crate::math::simd::dispatch;
use crate::shape::mesh::insets;
use crate::triangle::sweep::{TimeInterval, contact_interval};
use moving::{MovingMesh, MovingShape};
use options::{Continuous, Impact, ImpactTolerances};
use relative_motion::{RelativeMotion, TriangleImpact};

/// The meshes together rotate by at most this many radians in one slice of time, so that their
/// motion is nearly linear there.
const SLICE_ANGLE: f64 = 0.5;
const VOLUME_TESTS_PER_FACE: u64 = 8;

/// The first impact that is no later than `limit`. It is at time 0 if the shapes start in contact.
pub fn time_of_impact(
    shapes: [MovingShape; 2],
    options: Continuous,
    limit: f64,
    context: &mut Context,
) -> Option<Impact> {
    let tolerances = default_tolerances(&shapes, options);
    let Some((meshes, grown)) = as_meshes(&shapes, tolerances) else {
        return pieces::time_of_impact(&shapes, tolerances, limit, false, context);
    };
    let relative = RelativeMotion::new(&meshes, grown)?;
    let start = (relative.span[0] == 0.0).then(|| relative.at(0.0).pair);
    let mut first = match start.is_some_and(|it| mesh_relation(&it, context) != Relation::Apart) {
        true => TriangleImpact::default(),
        false => first_triangle_impact(&relative, limit, false, context)?,
    };
    if let Some(pair) = start.filter(|_| first.time == 0.0 && first.is_resolved) {
        let reach = relative.margin + relative.tolerance;
        let closest = closest_of_solids(&pair, reach, &mut FrontCache::default(), context);
        first.points = closest.unwrap_or(first.points);
    }
    Some(on_grown_surfaces(relative.impact(&first), &shapes))
}

/// If both cores are meshes or clouds: those, with their radii added to the margin.
#[inline]
fn as_meshes<'a>(
    [a, b]: &[MovingShape<'a>; 2],
    tolerances: ImpactTolerances,
) -> Option<([MovingMesh<'a>; 2], ImpactTolerances)> {
    let margin = tolerances.margin + (a.growth + b.growth);
    Some(([a.as_mesh()?, b.as_mesh()?], ImpactTolerances { margin, ..tolerances }))
}

/// Takes an impact's points from the cores to the shapes' surfaces.
#[inline]
fn on_grown_surfaces(impact: Impact, shapes: &[MovingShape; 2]) -> Impact {
    let radii = shapes.each_ref().map(|it| it.growth);
    let Some(normal) = impact.normal.filter(|_| radii != [0.0; 2]) else { return impact };
    let points @ [a, b] = impact.points.map(Vec3::from);
    let gap = Gap { distance: (b - a).norm(), normal: normal.into(), points }.between_solids(radii);
    let normal = Some(normal).filter(|_| gap.distance > 0.0 || impact.time > 0.0);
    Impact { points: gap.points.map(Into::into), normal, ..impact }
}

/// The first impact of the surfaces, ignoring containment. An impact after time 0 has the same bits
/// at every SIMD level, which a simulation needs and which costs a little more.
pub fn repeatable_impact(
    shapes: &[MovingShape; 2],
    tolerances: ImpactTolerances,
    context: &mut Context,
) -> Option<Impact> {
    let Some((meshes, grown)) = as_meshes(shapes, tolerances) else {
        return pieces::time_of_impact(shapes, tolerances, 1.0, true, context);
    };
    let relative = RelativeMotion::new(&meshes, grown)?;
    let first = first_triangle_impact(&relative, 1.0, true, context)?;
    Some(on_grown_surfaces(relative.impact(&first), shapes))
}

/// The tolerances that the options give for two shapes of these sizes.
pub fn default_tolerances([a, b]: &[MovingShape; 2], options: Continuous) -> ImpactTolerances {
    options.tolerances(if a.core.is_half_space() && b.core.is_half_space() {
        0.0
    } else {
        a.size().min(b.size())
    })
}

fn first_triangle_impact(
    relative: &RelativeMotion,
    limit: f64,
    is_repeatable: bool,
    context: &mut Context,
) -> Option<TriangleImpact> {
    let [first, last] = relative.span;
    let slices = (relative.total_angle() * (last - first) / SLICE_ANGLE).ceil().max(1.0);
    let boundary = |at: f64| if at == slices { last } else { first + (last - first) * at / slices };
    let spans = (0..slices as u32).map(|at| [at, at + 1].map(|it| boundary(it.into())));
    // By then, the descent has taken about as long as a pass over the triangles would.
    let mut checkpoint = match relative.has_one_axis() {
        true => context.counts.volumes + VOLUME_TESTS_PER_FACE * relative.face_count(),
        false => u64::MAX,
    };
    for slice in spans.take_while(|span| span[0] <= limit) {
        let mut best: Option<([u32; 2], TriangleImpact)> = None;
        let mut visit = |faces: [u32; 2], [from, to]: [f64; 2]| {
            let until = best.map_or(limit, |it| it.1.time);
            // `from` comes from f32 culls, which differ between SIMD levels. So a repeatable impact
            // is found again from the start of the slice.
            let mut impact =
                relative.advance(faces, [from, to.min(until)], slice[1], is_repeatable);
            if is_repeatable && impact.is_some() {
                impact = relative.advance(faces, [slice[0], until.min(slice[1])], slice[1], false);
            }
            let is_first = |impact: &TriangleImpact| {
                best.is_none_or(|(others, best)| (impact.time, faces) < (best.time, others))
            };
            best = impact.filter(is_first).map(|impact| (faces, impact)).or(best);
            match best {
                Some((_, impact)) if impact.time == 0.0 => -1.0,
                _ => best.map_or(limit, |it| it.1.time),
            }
        };
        let span = [slice[0], slice[1].min(limit)];
        let is_clear = dispatch!(context.traverser.level, simd => descent::search(simd, relative, span, &mut checkpoint, context, &mut visit));
        if is_clear || best.is_some() {
            return best.map(|it| it.1);
        }
    }
    None
}

/// The first triangles to touch as the second mesh is translated by `motion`, if any do. The interval
/// is exact, where conservative advancement would stop a tolerance short.
pub(crate) fn first_contact_along(
    surfaces: &InsetPair,
    motion: &Vec3,
    context: &mut Context,
) -> Option<([u32; 2], TimeInterval)> {
    let pair = &surfaces.pair;
    let start = Pose {
        position: pair.shift,
        rotation: Rotation3::from_matrix_unchecked(pair.rotation).into(),
    };
    let moving = Motion { translation: *motion, ..Motion::still(&start) };
    let shapes = [
        MovingMesh::of(pair.a, Motion::default()),
        MovingMesh { scale: pair.scale, ..MovingMesh::of(pair.b, moving) },
    ];
    // The margin covers the moves of both meshes' inset vertices.
    let margin = 2.0 * insets::MAX_LENGTH * surfaces.inset;
    let relative =
        RelativeMotion::new(&shapes, ImpactTolerances { margin, tolerance: 0.0, inset: 0.0 })?;
    let mut first = None::<([u32; 2], TimeInterval)>;
    let mut limit = 1.0;
    let visit = &mut |faces, _| {
        if let Some(interval) = contact_interval(&surfaces.triangles(faces), motion, limit)
            && first.as_ref().is_none_or(|best| (interval.enter, faces) < (best.1.enter, best.0))
        {
            limit = interval.enter.max(0.0);
            first = Some((faces, interval));
        }
        limit
    };
    let mut never = u64::MAX;
    dispatch!(context.traverser.level, simd => descent::search(simd, &relative, relative.span, &mut never, context, visit));
    first
}
