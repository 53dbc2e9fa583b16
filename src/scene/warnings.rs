//! What a user should know about a scene, and the world built from it, before trusting its results.

use geometry::broad_phase::possible_pairs;
use geometry::named::Named;

use super::checked::Scene;
use super::keys::table::Table;
use super::spec::{Kind, Spec};
use crate::base::text::{duration, rounded};
use crate::contenders::kind::NarrowPhaseKind;
use crate::sim::particles::settings::ParticleSettings;
use crate::sim::particles::{lowest_penetration, max_emit_rate};
use crate::sim::rigid::{Rigid, Risk};
use crate::sim::settings::{Continuity, Integrator, Response, Settings};
use crate::sim::world::{Solver, World};

/// A step that is estimated to take more seconds than this causes a warning.
const SLOW_STEP: f64 = 1.0;
/// Sub-steps that are this many times too long cause a warning.
const COARSE: f64 = 2.0;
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

    /// A warning for each value that was given in place of `"auto"`, and that will give a wrong result.
    pub(crate) fn physics_warnings(&self, world: &World) -> Vec<String> {
        let settings = &world.settings;
        let found = match (&world.solver, self.kind()) {
            (Solver::Rigid(rigid), _) => vec![
                tunnelling(settings, rigid),
                self.substeps.and_then(|_| coarse_contacts(settings, rigid)),
                energy_drift(settings),
            ],
            (_, Kind::Particles(particles)) => vec![deep_penetration(settings, particles)],
            _ => Vec::new(),
        };
        found.into_iter().flatten().collect()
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
        // A sweep's points share a warning, so it leaves out the numbers that follow the cause.
        let cause = |warning: String| warning.split([':', '\n']).next().unwrap_or("").to_owned();
        let others = self.emitter_warning().into_iter().chain(self.physics_warnings(world));
        let ignored = self.ignored_key_warnings().into_iter();
        ignored.chain(self.rounded_duration()).chain(others.map(cause)).collect()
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
        let step = substep * f64::from(world.settings.substeps);
        if step > SLOW_STEP {
            warnings.push(format!(
                "broad_phase = \"{name}\" will take about {} per step at this size\n\
                 help: set broad_phase = \"auto\"",
                duration(step)
            ));
        }
        warnings.extend(self.rounded_duration());
        warnings.extend(self.emitter_warning());
        warnings.extend(self.physics_warnings(world));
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

fn tunnelling(settings: &Settings, rigid: &Rigid) -> Option<String> {
    let chooses_substeps = settings.response == Response::Impulse && settings.adapts_substeps;
    (settings.continuous == Continuity::Never && !chooses_substeps).then_some(())?;
    let Risk { travel, limit } = rigid.tunnelling_risk(settings)?;
    Some(format!(
        "bodies may tunnel with continuous = false: a point can travel {} in one sub-step, and only {} is safe\n\
         help: set continuous = \"auto\"",
        rounded(travel),
        rounded(limit)
    ))
}

fn coarse_contacts(settings: &Settings, rigid: &Rigid) -> Option<String> {
    let needed =
        (settings.response == Response::Impulse).then(|| rigid.needed_substeps(settings))?;
    (needed > COARSE * f64::from(settings.substeps)).then(|| {
        format!(
            "bodies may sink or jitter with so few substeps: their size, spin and weight need about {}\n\
             help: set substeps = \"auto\"",
            needed.ceil()
        )
    })
}

fn energy_drift(settings: &Settings) -> Option<String> {
    let verb = match settings.integrator {
        _ if settings.gravity == [0.0; 3] => return None,
        Integrator::Euler => "gain",
        Integrator::SemiImplicit => "lose",
        Integrator::Midpoint | Integrator::Rk4 => return None,
    };
    let name = settings.integrator.name();
    Some(format!(
        "falling bodies {verb} energy with integrator = \"{name}\"\nhelp: set integrator = \"auto\""
    ))
}

/// A warning if the emitter cannot sustain `emit_rate`.
fn emitter_limit(settings: &Settings, particles: &ParticleSettings) -> Option<String> {
    let max_rate = max_emit_rate(settings, particles);
    (particles.emit_rate? > max_rate).then(|| {
        format!("the emitter can add only {} particles per second\nhelp: lower emit_rate, or set substeps = \"auto\"", rounded(max_rate))
    })
}

/// A warning if the pile is so deep that its lowest particles will overlap at this sub-step length.
fn deep_penetration(settings: &Settings, particles: &ParticleSettings) -> Option<String> {
    let overlap = lowest_penetration(settings, particles);
    (overlap > 0.1).then(|| {
        let remedy = if settings.adapts_substeps { "lower dt" } else { "set substeps = \"auto\"" };
        format!(
            "particles may penetrate deeply with so few substeps: the lowest by about {} diameters\nhelp: {remedy}",
            rounded(overlap)
        )
    })
}

impl Scene {
    /// What `run` warns of, for a world that was made of this scene: a key that has no effect, or a value
    /// that will give a wrong result.
    pub fn warnings(&self, world: &World) -> Vec<String> {
        self.spec.warnings(world)
    }
}
