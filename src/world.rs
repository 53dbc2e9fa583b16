//! A running scene: the outer step, around one of the solvers.

use std::time::Instant;

use crate::boids::Boids;
use crate::boids::rules::Boid;
use crate::error::Result;
use crate::mesh::Point;
use crate::mote::Mote;
use crate::named::Named;
use crate::particles::{self, Particles};
use crate::rigid::{Body, Rigid};
use crate::scene::Scene;
use crate::scene::spec::{Kind, Spec};
use crate::stats::{StepStats, possible_pairs};

/// A step that is forecast to take more seconds than this is warned of.
const SLOW_STEP: f64 = 1.0;
/// About what one distance costs among particles or boids, in seconds.
const DISTANCE_TEST: f64 = 4e-10;

/// A scene in motion. Steps run on the current rayon thread pool.
///
/// ```
/// use collision_lab::{Scene, StepStats, World};
///
/// let scene = Scene::load("head-on")?;
/// let (mut world, mut totals) = (World::new(&scene)?, StepStats::default());
/// let energy = world.energy();
/// for _ in 0..scene.steps() {
///     totals += world.step()?;
/// }
/// assert!(totals.contacts > 0 && (world.energy() - energy).abs() < 1e-9);
/// # Ok::<(), collision_lab::Error>(())
/// ```
pub struct World {
    pub(crate) spec: Spec,
    pub(crate) solver: Solver,
    pub(crate) steps_done: u64,
}

pub(crate) enum Solver {
    Rigid(Box<Rigid>),
    Particles(Box<Particles>),
    Boids(Box<Boids>),
}

/// Everything that changes as a world moves, at one step.
pub(crate) struct Snapshot {
    pub step: u64,
    state: State,
}

enum State {
    Rigid(Vec<Body>),
    Particles(Box<Particles>),
    Boids(Vec<Boid>),
}

impl Snapshot {
    pub fn bytes(&self) -> usize {
        match &self.state {
            State::Rigid(bodies) => size_of_val(&bodies[..]),
            State::Particles(particles) => particles.bytes(),
            State::Boids(flock) => size_of_val(&flock[..]),
        }
    }
}

impl Solver {
    pub fn boids(&self) -> Option<&Boids> {
        if let Self::Boids(boids) = self { Some(boids) } else { None }
    }

    pub fn rigid(&self) -> Option<&Rigid> {
        if let Self::Rigid(rigid) = self { Some(rigid) } else { None }
    }
}

impl World {
    /// Draws and places the bodies. It fails if they cannot be placed apart as the scene asks, or
    /// if a file or a GPU that it names cannot be used.
    pub fn new(scene: &Scene) -> Result<Self> {
        let spec = &scene.spec;
        let solver = match spec.kind() {
            Kind::Bodies => Solver::Rigid(Rigid::new(scene)?.into()),
            Kind::Particles(own) => {
                own.picture.as_deref().map(particles::picture::load).transpose()?;
                Solver::Particles(Particles::new(spec, own).into())
            }
            Kind::Boids(own) => Solver::Boids(Boids::new(scene, own, None)?.into()),
        };
        Ok(Self { spec: spec.clone(), solver, steps_done: 0 })
    }

    /// Advances by the scene's `dt`. It fails if too many boxes overlap to be listed, or a GPU fails.
    pub fn step(&mut self) -> Result<StepStats> {
        self.step_watched(|_| Ok(()))
    }

    /// Shows `watch` each rigid sub-step as the broad phase is about to see it, outside the clock.
    pub(crate) fn step_watched(
        &mut self,
        mut watch: impl FnMut(&Rigid) -> Result<()>,
    ) -> Result<StepStats> {
        let (spec, mut stats) = (&self.spec, StepStats::default());
        for _ in 0..spec.substeps {
            let mut start = Instant::now();
            match &mut self.solver {
                Solver::Rigid(rigid) => {
                    rigid.fly(spec);
                    stats.step_seconds += start.elapsed().as_secs_f64();
                    watch(rigid)?;
                    start = Instant::now();
                    rigid.collide(spec, &mut stats)?;
                }
                Solver::Particles(particles) => particles.substep(spec, &mut stats),
                Solver::Boids(boids) => boids.substep(&mut stats)?,
            }
            stats.step_seconds += start.elapsed().as_secs_f64();
        }
        self.steps_done += 1;
        Ok(stats)
    }

    /// How many bodies, particles or boids there are now.
    pub(crate) fn count(&self) -> usize {
        match &self.solver {
            Solver::Rigid(rigid) => rigid.bodies.len(),
            Solver::Particles(particles) => particles.len(),
            Solver::Boids(boids) => boids.count,
        }
    }

