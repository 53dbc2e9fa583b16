//! Reading a world: its bodies, particles and boids as plain, owned values.

use std::sync::Arc;

use geometry::math::aabb::Aabb;
use geometry::math::pose::Pose;
use geometry::shape::any::Shape;
use geometry::shape::mesh::Mesh;

use super::boids::rules::{Boid, SteeringRules};
use super::particle::{Particle, by_id};
use super::rigid::Rigid;
use super::world::{Solver, World};

/// One rigid body at one step. Vectors are in world axes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BodyState {
    /// It names the body to [`World::set_pose`] and the like. It is the body's index until one is removed.
    pub id: u32,
    /// Other bodies may share it.
    pub shape: Shape,
    /// The shape's mesh. For an exact shape it is a fine mesh to draw.
    pub mesh: Arc<Mesh>,
    /// The factor on the shape. For a sphere or a torus it is the radius.
    pub scale: f64,
    /// From the scaled shape's coordinates to the world's.
    pub pose: Pose,
    /// Where its centre of mass is.
    pub center_of_mass: [f64; 3],
    /// Of its centre of mass.
    pub velocity: [f64; 3],
    /// In radians per second.
    pub angular_velocity: [f64; 3],
    /// From its density and its volume, or its area if it is open.
    pub mass: f64,
    /// Whether nothing but its own velocity moves it.
    pub is_fixed: bool,
}

/// One particle or boid at one step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParticleState {
    /// Of its centre.
    pub position: [f64; 3],
    /// In lengths per second.
    pub velocity: [f64; 3],
}

impl BodyState {
    pub(super) fn of(rigid: &Rigid, at: usize) -> Self {
        let (collider, body) = (&rigid.colliders()[at], &rigid.bodies[at]);
        Self {
            id: rigid.ids[at],
            shape: collider.shape.source.clone(),
            mesh: collider.shape.mesh().clone(),
            scale: collider.scale,
            pose: Pose { position: collider.placed().position, ..collider.pose },
            center_of_mass: collider.pose.position(),
            velocity: body.velocity.into(),
            angular_velocity: body.angular_velocity.into(),
            mass: body.mass,
            is_fixed: collider.is_static,
        }
    }
}

impl World {
    /// The rigid bodies, group by group and then as they were added. There are none in a scene of particles or boids.
    pub fn bodies(&self) -> impl ExactSizeIterator<Item = BodyState> {
        let rigid = self.solver.rigid();
        let count = rigid.map_or(0, |it| it.bodies.len());
        (0..count).map(move |at| BodyState::of(rigid.expect("it has bodies"), at))
    }

    /// Each rigid body's AABB as the broad phase last saw it, before that sub-step's response. Under
    /// `impulse` it bounds the body's motion in that sub-step.
    pub fn aabbs(&self) -> &[Aabb] {
        self.solver.rigid().map_or(&[], |rigid| rigid.world.aabbs())
    }

    /// The pairs of rigid bodies that were in contact in the last sub-step, by index, sorted. Where
    /// `impulse` chooses the sub-steps, it is in any of the last step's.
    pub fn contacts(&self) -> &[[u32; 2]] {
        self.solver.rigid().map_or(&[], |rigid| &rigid.contacts)
    }

    /// The particles so far, in the order they came in. There are none in other kinds of scene.
    pub fn particles(&self) -> Vec<ParticleState> {
        self.states_if(matches!(self.solver, Solver::Particles(_)))
    }

    /// The boids, in the same order at every step. There are none in other kinds of scene.
    pub fn boids(&self) -> Vec<ParticleState> {
        self.states_if(matches!(self.solver, Solver::Boids(_)))
    }

    fn states_if(&self, wanted: bool) -> Vec<ParticleState> {
        let public = |Particle { position, velocity, .. }| ParticleState {
            position: position.into(),
            velocity: velocity.into(),
        };
        if wanted { by_id(self.states()).into_iter().map(public).collect() } else { Vec::new() }
    }

    /// How many steps it has taken.
    pub fn steps_done(&self) -> u64 {
        self.steps_done
    }

    /// The simulated time so far, in seconds.
    pub fn time(&self) -> f64 {
        self.steps_done as f64 * self.settings.dt
    }
}

/// The steering rules, and the boids in fixed point and in storage order, if it is a scene of boids.
pub fn raw_flock(world: &World) -> Option<(SteeringRules, &[Boid])> {
    world.solver.boids().map(|boids| (boids.rules, boids.unordered()))
}
