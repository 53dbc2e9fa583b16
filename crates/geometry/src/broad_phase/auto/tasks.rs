//! How the work of `auto` is divided among threads.

use super::tree::Bvh16;
use crate::broad_phase::pairs::{Pair, Stop};
use crate::broad_phase::parallel::Batches;

/// AABBs per task.
pub(super) const TASK_SIZE: usize = 4096;
/// Leaves of the BVH per task, which is also the size of a section of the Verlet list.
pub(super) const LEAVES_PER_TASK: usize = 192;

/// Appends the overlapping pairs among a tree's AABBs.
pub(super) fn tree_pairs(tree: &Bvh16, batches: &mut Batches, stop: Stop, out: &mut Vec<Pair>) {
    batches.fill(tree.leaf_count(), LEAVES_PER_TASK, out, |leaves, out| {
        tree.pairs(leaves, &mut |lower, higher| {
            let index = |rank: &u32| tree.order[*rank as usize];
            out.extend(lower.iter().zip(higher).map(|(a, b)| [index(a), index(b)]));
            !stop.is_due(out)
        })
    });
}
