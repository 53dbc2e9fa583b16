//! The time of impact of a primitive and any shape.
//!
//! Conservative advancement follows each pair of convex pieces. It steps only as far as a plane is
//! sure to stay between them, which their support functions decide, so it is never late however
//! inexact the plane's normal is. Against a mesh or a cloud, time is cut into slices that are short
//! enough for few new pieces to come near in each.

use std::collections::HashSet;

use super::advance::{MAX_STEPS, first_root};
use super::moving::MovingShape;
use super::options::{Impact, ImpactTolerances, MIN_TOLERANCE};
use crate::bvh::front::FrontCache;
use crate::math::{Pair, Vec3};
use crate::query::context::Context;
use crate::query::convex;
use crate::query::convex::gap::{DistanceGoal, Gap};
use crate::query::distance::pieces::closest_of_solids;
use crate::query::shape_pair::{Cores, STOP, ShapePair};
use crate::shape::any::Core;
use crate::shape::convex::piece::Piece;

/// A slice is halved if it brings this many new pieces near, plus a quarter of those already followed.
const PIECES_PER_SLICE: usize = 16;
const MAX_SLICES: usize = 1_000_000;

/// Two moving shapes, with a mesh or a cloud first. Lengths are in the first one's units.
struct PieceMotion<'a> {
    /// The first one's pivot starts at the origin.
    shapes: [MovingShape<'a>; 2],
    margin: f64,
    tolerance: f64,
    inset: f64,
    /// The greatest distance between the pivots.
    distance: f64,
}

#[derive(Clone, Copy)]
struct PieceImpact {
    time: f64,
    /// Between the grown shapes, in the first one's coordinates at that time.
    gap: Gap,
    is_resolved: bool,
}

/// One piece at an instant, in the first shape's coordinates.
struct MovingPiece {
    piece: Piece,
    pivot: Vec3,
    velocity: Vec3,
    angular_velocity: Vec3,
}

/// The first impact that is no later than `limit`. If it `is_repeatable`, no bit of it depends on how
/// the BVH's culls round.
pub(super) fn time_of_impact(
    given: &[MovingShape; 2],
    tolerances: ImpactTolerances,
    limit: f64,
    is_repeatable: bool,
    context: &mut Context,
) -> Option<Impact> {
    let is_swapped = matches!(given[1].core, Core::Mesh(_));
    let mut shapes = if is_swapped { [given[1], given[0]] } else { *given };
    let origin = shapes[0].motion.start.position;
    shapes.iter_mut().for_each(|it| it.motion.start.position -= origin);
    let first = PieceMotion::new(shapes, tolerances).first_impact(limit, is_repeatable, context)?;
    let [a, b] = shapes.map(|it| it.at(first.time));
    let pair = ShapePair { is_swapped, ..ShapePair::new(&a, &b) };
    let has_normal = first.gap.distance > 0.0 || first.time > 0.0;
    Some(Impact {
        time: first.time,
        points: pair.points_in_world(first.gap.points).map(|it| (it + origin).into()),
        normal: has_normal.then(|| pair.normal_in_world(&first.gap.normal).into()),
        is_resolved: first.is_resolved,
    })
}

