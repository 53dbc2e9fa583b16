//! A broad phase under audit: one of the lab's, or the user's.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Instant;

use geometry::broad_phase::{
    BroadPhase, BroadPhaseKind, BroadPhaseOptions, Pair, overlapping_pairs_until,
};
use geometry::error::{Error, Result};
use geometry::named::Named;

use super::score::Score;
use super::watchdog::Watchdog;
use crate::base::text::duration;
use crate::formats::trace::Frame;

/// Makes a fresh instance of an algorithm, as shrinking a miss needs many.
pub(crate) type Factory<'a> = Box<dyn Fn() -> Box<dyn BroadPhase + 'a> + 'a>;

pub(crate) struct Contender<'a> {
    pub make: Factory<'a>,
    pub score: Score,
    /// Only the lab's own algorithms have a predicted running time, and only they are ever skipped.
    pub(super) built_in: Option<(BroadPhaseKind, BroadPhaseOptions)>,
    /// The seconds that its audited instance has taken.
    pub(super) spent: f64,
}

impl<'a> Contender<'a> {
    pub fn built_in(algorithm: BroadPhaseKind, settings: BroadPhaseOptions) -> Self {
        let make: Factory = Box::new(move || algorithm.build(&settings));
        Self {
            make,
            score: Score::named(algorithm.name(), algorithm.is_lossy()),
            built_in: Some((algorithm, settings)),
            spent: 0.0,
        }
    }

    pub fn custom(name: &str, make: Factory<'a>) -> Self {
        Self { make, score: Score::named(name, false), built_in: None, spent: 0.0 }
    }

    /// Times one frame. A built-in algorithm that fails or runs out of time is marked as skipped.
    /// The error or panic of a custom algorithm is passed on to the caller.
    pub(super) fn time_frame(
        &mut self,
        phase: &mut dyn BroadPhase,
        frame: &Frame,
        limit: f64,
        watchdog: &Watchdog,
        pairs: &mut Vec<Pair>,
    ) -> Result<()> {
        let score = &mut self.score;
        let is_custom = self.built_in.is_none();
        let limit = if is_custom { f64::INFINITY } else { limit };
        let stop = watchdog.arm(limit - self.spent);
        let find = AssertUnwindSafe(|| overlapping_pairs_until(phase, &frame.aabbs, stop, pairs));
        let start = Instant::now();
        let outcome = catch_unwind(find);
        let seconds = start.elapsed().as_secs_f64();
        self.spent += seconds;
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(panic) if is_custom => resume_unwind(panic),
            Err(_) => Err(Error::new("it panicked")),
        };
        match outcome {
            Err(error) if is_custom => {
                return Err(error.noting(format_args!("{} in frame {}", score.name, frame.number)));
            }
            Err(error) => {
                let cause = error.to_string();
                let cause = cause.lines().next().unwrap_or_default();
                score.skipped = Some(format!("in frame {}, {cause}", frame.number));
                score.failed = true;
            }
            Ok(_) if self.spent > limit || stop.is_due(&[]) => {
                let time = duration(limit);
                let number = frame.number;
                score.skipped =
                    Some(format!("it reached the time limit of {time} in frame {number}"));
            }
            Ok(candidates) => {
                score.frame_seconds.push(seconds);
                score.candidates += candidates;
                score.memory_bytes = score.memory_bytes.max(phase.memory_bytes());
            }
        }
        Ok(())
    }
}
