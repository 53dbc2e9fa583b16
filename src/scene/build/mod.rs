//! Builds a world from a scene. The world keeps no reference to the scene.

mod neighbours;
mod placement;
mod spawn;

use std::fmt::Display;

use geometry::error::Result;
use geometry::shape::collider::Collider;

use super::checked::Scene;
use super::picture;
use super::spec::{Kind, Placement};
use crate::sim::boids::Boids;
use crate::sim::boids::rules::Boid;
use crate::sim::boids::settings::BoidSettings;
use crate::sim::particles::Particles;
use crate::sim::rigid::{Body, Rigid};
use crate::sim::world::{Solver, World};

impl World {
    /// Generates and places the bodies. It fails if they cannot be placed apart as the scene asks,
    /// or if a file or a GPU that it names cannot be used.
    pub fn new(scene: &Scene) -> Result<Self> {
        let settings = scene.spec.settings();
        let solver = match scene.spec.kind() {
            Kind::Bodies => Solver::Rigid(scene.rigid()?.into()),
            Kind::Particles(particles) => {
                scene.spec.picture().map(picture::load).transpose()?;
                Solver::Particles(Particles::new(&settings, particles).into())
            }
            Kind::Boids(boid_settings) => Solver::Boids(scene.boids(boid_settings, None)?.into()),
        };
        Ok(Self { settings, solver, steps_done: 0 })
    }
}

impl Scene {
    pub(crate) fn rigid(&self) -> Result<Rigid> {
        let shapes = spawn::shapes(self)?;
        let mut colliders = spawn::colliders(&self.spec, &shapes);
        if self.spec.placement == Placement::Apart {
            placement::move_apart(self, &mut colliders)?;
        }
        let bodies = spawn::bodies(&self.spec, &shapes, &colliders);
        let materials = spawn::materials(&self.spec, &bodies);
        Ok(Rigid::new(&self.spec.settings(), shapes, colliders, bodies, materials))
    }

    fn boids(&self, boid_settings: &BoidSettings, flock: Option<Vec<Boid>>) -> Result<Boids> {
        let at_key = |key: &str, cause: &dyn Display| self.boids_error(key, cause);
        Boids::new(&self.spec.settings(), boid_settings, flock, &at_key)
    }

    /// Switches a running world to this scene's algorithms and materials. The scene must have the same groups.
    pub(crate) fn apply_to(&self, world: &mut World) -> Result<()> {
        let old = world.settings;
        let settings = self.spec.settings();
        match (&mut world.solver, self.spec.kind()) {
            (Solver::Rigid(rigid), _) => {
                // The response decides a shape's centre of mass, and parry limits the triangles.
                let same =
                    (old.response, old.narrow_phase) == (settings.response, settings.narrow_phase);
                let shapes =
                    if same { std::mem::take(&mut rigid.shapes) } else { spawn::shapes(self)? };
                let groups = self.spec.shape_groups();
                let all = rigid.bodies.iter().zip(rigid.colliders());
                let renewed = all.map(|(body, collider)| {
                    let group = &self.spec.bodies[groups[body.shape as usize]];
                    let shape = &shapes[body.shape as usize];
                    let mut pose = collider.pose;
                    if shape.geometry.pivot != collider.shape.pivot {
                        let shift = shape.geometry.pivot - collider.shape.pivot;
                        pose.position += pose.rotation * shift * collider.scale;
                    }
                    (
                        Collider { pose, shape: shape.geometry.clone(), ..*collider },
                        Body { mass: group.mass_of(shape, collider.scale), ..*body },
                    )
                });
                let (colliders, bodies): (_, Vec<_>) = renewed.unzip();
                let materials = spawn::materials(&self.spec, &bodies);
                **rigid = Rigid::new(&settings, shapes, colliders, bodies, materials);
            }
            (Solver::Boids(boids), Kind::Boids(boid_settings)) => {
                **boids = self.boids(boid_settings, Some(boids.flock()))?
            }
            _ => {}
        }
        world.settings = settings;
        Ok(())
    }
}
