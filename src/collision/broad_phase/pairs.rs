//! Where a broad phase puts its pairs.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::{BroadPhase, bytes};
use crate::base::aabb::Aabb;
use crate::base::error::{Error, Result};

/// Two box indices, in either order.
pub(crate) type Pair = [u32; 2];

/// The most overlapping pairs in one frame: 400 MB of them.
pub(crate) const MAX_PAIRS: usize = 50_000_000;

/// Takes a broad phase's candidate pairs, and keeps those whose boxes really overlap.
pub struct Pairs<'a> {
    boxes: &'a [Aabb],
    overlapping: &'a mut Vec<Pair>,
    /// Candidates that turned out not to overlap.
    rejected: u64,
    invalid: Option<(usize, usize)>,
}

impl Pairs<'_> {
    /// Hands on the boxes at indices `a` and `b` as a candidate pair.
    #[inline]
    pub fn push(&mut self, a: usize, b: usize) {
        match (self.boxes.get(a), self.boxes.get(b)) {
            (Some(first), Some(second)) if a != b => {
                if !first.overlaps(second) {
                    self.rejected += 1;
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

    pub(super) fn count_rejected(&mut self, candidates: usize) {
        self.rejected += candidates as u64;
    }

    /// The list itself, for an algorithm that has tested its pairs exactly already.
    pub(super) fn exact(&mut self) -> &mut Vec<Pair> {
        self.overlapping
    }
}

/// Runs one frame, leaves the overlapping pairs in `overlapping`, and counts the candidates.
pub(crate) fn overlapping_pairs(
    phase: &mut dyn BroadPhase,
    boxes: &[Aabb],
    overlapping: &mut Vec<Pair>,
) -> Result<u64> {
    overlapping.clear();
    let mut pairs = Pairs { boxes, overlapping, rejected: 0, invalid: None };
    phase.find_pairs(boxes, &mut pairs);
    if let Some((a, b)) = pairs.invalid {
        let count = boxes.len();
        return Err(Error::new(format_args!(
            "the broad phase gave ({a}, {b}), which is no pair of the {count} boxes"
        )));
    }
    if pairs.is_full() {
        return Err(too_many_pairs());
    }
    Ok(pairs.rejected + overlapping.len() as u64)
}

/// Runs one frame, and lists what the broad phase hands on, whether it overlaps or not.
pub(crate) fn candidate_pairs(phase: &mut dyn BroadPhase, boxes: &[Aabb]) -> Vec<Pair> {
    // Every candidate passes when it is tested on boxes that are all the same.
    let (same, mut all) = (vec![Aabb::default(); boxes.len()], Vec::new());
    let mut pairs = Pairs { boxes: &same, overlapping: &mut all, rejected: 0, invalid: None };
    phase.find_pairs(boxes, &mut pairs);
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
    Error::new(format_args!("more than {limit} pairs of boxes overlap at once, which is the limit"))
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

/// Lists that threads fill side by side, kept so that a steady frame does not allocate.
#[derive(Default)]
pub(crate) struct Batches(Vec<Vec<Pair>>);

impl Batches {
    /// Runs `work` on `0..count` in pieces of `size`, and appends the results to `out` in order.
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
        let pieces = count.div_ceil(size);
        self.0.resize_with(pieces.max(self.0.len()), Vec::new);
        let total = AtomicUsize::new(0);
        self.0[..pieces].par_iter_mut().enumerate().for_each(|(piece, slot)| {
            // Neighbouring slots share a cache line, so the list is filled away from its slot.
            let mut list = std::mem::take(slot);
            list.clear();
            if total.load(Ordering::Relaxed) <= MAX_PAIRS {
                work(piece * size..count.min((piece + 1) * size), &mut list);
                total.fetch_add(list.len(), Ordering::Relaxed);
            }
            *slot = list;
        });
        self.0[..pieces].iter().for_each(|list| out.extend_from_slice(list));
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(bytes).sum()
    }
}
