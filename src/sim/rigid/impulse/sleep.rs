//! Sleep: an island that has stayed where it is costs no time until something comes near it.
//!
//! Whatever supports a body is either fixed or in the same island. So a support cannot move without
//! waking the bodies that rest on it.

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::math::pose::Pose;
use geometry::shape::collider::Collider;

use super::contact_pair::ContactPair;
use super::island::Island;
use super::time_step::TimeStep;
use crate::sim::rigid::body::Body;

/// A body is at rest if no point moves by more than this fraction of its contact margin.
const REST_DISTANCE: f64 = 0.5;
/// A body must be at rest for this many seconds, and for as long as it takes to fall this many
/// bounding radii.
const REST_SECONDS: f64 = 0.5;
const REST_RADII: f64 = 1.5;
/// A body that would move less than this fraction as far in that time is not moving at all.
const STILL: f64 = 1e-5;

#[derive(Clone, Copy)]
pub(super) enum SleepState {
    Fixed,
    /// The body has stayed near `anchor` for `seconds`.
    Awake {
        anchor: Pose,
        seconds: f64,
    },
    /// `island` is a body of its island. `aabb` is what the broad phase last saw.
    Asleep {
        island: u32,
        aabb: Aabb,
    },
}

impl SleepState {
    pub fn of(collider: &Collider) -> Self {
        if collider.is_static {
            Self::Fixed
        } else {
            Self::Awake { anchor: collider.pose, seconds: 0.0 }
        }
    }

    pub fn is_awake(&self) -> bool {
        matches!(self, Self::Awake { .. })
    }

    /// Updates an awake body's time at rest, after a sub-step.
    pub fn observe(&mut self, collider: &Collider, dt: f64) {
        if let Self::Awake { anchor, seconds } = self {
            *seconds += dt;
            if anchor.displacement(&collider.pose, collider.bounding_radius())
                > REST_DISTANCE * collider.contact_margin()
            {
                *self = Self::of(collider);
            }
        }
    }

    fn has_rested(&self, collider: &Collider, gravity: f64) -> bool {
        matches!(*self, Self::Awake { seconds, .. } if seconds >= REST_SECONDS
            && (gravity == 0.0 || gravity * seconds * seconds / 2.0 >= REST_RADII * collider.bounding_radius()))
    }
}

/// Wakes each island that a body which is awake has come near. `marks` is scratch space.
pub(super) fn wake(
    sleep_states: &mut [SleepState],
    pairs: &mut [ContactPair],
    colliders: &[Collider],
    marks: &mut Vec<bool>,
) {
    marks.clear();
    for pair in pairs.iter().filter(|pair| pair.is_awake && pair.has_points()) {
        for &body in pair.moving() {
            if let SleepState::Asleep { island, .. } = sleep_states[body as usize] {
                marks.resize(sleep_states.len(), false);
                marks[island as usize] = true;
            }
        }
    }
    if marks.is_empty() {
        return;
    }
    for (own, collider) in sleep_states.iter_mut().zip(colliders) {
        if matches!(*own, SleepState::Asleep { island, .. } if marks[island as usize]) {
            *own = SleepState::of(collider);
        }
    }
    for pair in pairs {
        pair.is_awake |= pair.moving().iter().all(|&body| sleep_states[body as usize].is_awake());
    }
}

/// Puts an island to sleep if all its bodies have rested, and it is either still or settling. So an
/// island that is slowly gaining speed, or that drifts freely, stays awake.
pub(super) fn try_sleep(
    Island { members, is_settling, .. }: &Island,
    sleep_states: &mut [SleepState],
    bodies: &mut [Body],
    colliders: &[Collider],
    aabbs: &[Aabb],
    TimeStep { gravity, .. }: TimeStep,
) {
    let indices = || members.iter().map(|&body| body as usize);
    let is_still = |at: usize| {
        let (body, collider) = (&bodies[at], &colliders[at]);
        let speed =
            body.velocity.norm() + body.angular_velocity.norm() * collider.bounding_radius();
        speed * REST_SECONDS <= STILL * REST_DISTANCE * collider.contact_margin()
    };
    if indices().all(|at| sleep_states[at].has_rested(&colliders[at], gravity.norm()))
        && (*is_settling || indices().all(is_still))
    {
        for at in indices() {
            sleep_states[at] = SleepState::Asleep { island: members[0], aabb: aabbs[at] };
            (bodies[at].velocity, bodies[at].angular_velocity) = (Vec3::zeros(), Vec3::zeros());
        }
    }
}
