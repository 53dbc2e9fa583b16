//! `bvh`: parry's dynamic BVH, driven the way an engine would drive it.
//!
//! Each leaf is a fat AABB, and the pairs of overlapping leaves are cached. A frame updates only
//! the leaves whose AABBs have left their fat AABBs, and searches again only for those leaves'
//! pairs.

use parry3d::bounding_volume::{Aabb as Leaf, BoundingVolume};
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};

use super::{Batches, BroadPhase, MAX_PAIRS, Pair, Pairs, bytes};
use crate::base::aabb::Aabb;
use crate::base::simd::{self, dispatch, set_bits};

/// The margin, as a fraction of an AABB's longest side.
const MARGIN: f32 = 0.125;
/// If fewer than one leaf in this many changes, reinserting them is faster than refitting the whole
/// tree.
const REINSERT_RATIO: usize = 64;
/// A refitted tree degrades, so it is rebuilt after this many refits.
const REFITS_PER_REBUILD: u32 = 30;

#[derive(Default)]
pub(super) struct ParryBvh {
    tree: Bvh,
    workspace: BvhWorkspace,
    origin: [f64; 3],
    /// A copy of the leaves in AABB order, which is faster to check than the tree.
    leaves: Vec<Leaf>,
    changed: Vec<u32>,
    changed_before: Vec<u32>,
    is_changed: Vec<bool>,
    /// Whether the tree has changed in a way that only a full refit can repair.
    needs_refit: bool,
    refits: u32,
    cached: Vec<Pair>,
    batches: Batches,
}

impl ParryBvh {
    /// Rounding is monotonic, so AABBs that overlap have leaves that do. The clamp keeps parry's
    /// volumes finite.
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
    fn update(&mut self, aabbs: &[Aabb]) {
        let first = self.leaves.is_empty();
        if first {
            self.origin = aabbs.first().map_or([0.0; 3], Aabb::center);
        }
        for gone in aabbs.len()..self.leaves.len() {
            self.tree.remove(gone as u32);
            self.needs_refit = true;
        }
        self.leaves.resize(aabbs.len(), Leaf::new_invalid());
        std::mem::swap(&mut self.changed, &mut self.changed_before);
        self.changed.clear();
        for (index, aabb) in aabbs.iter().enumerate() {
            let leaf = self.leaf(aabb);
            if !self.leaves[index].contains(&leaf) {
                self.leaves[index] = leaf.loosened(MARGIN * leaf.extents().max_element());
                self.changed.push(index as u32);
            }
        }
        if first {
            self.tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &self.leaves);
            self.needs_refit = true;
        }

        let few_changed = self.changed.len() * REINSERT_RATIO < aabbs.len();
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
    }
}

impl BroadPhase for ParryBvh {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        let count_before = self.leaves.len();
        self.update(aabbs);
        if !self.changed.is_empty() || aabbs.len() < count_before {
            self.is_changed.clear();
            self.is_changed.resize(aabbs.len(), false);
            self.is_changed.resize(aabbs.len().max(count_before), true);
            self.changed.iter().for_each(|&index| self.is_changed[index as usize] = true);
            let (is_changed, cached) = (&self.is_changed, &mut self.cached);
            let touches_change = |[a, b]: Pair| is_changed[a as usize] | is_changed[b as usize];
            super::retain_from(cached, 0, |pair| !touches_change(pair));
            let found = &mut |a, b| {
                if touches_change([a, b]) && cached.len() <= MAX_PAIRS {
                    cached.push([a, b]);
                }
            };
            match count_before {
                0 => self.tree.traverse_bvtt_single_tree::<false>(&mut self.workspace, found),
                _ => self.tree.traverse_bvtt_single_tree::<true>(&mut self.workspace, found),
            }
        }
        if self.refits >= REFITS_PER_REBUILD {
            self.tree.rebuild(&mut self.workspace, BvhBuildStrategy::Binned);
            (self.refits, self.needs_refit) = (0, true);
        }
        if self.cached.len() > MAX_PAIRS {
            // Pairs were dropped, so this frame must fail as too full, and the next start from
            // scratch.
            pairs.exact().append(&mut self.cached);
            *self = Self::default();
            return;
        }
        if pairs.keeps_candidates {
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
