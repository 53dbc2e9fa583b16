//! Moves a body through one sub-step of free flight.

use nalgebra::{Quaternion, UnitQuaternion};

use super::body::Body;
use super::shape::BodyShape;
use crate::base::Vec3;
use crate::collision::pose::Pose;
use crate::sim::settings::Integrator;

/// Fixed-point iterations for the angular velocity in the middle of a step. Each gains a factor of
/// about that velocity times dt.
const MIDPOINT_ITERATIONS: usize = 6;

/// With `tumbling`, the body turns under that shape's inertia. Without, its rate is constant.
#[inline(always)]
pub(super) fn advance(
    integrator: Integrator,
    body: &mut Body,
    pose: &mut Pose,
    tumbling: Option<&BodyShape>,
    gravity: &Vec3,
    dt: f64,
) {
    // Euler takes the rates at the start of the step; midpoint takes them half a step on.
    let midpoint = integrator == Integrator::Midpoint;
    pose.position += (body.velocity + gravity * if midpoint { dt / 2.0 } else { 0.0 }) * dt;
    body.velocity += gravity * dt;
    if let Some(shape) = tumbling {
        return tumble(body, pose, shape, if midpoint { MIDPOINT_ITERATIONS } else { 0 }, dt);
    }
    let orientation = pose.rotation.into_inner();
    let turning = |at: Quaternion<f64>| Quaternion::from_imag(body.angular_velocity * 0.5) * at;
    let turn = turning(if midpoint {
        orientation + turning(orientation) * (dt / 2.0)
    } else {
        orientation
    });
    pose.rotation = UnitQuaternion::new_normalize(orientation + turn * dt);
}

/// Angular momentum is kept exactly, and the angular velocity follows from it. The implicit
/// midpoint rule keeps the energy too.
#[inline(never)]
fn tumble(body: &mut Body, pose: &mut Pose, shape: &BodyShape, iterations: usize, dt: f64) {
    let turn_by =
        |rate: Vec3| UnitQuaternion::new_normalize(Quaternion::from_parts(1.0, rate * (dt / 2.0)));
    let local = pose.rotation.inverse() * body.angular_velocity;
    let (momentum, mut turn) = (shape.unit_inertia * local, turn_by(local));
    for _ in 0..iterations {
        turn = turn_by(shape.inverse_unit_inertia * (momentum + turn.inverse() * momentum) / 2.0);
    }
    pose.rotation = UnitQuaternion::new_normalize((pose.rotation * turn).into_inner());
    body.angular_velocity =
        pose.rotation * (shape.inverse_unit_inertia * (turn.inverse() * momentum));
}
