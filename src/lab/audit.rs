//! Gives several broad phases the same frames, times them, and holds each against the true pairs.

use std::time::Instant;

use serde::Serialize;

use super::reference::{self, code, decode};
use crate::aabb::Aabb;
use crate::broad_phase::{BroadPhase, MAX_PAIRS, Pair, overlapping_pairs, too_many_pairs};
use crate::error::Result;
use crate::stats::possible_pairs;

/// The fields of one row of `compare`.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Score {
    pub broad_phase: String,
    pub lossy: bool,
    pub possible_pairs: u64,
    pub candidate_pairs: u64,
    pub overlapping_pairs: u64,
    pub missed_pairs: u64,
    pub duplicate_pairs: u64,
    pub broad_seconds: f64,
    pub median_frame_seconds: f64,
    pub p99_frame_seconds: f64,
    pub worst_frame_seconds: f64,
    /// The most it held after any frame, without the list of pairs.
    pub memory_bytes: Option<usize>,
    #[serde(skip)]
    pub frame_seconds: Vec<f64>,
    #[serde(skip)]
    pub first_miss: Option<Miss>,
}

#[derive(Clone, Debug)]
pub(crate) struct Miss {
    /// Counted from 0, in the order the frames were given.
    pub frame: u64,
    pub pair: [usize; 2],
}

#[derive(Default)]
pub(crate) struct Audit {
    entrants: Vec<(Box<dyn BroadPhase>, Score)>,
    frames: u64,
    pairs: Vec<Pair>,
}

impl Audit {
    pub fn enter(&mut self, name: &str, lossy: bool, phase: Box<dyn BroadPhase>) {
        self.entrants.push((phase, Score { broad_phase: name.into(), lossy, ..Score::default() }));
    }

    pub fn frame(&mut self, boxes: &[Aabb]) -> Result<()> {
        let truth = reference::overlapping(boxes, MAX_PAIRS).ok_or_else(too_many_pairs)?;
        // Each takes its turn at going first, so that none always finds the caches cold.
        let count = self.entrants.len();
        for turn in 0..count {
            let (phase, score) = &mut self.entrants[(turn + self.frames as usize) % count];
            let start = Instant::now();
            score.candidate_pairs += overlapping_pairs(phase.as_mut(), boxes, &mut self.pairs)?;
            score.frame_seconds.push(start.elapsed().as_secs_f64());
            score.memory_bytes = score.memory_bytes.max(phase.memory_bytes());
            score.possible_pairs += possible_pairs(boxes.len());
            score.check(self.frames, &truth, &self.pairs);
        }
        self.frames += 1;
        Ok(())
    }

    pub fn scores(self) -> Vec<Score> {
        self.entrants.into_iter().map(|(_, score)| score.summed_up()).collect()
    }
}

impl Score {
    fn summed_up(mut self) -> Self {
        let mut times = self.frame_seconds.clone();
        times.sort_unstable_by(f64::total_cmp);
        // The least time that this many hundredths of the frames were within.
        let percentile = |share: usize| times.get((times.len() * share).div_ceil(100).max(1) - 1);
        [self.median_frame_seconds, self.p99_frame_seconds, self.worst_frame_seconds] =
            [50, 99, 100].map(|share| percentile(share).copied().unwrap_or(0.0));
        self.broad_seconds = times.iter().fold(0.0, |sum, time| sum + time);
        self
    }

    fn check(&mut self, frame: u64, truth: &[u64], pairs: &[Pair]) {
        let mut found: Vec<u64> = pairs.iter().map(|&[a, b]| code(a, b)).collect();
        found.sort_unstable();
        found.dedup();
        self.overlapping_pairs += truth.len() as u64;
        self.duplicate_pairs += (pairs.len() - found.len()) as u64;
        if found == truth {
            return;
        }
        for &missed in truth.iter().filter(|pair| found.binary_search(pair).is_err()) {
            self.missed_pairs += 1;
            self.first_miss.get_or_insert(Miss { frame, pair: decode(missed) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::broad_phase::Pairs;

    struct Says(&'static [(usize, usize)]);

    impl BroadPhase for Says {
        fn find_pairs(&mut self, _: &[Aabb], pairs: &mut Pairs) {
            self.0.iter().for_each(|&(a, b)| pairs.push(a, b));
        }
    }

    #[test]
    fn the_right_number_of_the_wrong_pairs_is_a_miss() {
        let boxes = [0.0, 1.0, 2.0].map(|x| Aabb::cube([x, 0.0, 0.0], 0.5));
        let mut audit = Audit::default();
        audit.enter("right", false, Box::new(Says(&[(2, 1), (0, 1), (0, 2)])));
        audit.enter("extra", false, Box::new(Says(&[(0, 1), (0, 2)])));
        audit.enter("twice", false, Box::new(Says(&[(0, 1), (1, 0)])));
        audit.frame(&boxes).unwrap();
        let scores = audit.scores();
        let counts: Vec<_> =
            scores.iter().map(|s| (s.candidate_pairs, s.missed_pairs, s.duplicate_pairs)).collect();
        assert_eq!(counts, [(3, 0, 0), (2, 1, 0), (2, 1, 1)]);
        assert_eq!(scores[1].first_miss.as_ref().unwrap().pair, [1, 2]);
    }
}
