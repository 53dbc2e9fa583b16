//! `bvh`: parry's dynamic BVH, driven the way an engine would drive it.
//!
//! Each leaf is a fat AABB, and the pairs of overlapping leaves are cached. A frame updates only
//! the leaves whose AABBs have left their fat AABBs, and searches again only for those leaves'
//! pairs.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use parry3d::bounding_volume::{Aabb as LeafAabb, BoundingVolume};
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};

use super::algorithm::BroadPhase;
use super::memory::bytes;
use super::pairs::{Keep, MAX_PAIRS, Pair, Pairs, Stop, retain_from};
use super::parallel::Batches;
use super::sample::sample;
use crate::math::aabb::Aabb;
use crate::math::simd::{self, dispatch, set_bits};

/// The margin, as a fraction of an AABB's longest side...
const MARGIN: f32 = 0.125;
/// ...but along each axis at most this fraction of its own side, so that thin AABBs stay thin.
const MAX_MARGIN: f32 = 0.5;
/// A leaf has jumped if it lands farther away than the leaves this many places from it in the tree.
const JUMP_PLACES: usize = 32;
/// If more than one leaf in this many jumps, rebuilding the tree is faster than reinserting them.
const REBUILD_RATIO: usize = 4;
/// If fewer than one leaf in this many changes, reinserting them is faster than refitting the whole
/// tree.
const REINSERT_RATIO: usize = 64;
/// A refitted tree degrades, so it is rebuilt after this many refits.
const REFITS_PER_REBUILD: u32 = 30;

#[derive(Clone, Copy)]
enum TreeUpdate {
    /// The tree is new, so parry has marked no leaf as changed.
    Rebuilt,
    Incremental,
}

#[derive(Default)]
pub(super) struct ParryBvh {
    tree: Bvh,
    workspace: BvhWorkspace,
    origin: [f64; 3],
    /// A copy of the leaves in AABB order, which is faster to check than the tree.
    leaves: Vec<LeafAabb>,
    changed: Vec<u32>,
    changed_before: Vec<u32>,
    is_changed: Vec<bool>,
    /// The changed leaves that have left their place in the tree. A refit would stretch every node
    /// above them.
    jumped: Vec<u32>,
    /// How far each leaf may move without a jump. It is computed when it is first needed.
    jump_distances: Vec<f32>,
    /// Whether the tree has changed in a way that only a full refit can repair.
    needs_refit: bool,
    refits: u32,
    cached: Vec<Pair>,
    batches: Batches,
}

impl ParryBvh {
    /// Rounding is monotonic, so AABBs that overlap have leaves that do. The clamp keeps parry's
    /// volumes finite.
    fn leaf(&self, aabb: &Aabb) -> LeafAabb {
        let round = |point: [f64; 3]| {
            Vector::from_array([0, 1, 2].map(|k| (point[k] - self.origin[k]) as f32))
        };
        let [low, high] = [aabb.min, aabb.max]
            .map(|point| round(point).clamp(Vector::splat(-1e9), Vector::splat(1e9)));
        LeafAabb::new(low, high)
    }

    /// Brings the tree up to date, and lists the leaves that changed. The leaves include their own
    /// margins, so parry is given only the least margin that makes it mark a leaf as changed.
    fn update(&mut self, aabbs: &[Aabb]) -> TreeUpdate {
        let first = self.leaves.is_empty();
        if first {
            self.origin = median_center(aabbs);
        }
        let known = self.leaves.len();
        for gone in aabbs.len()..self.leaves.len() {
            self.tree.remove(gone as u32);
            self.needs_refit = true;
        }
        self.leaves.resize(aabbs.len(), LeafAabb::new_invalid());
        std::mem::swap(&mut self.changed, &mut self.changed_before);
        self.changed.clear();
        self.jumped.clear();
        for (index, aabb) in aabbs.iter().enumerate() {
            let leaf = self.leaf(aabb);
            if !self.leaves[index].contains(&leaf) {
                if index < known && !self.leaves[index].intersects(&leaf) {
                    self.jumped.push(index as u32);
                }
                let sides = leaf.extents();
                let margin = (MAX_MARGIN * sides).min(Vector::splat(MARGIN * sides.max_element()));
                self.leaves[index] = LeafAabb::new(leaf.mins - margin, leaf.maxs + margin);
                self.changed.push(index as u32);
            }
        }
        if first {
            self.tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &self.leaves);
            (self.refits, self.needs_refit) = (0, true);
            self.jump_distances.clear();
        }

