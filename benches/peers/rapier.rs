//! A pile in Rapier, with its default solver and sleeping. A mesh is its default convex decomposition.

use std::sync::Arc;

use collision_lab::BodyState;
use rapier3d::prelude::*;

use super::{EXACT_SIZE, Engine, Outcome, RESTITUTION};

pub struct Rapier {
    world: PhysicsWorld,
    handles: Vec<RigidBodyHandle>,
}

fn vector(values: [f64; 3]) -> Vector {
    Vector::from_array(values.map(|value| value as f32))
}

/// Each body's shape. Bodies with one mesh share it.
pub fn shapes(bodies: &[BodyState]) -> Vec<SharedShape> {
    let alike = bodies.chunk_by(|a, b| Arc::ptr_eq(&a.mesh, &b.mesh) && a.scale == b.scale);
    let shapes = alike.flat_map(|group| {
        let BodyState { shape, mesh, scale, .. } = &group[0];
        if shape.as_mesh().is_none() {
            let (half, is_box) = (EXACT_SIZE as f32 / 2.0, mesh.triangles().len() == 12);
            let exact = if is_box {
                SharedShape::cuboid(half, half, half)
            } else {
                SharedShape::ball(half)
            };
            return vec![exact; group.len()];
        }
        let vertices: Vec<_> =
            mesh.vertices().iter().map(|&it| vector(it) * *scale as f32).collect();
        vec![SharedShape::convex_decomposition(&vertices, mesh.triangles()); group.len()]
    });
    shapes.collect()
}

impl Rapier {
    pub fn new(bodies: &[BodyState], shapes: &[SharedShape], sides: [f64; 3]) -> Self {
        let mut world = PhysicsWorld::new();
        world.integration_parameters.dt = 0.01;
        let material =
            |collider: ColliderBuilder| collider.friction(0.5).restitution(RESTITUTION as f32);
        for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
            // Thick boxes, as a half-space's endless AABB would pair it with every body.
            let [x, y, z] = sides.map(|side| side as f32 / 2.0);
            let place = Vector::AXES[axis] * (sign * sides[axis] as f32);
            world.insert_collider(
                material(ColliderBuilder::cuboid(x, y, z).translation(place)),
                None,
            );
        }
        let insert = |(body, shape): (&BodyState, &SharedShape)| {
            let rotation = Rotation::from_array(body.pose.rotation().map(|part| part as f32));
            let moving = RigidBodyBuilder::dynamic()
                .pose(Pose::from_parts(vector(body.pose.position()), rotation))
                .linvel(vector(body.velocity))
                .angvel(vector(body.angular_velocity));
            world
                .insert(
                    moving,
                    material(ColliderBuilder::new(shape.clone()).mass(body.mass as f32)),
                )
                .0
        };
        let handles = bodies.iter().zip(shapes).map(insert).collect();
        Self { world, handles }
    }
}

impl Engine for Rapier {
    fn step(&mut self) -> Outcome {
        self.world.step();
        Ok(())
    }

    fn poses(&self) -> Outcome<Vec<collision_lab::Pose>> {
        let pose = |&handle: &RigidBodyHandle| {
            let Pose { translation, rotation, .. } = self.world.bodies[handle].position();
            collision_lab::Pose::new(
                translation.to_array().map(f64::from),
                rotation.to_array().map(f64::from),
            )
        };
        Ok(self.handles.iter().map(pose).collect::<Result<_, _>>()?)
    }
}