impl<'a> PieceMotion<'a> {
    fn new(shapes @ [a, b]: [MovingShape<'a>; 2], given: ImpactTolerances) -> Self {
        let (start, translation) =
            (b.motion.start.position, b.motion.translation - a.motion.translation);
        let distance = start.norm().max((start + translation).norm()) / a.scale;
        let sizes = shapes
            .iter()
            .filter(|it| !it.core.is_half_space())
            .map(|it| it.radius * it.scale + it.growth);
        let extent =
            distance + (sizes.sum::<f64>() + a.motion.translation.norm() + given.margin) / a.scale;
        let tolerance = (given.tolerance / a.scale).max(MIN_TOLERANCE * extent);
        Self {
            shapes,
            margin: given.margin / a.scale,
            tolerance,
            inset: given.inset / a.scale,
            distance,
        }
    }

    fn with_pair<T>(&self, time: f64, work: impl FnOnce(&ShapePair) -> T) -> T {
        let [a, b] = self.shapes.map(|it| it.at(time));
        work(&ShapePair::new(&a, &b).shrunk(self.inset))
    }

    fn goal(&self) -> f64 {
        self.margin + 0.99 * self.tolerance
    }

    fn first_impact(
        &self,
        limit: f64,
        is_repeatable: bool,
        context: &mut Context,
    ) -> Option<PieceImpact> {
        let goal = DistanceGoal { limit: self.goal(), any: false };
        let (start, is_convex) = self.with_pair(0.0, |pair| {
            (
                closest_of_solids(pair, goal, &mut FrontCache::default(), context),
                matches!(pair.cores, Cores::Convex(_)),
            )
        });
        if let Some(gap) = start {
            return Some(PieceImpact { time: 0.0, gap, is_resolved: true });
        } else if is_convex {
            return self.advance([0, 0], 0.0, limit);
        }
        let (speed, mut followed) = (self.greatest_speed(), HashSet::new());
        let mut best: Option<(Pair, PieceImpact)> = None;
        let (mut time, mut length) = (0.0, limit);
        for _ in 0..MAX_SLICES {
            let until = |best: &Option<(Pair, PieceImpact)>| best.map_or(limit, |it| it.1.time);
            length = length.min(until(&best) - time);
            let (is_last, full) =
                (length >= until(&best) - time, PIECES_PER_SLICE + followed.len() * 5 / 4);
            self.with_pair(time + length / 2.0, |pair| {
                let reach =
                    pair.reach() + self.margin + 2.0 * self.tolerance + speed * length / 2.0;
                pair.near_pieces(reach, context, |numbers, _, _| {
                    let from = if is_repeatable { 0.0 } else { time };
                    if followed.insert(numbers)
                        && let Some(found) = self.advance(numbers, from, until(&best))
                        && best.is_none_or(|best| (found.time, numbers) < (best.1.time, best.0))
                    {
                        best = Some((numbers, found));
                    }
                    if followed.len() == full { STOP } else { reach }
                });
            });
            if followed.len() == full {
                length /= 2.0;
            } else if is_last || time + length >= until(&best) {
                return best.map(|it| it.1);
            } else {
                (time, length) = (time + length, 2.0 * length);
            }
        }
        let goal = DistanceGoal::CLOSEST;
        let gap = self.with_pair(time, |pair| {
            closest_of_solids(pair, goal, &mut FrontCache::default(), context)
        })?;
        Some(PieceImpact { time, gap, is_resolved: false })
    }

    /// A bound on how fast the distance between a mesh's piece and the primitive changes.
    fn greatest_speed(&self) -> f64 {
        let [a, b] = &self.shapes;
        let speed = (b.motion.translation - a.motion.translation).norm() / a.scale;
        let (spins, radii) =
            (self.shapes.map(|it| it.motion.rotation), [a.radius, b.radius * b.scale / a.scale]);
        let seen_from = |k: usize| {
            spins[k].norm() * self.distance + (spins[1] - spins[0]).norm() * radii[1 - k]
        };
        let primitive =
            self.with_pair(0.0, |pair| self.moving(pair, [0, 0], 0.0)[1].surface_speed(None));
        speed + seen_from(0).min(seen_from(1)).min(spins[0].norm() * radii[0] + primitive)
    }

    fn moving(&self, pair: &ShapePair, numbers: Pair, time: f64) -> [MovingPiece; 2] {
        let [a, b] = &self.shapes;
        let back = pair.frame.rotation.inverse();
        let translation = (b.motion.translation - a.motion.translation) / a.scale;
        let between = back * (b.motion.start.position / a.scale + translation * time);
        let [first, second] = pair.pieces(numbers);
        let [of_a, of_b] = [a, b].map(|it| back * it.motion.rotation);
        [
            MovingPiece {
                piece: first,
                pivot: a.pivot,
                velocity: Vec3::zeros(),
                angular_velocity: of_a,
            },
            MovingPiece {
                piece: second,
                pivot: a.pivot + between,
                velocity: back * translation,
                angular_velocity: of_b,
            },
        ]
    }

    /// Two pieces' first impact from `time` to `until`.
    fn advance(&self, numbers: Pair, mut time: f64, until: f64) -> Option<PieceImpact> {
        for steps in 0.. {
            if time > until {
                break;
            }
            let ([a, b], radii) =
                self.with_pair(time, |pair| (self.moving(pair, numbers, time), pair.radii));
            let gap = convex::closest(&a.piece, &b.piece, DistanceGoal::CLOSEST)?;
            let (normal, floor) =
                (gap.normal, radii[0] + radii[1] + self.margin + 0.25 * self.tolerance);
            let room = (b.piece.support(&-normal) - a.piece.support(&normal)).dot(&normal) - floor;
            let gap = gap.between_solids(radii);
            let is_hit = gap.distance <= self.goal();
            if is_hit || room <= 0.0 || steps == MAX_STEPS {
                return Some(PieceImpact { time, gap, is_resolved: is_hit || room <= 0.0 });
            }
            let closing = a.surface_speed(Some(&normal)) + b.surface_speed(Some(&normal))
                - b.velocity.dot(&normal);
            let mut step = room / closing.max(0.0);
            if step <= 1.0 - time
                && (a.angular_velocity != Vec3::zeros() || b.angular_velocity != Vec3::zeros())
            {
                let seen_from = [(&a, &b, normal), (&b, &a, -normal)];
                step = seen_from.iter().fold(step, |best, (a, b, normal)| {
                    best.max(self.step(a, b, normal, room, 1.0 - time))
                });
            }
            // The least step is the last bit of the time, in which the pieces move less than the tolerance.
            time = (time + step).max(time.next_up());
        }
        None
    }

    /// How long a plane that is fixed to the reference stays clear of the other piece, which has `room`
    /// now. The bound on the acceleration is that of `relative_motion`.
    fn step(
        &self,
        reference: &MovingPiece,
        other: &MovingPiece,
        normal: &Vec3,
        room: f64,
        horizon: f64,
    ) -> f64 {
        let (own, theirs) = (reference.angular_velocity, other.angular_velocity);
        let (velocity, spin, radius) =
            (other.velocity - reference.velocity, theirs - own, other.radius());
        if !radius.is_finite() {
            // Two half-spaces stay apart only while they stay parallel.
            return 0.0;
        }
        let (of_own, tilt) = (own.cross(normal).norm(), normal.cross(&spin));
        let of_spin = spin.norm().min(tilt.norm() + spin.norm() * of_own * horizon);
        let across = 2.0 * velocity.norm() + own.norm() * self.distance + spin.norm() * radius;
        let bend = (of_own * across + of_spin * theirs.norm() * radius) / 2.0;
        let slope = (velocity - own.cross(&(other.pivot - reference.pivot))).dot(normal);
        let lowest = other.piece.support(&-normal);
        // Of the points' linear motions, the one that is lowest at a time, as a height and a slope.
        let lowest_at = |time: f64| {
            let point = other.piece.support(&-(normal + tilt * time));
            (room + (point - lowest).dot(normal), slope + (point - other.pivot).dot(&tilt))
        };
        let (mut step, mut line) = (2.0 * horizon, lowest_at(0.0));
        for _ in 0..3 {
            step = step.min(first_root(line.0, line.1, bend));
            line = lowest_at(step);
        }
        // The least of those is concave in time, so it stays above its chord.
        step.min(first_root(room, (line.0 - room) / step + line.1, bend))
    }
}

impl MovingPiece {
    /// How far its core reaches from the pivot.
    fn radius(&self) -> f64 {
        let size = if self.piece.core.is_half_space() { f64::INFINITY } else { self.piece.size() };
        (self.piece.position - self.pivot).norm() + size
    }

    /// A bound on how fast its rotation moves its surface along a fixed direction, or along any.
    fn surface_speed(&self, direction: Option<&Vec3>) -> f64 {
        let speed = |spin: f64, radius: f64| if spin > 0.0 { spin * radius } else { 0.0 };
        let spin =
            direction.map_or(self.angular_velocity, |it| self.angular_velocity.cross(it)).norm();
        let plain = speed(spin, self.radius());
        if !self.piece.core.is_axisymmetric() {
            return plain;
        }
        let of_axis = self.angular_velocity.cross(&self.piece.axis()).norm();
        plain.min(speed(of_axis, self.radius()) + spin * (self.piece.position - self.pivot).norm())
    }
}
