//! Gives several broad phases the same frames, times them, and checks each against the true pairs.

use geometry::broad_phase::{MAX_PAIRS, too_many_pairs};
use geometry::error::Result;

use super::contender::Contender;
use super::reference;
use super::repeat::Repeats;
use super::watchdog::Watchdog;
use crate::base::text::{counted, duration, grouped};
use crate::formats::trace::{Frame, Frames};

/// Called after each frame with the numbers of frames done and expected. It may stop the audit.
pub(crate) type ProgressCallback<'a> = &'a mut dyn FnMut(u64, u64) -> Result<()>;

pub(super) fn truth(frame: &Frame) -> Result<Vec<u64>> {
    reference::overlapping(&frame.aabbs, MAX_PAIRS)
        .ok_or_else(|| too_many_pairs().noting(format_args!("in frame {}", frame.number)))
}

/// Skips an algorithm that takes, or is forecast to take, more than `limit` seconds in all, and
/// returns the number of frames and the share of the time that other programs took.
pub(crate) fn run(
    frames: &mut dyn Frames,
    contenders: &mut [Contender],
    limit: f64,
    on_progress: ProgressCallback,
) -> Result<(u64, f64)> {
    Watchdog::during(|watchdog| run_frames(frames, contenders, limit, watchdog, on_progress))
}

fn run_frames(
    frames: &mut dyn Frames,
    contenders: &mut [Contender],
    limit: f64,
    watchdog: &Watchdog,
    on_progress: ProgressCallback,
) -> Result<(u64, f64)> {
    let mut phases: Vec<_> = contenders.iter().map(|contender| Some((contender.make)())).collect();
    let mut repeats = Repeats::new(contenders);
    let mut frame = Frame::default();
    let mut pairs = Vec::new();
    let mut done = 0u64;
    let mut forecast_for = 0;
    while let Some(next) = frames.next()? {
        // Copy the frame, to end the borrow of `frames` before `expected` is called.
        frame.number = next.number;
        frame.ids.clone_from(&next.ids);
        frame.aabbs.clone_from(&next.aabbs);
        let truth = truth(&frame)?;
        let aabbs = &frame.aabbs;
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
                    let time = duration(seconds);
                    let size = grouped(aabbs.len() as u64);
                    contender.score.skipped = Some(format!(
                        "{} of {size} AABBs would take about {time}",
                        counted(left, "frame", "frames")
                    ));
                    *phase = None;
                }
            }
        }
        // Rotate the order, so that no algorithm always runs first, with cold caches.
        for turn in 0..contenders.len() {
            let index = (turn + done as usize) % contenders.len();
            let (Some(phase), contender) = (&mut phases[index], &mut contenders[index]) else {
                continue;
            };
            contender.time_frame(phase.as_mut(), &frame, limit, watchdog, &mut pairs)?;
            if contender.score.skipped.is_none() {
                contender.score.check(&frame, done, &truth, &pairs);
            } else {
                phases[index] = None;
            }
        }
        done += 1;
        on_progress(done, frames.expected())?;
        if repeats.add(aabbs) {
            repeats.run(contenders, || on_progress(done, frames.expected()))?;
        }
    }
    repeats.run(contenders, || on_progress(done, frames.expected()))?;
    Ok((done, repeats.interference.share()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::compare::Workload;
    use crate::scene::Scene;
    use geometry::broad_phase::{BroadPhase, BroadPhaseKind, BroadPhaseOptions, Pairs};

    #[derive(Clone, Copy)]
    enum Faulty {
        Panics,
        ReportsNonsense,
        RunsUntilStopped,
    }

    impl BroadPhase for Faulty {
        fn find_pairs(&mut self, _: &[geometry::math::aabb::Aabb], pairs: &mut Pairs) {
            match self {
                Self::Panics => panic!("on purpose"),
                Self::ReportsNonsense => pairs.push(0, 0),
                Self::RunsUntilStopped => {
                    while !pairs.should_stop() {
                        std::thread::yield_now();
                    }
                }
            }
        }
    }

    /// The statuses of a faulty built-in algorithm and of a sound custom one, which has no limit.
    fn statuses(faulty: Faulty, limit: f64) -> [&'static str; 2] {
        let mut scene = Scene::load("dense").unwrap();
        scene.set("steps", 5).unwrap();
        let (kind, settings) = (BroadPhaseKind::Auto, BroadPhaseOptions::default());
        let mut contenders = [
            Contender {
                make: Box::new(move || Box::new(faulty)),
                ..Contender::built_in(kind, settings)
            },
            Contender::custom("sound", Box::new(move || kind.build(&settings))),
        ];
        let mut frames = Workload::from(scene).frames().unwrap();
        run(frames.as_mut(), &mut contenders, limit, &mut |_, _| Ok(())).unwrap();
        assert_eq!(contenders[1].score.frame_seconds.len(), 5);
        contenders.map(|contender| contender.score.status())
    }

    #[test]
    fn an_algorithm_that_fails_or_never_ends_is_dropped_and_the_others_go_on() {
        assert_eq!(statuses(Faulty::Panics, f64::INFINITY), ["failed", "ok"]);
        assert_eq!(statuses(Faulty::ReportsNonsense, f64::INFINITY), ["failed", "ok"]);
        assert_eq!(statuses(Faulty::RunsUntilStopped, 0.01), ["skipped", "ok"]);
    }
}
