//! Moves a body through one sub-step of free flight.

use geometry::math::Vec3;
use geometry::math::pose::Pose;
use nalgebra::{Quaternion, UnitQuaternion};

use super::body::Body;
use crate::sim::settings::Integrator;

#[inline(always)]
pub(super) fn translate(
    integrator: Integrator,
    body: &mut Body,
    pose: &mut Pose,
    gravity: &Vec3,
    dt: f64,
) {
    // Gravity is constant, so the methods differ only in when they read the velocity. The four
    // stages of RK4 average to its value in the middle of the step.
    let when = match integrator {
        Integrator::Euler => 0.0,
        Integrator::Midpoint | Integrator::Rk4 => dt / 2.0,
        Integrator::SemiImplicit => dt,
    };
    pose.position += (body.velocity + gravity * when) * dt;
    body.velocity += gravity * dt;
}

/// At a constant angular velocity.
#[inline(always)]
pub(super) fn rotate(integrator: Integrator, body: &Body, pose: &mut Pose, dt: f64) {
    let orientation = pose.rotation.into_inner();
    let derivative = |at: Quaternion<f64>| Quaternion::from_imag(body.angular_velocity * 0.5) * at;
    let mean_derivative = match integrator {
        Integrator::Euler | Integrator::SemiImplicit => derivative(orientation),
        Integrator::Midpoint => derivative(orientation + derivative(orientation) * (dt / 2.0)),
        Integrator::Rk4 => runge_kutta(orientation, derivative, dt),
    };
    pose.rotation = UnitQuaternion::new_normalize(orientation + mean_derivative * dt);
}

/// The classical fourth-order estimate of the mean rate of change over a step.
#[inline(never)]
fn runge_kutta(
    start: Quaternion<f64>,
    derivative: impl Fn(Quaternion<f64>) -> Quaternion<f64>,
    dt: f64,
) -> Quaternion<f64> {
    let k1 = derivative(start);
    let k2 = derivative(start + k1 * (dt / 2.0));
    let k3 = derivative(start + k2 * (dt / 2.0));
    let k4 = derivative(start + k3 * dt);
    (k1 + (k2 + k3) * 2.0 + k4) / 6.0
}