    /// The particles or the boids, in an order that depends on nothing but their motion.
    pub(crate) fn motes(&self) -> Box<dyn Iterator<Item = Mote> + '_> {
        match &self.solver {
            Solver::Rigid(_) => Box::new(std::iter::empty()),
            Solver::Particles(particles) => Box::new(particles.motes()),
            Solver::Boids(boids) => Box::new(boids.motes()),
        }
    }

    /// Kinetic plus potential energy. Potential energy is zero at the centre of the box, and a
    /// particle or a boid has a mass of 1.
    pub fn energy(&self) -> f64 {
        let gravity =
            Point::from(if self.spec.boids.is_some() { [0.0; 3] } else { self.spec.gravity });
        let of = |mote: Mote| mote.velocity.norm_squared() / 2.0 - gravity.dot(&mote.position);
        match &self.solver {
            Solver::Rigid(rigid) => rigid.energy(&self.spec),
            _ => self.motes().fold(0.0, |sum, mote| sum + of(mote)),
        }
    }

    /// A digest of every bit of every body's position, orientation, velocity and spin.
    pub fn state_hash(&self) -> u64 {
        let of = |Mote { id, position: p, velocity: v }| [id.into(), p.x, p.y, p.z, v.x, v.y, v.z];
        match &self.solver {
            Solver::Rigid(rigid) => digest(rigid.bodies.iter().flat_map(Body::state)),
            _ => digest(self.motes().flat_map(of)),
        }
    }

    /// Goes on under the algorithms of a scene that has the same bodies.
    pub(crate) fn retune(&mut self, scene: &Scene) -> Result<()> {
        match (&mut self.solver, scene.spec.kind()) {
            (Solver::Rigid(rigid), _) => rigid.retune(&self.spec, scene)?,
            (Solver::Boids(boids), Kind::Boids(own)) => {
                **boids = Boids::new(scene, own, Some(boids.flock()))?
            }
            _ => {}
        }
        self.spec = scene.spec.clone();
        Ok(())
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let state = match &self.solver {
            Solver::Rigid(rigid) => State::Rigid(rigid.bodies.clone()),
            Solver::Particles(particles) => State::Particles(particles.clone()),
            Solver::Boids(boids) => State::Boids(boids.flock()),
        };
        Snapshot { step: self.steps_done, state }
    }

    /// The snapshot must be of this world.
    pub(crate) fn restore(&mut self, snapshot: &Snapshot) {
        match (&mut self.solver, &snapshot.state) {
            (Solver::Rigid(rigid), State::Rigid(bodies)) => rigid.restore(bodies),
            (Solver::Particles(particles), State::Particles(then)) => particles.clone_from(then),
            (Solver::Boids(boids), State::Boids(then)) => boids.restore(then),
            _ => unreachable!("a world keeps its solver"),
        }
        self.steps_done = snapshot.step;
    }

    /// A warning if the sub-steps are too long for the scene.
    pub(crate) fn too_coarse(&self) -> Option<String> {
        match (&self.solver, self.spec.kind()) {
            (Solver::Rigid(rigid), _) => rigid.tunnelling(&self.spec),
            (_, Kind::Particles(own)) => particles::crushing(&self.spec, own),
            _ => None,
        }
    }

    /// The warnings that bear on a sweep's trial, in a few words each.
    pub(crate) fn cautions(&self) -> Vec<String> {
        let (spec, rigid) = (&self.spec, self.solver.rigid().is_some());
        let risk = if rigid { "bodies may tunnel" } else { "the pile may be crushed" };
        let coarse = self.too_coarse().map(|_| format!("{risk}: raise substeps"));
        let throttled = spec.particles.as_ref().and_then(|own| particles::throttling(spec, own));
        let throttled = throttled.and_then(|warning| Some(warning.lines().next()?.into()));
        spec.idle_keys().into_iter().chain(throttled).chain(coarse).collect()
    }

    /// What a user should know before trusting this scene's results.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let (spec, name) = (&self.spec, self.spec.broad_phase.name());
        let mut warnings = spec.idle_keys();
        if spec.broad_phase.is_lossy() {
            warnings.push(format!(
                "{name} is lossy: it misses pairs, so bodies will pass through each other"
            ));
        }
        let substep = match &self.solver {
            Solver::Rigid(rigid) => {
                warnings.extend(rigid.mesh_notes(spec));
                spec.broad_phase.forecast(&rigid.boxes, &spec.broad_settings())
            }
            Solver::Boids(boids) if boids.adapter().is_some_and(|adapter| !adapter.is_software) => {
                0.0
            }
            _ if spec.tests_all_pairs() => possible_pairs(spec.body_count()) as f64 * DISTANCE_TEST,
            _ => 0.0,
        };
        let step = substep * f64::from(spec.substeps);
        if step > SLOW_STEP {
            let time = crate::text::duration(step);
            warnings.push(format!("{name} will take about {time} a step at this size\nhelp: set broad_phase = \"auto\""));
        }
        warnings.extend(spec.particles.iter().filter_map(|own| particles::throttling(spec, own)));
        warnings.extend(self.too_coarse());
        warnings
    }
}

pub(crate) fn digest(values: impl Iterator<Item = f64>) -> u64 {
    values.fold(0x243F_6A88_85A3_08D3, |hash, value| {
        // Each stage can be undone, so a change to one value always changes the hash.
        let mixed = (hash ^ value.to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        mixed ^ mixed >> 29
    })
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World")
            .field("bodies", &self.count())
            .field("steps", &self.steps_done)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
impl World {
    pub(crate) fn rigid(&self) -> &Rigid {
        self.solver.rigid().unwrap()
    }
}
