//! Gives several broad phases the same frames, times them, and checks each against the true pairs.

use std::time::Instant;

use super::reference;
use super::repeat::Repeats;
use super::score::Score;
use crate::base::error::Result;
use crate::base::named::Named;
use crate::base::text::{counted, duration, grouped};
use crate::collision::broad_phase::{
    BroadPhase, BroadPhaseKind, MAX_PAIRS, Settings, overlapping_pairs, too_many_pairs,
};
use crate::lab::trace::{Frame, Frames};

/// Makes a fresh instance of an algorithm, as shrinking a miss needs many.
pub(crate) type Factory<'a> = Box<dyn Fn() -> Box<dyn BroadPhase + 'a> + 'a>;

pub(crate) struct Contender<'a> {
    pub make: Factory<'a>,
    pub score: Score,
    /// Only the lab's own algorithms can be forecast, and only they are ever skipped.
    built_in: Option<(BroadPhaseKind, Settings)>,
}

impl<'a> Contender<'a> {
    pub fn built_in(algorithm: BroadPhaseKind, settings: Settings) -> Self {
        let make: Factory = Box::new(move || algorithm.build(&settings));
        Self {
            make,
            score: Score::named(algorithm.name(), algorithm.is_lossy()),
            built_in: Some((algorithm, settings)),
        }
    }

    pub fn custom(name: &str, make: Factory<'a>) -> Self {
        Self { make, score: Score::named(name, false), built_in: None }
    }
}

/// Called after each frame with the numbers of frames done and expected. It may stop the audit.
pub(crate) type Watch<'a> = &'a mut dyn FnMut(u64, u64) -> Result<()>;

pub(super) fn truth(frame: &Frame) -> Result<Vec<u64>> {
    reference::overlapping(&frame.aabbs, MAX_PAIRS)
        .ok_or_else(|| too_many_pairs().noting(format_args!("in frame {}", frame.number)))
}

/// Skips an algorithm that is forecast to take more than `limit` seconds in all, and returns the
/// number of frames and the share of the time that other programs took.
pub(crate) fn run(
    frames: &mut dyn Frames,
    contenders: &mut [Contender],
    limit: f64,
    watch: Watch,
) -> Result<(u64, f64)> {
    let mut phases: Vec<_> = contenders.iter().map(|contender| Some((contender.make)())).collect();
    let mut repeats = Repeats::new(contenders);
    let (mut frame, mut pairs, mut done, mut forecast_for) =
        (Frame::default(), Vec::new(), 0u64, 0);
    while let Some(next) = frames.next()? {
        // A copy, so that the source can be asked how far along it is.
        frame.number = next.number;
        frame.ids.clone_from(&next.ids);
        frame.aabbs.clone_from(&next.aabbs);
        let (truth, aabbs) = (truth(&frame)?, &frame.aabbs);
        if done.is_power_of_two() || aabbs.len() > forecast_for + forecast_for / 4 {
            forecast_for = aabbs.len();
            let left = frames.expected().saturating_sub(done).max(1);
            for (contender, phase) in
                contenders.iter_mut().zip(&mut phases).filter(|(_, phase)| phase.is_some())
            {
                let seconds = contender.built_in.map_or(0.0, |(algorithm, settings)| {
                    algorithm.forecast(aabbs, &settings) * left as f64
                });
                if seconds > limit {
                    let (time, size) = (duration(seconds), grouped(aabbs.len() as u64));
                    contender.score.skipped = Some(format!(
                        "{} of {size} AABBs would take about {time}",
                        counted(left, "frame", "frames")
                    ));
                    *phase = None;
                }
            }
        }
        // Each takes its turn at going first, so that none always finds the caches cold.
        for turn in 0..contenders.len() {
            let index = (turn + done as usize) % contenders.len();
            let (Some(phase), score) = (&mut phases[index], &mut contenders[index].score) else {
                continue;
            };
            let start = Instant::now();
            let candidates = overlapping_pairs(phase.as_mut(), aabbs, &mut pairs);
            score.frame_seconds.push(start.elapsed().as_secs_f64());
            score.candidates += candidates.map_err(|error| {
                error.noting(format_args!("{} in frame {}", score.name, frame.number))
            })?;
            score.memory_bytes = score.memory_bytes.max(phase.memory_bytes());
            score.check(&frame, done, &truth, &pairs);
        }
        done += 1;
        watch(done, frames.expected())?;
        if repeats.add(aabbs) {
            repeats.run(contenders, || watch(done, frames.expected()))?;
        }
    }
    repeats.run(contenders, || watch(done, frames.expected()))?;
    Ok((done, repeats.interference.share()))
}
