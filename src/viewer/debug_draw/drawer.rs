//! Turns a world into a drawing.

use std::sync::Arc;

use geometry::error::Result;

use super::drawing::{Drawing, Model, Pen};
use super::palette::Rgb;
use super::recent::RecentSteps;
use super::style::{DrawStyle, Overlay};
use super::{bodies, motion, particles};
use crate::scene::Scene;
use crate::scene::spec::{Kind, Spec};
use crate::sim::world::{Solver, World};

/// Holds what stays the same from one drawing of a world to the next.
pub(crate) struct DebugDrawer {
    spec: Spec,
    models: Arc<[Model]>,
    /// Each particle's colour in the scene's picture, if it has one.
    colors_by_id: Vec<Rgb>,
    /// Step the world with its `step`, so that the overlays see every sub-step.
    pub recent: RecentSteps,
}

impl DebugDrawer {
    pub fn new(spec: &Spec, world: &World) -> Self {
        let models = match (&world.solver, spec.kind()) {
            (Solver::Rigid(rigid), _) => {
                rigid.shapes.iter().map(|shape| bodies::model(&shape.geometry)).collect()
            }
            (_, Kind::Particles(own)) => particles::particle_models(own).into(),
            _ => [particles::boid_model()].into(),
        };
        Self {
            spec: spec.clone(),
            models,
            colors_by_id: Vec::new(),
            recent: RecentSteps::default(),
        }
    }

    /// Follows a change of algorithm under the same bodies.
    pub fn follow(&mut self, spec: &Spec, world: &World) {
        // The response decides where a body's centre of mass is, and so its model.
        if spec.response != self.spec.response {
            self.models = Self::new(spec, world).models;
        }
        self.recent.forget_contacts(world);
        self.spec = spec.clone();
    }

    /// If the scene has a picture, runs all of it once to colour the particles. `on_step` is called
    /// in each step, and may cancel the run.
    pub fn with_picture_colors(
        mut self,
        scene: &Scene,
        on_step: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<Self> {
        if let Some(name) = scene.spec.picture() {
            self.colors_by_id = particles::colors_from_picture(scene, name, on_step)?;
        }
        Ok(self)
    }

    pub fn draw(&self, world: &World, style: &DrawStyle) -> Result<Drawing> {
        let arena = self.spec.arena();
        let mut drawing = Drawing::new(self.models.clone(), &arena, style.theme);
        match &world.solver {
            Solver::Rigid(rigid) => {
                bodies::draw(&mut drawing, &self.spec, rigid, &self.recent, style)?
            }
            Solver::Boids(boids) => particles::boids(&mut drawing, boids, style),
            Solver::Particles(particles) => {
                drawing.detail_pixels = Some(particles::detail_pixels(&self.models[0]));
                particles::particles(
                    &mut drawing,
                    particles,
                    self.spec.body_count(),
                    &self.colors_by_id,
                    style,
                );
            }
        }
        if world.solver.rigid().is_none() && style.shows(Overlay::Velocities) {
            let motions: Vec<_> = world.states().map(|it| [it.position, it.velocity]).collect();
            motion::velocities(&mut drawing, &motions);
        }
        if style.shows(Overlay::Box) {
            drawing.aabb(&arena, Pen { color: [170; 3], width: 1.5, on_top: false });
        }
        Ok(drawing)
    }
}
