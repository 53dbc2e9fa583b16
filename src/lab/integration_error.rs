//! The integrator's error, against the closed form of free flight.

use crate::base::Vec3;
use crate::collision::pose::{Pose, rotation_by};
use crate::sim::settings::Response;
use crate::sim::world::World;

/// Only this many bodies are followed, so that a large scene takes no more memory.
const MAX_BODIES: usize = 1000;

/// Each moving body's index, and its pose, velocity and angular velocity at the start.
pub(super) struct FreeFlight(Vec<(usize, Pose, Vec3, Vec3)>);

impl FreeFlight {
    /// Only under `reflect` is the angular velocity constant, which gives a simple closed form.
    pub fn of(world: &World) -> Option<Self> {
        let rigid =
            world.solver.rigid().filter(|_| world.settings.response == Response::Reflect)?;
        let all = rigid.colliders().iter().zip(&rigid.bodies).enumerate();
        let moving = all.filter(|(_, (collider, _))| !collider.is_static).take(MAX_BODIES);
        let start =
            moving.map(|(at, (it, body))| (at, it.pose, body.velocity, body.angular_velocity));
        Some(Self(start.collect()))
    }

    /// A bound on how far any point of any body is from where it should be, had nothing touched.
    pub fn error(&self, world: &World) -> Option<f64> {
        let (colliders, gravity) = (world.solver.rigid()?.colliders(), world.settings.gravity);
        let time = world.steps_done as f64 * world.settings.dt;
        let error = |&(index, start, velocity, spin): &(usize, Pose, Vec3, Vec3)| {
            let position = start.position + (velocity + Vec3::from(gravity) * (time / 2.0)) * time;
            let turn = rotation_by(spin * time);
            let (now, exact) =
                (&colliders[index], Pose { position, rotation: turn * start.rotation });
            exact.displacement(&now.pose, now.bounding_radius())
        };
        self.0.iter().map(error).reduce(f64::max)
    }
}
