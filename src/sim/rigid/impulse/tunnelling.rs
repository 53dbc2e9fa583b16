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
use geometry::shape::collider::Collider;

use super::contact_pair::ContactPair;
use super::participant::Participant;
use crate::sim::rigid::cores::{self, Inset};
use crate::sim::settings::Continuity;

/// A sub-step that is made again is at most this much of the last try.
const MAX_RETRY: f64 = 0.7;

impl ContactPair {
    /// A bound on how far the pair moved relative to each other in this sub-step.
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
            _ => (cores::safe_travel(colliders), Inset::Deep),
        };
        let travel = self.travel(participants);
        if travel <= self.clearance + safe {
            return 1.0;
        }
        let surely = (self.clearance + safe) / travel;
        let found = match colliders.iter().any(|it| it.shape.source.core().is_half_space()) {
            true => sinks_into_plane(both, safe).then_some(0.5),
            false => first_impact(both, inset, dt, context),
        };
        found.map_or(1.0, |time| time.max(surely).min(MAX_RETRY))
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
