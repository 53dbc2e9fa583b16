//! What a user should know about a scene, and the world built from it, before trusting its results.

use geometry::broad_phase::possible_pairs;
use geometry::named::Named;
use geometry::shape::collider::Collider;

use super::keys::table::Table;
use super::spec::{Kind, Spec};
use crate::base::text::{duration, rounded};
use crate::contenders::kind::NarrowPhaseKind;
use crate::sim::particles::max_emit_rate;
use crate::sim::particles::settings::ParticleSettings;
use crate::sim::rigid::{Body, Rigid};
use crate::sim::settings::{Response, Settings};
use crate::sim::world::{Solver, World};

/// A step that is estimated to take more seconds than this causes a warning.
const SLOW_STEP: f64 = 1.0;
/// The approximate cost of one distance test between particles or boids, in seconds.
const DISTANCE_TEST: f64 = 4e-10;

impl Spec {
    /// A warning for each key that was changed from its default, but has no effect in this scene.
    fn ignored_key_warnings(&self) -> Vec<String> {
        if let Kind::Bodies = self.kind() {
            return self.response_warnings();
        }
        let kind = self.nouns()[1];
        let keys = Self::keys().iter().zip(self.saved_values());
        keys.filter(|(key, _)| key.ignored_by.contains(&kind))
            .filter(|(key, value)| !value.is_null() && key.constant_default() != Some(value))
            .map(|(key, _)| format!("{} has no effect on {kind}", key.name))
            .collect()
    }

    fn response_warnings(&self) -> Vec<String> {
        let is_supported =
            [NarrowPhaseKind::Mesh, NarrowPhaseKind::Sphere].contains(&self.narrow_phase);
        let changed = match self.response {
            Response::Reflect => vec![("sleep", !self.sleep)],
            Response::Impulse => {
                vec![("aabb_test", !self.aabb_test), ("narrow_phase", !is_supported)]
            }
        };
        let ignored = changed.into_iter().filter(|(_, changed)| *changed);
        let response = self.response.name();
        ignored
            .map(|(key, _)| format!("this {key} has no effect under response = \"{response}\""))
            .collect()
    }

    /// A warning if the sub-steps are too long for the scene.
    pub(crate) fn substep_warning(&self, world: &World) -> Option<String> {
        match (&world.solver, self.kind()) {
            (Solver::Rigid(rigid), _) => tunnelling(&world.settings, rigid),
            (_, Kind::Particles(particles)) => deep_penetration(&world.settings, particles),
            _ => None,
        }
    }

    fn emitter_warning(&self) -> Option<String> {
        emitter_limit(&self.settings(), self.particles.as_ref()?)
    }

    /// A warning if `duration` is not a whole number of steps.
    fn rounded_duration(&self) -> Option<String> {
        let asked = self.duration?;
        let real = self.steps as f64 * self.dt;
        ((real - asked).abs() > 1e-9 * asked).then(|| {
            format!("duration is not a multiple of dt, so the run lasts {} s", real as f32)
        })
    }

    /// The warnings that apply to a sweep's trial, in a few words each.
    pub(crate) fn short_warnings(&self, world: &World) -> Vec<String> {
        let rigid = world.solver.rigid().is_some();
        let risk = match rigid {
            true => "bodies may tunnel: set continuous = true, or raise substeps",
            false => "particles may penetrate deeply: raise substeps",
        };
        let coarse = self.substep_warning(world).map(|_| risk.to_owned());
        let emitter_warning =
            self.emitter_warning().and_then(|warning| Some(warning.lines().next()?.into()));
        let ignored = self.ignored_key_warnings().into_iter();
        ignored.chain(self.rounded_duration()).chain(emitter_warning).chain(coarse).collect()
    }

    pub(crate) fn warnings(&self, world: &World) -> Vec<String> {
        let mut warnings = self.ignored_key_warnings();
        let name = self.broad_phase.name();
        if self.broad_phase.is_lossy() {
            warnings.push(format!(
                "{name} is lossy: it has false negatives (missed pairs), so bodies will pass through each other"
            ));
        }
        let substep = match &world.solver {
            Solver::Rigid(rigid) => {
                warnings.extend(self.mesh_notes(rigid));
                self.broad_phase.forecast(world.aabbs(), &self.broad_settings())
            }
            Solver::Boids(boids) if boids.adapter().is_some_and(|adapter| !adapter.is_software) => {
                0.0
            }
            _ if world.settings.tests_all_pairs() => {
                possible_pairs(self.body_count()) as f64 * DISTANCE_TEST
            }
            _ => 0.0,
        };
        let step = substep * f64::from(self.substeps);
        if step > SLOW_STEP {
            warnings.push(format!(
                "broad_phase = \"{name}\" will take about {} per step at this size\n\
                 help: set broad_phase = \"auto\"",
                duration(step)
            ));
        }
        warnings.extend(self.rounded_duration());
        warnings.extend(self.emitter_warning());
        warnings.extend(self.substep_warning(world));
        warnings
    }

