//! Continuous detection under `impulse`: checks the motion that the solver has just made.
//!
//! Speculative contacts stop nearly every pair. They miss one whose speed changed within the sub-step,
//! or that turned too far. Such a sub-step is taken back and made again shorter, so no body loses any
//! of its time or its energy.

use geometry::math::motion::Motion;
use geometry::query::context::Context;
use geometry::query::distance::gap_along_centres;
use geometry::query::impact::moving::MovingShape;
use geometry::query::impact::repeatable_impact;
use geometry::query::intersect::in_contact;
use geometry::shape::collider::Collider;

use super::contact_pair::ContactPair;
use super::participant::Participant;
use crate::sim::rigid::cores::{self, Inset};
use crate::sim::rigid::walls::Wall;
use crate::sim::settings::Continuity;

/// A motion that would need more discrete tests than this has its time of impact found instead.
const MAX_SAMPLES: f64 = 6.0;
/// A sub-step that is made again is at most this much of the last try.
const MAX_RETRY: f64 = 0.7;

impl ContactPair {
    /// A bound on how far the pair moved relative to each other in this sub-step.
    #[inline]
    pub fn travel(&self, participants: &[Participant]) -> f64 {
        let [a, b] = self.both(participants);
        let moved = |it: &Participant| it.collider.pose.position - it.start.pose.position;
        (moved(b) - moved(a)).norm() + a.turned + b.turned
    }

    /// The fraction of this sub-step to try in its place, or 1 if the pair came through it well.
    pub fn safe_fraction(
        &self,
        participants: &[Participant],
        continuity: Continuity,
        dt: f64,
        context: &mut Context,
    ) -> f64 {
        let both = self.both(participants);
        let colliders = both.map(|it| &it.collider);
        let (safe, inset) = match continuity {
            Continuity::Always => {
                (cores::safe_travel(colliders).min(cores::margin(colliders)), Inset::Slight)
            }
            // A fixed body may be a thin wall, or a floor that a body's centre must stay above.
            _ if self.has_fixed_side => (cores::safe_travel(colliders), Inset::Deep),
            _ => (cores::safe_travel_together(colliders), Inset::Deep),
        };
        let travel = self.travel(participants);
        if travel <= self.clearance + safe {
            return 1.0;
        }
        let surely = (self.clearance + safe) / travel;
        let found = match colliders.iter().any(|it| it.shape.source.core().is_half_space()) {
            true => sinks_into_plane(both, safe).then_some(0.5),
            false if travel <= 2.0 * safe && self.is_held_apart(both, safe) => None,
            false if stays_apart(both, travel / safe, context) => None,
            false => first_impact(both, inset, dt, context),
        };
        found.map_or(1.0, |time| time.max(surely).min(MAX_RETRY))
    }

    /// For the audit: when in this sub-step its cores met, if the pair was apart before and after it.
    pub fn missed_at(
        &self,
        participants: &[Participant],
        dt: f64,
        context: &mut Context,
    ) -> Option<f64> {
        let both @ [a, b] = self.both(participants);
        let may_have_met =
            Wall::of_id(b.id).is_none() && self.travel(participants) > self.clearance;
        let time = may_have_met.then(|| first_impact(both, Inset::Slight, dt, context))??;
        (time > 0.0 && !in_contact(&a.collider.placed(), &b.collider.placed(), context))
            .then_some(time)
    }

    /// Whether it has points, and none ended deeper than `safe`.
    fn is_held_apart(&self, both: [&Participant; 2], safe: f64) -> bool {
        let (poses, mut points) = (both.map(|it| &it.collider.pose), self.manifold.points.iter());
        self.has_points && points.all(|point| point.contact_at(poses).separation >= -safe / 2.0)
    }
}

impl Participant {
    /// The same for a body that left its bound, beyond which it may have met a body of another region.
    pub fn safe_fraction(&self) -> f64 {
        let beyond = |k: usize| {
            (self.bound.min[k] - self.aabb.min[k]).max(self.aabb.max[k] - self.bound.max[k])
        };
        let excess = (0..3).map(beyond).fold(0.0, f64::max);
        let safe = cores::safe_travel([&self.collider; 2]);
        if excess > safe { (safe / excess).min(MAX_RETRY) } else { 1.0 }
    }
}

/// Nothing passes through a half-space, so only the end of the motion matters.
fn sinks_into_plane([a, b]: [&Participant; 2], safe: f64) -> bool {
    let end = gap_along_centres(&a.collider.placed(), &b.collider.placed());
    let [a, b] = [a, b].map(|it| it.collider.placed_at(&it.start.pose));
    end < -safe && end < gap_along_centres(&a, &b) - safe
}

/// A quick answer for a pair that moved only a few `safe_travels`: whether it was apart after each but the
/// last.
fn stays_apart(both: [&Participant; 2], safe_travels: f64, context: &mut Context) -> bool {
    let motions = both.map(|it| Motion::between(&it.start.pose, &it.collider.pose));
    let is_apart = |sample: u32| {
        let time = f64::from(sample) / safe_travels.ceil();
        let [a, b] = [0, 1].map(|side| both[side].collider.placed_at(&motions[side].at(time)));
        !in_contact(&a, &b, context)
    };
    let are_solid = both.iter().any(|it| it.collider.thickness() > 0.0);
    are_solid && safe_travels <= MAX_SAMPLES && (1..safe_travels.ceil() as u32).all(is_apart)
}

/// When the pair's cores meet, or 0 if they overlap from the start.
fn first_impact(
    both: [&Participant; 2],
    inset: Inset,
    dt: f64,
    context: &mut Context,
) -> Option<f64> {
    let moving = both.map(|it| {
        let motion = Motion::between(&it.start.pose, &it.collider.pose);
        let rotation = it.body.angular_velocity * dt;
        let is_wound = it.turned > 0.0 && rotation.norm_squared() > 1.0;
        MovingShape::of(&it.collider, if is_wound { motion.wound_like(&rotation) } else { motion })
    });
    let colliders: [&Collider; 2] = both.map(|it| &it.collider);
    for tolerances in cores::criteria(colliders, inset) {
        let time = repeatable_impact(&moving, tolerances, context)?.time;
        if time > 0.0 {
            return Some(time);
        }
    }
    Some(0.0)
}
