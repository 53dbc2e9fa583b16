//! A running scene.

use std::time::Instant;

use crate::error::Result;
use crate::named::Named;
use crate::rigid::{Body, Rigid};
use crate::scene::Scene;
use crate::scene::spec::Spec;
use crate::stats::StepStats;

/// A step that is forecast to take more seconds than this is warned of.
const SLOW_STEP: f64 = 1.0;

/// A scene in motion. Steps run on the current rayon thread pool.
pub struct World {
    pub(crate) spec: Spec,
    pub(crate) rigid: Rigid,
    pub(crate) steps_done: u64,
}

/// Everything that changes as a world moves, at one step.
pub(crate) struct Snapshot {
    pub step: u64,
    bodies: Vec<Body>,
}

impl Snapshot {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.bodies[..])
    }
}

impl World {
    /// Draws and places the bodies. It fails if they cannot be placed apart as the scene asks.
    pub fn new(scene: &Scene) -> Result<Self> {
        Ok(Self { spec: scene.spec.clone(), rigid: Rigid::new(scene)?, steps_done: 0 })
    }

    /// Advances by the scene's `dt`. It fails only if too many boxes overlap to be listed.
    pub fn step(&mut self) -> Result<StepStats> {
        self.step_watched(|_| Ok(()))
    }

    /// Shows `watch` each sub-step as the broad phase is about to see it, outside the clock.
    pub(crate) fn step_watched(
        &mut self,
        mut watch: impl FnMut(&Rigid) -> Result<()>,
    ) -> Result<StepStats> {
        let mut stats = StepStats::default();
        for _ in 0..self.spec.substeps {
            let start = Instant::now();
            self.rigid.fly(&self.spec);
            let flight = start.elapsed();
            watch(&self.rigid)?;
            let start = Instant::now();
            self.rigid.collide(&self.spec, &mut stats)?;
            stats.step_seconds += (flight + start.elapsed()).as_secs_f64();
        }
        self.steps_done += 1;
        Ok(stats)
    }

    /// Kinetic plus potential energy. Potential energy is zero at the centre of the box.
    pub fn energy(&self) -> f64 {
        self.rigid.energy(&self.spec)
    }

    /// A digest of every bit of every body's position, orientation, velocity and spin.
    pub fn state_hash(&self) -> u64 {
        digest(self.rigid.bodies.iter().flat_map(Body::state))
    }

    /// Goes on under the algorithms of a scene that has the same bodies.
    pub(crate) fn retune(&mut self, scene: &Scene) -> Result<()> {
        self.rigid.retune(&self.spec, scene)?;
        self.spec = scene.spec.clone();
        Ok(())
    }

    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        Ok(Snapshot { step: self.steps_done, bodies: self.rigid.bodies.clone() })
    }

    pub(crate) fn restore(&mut self, snapshot: &Snapshot) {
        self.rigid.restore(&snapshot.bodies);
        self.steps_done = snapshot.step;
    }

    /// What a user should know before trusting this scene's results.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let broad_phase = self.spec.broad_phase;
        let lossy = broad_phase.is_lossy().then(|| {
            format!(
                "{} is lossy: it misses pairs, so bodies will pass through each other",
                broad_phase.name()
            )
        });
        let step = broad_phase.forecast(&self.rigid.boxes, &self.spec.broad_settings())
            * f64::from(self.spec.substeps);
        let slow = (step > SLOW_STEP).then(|| {
            format!(
                "{} will take about {} a step at this size\nhelp: set broad_phase = \"auto\"",
                broad_phase.name(),
                crate::text::duration(step)
            )
        });
        let mut first_shape = 0;
        let notes = self.spec.bodies.iter().flat_map(|group| {
            let shapes = &self.rigid.shapes[first_shape..][..group.distinct_shapes()];
            first_shape += shapes.len();
            shapes
                .iter()
                .flat_map(|shape| &shape.mesh.notes)
                .map(|note| format!("{}: {note}", group.mesh.as_deref().unwrap_or("")))
        });
        lossy
            .into_iter()
            .chain(slow)
            .chain(notes)
            .chain(self.rigid.tunnelling(&self.spec))
            .collect()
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
            .field("bodies", &self.rigid.bodies.len())
            .field("steps", &self.steps_done)
            .finish_non_exhaustive()
    }
}