    /// What was changed or left out in reading the mesh files.
    fn mesh_notes(&self, rigid: &Rigid) -> Vec<String> {
        let groups = self.bodies.iter();
        let files =
            groups.flat_map(|group| std::iter::repeat_n(&group.mesh, group.distinct_shapes()));
        let notes = files.zip(&rigid.shapes).flat_map(|(file, shape)| {
            let file = file.as_deref().unwrap_or("");
            shape.geometry.mesh().notes().iter().map(move |note| format!("{file}: {note}"))
        });
        notes.collect()
    }
}

/// A warning if, in one sub-step, a point of some body could travel farther than the least thickness.
fn tunnelling(settings: &Settings, rigid: &Rigid) -> Option<String> {
    // The walls are half-spaces, which nothing can pass through.
    if rigid.bodies.len() < 2 || settings.continuous {
        return None;
    }
    let all = || rigid.bodies.iter().zip(rigid.colliders());
    let moving = || all().filter(|(_, collider)| !collider.is_static);
    // The most that falling across the arena can add to the squared speed.
    let fall: f64 = (0..3).map(|k| 2.0 * settings.gravity[k].abs() * settings.sides[k]).sum();
    let speed = |(body, collider): (&Body, &Collider)| {
        // Rotation does not change the space that a sphere occupies.
        let radius = if collider.shape.is_sphere { 0.0 } else { collider.bounding_radius() };
        (body.velocity.norm_squared() + fall).sqrt() + body.angular_velocity.norm() * radius
    };
    let thickness = |(body, collider): (&Body, &Collider)| match collider.shape.is_sphere {
        true => collider.scale,
        false => collider.scale * rigid.shapes[body.shape as usize].thickness,
    };
    let fastest = moving().map(speed).reduce(f64::max)?;
    let mut least = moving().map(thickness).reduce(f64::min)?;
    // If only one body has zero thickness, then to tunnel it must cross one of the others.
    if least == 0.0 && all().filter(|&it| thickness(it) == 0.0).count() == 1 {
        least = all().map(thickness).filter(|&it| it > 0.0).fold(f64::INFINITY, f64::min);
    }
    let [travel, thickness] = [fastest * settings.substep(), least].map(rounded);
    (fastest * settings.substep() > least).then(|| {
        let needed = (fastest * settings.dt / least).ceil();
        let remedy = match needed <= 10_000.0 {
            true => format!(", or set substeps = {needed}"),
            false => String::new(),
        };
        format!(
            "a point of a body can travel {travel} in one sub-step and the least thickness is {thickness}, \
             so bodies may tunnel through each other\nhelp: set continuous = true{remedy}"
        )
    })
}

/// A warning if the emitter cannot sustain `emit_rate`.
fn emitter_limit(settings: &Settings, particles: &ParticleSettings) -> Option<String> {
    let max_rate = max_emit_rate(settings, particles);
    (particles.emit_rate? > max_rate).then(|| {
        format!("the emitter can add only {} particles per second\nhelp: lower emit_rate, or raise substeps", rounded(max_rate))
    })
}

/// A warning if the pile is so deep that its lowest particles will overlap at this sub-step length.
fn deep_penetration(settings: &Settings, particles: &ParticleSettings) -> Option<String> {
    let dimensions = particles.dimensions as usize;
    let filled = particles.fill(&settings.sides) / particles.densest();
    let head: f64 = (0..dimensions).map(|k| settings.gravity[k].abs() * settings.sides[k]).sum();
    // The lowest particle stops the fall of every one above it, in every sub-step.
    let overlap = head * filled * (settings.substep() / (2.0 * particles.radius)).powi(2);
    (overlap > 0.1).then(|| {
        let needed = (f64::from(settings.substeps) * (overlap / 0.03).sqrt()).ceil().min(10_000.0);
        format!(
            "the lowest particles will penetrate each other by about {} diameters\nhelp: set substeps = {needed}, or lower dt or gravity",
            rounded(overlap)
        )
    })
}
