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
    // Gravity is constant, so the methods differ only in when they read the velocity. The four
    // stages of RK4 average to its value in the middle of the step.
    let when = match integrator {
        Integrator::Euler => 0.0,
        Integrator::Midpoint | Integrator::Rk4 => dt / 2.0,
        Integrator::SemiImplicit => dt,
    };
    pose.position += (body.velocity + gravity * when) * dt;
    body.velocity += gravity * dt;
    if let Some(shape) = tumbling {
        return tumble(integrator, body, pose, shape, dt);
    }
    let orientation = pose.rotation.into_inner();
    let rate = |at: Quaternion<f64>| Quaternion::from_imag(body.angular_velocity * 0.5) * at;
    let mean_rate = match integrator {
        Integrator::Euler | Integrator::SemiImplicit => rate(orientation),
        Integrator::Midpoint => rate(orientation + rate(orientation) * (dt / 2.0)),
        Integrator::Rk4 => runge_kutta(orientation, rate, dt),
    };
    pose.rotation = UnitQuaternion::new_normalize(orientation + mean_rate * dt);
}

/// The classical fourth-order estimate of the mean rate of change over a step.
#[inline(never)]
fn runge_kutta(
    start: Quaternion<f64>,
    rate: impl Fn(Quaternion<f64>) -> Quaternion<f64>,
    dt: f64,
) -> Quaternion<f64> {
    let k1 = rate(start);
    let k2 = rate(start + k1 * (dt / 2.0));
    let k3 = rate(start + k2 * (dt / 2.0));
    let k4 = rate(start + k3 * dt);
    (k1 + (k2 + k3) * 2.0 + k4) / 6.0
}

/// Angular momentum is kept exactly, and the angular velocity follows from it. The implicit
/// midpoint rule keeps the energy too. `turn` is the step's rotation, in the body's own axes.
#[inline(never)]
fn tumble(integrator: Integrator, body: &mut Body, pose: &mut Pose, shape: &BodyShape, dt: f64) {
    let turn_by =
        |rate: Vec3| UnitQuaternion::new_normalize(Quaternion::from_parts(1.0, rate * (dt / 2.0)));
    let local = pose.rotation.inverse() * body.angular_velocity;
    let momentum = shape.unit_inertia * local;
    let spin_after =
        |turn: UnitQuaternion<f64>| shape.inverse_unit_inertia * (turn.inverse() * momentum);
    let turn = match integrator {
        Integrator::Euler | Integrator::SemiImplicit => turn_by(local),
        Integrator::Midpoint => (0..MIDPOINT_ITERATIONS).fold(turn_by(local), |turn, _| {
            turn_by(shape.inverse_unit_inertia * (momentum + turn.inverse() * momentum) / 2.0)
        }),
        Integrator::Rk4 => {
            let rate = |at| {
                at * Quaternion::from_imag(spin_after(UnitQuaternion::new_normalize(at)) * 0.5)
            };
            let start = Quaternion::identity();
            UnitQuaternion::new_normalize(start + runge_kutta(start, rate, dt) * dt)
        }
    };
    pose.rotation = UnitQuaternion::new_normalize((pose.rotation * turn).into_inner());
    body.angular_velocity = pose.rotation * spin_after(turn);
}
