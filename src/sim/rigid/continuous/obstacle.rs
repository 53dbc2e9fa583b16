//! When one pair of bodies must stop.
//!
//! Bodies that touch already would hit at once, and never move. So they are tested by their *cores*:
//! their surfaces moved inwards, by the least of several depths at which those start apart.

use geometry::broad_phase::Pair;
use geometry::math::Vec3;
use geometry::query::context::Context;
use geometry::query::impact::options::{Continuous, Impact, ImpactTolerances};
use geometry::query::impact::relative_motion::MovingShape;
use geometry::query::impact::{default_tolerances, repeatable_impact};
use geometry::query::intersect::{Relation, relation};
use geometry::shape::collider::Collider;

use super::paths::Paths;
use crate::sim::rigid::body::Body;
use crate::sim::rigid::shape::BodyShape;
use crate::sim::settings::Response;

/// The depths of the cores, in contact margins. The deepest is at most a sixth of the thickness.
const INSETS: [f64; 8] = [0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0];
/// Two shells have no cores, and are kept these many contact margins apart instead.
const CLEARANCES: [f64; 6] = [0.25, 0.2, 0.15, 0.1, 0.05, 0.01];
const TOLERANCE: f64 = 0.02;

#[derive(Clone, Copy)]
pub(crate) struct Obstacle {
    pub pair: Pair,
    pub time: f64,
    /// A point and a normal, unless the discrete response is to be used.
    pub contact: Option<(Vec3, Vec3)>,
    pub stops: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub bodies: &'a [Body],
    pub colliders: &'a [Collider],
    pub shapes: &'a [BodyShape],
    pub response: Response,
}

impl<'a> Rules<'a> {
    /// Whether `reflect` goes by their centres, which keeps them from passing through each other.
    pub fn are_round(&self, pair: Pair) -> bool {
        self.response == Response::Reflect
            && pair.iter().all(|&body| self.colliders[body as usize].shape.is_sphere)
    }

