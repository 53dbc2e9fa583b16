//! Where a broad phase puts its pairs.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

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
    stop: Stop<'a>,
}

/// Tells a built-in algorithm when to give up a frame. Another thread sets the flag.
#[derive(Clone, Copy)]
pub(crate) struct Stop<'a>(pub &'a AtomicBool);

impl Stop<'_> {
    pub const NEVER: Stop<'static> = {
        static UNSET: AtomicBool = AtomicBool::new(false);
        Stop(&UNSET)
    };

    /// Whether time is up, or a list has passed the limit on pairs.
    #[inline]
    pub fn is_due(self, list: &[Pair]) -> bool {
        list.len() > MAX_PAIRS || self.0.load(Ordering::Relaxed)
    }
}

impl<'a> Pairs<'a> {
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

    #[inline]
    fn is_full(&self) -> bool {
        self.overlapping.len() > MAX_PAIRS
    }

    /// Whether looking further is pointless. An algorithm asks in its outer loop.
    #[inline]
    pub(crate) fn should_stop(&self) -> bool {
        self.stop.is_due(self.overlapping)
    }

    pub(super) fn stop(&self) -> Stop<'a> {
        self.stop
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
    run(phase, aabbs, false, Stop::NEVER, overlapping)
}

/// The same, until `stop` is set. Then the pairs are incomplete, and `phase` must not be used again.
pub(crate) fn overlapping_pairs_until(
    phase: &mut dyn BroadPhase,
    aabbs: &[Aabb],
    stop: Stop,
    overlapping: &mut Vec<Pair>,
) -> Result<u64> {
    run(phase, aabbs, false, stop, overlapping)
}

pub(super) fn run(
    phase: &mut dyn BroadPhase,
    aabbs: &[Aabb],
    keeps_candidates: bool,
    stop: Stop,
    overlapping: &mut Vec<Pair>,
) -> Result<u64> {
    overlapping.clear();
    let mut pairs =
        Pairs { aabbs, overlapping, false_positives: 0, invalid: None, keeps_candidates, stop };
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
    let (overlapping, keeps_candidates, stop) = (&mut all, true, Stop::NEVER);
    phase.find_pairs(
        aabbs,
        &mut Pairs {
            aabbs,
            overlapping,
            false_positives: 0,
            invalid: None,
            keeps_candidates,
            stop,
        },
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
pub(crate) struct Batches(Vec<Batch>);

#[derive(Default)]
struct Batch {
    list: Vec<Pair>,
    is_ready: bool,
}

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
        self.0.resize_with(tasks.max(self.0.len()), Batch::default);
        self.0.iter_mut().for_each(|batch| batch.is_ready = false);
        let total = AtomicUsize::new(0);
        let (next_task, joined) = (AtomicUsize::new(0), Mutex::new((0, out, &mut self.0[..tasks])));
        let lock = || joined.lock().expect("no holder panics");
        // Tasks start in order, so a list is usually joined at once, while the other threads work.
        (0..rayon::current_num_threads().min(tasks)).into_par_iter().for_each(|_| {
            loop {
                let task = next_task.fetch_add(1, Ordering::Relaxed);
                let Some(mut list) = lock().2.get_mut(task).map(|it| std::mem::take(&mut it.list))
                else {
                    return;
                };
                list.clear();
                if total.load(Ordering::Relaxed) <= MAX_PAIRS {
                    work(task * size..count.min((task + 1) * size), &mut list);
                    total.fetch_add(list.len(), Ordering::Relaxed);
                }
                let (next, out, batches) = &mut *lock();
                batches[task] = Batch { list, is_ready: true };
                while let Some(batch) = batches.get_mut(*next).filter(|batch| batch.is_ready) {
                    out.extend_from_slice(&batch.list);
                    *next += 1;
                }
            }
        });
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|batch| bytes(&batch.list)).sum()
    }
}
