//! Moves a body through one sub-step of free flight.

use nalgebra::{Quaternion, UnitQuaternion};

use super::body::Body;
use crate::mesh::Point;
use crate::scene::spec::Integrator;

#[inline]
pub(super) fn advance(integrator: Integrator, body: &mut Body, gravity: &Point, dt: f64) {
    let orientation = body.orientation.into_inner();
    let turning = |at: Quaternion<f64>| Quaternion::from_imag(body.spin * 0.5) * at;
    // Euler takes the rates at the start of the step; midpoint takes them half an Euler step on.
    let (velocity, turn) = match integrator {
        Integrator::Euler => (body.velocity, turning(orientation)),
        Integrator::Midpoint => (
            body.velocity + gravity * (dt / 2.0),
            turning(orientation + turning(orientation) * (dt / 2.0)),
        ),
    };
    body.position += velocity * dt;
    body.velocity += gravity * dt;
    body.orientation = UnitQuaternion::new_normalize(orientation + turn * dt);
}