        let few_changed = self.changed.len() * REINSERT_RATIO < aabbs.len();
        if !few_changed && !first {
            self.keep_far_jumps();
            let arrived = aabbs.len().saturating_sub(known);
            if (self.jumped.len() + arrived) * REBUILD_RATIO > aabbs.len() {
                self.leaves.clear();
                return self.update(aabbs);
            }
            for &index in &self.jumped {
                let leaf = self.leaves[index as usize];
                self.tree.reinsert_or_update_with_change_detection(leaf, index, f32::MIN_POSITIVE);
            }
        }
        for &index in self.changed.iter().filter(|_| !first) {
            let leaf = self.leaves[index as usize];
            match few_changed {
                true => self.tree.reinsert_or_update_with_change_detection(
                    leaf,
                    index,
                    f32::MIN_POSITIVE,
                ),
                false => self.tree.insert_or_update_partially(leaf, index, f32::MIN_POSITIVE),
            };
        }
        if few_changed && !self.needs_refit {
            self.tree.refit_partial(&self.changed_before, &self.changed);
        } else {
            self.tree.refit(&mut self.workspace);
            (self.refits, self.needs_refit) = (self.refits + 1, false);
        }
        if first { TreeUpdate::Rebuilt } else { TreeUpdate::Incremental }
    }

    /// Drops from `jumped` the leaves that are still among their neighbours in the tree, as small
    /// AABBs often are after moving by more than their own size.
    fn keep_far_jumps(&mut self) {
        let tree = &self.tree;
        let center = |index: u32| tree.leaf_node(index).map_or(Vector::ZERO, |leaf| leaf.center());
        if self.jumped.last().is_some_and(|&last| last as usize >= self.jump_distances.len()) {
            let order: Vec<_> = tree.leaves(|_| true).map(|index| (index, center(index))).collect();
            self.jump_distances.resize(self.leaves.len(), 0.0);
            for (place, &(index, at)) in order.iter().enumerate() {
                let others = [place.wrapping_sub(JUMP_PLACES), place + JUMP_PLACES];
                let distances = others.iter().filter_map(|&to| Some(order.get(to)?.1.distance(at)));
                self.jump_distances[index as usize] = distances.fold(f32::INFINITY, f32::min);
            }
        }
        self.jumped.retain(|&index| {
            let moved = self.leaves[index as usize].center().distance(center(index));
            moved > self.jump_distances[index as usize]
        });
    }

    /// Caches the pairs that involve a changed leaf.
    fn search(&mut self, update: TreeUpdate, stop: Stop) {
        /// parry's traversal has no early exit, so the only way out of it is to unwind.
        struct Stopped;
        let (is_changed, cached) = (&self.is_changed, &mut self.cached);
        let touches_change = |[a, b]: Pair| is_changed[a as usize] | is_changed[b as usize];
        retain_from(cached, 0, |pair| !touches_change(pair));
        let found = &mut |a, b| {
            if stop.is_due(cached) {
                if cfg!(panic = "unwind") {
                    resume_unwind(Box::new(Stopped));
                }
            } else if touches_change([a, b]) {
                cached.push([a, b]);
            }
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| match update {
            TreeUpdate::Rebuilt => {
                self.tree.traverse_bvtt_single_tree::<false>(&mut self.workspace, found)
            }
            TreeUpdate::Incremental => {
                self.tree.traverse_bvtt_single_tree::<true>(&mut self.workspace, found)
            }
        }));
        if let Some(panic) = outcome.err().filter(|cause| !cause.is::<Stopped>()) {
            resume_unwind(panic);
        }
    }
}

/// A point amid most of the AABBs, near which f32 is precise.
fn median_center(aabbs: &[Aabb]) -> [f64; 3] {
    [0, 1, 2].map(|k| {
        let mut some: Vec<_> = sample(aabbs.len()).map(|index| aabbs[index].center()[k]).collect();
        some.sort_unstable_by(f64::total_cmp);
        some.get(some.len() / 2).copied().unwrap_or(0.0)
    })
}

impl BroadPhase for ParryBvh {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        let count_before = self.leaves.len();
        let update = self.update(aabbs);
        if !self.changed.is_empty() || aabbs.len() < count_before {
            self.is_changed.clear();
            self.is_changed.resize(aabbs.len(), false);
            self.is_changed.resize(aabbs.len().max(count_before), true);
            self.changed.iter().for_each(|&index| self.is_changed[index as usize] = true);
            self.search(update, pairs.stop());
        }
        if self.refits >= REFITS_PER_REBUILD {
            self.tree.rebuild(&mut self.workspace, BvhBuildStrategy::Binned);
            (self.refits, self.needs_refit) = (0, true);
            self.jump_distances.clear();
        }
        if self.cached.len() > MAX_PAIRS {
            // Pairs were dropped, so this frame must fail as too full, and the next start from
            // scratch.
            pairs.exact().append(&mut self.cached);
            *self = Self::default();
            return;
        }
        if pairs.keep == Keep::Candidates {
            return pairs.exact().extend_from_slice(&self.cached);
        }
        let found = pairs.exact();
        test_cached(&self.cached, aabbs, &mut self.batches, found);
        let overlapping = found.len();
        pairs.count_false_positives(self.cached.len() - overlapping);
    }

    fn memory_bytes(&self) -> Option<usize> {
        let changes = bytes(&self.changed) + bytes(&self.changed_before) + bytes(&self.is_changed);
        Some(
            self.tree.heap_memory_size()
                + bytes(&self.leaves)
                + changes
                + bytes(&self.jumped)
                + bytes(&self.jump_distances)
                + bytes(&self.cached)
                + self.batches.bytes(),
        )
    }
}

/// Appends the cached pairs whose AABBs overlap now.
fn test_cached(cached: &[Pair], aabbs: &[Aabb], batches: &mut Batches, out: &mut Vec<Pair>) {
    batches.fill(cached.len(), 4096, out, |some, out| {
        dispatch!(simd::level(), _ => for some in cached[some].chunks(64) {
            // The tests store nothing, so many can wait for memory at once.
            let mut hits = 0;
            for (bit, &[a, b]) in some.iter().enumerate() {
                hits |= u64::from(aabbs[a as usize].overlaps(&aabbs[b as usize])) << bit;
            }
            for bit in set_bits(hits) {
                out.push(some[bit]);
            }
        })
    });
}
