//! Sleep: an island in equilibrium costs no time until something comes near it.
//!
//! Whatever supports a body is either fixed or in the same island. So a support cannot move without
//! waking the bodies that rest on it.

use geometry::math::Vec3;

use super::contact_pair::ContactPair;
use super::participant::Participant;
use super::sleep_state::SleepState;

/// A body that strays by this fraction of its contact margin is not at rest.
const REST_DISTANCE: f64 = 0.1;
/// A body is watched for as long as it takes to fall this many bounding radii.
const REST_RADII: f64 = 1.5;
/// It is in equilibrium if it is never faster than this fraction of gravity would make it in that time.
const IMBALANCE: f64 = 2e-5;
/// It may also pass in these multiples of that time. So a body that only trembles passes in the end, and
/// one that gains speed never does.
const WINDOWS: [f64; 3] = [1.0, 4.0, 16.0];
/// Without gravity, it must move less than this fraction of its contact margin per step.
const STILL: f64 = 1e-9;

/// Updates an awake body's watch after a sub-step of `dt`, in a scene whose steps last `step`.
pub(super) fn observe(
    Participant { sleep, collider, body, load, .. }: &mut Participant,
    dt: f64,
    step: f64,
) {
    let SleepState::Awake(watch) = sleep else { return };
    let (radius, margin) = (collider.bounding_radius(), collider.contact_margin());
    if watch.anchor.displacement(&collider.pose, radius) > REST_DISTANCE * margin {
        return *sleep = SleepState::of(collider, body);
    }
    let pull = load.pull;
    let first = if pull > 0.0 { (2.0 * REST_RADII * radius / pull).sqrt() } else { step };
    let speed = body.velocity.norm() + body.angular_velocity.norm() * radius;
    watch.has_passed = false;
    for (calm, factor) in watch.calm_seconds.iter_mut().zip(WINDOWS) {
        let window = first * factor;
        *calm = if speed <= IMBALANCE * pull * window + STILL * margin / step {
            *calm + dt
        } else {
            0.0
        };
        watch.has_passed |= *calm >= window;
    }
}

/// Wakes each island that a moving body has come near. `woken` is scratch space.
pub(super) fn wake(
    participants: &mut [Participant],
    pairs: &mut [&mut ContactPair],
    woken: &mut Vec<u32>,
) {
    if !participants.iter().any(|it| matches!(it.sleep, SleepState::Asleep { .. })) {
        return;
    }
    woken.clear();
    for pair in pairs.iter().filter(|pair| pair.is_solved()) {
        for it in pair.both(participants) {
            if let SleepState::Asleep { island, .. } = it.sleep {
                woken.push(island);
            }
        }
    }
    if woken.is_empty() {
        return;
    }
    woken.sort_unstable();
    for it in participants.iter_mut() {
        if matches!(it.sleep, SleepState::Asleep { island, .. } if woken.binary_search(&island).is_ok())
        {
            it.sleep = SleepState::of(&it.collider, &it.body);
        }
    }
    // Their points are as they were when the island fell asleep.
    for pair in pairs.iter_mut().filter(|pair| pair.has_points) {
        let is_awake =
            pair.moving().iter().all(|&place| participants[place as usize].sleep.is_awake());
        pair.is_near |= is_awake;
    }
}

/// Puts an island to sleep if all its bodies have passed their watch.
pub(super) fn try_sleep(members: &[u32], participants: &mut [Participant]) {
    let has_passed = |&place: &u32| matches!(participants[place as usize].sleep, SleepState::Awake(watch) if watch.has_passed);
    if members.iter().all(has_passed) {
        let island = participants[members[0] as usize].id;
        for &place in members {
            let it = &mut participants[place as usize];
            it.sleep = SleepState::Asleep { island, bound: it.bound };
            (it.body.velocity, it.body.angular_velocity) = (Vec3::zeros(), Vec3::zeros());
            it.turning = Default::default();
        }
    }
}
