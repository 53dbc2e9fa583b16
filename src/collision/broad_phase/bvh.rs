//! `bvh`: parry's dynamic tree, driven the way an engine would drive it.
//!
//! Each leaf is a box with a margin, and the pairs of leaves that overlap are kept. A frame updates
//! only the leaves whose boxes have outgrown their margin, and finds only those leaves' pairs again.

use parry3d::bounding_volume::{Aabb as Leaf, BoundingVolume};
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};

use super::{Batches, BroadPhase, MAX_PAIRS, Pair, Pairs, bytes};
use crate::base::aabb::Aabb;
use crate::base::simd::{self, dispatch, set_bits};

/// The margin, as a share of a box's longest side.
const MARGIN: f32 = 0.125;
/// If fewer than one leaf in this many changes, moving those few beats refitting the whole tree.
const QUIET: usize = 64;
/// A refitted tree decays, so it is built afresh after this many refits.
const REFITS_A_BUILD: u32 = 30;

#[derive(Default)]
pub(super) struct ParryBvh {
    tree: Bvh,
    workspace: BvhWorkspace,
    origin: [f64; 3],
    /// A copy of the leaves in box order, which is faster to check than the tree.
    leaves: Vec<Leaf>,
    changed: Vec<u32>,
    changed_before: Vec<u32>,
    is_changed: Vec<bool>,
    /// Whether the tree has changed in a way that only a full refit can tidy.
    untidy: bool,
    refits: u32,
    kept: Vec<Pair>,
    batches: Batches,
}

impl ParryBvh {
    /// Rounding never reverses an order, so boxes that overlap have leaves that do. The clamp keeps
    /// parry's volumes finite.
    fn leaf(&self, aabb: &Aabb) -> Leaf {
        let round = |point: [f64; 3]| {
            Vector::from_array([0, 1, 2].map(|k| (point[k] - self.origin[k]) as f32))
        };
        let [low, high] = [aabb.min, aabb.max]
            .map(|point| round(point).clamp(Vector::splat(-1e9), Vector::splat(1e9)));
        Leaf::new(low, high)
    }

    /// Brings the tree up to date, and lists the leaves that changed. A leaf goes to parry with its
    /// margin added, and with the least margin that makes parry mark it as changed.
    fn update(&mut self, boxes: &[Aabb]) {
        let first = self.leaves.is_empty();
        if first {
            self.origin = boxes.first().map_or([0.0; 3], Aabb::center);
        }
        for gone in boxes.len()..self.leaves.len() {
            self.tree.remove(gone as u32);
            self.untidy = true;
        }
        self.leaves.resize(boxes.len(), Leaf::new_invalid());
        std::mem::swap(&mut self.changed, &mut self.changed_before);
        self.changed.clear();
        for (index, aabb) in boxes.iter().enumerate() {
            let leaf = self.leaf(aabb);
            if !self.leaves[index].contains(&leaf) {
                self.leaves[index] = leaf.loosened(MARGIN * leaf.extents().max_element());
                self.changed.push(index as u32);
            }
        }
        if first {
            self.tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &self.leaves);
            self.untidy = true;
        }

        let quiet = self.changed.len() * QUIET < boxes.len();
        for &index in self.changed.iter().filter(|_| !first) {
            let leaf = self.leaves[index as usize];
            match quiet {
                true => self.tree.reinsert_or_update_with_change_detection(
                    leaf,
                    index,
                    f32::MIN_POSITIVE,
                ),
                false => self.tree.insert_or_update_partially(leaf, index, f32::MIN_POSITIVE),
            };
        }
        if quiet && !self.untidy {
            self.tree.refit_partial(&self.changed_before, &self.changed);
        } else {
            self.tree.refit(&mut self.workspace);
            (self.refits, self.untidy) = (self.refits + 1, false);
        }
    }
}

impl BroadPhase for ParryBvh {
    fn find_pairs(&mut self, boxes: &[Aabb], pairs: &mut Pairs) {
        let count_before = self.leaves.len();
        self.update(boxes);
        if !self.changed.is_empty() || boxes.len() < count_before {
            self.is_changed.clear();
            self.is_changed.resize(boxes.len(), false);
            self.is_changed.resize(boxes.len().max(count_before), true);
            self.changed.iter().for_each(|&index| self.is_changed[index as usize] = true);
            let (is_changed, kept) = (&self.is_changed, &mut self.kept);
            let touches_change = |[a, b]: Pair| is_changed[a as usize] | is_changed[b as usize];
            super::retain_from(kept, 0, |pair| !touches_change(pair));
            let found = &mut |a, b| {
                if touches_change([a, b]) && kept.len() <= MAX_PAIRS {
                    kept.push([a, b]);
                }
            };
            match count_before {
                0 => self.tree.traverse_bvtt_single_tree::<false>(&mut self.workspace, found),
                _ => self.tree.traverse_bvtt_single_tree::<true>(&mut self.workspace, found),
            }
        }
        if self.refits >= REFITS_A_BUILD {
            self.tree.rebuild(&mut self.workspace, BvhBuildStrategy::Binned);
            (self.refits, self.untidy) = (0, true);
        }
        if self.kept.len() > MAX_PAIRS {
            // Pairs were dropped, so this frame must fail as too full, and the next start afresh.
            pairs.exact().append(&mut self.kept);
            *self = Self::default();
            return;
        }
        let found = pairs.exact();
        test_kept(&self.kept, boxes, &mut self.batches, found);
        let overlapping = found.len();
        pairs.count_rejected(self.kept.len() - overlapping);
    }

    fn memory_bytes(&self) -> Option<usize> {
        let changes = bytes(&self.changed) + bytes(&self.changed_before) + bytes(&self.is_changed);
        Some(
            self.tree.heap_memory_size()
                + bytes(&self.leaves)
                + changes
                + bytes(&self.kept)
                + self.batches.bytes(),
        )
    }
}

/// Appends the kept pairs whose boxes overlap now.
fn test_kept(kept: &[Pair], boxes: &[Aabb], batches: &mut Batches, out: &mut Vec<Pair>) {
    batches.fill(kept.len(), 4096, out, |some, out| {
        dispatch!(simd::level(), _ => for some in kept[some].chunks(64) {
            // The tests store nothing, so many can wait for memory at once.
            let mut hits = 0;
            for (bit, &[a, b]) in some.iter().enumerate() {
                hits |= u64::from(boxes[a as usize].overlaps(&boxes[b as usize])) << bit;
            }
            for bit in set_bits(hits) {
                out.push(some[bit]);
            }
        })
    });
}
