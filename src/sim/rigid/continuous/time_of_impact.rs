//! The time of impact of one pair of bodies under `reflect`, or for the audit.

use geometry::broad_phase::Pair;
use geometry::math::Vec3;
use geometry::query::context::Context;
use geometry::query::impact::moving::MovingShape;
use geometry::query::impact::options::{Continuous, Impact, ImpactTolerances};
use geometry::query::impact::{default_tolerances, repeatable_impact};
use geometry::query::intersect::{Relation, relation};
use geometry::shape::collider::Collider;

use super::motions::ClampedMotions;
use super::risk;
use crate::sim::rigid::cores::{self, Inset};
use crate::sim::settings::{Continuity, Response, Settings};

#[derive(Clone, Copy)]
pub(crate) struct BodyImpact {
    pub pair: Pair,
    pub time: f64,
    /// A point and a normal, unless the discrete response is to be used.
    pub contact: Option<(Vec3, Vec3)>,
    /// Whether the bodies are clamped, and not only given a contact.
    pub stops: bool,
}

/// Finds the times of impact of pairs of bodies.
#[derive(Clone, Copy)]
pub(crate) struct ImpactFinder<'a> {
    pub colliders: &'a [Collider],
    pub settings: &'a Settings,
}

impl<'a> ImpactFinder<'a> {
    /// Whether `reflect` uses the line between the two centres as the normal. That response alone keeps
    /// the bodies from passing through each other.
    pub fn are_ideal_balls(&self, pair: Pair) -> bool {
        self.settings.response == Response::Reflect
            && pair.iter().all(|&body| self.colliders[body as usize].shape.is_sphere)
    }

