//! The trait that every broad phase implements, and the functions that run one on a frame.

use super::pairs::{Keep, Pair, Pairs, Stop};
use crate::error::Result;
use crate::math::aabb::Aabb;

/// An algorithm that finds the pairs of AABBs that overlap. [`audit()`](crate::audit) has an
/// example.
pub trait BroadPhase {
    /// Pushes every pair of `aabbs` that overlap or touch, by index, in any order. False positives
    /// and duplicates are allowed, and cost only time.
    ///
    /// It is called once per frame. AABB `i` is usually the same body as in the frame before, but
    /// it may be anywhere, and the number of AABBs may change.
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs);

    /// The memory that the algorithm holds, in bytes, if it tracks that.
    fn memory_bytes(&self) -> Option<usize> {
        None
    }
}

/// Runs one frame, leaves the overlapping pairs in `overlapping`, and counts the candidates.
pub fn overlapping_pairs(
    phase: &mut dyn BroadPhase,
    aabbs: &[Aabb],
    overlapping: &mut Vec<Pair>,
) -> Result<u64> {
    run(phase, aabbs, Keep::Overlapping, Stop::NEVER, overlapping)
}

/// Like [`overlapping_pairs`], but gives up once `stop` is set. The pairs are then incomplete, and
/// `phase` must not be used again.
pub fn overlapping_pairs_until(
    phase: &mut dyn BroadPhase,
    aabbs: &[Aabb],
    stop: Stop,
    overlapping: &mut Vec<Pair>,
) -> Result<u64> {
    run(phase, aabbs, Keep::Overlapping, stop, overlapping)
}

/// Runs one frame, leaves the pairs that `keep` selects in `out`, and counts the candidates.
pub(super) fn run(
    phase: &mut dyn BroadPhase,
    aabbs: &[Aabb],
    keep: Keep,
    stop: Stop,
    out: &mut Vec<Pair>,
) -> Result<u64> {
    let mut pairs = Pairs::new(aabbs, keep, stop, out);
    phase.find_pairs(aabbs, &mut pairs);
    pairs.finish()
}

/// Runs one frame, and lists every candidate pair, including false positives.
pub fn candidate_pairs(phase: &mut dyn BroadPhase, aabbs: &[Aabb]) -> Vec<Pair> {
    let mut all = Vec::new();
    phase.find_pairs(aabbs, &mut Pairs::new(aabbs, Keep::Candidates, Stop::NEVER, &mut all));
    all
}
