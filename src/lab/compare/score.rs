//! One algorithm's record in a comparison.

use geometry::broad_phase::{Pair, possible_pairs};
use rayon::slice::ParallelSliceMut;
use serde_json::json;

use super::reference::{code, decode};
use crate::formats::records::{self, Record};
use crate::formats::trace::Frame;

#[derive(Clone, Debug, Default)]
pub(crate) struct Score {
    pub name: String,
    pub lossy: bool,
    pub possible: u64,
    pub candidates: u64,
    pub overlapping: u64,
    pub missed: u64,
    pub duplicates: u64,
    /// The least of each frame's timings. Empty for pairs that came from a file.
    pub frame_seconds: Vec<f64>,
    pub memory_bytes: Option<usize>,
    /// Why it did not run to the end.
    pub skipped: Option<String>,
    /// Whether that was an error or a panic, rather than a lack of time.
    pub failed: bool,
    pub first_miss: Option<Miss>,
}

#[derive(Clone, Debug)]
pub(crate) struct Miss {
    /// The two AABBs alone, under their frame's number.
    pub pair: Frame,
    /// How many frames came before.
    pub after: u64,
}

/// The true pairs that are not among `found`, and how many of `found` are repeats.
pub(super) fn missed_and_duplicated(truth: &[u64], found: &[Pair]) -> (Vec<[usize; 2]>, usize) {
    let mut codes: Vec<u64> = found.iter().map(|&[a, b]| code(a, b)).collect();
    codes.par_sort_unstable();
    codes.dedup();
    let lacking = truth.iter().filter(|pair| codes.binary_search(pair).is_err());
    let missed =
        if codes == truth { Vec::new() } else { lacking.map(|&pair| decode(pair)).collect() };
    (missed, found.len() - codes.len())
}

impl Score {
    pub fn named(name: &str, lossy: bool) -> Self {
        Self { name: name.into(), lossy, ..Self::default() }
    }

    pub(super) fn check(&mut self, frame: &Frame, after: u64, truth: &[u64], found: &[Pair]) {
        let (missed, repeated) = missed_and_duplicated(truth, found);
        self.possible += possible_pairs(frame.aabbs.len());
        self.overlapping += truth.len() as u64;
        self.duplicates += repeated as u64;
        self.missed += missed.len() as u64;
        if let (None, Some(pair)) = (&self.first_miss, missed.first()) {
            let (ids, aabbs) =
                pair.iter().map(|&index| (frame.ids[index], frame.aabbs[index])).unzip();
            self.first_miss =
                Some(Miss { pair: Frame { number: frame.number, ids, aabbs }, after });
        }
    }

    pub fn status(&self) -> &'static str {
        match (self.missed, &self.skipped) {
            (1.., _) => "missed",
            (0, Some(_)) if self.failed => "failed",
            (0, Some(_)) => "skipped",
            (0, None) => "ok",
        }
    }

    pub fn seconds(&self) -> Option<f64> {
        (!self.frame_seconds.is_empty()).then(|| self.frame_seconds.iter().sum())
    }

    /// The median, the 99th percentile and the maximum, by nearest rank.
    pub fn frame_times(&self) -> [Option<f64>; 3] {
        let mut times = self.frame_seconds.clone();
        times.sort_unstable_by(f64::total_cmp);
        [50, 99, 100].map(|percentile| {
            times.get((times.len() * percentile).div_ceil(100).max(1) - 1).copied()
        })
    }

    /// The measured fields of one row of `compare`. What did not run to the end is null, never
    /// zero.
    pub fn record(&self) -> Record {
        let whole = self.skipped.is_none();
        let count = |count: u64| whole.then_some(count);
        let [median, p99, worst] = self.frame_times().map(|time| time.filter(|_| whole));
        let fields = json!({
            "broad_phase": self.name,
            "lossy": self.lossy,
            "status": self.status(),
            "possible_pairs": count(self.possible),
            "candidate_pairs": count(self.candidates),
            "overlapping_pairs": count(self.overlapping),
            "missed_pairs": (whole || self.missed > 0).then_some(self.missed),
            "duplicate_pairs": count(self.duplicates),
            "broad_seconds": self.seconds().filter(|_| whole),
            "median_frame_seconds": median,
            "p99_frame_seconds": p99,
            "worst_frame_seconds": worst,
            "memory_bytes": self.memory_bytes.filter(|_| whole),
        });
        records::of(&fields).swap_remove(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_right_number_of_the_wrong_pairs_is_a_miss() {
        let truth = [code(0, 1), code(1, 2)];
        assert_eq!(missed_and_duplicated(&truth, &[[2, 1], [0, 1], [0, 2]]), (vec![], 0));
        assert_eq!(missed_and_duplicated(&truth, &[[0, 1], [0, 2]]), (vec![[1, 2]], 0));
        assert_eq!(missed_and_duplicated(&truth, &[[0, 1], [1, 0]]), (vec![[1, 2]], 1));
    }

    #[test]
    fn percentiles_are_by_rank() {
        let score =
            Score { frame_seconds: (1..=200).rev().map(f64::from).collect(), ..Score::default() };
        assert_eq!(score.frame_times(), [Some(100.0), Some(198.0), Some(200.0)]);
    }
}
