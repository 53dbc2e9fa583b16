//! Moves bodies through one sub-step of free flight.

use geometry::math::Vec3;
use geometry::math::quaternion_lanes::Quaternionx4;
use geometry::math::simd::{self, Simd, SimdBase, dispatch};
use geometry::shape::collider::Collider;
use nalgebra::UnitQuaternion;

use super::body::Body;
use super::divergence::is_well_within_limit;
use crate::sim::settings::Integrator;

/// Moves the bodies that are not fixed, each at a constant angular velocity. Returns whether any may have
/// diverged.
pub(super) fn advance(
    integrator: Integrator,
    colliders: &mut [Collider],
    bodies: &mut [Body],
    gravity: &Vec3,
    dt: f64,
) -> bool {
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
) -> bool {
    let mut is_ordinary = true;
    for (collider, body) in colliders.iter_mut().zip(&mut *bodies).filter(|it| !it.0.is_static) {
        let [position, velocity] =
            translated(integrator, collider.pose.position, body.velocity, gravity, dt);
        let squares = position.component_mul(&position) + velocity.component_mul(&velocity);
        is_ordinary &= is_well_within_limit(squares.x + squares.y + squares.z);
        (collider.pose.position, body.velocity) = (position, velocity);
    }
    let (fours, rest) = colliders.as_chunks_mut::<4>();
    for (colliders, bodies) in fours.iter_mut().zip(bodies.as_chunks::<4>().0) {
        is_ordinary &= rotate(simd, integrator, colliders, bodies, dt);
    }
    if !rest.is_empty() {
        is_ordinary &= rotate(simd, integrator, rest, bodies.as_chunks::<4>().1, dt);
    }
    !is_ordinary
}

/// Rotates one to four bodies. Returns false if any may have diverged.
#[inline(always)]
fn rotate<S: Simd>(
    simd: S,
    integrator: Integrator,
    colliders: &mut [Collider],
    bodies: &[Body],
    dt: f64,
) -> bool {
    let last = bodies.len() - 1;
    let [a, b, c, d] = [0, last.min(1), last.min(2), last];
    let orientation = |at: usize| &*colliders[at].pose.rotation;
    let spin = |at: usize| &bodies[at].angular_velocity;
    let start =
        Quaternionx4::new(simd, [orientation(a), orientation(b), orientation(c), orientation(d)]);
    let spin = Quaternionx4::imaginary(simd, [spin(a), spin(b), spin(c), spin(d)]);
    let ends = rotated(integrator, start, spin * 0.5, dt);
    let squares = (spin.norm_squared() + ends.norm_squared()).to_array();
    let mut is_ordinary = true;
    for ((collider, end), square) in colliders.iter_mut().zip(ends.to_array()).zip(squares) {
        if !collider.is_static {
            collider.pose.rotation = UnitQuaternion::new_unchecked(end);
            is_ordinary &= is_well_within_limit(square);
        }
    }
    is_ordinary
}

/// The position and the velocity after a step.
#[inline(always)]
pub(super) fn translated(
    integrator: Integrator,
    position: Vec3,
    velocity: Vec3,
    gravity: &Vec3,
    dt: f64,
) -> [Vec3; 2] {
    // Gravity is constant, so the methods differ only in when they read the velocity. The four
    // stages of RK4 average to its value in the middle of the step.
    let when = match integrator {
        Integrator::Euler => 0.0,
        Integrator::Midpoint | Integrator::Rk4 => 0.5,
        Integrator::SemiImplicit => 1.0,
    } * dt;
    [position + (velocity + gravity * when) * dt, velocity + gravity * dt]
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
