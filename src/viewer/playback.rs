//! Decides when the world steps. The step itself never changes, so the viewer moves as `run` does.

use std::time::{Duration, Instant};

use crate::World;
use crate::error::Result;

/// The longest that stepping may hold up a frame.
const FRAME_BUDGET: Duration = Duration::from_millis(30);
/// Time that could not be simulated is dropped beyond this, rather than rushed through later.
const MOST_OWED_SECONDS: f64 = 0.25;

pub(crate) struct Playback {
    pub paused: bool,
    pause_at: Option<u64>,
    owed_seconds: f64,
}

impl Playback {
    pub fn new(paused: bool, pause_at: Option<u64>) -> Self {
        Self { paused, pause_at, owed_seconds: 0.0 }
    }

    pub(super) fn single_step(&mut self, world: &mut World) -> Result<()> {
        self.paused = true;
        world.step().map(drop)
    }

    /// Takes the steps that `elapsed` of real time calls for.
    pub(super) fn advance(&mut self, world: &mut World, elapsed: Duration) -> Result<()> {
        let (start, dt) = (Instant::now(), world.spec.dt);
        self.owed_seconds =
            (self.owed_seconds + elapsed.as_secs_f64()).min(MOST_OWED_SECONDS.max(dt));
        loop {
            self.paused |= self.pause_at.take_if(|step| world.steps_done >= *step).is_some();
            if self.paused {
                self.owed_seconds = 0.0;
            }
            if self.owed_seconds < dt || start.elapsed() > FRAME_BUDGET {
                return Ok(());
            }
            world.step()?;
            self.owed_seconds -= dt;
        }
    }
}
