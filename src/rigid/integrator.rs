//! Moves a body through one sub-step of free flight.

use nalgebra::{Quaternion, UnitQuaternion};

use super::body::Body;
use super::shape::Shape;
use crate::mesh::Point;
use crate::scene::spec::Integrator;

/// Rounds that find the spin in the middle of a step. Each gains a factor of about spin · dt.
const MIDPOINT_ROUNDS: usize = 6;

/// With `tumbling`, the body turns under that shape's inertia. Without, its spin is constant.
#[inline(always)]
pub(super) fn advance(
    integrator: Integrator,
    body: &mut Body,
    tumbling: Option<&Shape>,
    gravity: &Point,
    dt: f64,
) {
    // Euler takes the rates at the start of the step; midpoint takes them half a step on.
    let midpoint = integrator == Integrator::Midpoint;
    body.position += (body.velocity + gravity * if midpoint { dt / 2.0 } else { 0.0 }) * dt;
    body.velocity += gravity * dt;
    if let Some(shape) = tumbling {
        return tumble(body, shape, if midpoint { MIDPOINT_ROUNDS } else { 0 }, dt);
    }
    let orientation = body.orientation.into_inner();
    let turning = |at: Quaternion<f64>| Quaternion::from_imag(body.spin * 0.5) * at;
    let turn = turning(if midpoint {
        orientation + turning(orientation) * (dt / 2.0)
    } else {
        orientation
    });
    body.orientation = UnitQuaternion::new_normalize(orientation + turn * dt);
}

/// Angular momentum is kept exactly, and the spin follows from it. The implicit midpoint rule
/// keeps the energy too.
#[inline(never)]
fn tumble(body: &mut Body, shape: &Shape, rounds: usize, dt: f64) {
    let turn_by =
        |spin: Point| UnitQuaternion::new_normalize(Quaternion::from_parts(1.0, spin * (dt / 2.0)));
    let own_spin = body.orientation.inverse() * body.spin;
    let (momentum, mut turn) = (shape.gyration * own_spin, turn_by(own_spin));
    for _ in 0..rounds {
        turn = turn_by(shape.inverse_gyration * (momentum + turn.inverse() * momentum) / 2.0);
    }
    body.orientation = UnitQuaternion::new_normalize((body.orientation * turn).into_inner());
    body.spin = body.orientation * (shape.inverse_gyration * (turn.inverse() * momentum));
}
