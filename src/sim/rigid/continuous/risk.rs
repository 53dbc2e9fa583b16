//! How far a body may move in a sub-step before discrete detection could let it through another.

use geometry::math::Vec3;
use geometry::shape::collider::Collider;

use crate::sim::rigid::body::Body;
use crate::sim::settings::Settings;

/// A scene in which some point can `travel` farther in a sub-step than the `limit` of some body.
#[derive(Clone, Copy)]
pub(crate) struct Risk {
    pub travel: f64,
    pub limit: f64,
}

/// A sphere may move by its radius, and a plate by half its depth. It is 0 for a shell.
fn limit(collider: &Collider) -> f64 {
    if collider.shape.is_sphere { collider.scale } else { collider.thickness() / 3.0 }
}

/// The least limit of those that can move. A shell must cross the other body to tunnel.
pub(super) fn of_pair(both: [&Collider; 2]) -> f64 {
    let moving = both.into_iter().filter(|it| !it.is_static).map(limit).filter(|&it| it > 0.0);
    moving.reduce(f64::min).unwrap_or(limit(both[0]).max(limit(both[1])))
}

/// How far a rotation moves a point. It does not change the space that a sphere occupies.
pub(super) fn turn(collider: &Collider, rotation: &Vec3) -> f64 {
    if collider.shape.is_sphere { 0.0 } else { rotation.norm() * collider.bounding_radius() }
}

impl Risk {
    /// From the present speeds, and what a fall across the arena could add to them.
    pub fn of(settings: &Settings, bodies: &[Body], colliders: &[Collider]) -> Option<Self> {
        // The walls are half-spaces, which nothing can pass through.
        bodies.get(1)?;
        let fall: f64 = (0..3).map(|k| 2.0 * settings.gravity[k].abs() * settings.sides[k]).sum();
        let speed = |(body, collider): (&Body, &Collider)| {
            let fall = if collider.is_static { 0.0 } else { fall };
            (body.velocity.norm_squared() + fall).sqrt() + turn(collider, &body.angular_velocity)
        };
        let travel = bodies.iter().zip(colliders).map(speed).reduce(f64::max)? * settings.substep();
        let mut least = colliders.iter().filter(|it| !it.is_static).map(limit).reduce(f64::min)?;
        if least == 0.0 && colliders.iter().filter(|it| limit(it) == 0.0).count() == 1 {
            least =
                colliders.iter().map(limit).filter(|&it| it > 0.0).fold(f64::INFINITY, f64::min);
        }
        (travel > least).then_some(Self { travel, limit: least })
    }
}
