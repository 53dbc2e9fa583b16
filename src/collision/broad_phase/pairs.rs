//! Where a broad phase puts its pairs.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::{BroadPhase, bytes};
use crate::base::aabb::Aabb;
use crate::base::error::{Error, Result};

/// Two AABB indices, in either order.
pub(crate) type Pair = [u32; 2];

/// The maximum number of overlapping pairs in one frame: 400 MB of them.
pub(crate) const MAX_PAIRS: usize = 50_000_000;

/// Takes a broad phase's candidate pairs, and keeps those whose AABBs really overlap.
pub struct Pairs<'a> {
    aabbs: &'a [Aabb],
    overlapping: &'a mut Vec<Pair>,
    /// Candidates that turned out not to overlap.
    false_positives: u64,
    invalid: Option<(usize, usize)>,
    /// Whether the list takes every candidate, with no test of its AABBs.
    pub(super) keeps_candidates: bool,
}

impl Pairs<'_> {
    /// Reports the AABBs at indices `a` and `b` as a candidate pair.
    #[inline]
    pub fn push(&mut self, a: usize, b: usize) {
        match (self.aabbs.get(a), self.aabbs.get(b)) {
            (Some(first), Some(second)) if a != b => {
                if !self.keeps_candidates && !first.overlaps(second) {
                    self.false_positives += 1;
                } else if !self.is_full() {
                    self.overlapping.push([a as u32, b as u32]);
                }
            }
            _ => self.invalid = Some((a, b)),
        }
    }

    /// Whether the frame has passed the limit on pairs, so that looking further is pointless.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.overlapping.len() > MAX_PAIRS
    }

    pub(super) fn count_false_positives(&mut self, candidates: usize) {
        self.false_positives += candidates as u64;
    }

    /// The list itself, for an algorithm that has tested its pairs exactly already.
    pub(super) fn exact(&mut self) -> &mut Vec<Pair> {
        self.overlapping
    }
}

/// Runs one frame, leaves the overlapping pairs in `overlapping`, and counts the candidates.
pub(crate) fn overlapping_pairs(
    phase: &mut dyn BroadPhase,
    aabbs: &[Aabb],
    overlapping: &mut Vec<Pair>,
) -> Result<u64> {
    run(phase, aabbs, false, overlapping)
}

pub(super) fn run(
    phase: &mut dyn BroadPhase,
    aabbs: &[Aabb],
    keeps_candidates: bool,
    overlapping: &mut Vec<Pair>,
) -> Result<u64> {
    overlapping.clear();
    let mut pairs =
        Pairs { aabbs, overlapping, false_positives: 0, invalid: None, keeps_candidates };
    phase.find_pairs(aabbs, &mut pairs);
    if let Some((a, b)) = pairs.invalid {
        let count = aabbs.len();
        return Err(Error::new(format_args!(
            "the broad phase reported ({a}, {b}), which is not a valid pair of indices for {count} AABBs"
        )));
    }
    if pairs.is_full() {
        return Err(match keeps_candidates {
            true => Error::new(
                "there are more than 50,000,000 candidate pairs at once, which is the limit",
            )
            .with_help("set aabb_test = true, or choose another broad phase")
            .past_limit(),
            false => too_many_pairs(),
        });
    }
    Ok(pairs.false_positives + overlapping.len() as u64)
}

/// Runs one frame, and lists every candidate pair, including false positives.
pub(crate) fn candidate_pairs(phase: &mut dyn BroadPhase, aabbs: &[Aabb]) -> Vec<Pair> {
    let mut all = Vec::new();
    let (overlapping, keeps_candidates) = (&mut all, true);
    phase.find_pairs(
        aabbs,
        &mut Pairs { aabbs, overlapping, false_positives: 0, invalid: None, keeps_candidates },
    );
    all
}

pub(crate) fn possible_pairs(bodies: usize) -> u64 {
    bodies as u64 * (bodies as u64).saturating_sub(1) / 2
}

pub(crate) fn sort_pairs(pairs: &mut [Pair]) {
    pairs.sort_unstable_by_key(|&[a, b]| u64::from(a) << 32 | u64::from(b));
}

pub(crate) fn too_many_pairs() -> Error {
    let limit = crate::base::text::grouped(MAX_PAIRS as u64);
    Error::new(format_args!("more than {limit} pairs of AABBs overlap at once, which is the limit"))
        .with_help("use fewer or smaller bodies, or spread them out")
        .past_limit()
}

/// Like `Vec::retain`, for the pairs from `first` on.
#[inline]
pub(super) fn retain_from(pairs: &mut Vec<Pair>, first: usize, mut keep: impl FnMut(Pair) -> bool) {
    let mut kept = first;
    for at in first..pairs.len() {
        let pair = pairs[at];
        pairs[kept] = pair;
        kept += usize::from(keep(pair));
    }
    pairs.truncate(kept);
}

/// Lists that threads fill in parallel, kept so that a steady frame does not allocate.
#[derive(Default)]
pub(crate) struct Batches(Vec<Vec<Pair>>);

impl Batches {
    /// Runs `work` on `0..count` in tasks of `size`, and appends the results to `out` in order.
    /// `work` should stop once its list is longer than [`MAX_PAIRS`].
    pub fn fill(
        &mut self,
        count: usize,
        size: usize,
        out: &mut Vec<Pair>,
        work: impl Fn(Range<usize>, &mut Vec<Pair>) + Sync,
    ) {
        if count < 2 * size || rayon::current_num_threads() == 1 {
            return work(0..count, out);
        }
        let tasks = count.div_ceil(size);
        self.0.resize_with(tasks.max(self.0.len()), Vec::new);
        let total = AtomicUsize::new(0);
        self.0[..tasks].par_iter_mut().enumerate().for_each(|(task, slot)| {
            // Neighbouring slots share a cache line, so the list is filled away from its slot.
            let mut list = std::mem::take(slot);
            list.clear();
            if total.load(Ordering::Relaxed) <= MAX_PAIRS {
                work(task * size..count.min((task + 1) * size), &mut list);
                total.fetch_add(list.len(), Ordering::Relaxed);
            }
            *slot = list;
        });
        self.0[..tasks].iter().for_each(|list| out.extend_from_slice(list));
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(bytes).sum()
    }
}
