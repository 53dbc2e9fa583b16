//! What there is to draw of a world, worked out with no graphics library.
//!
//! Overlays are found from scratch from the bodies as they stand, so a paused scene shows at once
//! what another algorithm makes of it, and looking never disturbs a run.

pub(crate) mod assembly;
mod bodies;
mod broad;
mod drawing;
mod motion;
mod narrow;
pub(crate) mod palette;
mod particles;
mod recent;
mod style;
mod sweep;
#[cfg(test)]
mod tests;
mod traversal;

use std::sync::Arc;

use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::base::error::Result;
use crate::base::text::{grouped, rounded};
use crate::scene::Scene;
use crate::scene::spec::{Kind, Spec};
use crate::sim::world::Solver;
use crate::sim::world::World;
pub(crate) use bodies::pick;
#[cfg_attr(not(feature = "viewer"), allow(unused_imports, reason = "for the viewer"))]
pub(crate) use drawing::{Drawing, Instance, Model, Pen};
#[cfg_attr(not(feature = "viewer"), allow(unused_imports, reason = "for the viewer"))]
pub(crate) use motion::vector_text;
use palette::Rgb;
use recent::Recent;
pub(crate) use style::{Coloring, DrawStyle, Look, Overlay, Viewpoint};

/// The maximum number of bounding volumes, intervals, pairs or triangles that one overlay draws.
const MAX_OVERLAY_ITEMS: usize = 20_000;

/// Holds what stays the same from one drawing of a world to the next.
pub(crate) struct DebugDrawer {
    spec: Spec,
    models: Arc<[Model]>,
    /// Each particle's colour in the scene's picture, if it has one.
    revealed: Vec<Rgb>,
    /// Step the world through this.
    pub recent: Recent,
}

/// What a colouring goes by.
struct Subject {
    own: Rgb,
    group: usize,
    aabb: Aabb,
    velocity: Vec3,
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
        Self { spec: spec.clone(), models, revealed: Vec::new(), recent: Recent::default() }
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

    /// If the scene has a picture, runs all of it once to colour the particles. `on_step` is told
    /// each step, and may give up.
    pub fn revealing(
        mut self,
        scene: &Scene,
        on_step: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<Self> {
        if let Some(name) = scene.spec.picture() {
            self.revealed = particles::reveal(scene, name, on_step)?;
        }
        Ok(self)
    }

    pub fn draw(&self, world: &World, style: &DrawStyle) -> Result<Drawing> {
        let arena = self.spec.arena();
        let mut drawing = Drawing::new(self.models.clone(), &arena, style.theme);
        if style.shows(Overlay::Box) {
            drawing.aabb(&arena, Pen { color: [170; 3], width: 1.5, on_top: false });
        }
        match &world.solver {
            Solver::Rigid(rigid) => {
                bodies::draw(&mut drawing, &self.spec, (rigid, &self.recent), style)?
            }
            Solver::Boids(boids) => particles::boids(&mut drawing, boids, style),
            Solver::Particles(particles) => {
                drawing.detail_pixels = Some(particles::detail_pixels(&self.models[0]));
                particles::particles(
                    &mut drawing,
                    particles,
                    self.spec.body_count(),
                    &self.revealed,
                    style,
                );
            }
        }
        if world.solver.rigid().is_none() && style.shows(Overlay::Velocities) {
            let motions: Vec<_> = world.states().map(|it| [it.position, it.velocity]).collect();
            motion::velocities(&mut drawing, &motions);
        }
        Ok(drawing)
    }
}

fn colors(
    drawing: &mut Drawing,
    coloring: Coloring,
    subjects: impl Iterator<Item = Subject> + Clone,
) -> Vec<Rgb> {
    let mut fastest = 0.0;
    match coloring {
        Coloring::Speed => {
            fastest = subjects.clone().map(|subject| subject.velocity.norm()).fold(0.0, f64::max);
            drawing.legend.push(format!("speed: from 0 (blue) to {} (yellow)", rounded(fastest)));
        }
        Coloring::Octant => {
            drawing.legend.push("octant: grey bodies are in two or more octants".into())
        }
        _ => {}
    }
    let color = |subject: Subject| match coloring {
        Coloring::Scene => subject.own,
        Coloring::Group => palette::nth(subject.group),
        Coloring::Octant => palette::octant(&subject.aabb),
        Coloring::Speed => palette::ramp(subject.velocity.norm() / fastest.max(1e-300)),
        Coloring::Direction => palette::direction(&subject.velocity),
    };
    subjects.map(color).collect()
}

/// As many of `items` as may be drawn. The legend says if some are left out.
fn limit_items<'a, T>(drawing: &mut Drawing, what: &str, items: &'a [T]) -> &'a [T] {
    if items.len() > MAX_OVERLAY_ITEMS {
        let [limit, all] = [MAX_OVERLAY_ITEMS, items.len()].map(|count| grouped(count as u64));
        drawing.legend.push(format!("only {limit} of {all} {what} are drawn"));
    }
    &items[..items.len().min(MAX_OVERLAY_ITEMS)]
}
