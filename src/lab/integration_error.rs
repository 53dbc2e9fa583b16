//! The integrator's error, against the closed form of free flight.

use geometry::math::Vec3;
use geometry::math::pose::{Pose, rotation_by};

use crate::sim::settings::Response;
use crate::sim::world::World;

/// Only this many bodies are followed, so that a large scene takes no more memory.
const MAX_BODIES: usize = 1000;

/// The moving bodies as they were at the start.
pub(super) struct FreeFlight(Vec<InitialState>);

struct InitialState {
    body: usize,
    pose: Pose,
    velocity: Vec3,
    angular_velocity: Vec3,
}

impl FreeFlight {
    /// Only under `reflect` is the angular velocity constant, which gives a simple closed form.
    pub fn of(world: &World) -> Option<Self> {
        let rigid =
            world.solver.rigid().filter(|_| world.settings.response == Response::Reflect)?;
        let all = rigid.colliders().iter().zip(&rigid.bodies).enumerate();
        let moving = all.filter(|(_, (collider, _))| !collider.is_static).take(MAX_BODIES);
        let start = moving.map(|(index, (collider, body))| InitialState {
            body: index,
            pose: collider.pose,
            velocity: body.velocity,
            angular_velocity: body.angular_velocity,
        });
        Some(Self(start.collect()))
    }

    /// A bound on how far any point of any body is from where it should be, had nothing touched.
    pub fn error(&self, world: &World) -> Option<f64> {
        let colliders = world.solver.rigid()?.colliders();
        let gravity = world.settings.gravity;
        let time = world.steps_done as f64 * world.settings.dt;
        let error =
            |&InitialState { body, pose: start, velocity, angular_velocity }: &InitialState| {
                let position =
                    start.position + (velocity + Vec3::from(gravity) * (time / 2.0)) * time;
                let rotation = rotation_by(angular_velocity * time);
                let now = &colliders[body];
                let exact = Pose { position, rotation: rotation * start.rotation };
                exact.displacement(&now.pose, now.bounding_radius())
            };
        self.0.iter().map(error).reduce(f64::max)
    }
}
