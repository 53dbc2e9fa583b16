//! The free rotation of a rigid body, which keeps its angular momentum and its energy at any speed.
//!
//! The energy splits into that of a ball with the middle moment of inertia, and a term for each of
//! the other two axes. Each part alone is a steady rotation. Taking them in turn is exact for a
//! symmetric top, and of second order otherwise. A last small turn then restores the energy.

use geometry::math::Vec3;
use geometry::math::pose::rotation_by;
use nalgebra::UnitQuaternion;

use super::shape::Principal;

const NEWTON_ITERATIONS: usize = 4;
/// A smaller relative change of energy is rounding.
const ROUNDING: f64 = 1e-13;

pub(super) fn tumble(
    rotation: &mut UnitQuaternion<f64>,
    angular_velocity: &mut Vec3,
    Principal { axes, moments, .. }: &Principal,
    dt: f64,
) {
    if *angular_velocity == Vec3::zeros() {
        return;
    }
    let start = *rotation * axes;
    let local_velocity = start.inverse() * *angular_velocity;
    let before = local_velocity.component_mul(moments);
    let energy = before.dot(&local_velocity);
    // The ball's rotation is about the angular momentum, and so leaves that as it is.
    let (mut increment, mut momentum) = (rotation_by(before * (dt / moments.y)), before);
    let mut rotate_by = |momentum: &mut Vec3, vector: Vec3| {
        let further = rotation_by(vector);
        (increment, *momentum) = (increment * further, further.inverse() * *momentum);
    };
    for (k, time) in [(0, dt / 2.0), (2, dt), (0, dt / 2.0)] {
        let angle = momentum[k] * (1.0 / moments[k] - 1.0 / moments.y) * time;
        rotate_by(&mut momentum, Vec3::ith(k, angle));
    }
    let excess = |momentum: &Vec3| momentum.dot(&momentum.component_div(moments)) - energy;
    for _ in 0..NEWTON_ITERATIONS {
        let gradient = momentum.cross(&momentum.component_div(moments)) * 2.0;
        let step = gradient * (excess(&momentum) / gradient.norm_squared());
        if excess(&momentum).abs() <= ROUNDING * energy || !step.norm().is_finite() {
            break;
        }
        rotate_by(&mut momentum, step.cap_magnitude((local_velocity.norm() * dt).min(1.0) / 2.0));
    }
    if excess(&momentum) > ROUNDING * energy {
        momentum *= (energy / (energy + excess(&momentum))).sqrt();
    }
    *rotation = UnitQuaternion::new_normalize((start * increment * axes.inverse()).into_inner());
    *angular_velocity = *rotation * (axes * momentum.component_div(moments));
}
