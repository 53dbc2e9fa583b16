//! Moves bodies through one sub-step of free flight.

use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::math::quaternion_lanes::Quaternionx4;
use geometry::math::simd::{self, Simd, dispatch};
use geometry::shape::collider::Collider;
use nalgebra::UnitQuaternion;

use super::body::Body;
use crate::sim::settings::Integrator;

/// Moves the bodies that are not fixed, each at a constant angular velocity.
pub(super) fn advance(
    integrator: Integrator,
    colliders: &mut [Collider],
    bodies: &mut [Body],
    gravity: &Vec3,
    dt: f64,
) {
    dispatch!(simd::level(), simd => advance_with(simd, integrator, colliders, bodies, gravity, dt))
}

#[inline(always)]
fn advance_with<S: Simd>(
    simd: S,
    integrator: Integrator,
    colliders: &mut [Collider],
    bodies: &mut [Body],
    gravity: &Vec3,
    dt: f64,
) {
    for (colliders, bodies) in colliders.chunks_mut(4).zip(bodies.chunks_mut(4)) {
        let last = bodies.len() - 1;
        let [a, b, c, d] = [0, last.min(1), last.min(2), last];
        let orientation = |at: usize| &*colliders[at].pose.rotation;
        let spin = |at: usize| &bodies[at].angular_velocity;
        let start = Quaternionx4::new(
            simd,
            [orientation(a), orientation(b), orientation(c), orientation(d)],
        );
        let half_spin = Quaternionx4::imaginary(simd, [spin(a), spin(b), spin(c), spin(d)]) * 0.5;
        let ends = rotated(integrator, start, half_spin, dt).to_array();
        for ((collider, body), end) in colliders.iter_mut().zip(bodies).zip(&ends) {
            if !collider.is_static {
                translate(integrator, body, &mut collider.pose, gravity, dt);
                collider.pose.rotation = UnitQuaternion::new_unchecked(*end);
            }
        }
    }
}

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

/// Four orientations after a step. An orientation's derivative is half the angular velocity times itself.
#[inline(always)]
fn rotated<S: Simd>(
    integrator: Integrator,
    start: Quaternionx4<S>,
    half_spin: Quaternionx4<S>,
    dt: f64,
) -> Quaternionx4<S> {
    let k1 = half_spin * start;
    let mean_derivative = match integrator {
        Integrator::Euler | Integrator::SemiImplicit => k1,
        Integrator::Midpoint => half_spin * (start + k1 * (dt / 2.0)),
        Integrator::Rk4 => {
            let k2 = half_spin * (start + k1 * (dt / 2.0));
            let k3 = half_spin * (start + k2 * (dt / 2.0));
            let k4 = half_spin * (start + k3 * dt);
            (k1 + (k2 + k3) * 2.0 + k4) / 6.0
        }
    };
    (start + mean_derivative * dt).normalized()
}
