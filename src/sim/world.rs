//! A running simulation: the outer step, around one of the solvers.

use std::time::Instant;

use geometry::error::Result;
use geometry::math::Vec3;
use geometry::shape::collider::Collider;

use super::boids::Boids;
use super::boids::rules::Boid;
use super::particle::Particle;
use super::particles::Particles;
use super::rigid::{Rigid, RigidState};
use super::settings::Settings;
use super::stats::StepStats;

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
    pub(crate) settings: Settings,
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
    Rigid(RigidState),
    Particles(Box<Particles>),
    Boids(Vec<Boid>),
}

impl Snapshot {
    pub fn bytes(&self) -> usize {
        match &self.state {
            State::Rigid(bodies) => bodies.bytes(),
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
    /// Advances by the scene's `dt`. It fails if too many AABBs overlap to be listed, if a GPU
    /// fails, or if a body's state [diverges](crate::ErrorKind::Diverged). After a failure, the
    /// world is partway through the step.
    pub fn step(&mut self) -> Result<StepStats> {
        self.step_watched(|_| Ok(()))
    }

    /// Like `step`, and calls `watch` in each rigid sub-step just before the broad phase. Its time
    /// is not counted.
    pub(crate) fn step_watched(
        &mut self,
        watch: impl FnMut(&Rigid) -> Result<()>,
    ) -> Result<StepStats> {
        self.step_between(watch, |_| ())
    }

    /// Like `step_watched`, and also calls `after` at the end of each rigid sub-step.
    pub(crate) fn step_between(
        &mut self,
        mut watch: impl FnMut(&Rigid) -> Result<()>,
        mut after: impl FnMut(&Rigid),
    ) -> Result<StepStats> {
        let (settings, mut stats) = (&self.settings, StepStats::default());
        for _ in 0..settings.substeps {
            let mut start = Instant::now();
            match &mut self.solver {
                Solver::Rigid(rigid) => {
                    rigid.begin_substep(settings);
                    stats.step_seconds += start.elapsed().as_secs_f64();
                    rigid.check_divergence(self.steps_done + 1)?;
                    watch(rigid)?;
                    start = Instant::now();
                    rigid.finish_substep(settings, &mut stats)?;
                    rigid.check_divergence(self.steps_done + 1)?;
                }
                Solver::Particles(particles) => {
                    particles.substep(settings, &mut stats);
                    stats.substeps += 1;
                }
                // Boids time themselves, since a GPU has a clock of its own.
                Solver::Boids(boids) => {
                    boids.substep(&mut stats)?;
                    stats.substeps += 1;
                    continue;
                }
            }
            stats.step_seconds += start.elapsed().as_secs_f64();
            self.solver.rigid().into_iter().for_each(&mut after);
        }
        if let Solver::Rigid(rigid) = &mut self.solver {
            rigid.clear_forces();
        }
        self.steps_done += 1;
        Ok(stats)
    }

    /// Under `impulse`, makes each step keep its points of contact.
    pub(crate) fn record_contacts(&mut self) {
        if let Solver::Rigid(rigid) = &mut self.solver {
            rigid.dynamics.iter_mut().for_each(|it| it.start_recording());
        }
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
    pub(crate) fn states(&self) -> Box<dyn Iterator<Item = Particle> + '_> {
        match &self.solver {
            Solver::Rigid(_) => Box::new(std::iter::empty()),
            Solver::Particles(particles) => Box::new(particles.states()),
            Solver::Boids(boids) => Box::new(boids.states()),
        }
    }

    /// Kinetic plus potential energy. Potential energy is zero at the centre of the arena, and a
    /// particle or a boid has a mass of 1.
    pub fn energy(&self) -> f64 {
        let gravity = Vec3::from(if self.solver.boids().is_some() {
            [0.0; 3]
        } else {
            self.settings.gravity
        });
        let of = |particle: Particle| {
            particle.velocity.norm_squared() / 2.0 - gravity.dot(&particle.position)
        };
        match &self.solver {
            Solver::Rigid(rigid) => rigid.energy(&gravity),
            _ => self.states().fold(0.0, |sum, particle| sum + of(particle)),
        }
    }

    /// A digest of every bit of every body's position, orientation, velocity and angular velocity.
    pub fn state_hash(&self) -> u64 {
        let of =
            |Particle { id, position: p, velocity: v }| [id.into(), p.x, p.y, p.z, v.x, v.y, v.z];
        match &self.solver {
            Solver::Rigid(rigid) => {
                let all = rigid.bodies.iter().zip(rigid.colliders());
                digest(all.flat_map(|(body, collider)| body.state(collider)))
            }
            _ => digest(self.states().flat_map(of)),
        }
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let state = match &self.solver {
            Solver::Rigid(rigid) => State::Rigid(rigid.state()),
            Solver::Particles(particles) => State::Particles(particles.clone()),
            Solver::Boids(boids) => State::Boids(boids.flock()),
        };
        Snapshot { step: self.steps_done, state }
    }

    /// The snapshot must be of this world.
    pub(crate) fn restore(&mut self, snapshot: &Snapshot) {
        match (&mut self.solver, &snapshot.state) {
            (Solver::Rigid(rigid), State::Rigid(bodies)) => rigid.restore(bodies, &self.settings),
            (Solver::Particles(particles), State::Particles(then)) => particles.clone_from(then),
            (Solver::Boids(boids), State::Boids(then)) => boids.restore(then),
            _ => unreachable!("a world keeps its solver"),
        }
        self.steps_done = snapshot.step;
    }
}

/// [`World::step`], which shows `observe` the colliders just before each sub-step's broad phase.
pub fn step_observing_colliders(
    world: &mut World,
    mut observe: impl FnMut(&[Collider]),
) -> Result<StepStats> {
    world.step_watched(|rigid| {
        observe(rigid.colliders());
        Ok(())
    })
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

    pub(crate) fn rigid_mut(&mut self) -> &mut Rigid {
        let Solver::Rigid(rigid) = &mut self.solver else { panic!("it has no rigid bodies") };
        rigid
    }
}
