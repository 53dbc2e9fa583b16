//! Where a broad phase puts its pairs.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};
use crate::math::aabb::Aabb;

pub use crate::math::Pair;

/// The maximum number of overlapping pairs in one frame: 400 MB of them.
pub const MAX_PAIRS: usize = 50_000_000;

/// Takes a broad phase's candidate pairs, and keeps those whose AABBs really overlap.
pub struct Pairs<'a> {
    aabbs: &'a [Aabb],
    overlapping: &'a mut Vec<Pair>,
    /// Candidates that turned out not to overlap.
    false_positives: u64,
    invalid: Option<(usize, usize)>,
    pub(super) keep: Keep,
    stop: Stop<'a>,
}

/// Which of a broad phase's candidates are listed.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// Those whose AABBs overlap.
    Overlapping,
    /// All of them, with no test of their AABBs.
    Candidates,
}

/// Tells a built-in algorithm when to give up a frame. Another thread sets the flag.
#[derive(Clone, Copy)]
pub struct Stop<'a>(pub &'a AtomicBool);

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
    /// Empties `out`, which will take the pairs.
    pub(super) fn new(
        aabbs: &'a [Aabb],
        keep: Keep,
        stop: Stop<'a>,
        out: &'a mut Vec<Pair>,
    ) -> Self {
        out.clear();
        Self { aabbs, overlapping: out, false_positives: 0, invalid: None, keep, stop }
    }

    /// Counts the frame's candidates. It fails if any was invalid, or if there were too many.
    pub(super) fn finish(self) -> Result<u64> {
        if let Some((a, b)) = self.invalid {
            let count = self.aabbs.len();
            return Err(Error::new(format_args!(
                "the broad phase reported ({a}, {b}), which is not a valid pair of indices for {count} AABBs"
            )));
        }
        if self.is_full() {
            return Err(match self.keep {
                Keep::Candidates => Error::new(
                    "there are more than 50,000,000 candidate pairs at once, which is the limit",
                )
                .with_help("set aabb_test = true, or choose another broad phase")
                .past_limit(),
                Keep::Overlapping => too_many_pairs(),
            });
        }
        Ok(self.false_positives + self.overlapping.len() as u64)
    }

    /// Reports the AABBs at indices `a` and `b` as a candidate pair.
    #[inline]
    pub fn push(&mut self, a: usize, b: usize) {
        match (self.aabbs.get(a), self.aabbs.get(b)) {
            (Some(first), Some(second)) if a != b => {
                if self.keep == Keep::Overlapping && !first.overlaps(second) {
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
    #[doc(hidden)]
    pub fn should_stop(&self) -> bool {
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

pub fn possible_pairs(bodies: usize) -> u64 {
    bodies as u64 * (bodies as u64).saturating_sub(1) / 2
}

pub fn sort_pairs(pairs: &mut [Pair]) {
    pairs.sort_unstable_by_key(|&[a, b]| u64::from(a) << 32 | u64::from(b));
}

pub fn too_many_pairs() -> Error {
    let limit = crate::text::grouped(MAX_PAIRS as u64);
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
