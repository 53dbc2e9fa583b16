//! Stepping back: periodic checkpoints, from which any earlier step is simulated again.

use std::time::{Duration, Instant};

use geometry::error::Result;

use super::hand::BodyChange;
use crate::scene::Scene;
use crate::sim::world::{Snapshot, World};

/// A state is kept after this many seconds of stepping, which is then what a step back costs.
const SPACING: f64 = 0.05;
const MAX_BYTES: usize = 256 << 20;
const MAX_STATES: usize = 1000;

struct Checkpoint {
    snapshot: Snapshot,
    /// The algorithms that took over here, if they changed. Such a checkpoint is never dropped.
    scene: Option<Scene>,
}

pub(super) struct History {
    checkpoints: Vec<Checkpoint>,
    /// What the user did to bodies, each after a step, in order.
    changes: Vec<(u64, BodyChange)>,
    seconds_since: f64,
}

impl History {
    pub fn new(scene: &Scene, world: &World) -> Self {
        let mut history = Self { checkpoints: Vec::new(), changes: Vec::new(), seconds_since: 0.0 };
        history.changed(scene, world);
        history
    }

    /// From the world's present step on, the motion is `scene`'s.
    pub fn changed(&mut self, scene: &Scene, world: &World) {
        self.checkpoints.pop_if(|last| last.snapshot.step == world.steps_done);
        self.checkpoints
            .push(Checkpoint { snapshot: world.snapshot(), scene: Some(scene.clone()) });
    }

    /// Makes a change, and keeps it for replays.
    pub fn change_body(&mut self, world: &mut World, change: BodyChange) -> Result<()> {
        change.apply(world)?;
        self.changes.push((world.steps_done, change));
        Ok(())
    }

    fn repeat_changes(&self, world: &mut World) -> Result<()> {
        let step = world.steps_done;
        let later = &self.changes[self.changes.partition_point(|it| it.0 < step)..];
        later.iter().take_while(|it| it.0 == step).try_for_each(|it| it.1.apply(world))
    }

    /// `took` is wall-clock time, since a GPU's timestamps leave out the host's wait for it.
    pub fn stepped(&mut self, world: &World, took: Duration) {
        self.seconds_since += took.as_secs_f64();
        if self.seconds_since < SPACING {
            return;
        }
        self.seconds_since = 0.0;
        let snapshot = world.snapshot();
        if self.checkpoints.len() >= (MAX_BYTES / snapshot.bytes().max(1)).min(MAX_STATES) {
            let mut keep = false;
            self.checkpoints.retain(|checkpoint| {
                keep ^= true;
                keep || checkpoint.scene.is_some()
            });
        }
        self.checkpoints.push(Checkpoint { snapshot, scene: None });
    }

    /// Replays the world to `step` under the settings that it had then, and then applies `now`.
    pub fn rewind(&mut self, world: &mut World, step: u64, now: &Scene) -> Result<()> {
        self.checkpoints.retain(|checkpoint| checkpoint.snapshot.step <= step);
        self.changes.retain(|change| change.0 <= step);
        let then = self.checkpoints.iter().rev().find_map(|checkpoint| checkpoint.scene.as_ref());
        let (Some(then), Some(last)) = (then, self.checkpoints.last()) else { return Ok(()) };
        let differs = then.spec.to_toml() != now.spec.to_toml();
        if differs {
            then.apply_to(world)?;
        }
        world.restore(&last.snapshot);
        self.repeat_changes(world)?;
        self.seconds_since = 0.0;
        while world.steps_done < step {
            let start = Instant::now();
            world.step()?;
            self.stepped(world, start.elapsed());
            self.repeat_changes(world)?;
        }
        if differs {
            now.apply_to(world)?;
            self.changed(now, world);
        }
        Ok(())
    }
}