    /// The spans of time after `now` in which each of the two moves steadily or not at all.
    pub(super) fn legs(
        self,
        paths: &Paths,
        pair: Pair,
        now: f64,
    ) -> impl Iterator<Item = ([f64; 2], [MovingShape<'a>; 2])> {
        let own = pair.map(|body| (&self.colliders[body as usize], &paths.list[body as usize]));
        let [a, b] = own.map(|it| it.1.stop);
        let spans = [[now, a.min(b)], [now.max(a.min(b)), a.max(b)]];
        let legs = spans.into_iter().filter(|[from, to]| from < to).map(move |[from, to]| {
            ([from, to], own.map(|(collider, path)| MovingShape::of(collider, path.part(from, to))))
        });
        legs.filter(|(_, moving)| !moving.iter().all(|it| it.motion.is_still()))
    }

    /// What counts as a hit, from the strictest on. `impulse` lets surfaces touch and slide.
    pub(super) fn gaps(
        &self,
        pair: Pair,
        moving: &[MovingShape; 2],
    ) -> impl Iterator<Item = ImpactTolerances> + use<> {
        let (is_round, of_round) =
            (self.are_round(pair), default_tolerances(moving, Continuous::default()));
        let are_shells = self.thicknesses(pair) == [0.0; 2];
        let (levels, unit) = match (is_round, are_shells) {
            (true, _) => (&INSETS[..1], 0.0),
            (_, true) => (&CLEARANCES[..], self.contact_margin(pair)),
            _ => (
                &INSETS[usize::from(self.response == Response::Impulse)..],
                self.contact_margin(pair),
            ),
        };
        let tolerance = if is_round { of_round.tolerance } else { TOLERANCE * unit };
        levels.iter().map(move |level| match are_shells {
            true => ImpactTolerances { margin: level * unit, tolerance, inset: 0.0 },
            false => ImpactTolerances { margin: 0.0, tolerance, inset: level * unit },
        })
    }

    fn contact_margin(&self, pair: Pair) -> f64 {
        let [a, b] = pair.map(|body| self.colliders[body as usize].contact_margin());
        a.min(b)
    }

    fn thicknesses(&self, pair: Pair) -> [f64; 2] {
        pair.map(|body| {
            let shape = &self.shapes[self.bodies[body as usize].shape as usize];
            shape.thickness * self.colliders[body as usize].scale
        })
    }

    /// The first one after `now`. `is_seen` says whether discrete detection found them in contact, and
    /// `was_seen` whether it did in the last sub-step.
    #[inline]
    pub(super) fn obstacle(
        &self,
        paths: &Paths,
        pair: Pair,
        (now, [was_seen, is_seen]): (f64, [&dyn Fn() -> bool; 2]),
        context: &mut Context,
    ) -> Option<Obstacle> {
        if self.stay_clear(paths, pair) {
            return None;
        }
        // A stop may undo a contact that was seen, but the bodies may still have grazed before it.
        let (from, trusts) = match self.are_round(pair) {
            true => (0.0, now == 0.0),
            false => (now, self.response == Response::Impulse),
        };
        self.legs(paths, pair, from).find_map(|([from, to], moving)| {
            let found = self.on_leg(pair, &moving, [was_seen, &|| trusts && is_seen()], context)?;
            Some(Obstacle { time: (from + found.time * (to - from)).max(now), ..found })
        })
    }

    /// A quick test on the bounding spheres, which resolves most candidates.
    #[inline]
    fn stay_clear(&self, paths: &Paths, pair: Pair) -> bool {
        let [a, b] = pair.map(|body| &paths.list[body as usize].motion);
        let radii: f64 = pair.iter().map(|&it| self.colliders[it as usize].bounding_radius()).sum();
        let travel = 2.0 * (a.translation.norm_squared() + b.translation.norm_squared());
        (b.start.position - a.start.position).norm_squared()
            > (1.01 * radii + travel.sqrt()).powi(2)
    }

    fn on_leg(
        &self,
        pair: Pair,
        moving: &[MovingShape; 2],
        [was_seen, is_trusted]: [&dyn Fn() -> bool; 2],
        context: &mut Context,
    ) -> Option<Obstacle> {
        let [a, b] = [&moving[0].motion, &moving[1].motion];
        let turning = moving.iter().map(|it| it.motion.rotation.norm() * it.radius * it.scale);
        let travel = (b.translation - a.translation).norm() + turning.sum::<f64>();
        // A motion this short cannot take either past the other's middle.
        let solids = self.thicknesses(pair).into_iter().filter(|&it| it > 0.0);
        let short = solids.reduce(f64::min).unwrap_or(0.0) / 4.0;
        if travel <= short && is_trusted() {
            return None;
        }
        let (is_round, plain) =
            (self.are_round(pair), Obstacle { pair, time: 1.0, contact: None, stops: true });
        let starts_crossing = is_round && was_seen() && {
            let placed = |side: usize| {
                self.colliders[pair[side] as usize].placed_at(&moving[side].motion.start)
            };
            relation(&placed(0), &placed(1), context) == Relation::Crossing
        };
        for gap in self.gaps(pair, moving).filter(|_| !starts_crossing) {
            let Impact { time, points, normal, .. } = repeatable_impact(moving, gap, context)?;
            if time > 0.0 {
                let contact = normal.filter(|_| !is_round).map(|it| (points[0].into(), it.into()));
                return Some(Obstacle { pair, time, contact, stops: !is_round || travel > short });
            }
        }
        if is_round {
            let axis = (b.start.position - a.start.position).try_normalize(0.0)?;
            let closing = (a.translation - b.translation).dot(&axis);
            return (closing > short).then_some(Obstacle { time: short / closing, ..plain });
        }
        // They started deep in each other, and go on no faster than discrete detection can follow.
        Some(Obstacle { time: (short.max(self.contact_margin(pair)) / travel).min(1.0), ..plain })
    }
}