    /// The time intervals after `now` in which each body either moves steadily or stands still.
    pub(super) fn intervals(
        self,
        motions: &ClampedMotions,
        pair: Pair,
        now: f64,
    ) -> impl Iterator<Item = ([f64; 2], [MovingShape<'a>; 2])> {
        let own = pair.map(|body| (&self.colliders[body as usize], &motions.list[body as usize]));
        let [a, b] = own.map(|it| it.1.stop);
        let spans = [[now, a.min(b)], [now.max(a.min(b)), a.max(b)]];
        let intervals = spans.into_iter().filter(|[from, to]| from < to).map(move |[from, to]| {
            (
                [from, to],
                own.map(|(collider, clamped)| MovingShape::of(collider, clamped.part(from, to))),
            )
        });
        intervals.filter(|(_, moving)| !moving.iter().all(|it| it.motion.is_still()))
    }

    /// The criteria for an impact, from the strictest to the loosest. Under `impulse` an inset of 0 is
    /// left out, so that surfaces can touch and slide.
    pub(super) fn gaps(
        &self,
        pair: Pair,
        moving: &[MovingShape; 2],
    ) -> impl Iterator<Item = ImpactTolerances> + use<> {
        let are_balls = self.are_ideal_balls(pair);
        let first =
            if self.settings.response == Response::Impulse { Inset::Slight } else { Inset::None };
        let of_balls = are_balls.then(|| default_tolerances(moving, Continuous::default()));
        of_balls
            .into_iter()
            .chain(cores::criteria(self.both(pair), first).filter(move |_| !are_balls))
    }

    fn both(&self, pair: Pair) -> [&'a Collider; 2] {
        pair.map(|body| &self.colliders[body as usize])
    }

    /// With `continuous = "auto"`, whether a pair moves so little that it cannot tunnel.
    pub fn is_left_discrete(&self, motions: &ClampedMotions, pair: Pair) -> bool {
        let [a, b] = pair.map(|body| &motions.list[body as usize].motion);
        let turns = self
            .both(pair)
            .into_iter()
            .zip([a, b])
            .map(|(it, motion)| risk::turn(it, &motion.rotation));
        let travel = (b.translation - a.translation).norm() + turns.sum::<f64>();
        self.settings.continuous == Continuity::Auto && travel <= risk::of_pair(self.both(pair))
    }

    /// The pair's first impact after `now`. `is_in_contact` says whether discrete detection found a
    /// contact in this sub-step, and `was_in_contact` whether it did in the last.
    #[inline]
    pub(super) fn impact(
        &self,
        motions: &ClampedMotions,
        pair: Pair,
        now: f64,
        was_in_contact: &dyn Fn() -> bool,
        is_in_contact: &dyn Fn() -> bool,
        context: &mut Context,
    ) -> Option<BodyImpact> {
        if self.spheres_stay_apart(motions, pair) || self.is_left_discrete(motions, pair) {
            return None;
        }
        // Clamping a sphere can remove a discrete contact, so restart the time-of-impact search from
        // t = 0.
        let (from, discrete_suffices) = match self.are_ideal_balls(pair) {
            true => (0.0, now == 0.0),
            false => (now, false),
        };
        self.intervals(motions, pair, from).find_map(|([from, to], moving)| {
            let found = self.impact_in_interval(
                pair,
                &moving,
                was_in_contact,
                &|| discrete_suffices && is_in_contact(),
                context,
            )?;
            Some(BodyImpact { time: (from + found.time * (to - from)).max(now), ..found })
        })
    }

    /// A quick test on the bounding spheres, which resolves most candidates.
    #[inline]
    fn spheres_stay_apart(&self, motions: &ClampedMotions, pair: Pair) -> bool {
        let [a, b] = pair.map(|body| &motions.list[body as usize].motion);
        let radii: f64 = pair.iter().map(|&it| self.colliders[it as usize].bounding_radius()).sum();
        let travel = 2.0 * (a.translation.norm_squared() + b.translation.norm_squared());
        (b.start.position - a.start.position).norm_squared()
            > (1.01 * radii + travel.sqrt()).powi(2)
    }

    fn impact_in_interval(
        &self,
        pair: Pair,
        moving: &[MovingShape; 2],
        was_in_contact: &dyn Fn() -> bool,
        is_left_to_discrete: &dyn Fn() -> bool,
        context: &mut Context,
    ) -> Option<BodyImpact> {
        let [a, b] = [&moving[0].motion, &moving[1].motion];
        let rotation_bound =
            moving.iter().map(|it| it.motion.rotation.norm() * it.radius * it.scale);
        let travel = (b.translation - a.translation).norm() + rotation_bound.sum::<f64>();
        let safe_travel = cores::safe_travel(self.both(pair));
        if travel <= safe_travel && is_left_to_discrete() {
            return None;
        }
        let are_balls = self.are_ideal_balls(pair);
        let plain = BodyImpact { pair, time: 1.0, contact: None, stops: true };
        let starts_crossing = are_balls && was_in_contact() && {
            let placed = |side: usize| {
                self.colliders[pair[side] as usize].placed_at(&moving[side].motion.start)
            };
            relation(&placed(0), &placed(1), context) == Relation::Crossing
        };
        for gap in self.gaps(pair, moving).filter(|_| !starts_crossing) {
            let Impact { time, points, normal, .. } = repeatable_impact(moving, gap, context)?;
            if time > 0.0 {
                let contact = normal.filter(|_| !are_balls).map(|it| (points[0].into(), it.into()));
                return Some(BodyImpact {
                    pair,
                    time,
                    contact,
                    stops: !are_balls || travel > safe_travel,
                });
            }
        }
        if are_balls {
            let axis = (b.start.position - a.start.position).try_normalize(0.0)?;
            let closing = (a.translation - b.translation).dot(&axis);
            return (closing > safe_travel)
                .then_some(BodyImpact { time: safe_travel / closing, ..plain });
        }
        // The bodies overlap at every inset. Limit their travel to what discrete detection can follow.
        Some(BodyImpact {
            time: (safe_travel.max(cores::margin(self.both(pair))) / travel).min(1.0),
            ..plain
        })
    }
}
