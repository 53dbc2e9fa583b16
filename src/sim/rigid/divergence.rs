//! Notices a body whose state has diverged, before a broad phase or a result sees it.
//!
//! Particles and boids need no such check: a particle's position is clamped to the arena in every
//! sub-step, and a boid's state is integers.

use geometry::error::{Error, ErrorKind, Result};
use geometry::math::pose::Pose;
use geometry::shape::collider::Collider;

use super::body::Body;

/// The largest magnitude of a position or a velocity. Up to it, every AABB is valid and the total
/// energy of any scene is finite, so that neither needs a check of its own.
const LIMIT: f64 = 1e100;

#[inline(always)]
fn squared_magnitudes(body: &Body, pose: &Pose) -> [f64; 4] {
    [
        body.angular_velocity.norm_squared(),
        body.velocity.norm_squared(),
        pose.rotation.coords.norm_squared(),
        pose.position.norm_squared(),
    ]
}

/// False for a NaN too.
#[inline(always)]
fn is_within_limit(squared: f64) -> bool {
    squared <= LIMIT * LIMIT
}

/// For a sum of some squared magnitudes, however it was rounded.
#[inline(always)]
pub(super) fn is_well_within_limit(squared: f64) -> bool {
    squared <= LIMIT * LIMIT * (1.0 - 1e-14)
}

/// One comparison, which is true of every body that [`check`] would name.
#[inline(always)]
pub(super) fn may_have_diverged(body: &Body, pose: &Pose) -> bool {
    let [a, b, c, d] = squared_magnitudes(body, pose);
    !is_within_limit((a + b) + (c + d))
}

/// Fails if any body has diverged.
pub(super) fn check(bodies: &[Body], colliders: &[Collider], step: u64) -> Result<()> {
    let all = bodies.iter().zip(colliders).enumerate();
    let mut faults = all.filter_map(|(index, (body, collider))| {
        let names = ["angular velocity", "velocity", "orientation", "position"];
        let mut parts = names.into_iter().zip(squared_magnitudes(body, &collider.pose));
        let fault = parts.find(|part| !is_within_limit(part.1))?;
        Some((index, fault))
    });
    let Some((index, (part, squared))) = faults.next() else {
        return Ok(());
    };
    let how = if squared.is_nan() { "is NaN" } else { "exceeds 1e100" };
    let cause =
        format_args!("the simulation diverged in step {step}: the {part} of body {index} {how}");
    Err(Error::new(cause).of_kind(ErrorKind::Diverged).with_help("lower dt, speed or spin"))
}
