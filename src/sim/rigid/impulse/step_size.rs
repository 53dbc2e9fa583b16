//! How long a region's next sub-step may be. It depends on the state alone, and on no unit.
//!
//! A contact is solved as if its surfaces were flat and moved in straight lines. That holds while
//! gravity and rotation bend no point's path by much of a body's size, and while the bodies move past
//! each other by less than their radius. A pair that cannot touch yet asks for nothing.

use geometry::math::Vec3;
use geometry::shape::collider::Collider;

use super::contact_pair::ContactPair;
use super::participant::{Participant, Turning, aabb_gap};
use crate::sim::rigid::body::Body;
use crate::sim::rigid::shape::BodyShape;
use crate::sim::settings::Settings;

/// The most that a·dt² may be, as a fraction of the size, for gravity and for rotation.
const FALL: f64 = 0.004;
const ARC: f64 = 0.07;
/// The same for a contact's force on the lighter body, were nothing to oppose it. That keeps a light body
/// from being squeezed out from under a heavy one.
const SQUEEZE: f64 = 2.0;
/// The most that a pair may move past each other, in radii of the smaller.
const TRAVEL: f64 = 0.75;

/// The sub-steps per second that a body needs while it is near another, apart from their relative speed.
pub(crate) fn substep_rate(
    collider: &Collider,
    body: &Body,
    shapes: &[BodyShape],
    settings: &Settings,
) -> f64 {
    let turning = Turning::of(collider, body, shapes).acceleration;
    squared_rate(Vec3::from(settings.gravity).norm(), turning, collider.size()).sqrt()
}

fn squared_rate(pull: f64, turning: f64, size: f64) -> f64 {
    (pull / FALL).max(turning / ARC) / size
}

/// At most `longest`.
pub(super) fn longest_substep(
    participants: &[Participant],
    pairs: &[&mut ContactPair],
    mut longest: f64,
) -> f64 {
    for pair in pairs {
        let [a, b] = pair.both(participants);
        if !(a.sleep.is_active() || b.sleep.is_active()) {
            continue;
        }
        let least = |length: fn(&Participant) -> f64| match pair.has_fixed_side {
            true => length(a),
            false => length(a).min(length(b)),
        };
        let (size, radius) =
            (least(|it| it.collider.size()), least(|it| it.collider.bounding_radius()));
        let pull = a.load.pull.max(b.load.pull);
        let squared_speed = (b.body.velocity - a.body.velocity).norm_squared();
        let turning = a.turning.acceleration + b.turning.acceleration;
        let squeeze = if pair.is_loaded { pair.force / least(|it| it.body.mass) } else { 0.0 };
        let squared_rate = squared_rate(pull, turning, size)
            .max(squeeze / (SQUEEZE * size))
            .max(squared_speed / (TRAVEL * radius).powi(2));
        if squared_rate * longest * longest > 1.0 {
            let gap = pair.clearance.max(aabb_gap(&a.aabb, &b.aabb));
            let speed = squared_speed.sqrt() + a.turning.speed + b.turning.speed;
            let to_touch = 2.0 * gap / (speed + (speed * speed + 2.0 * pull * gap).sqrt());
            longest = longest.min(squared_rate.sqrt().recip().max(to_touch));
        }
    }
    longest
}
