//! The AABBs that a Verlet list no longer covers. Each keeps a short list of its own, so that it is seldom
//! looked up in the BVH. It stays an outlier until the next list.

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;

use super::tasks::tree_pairs;
use super::tree::Bvh16;
use crate::broad_phase::memory::bytes;
use crate::broad_phase::pairs::{Pair, Stop};
use crate::broad_phase::parallel::Batches;
use crate::math::aabb::Aabb;
use crate::math::simd::set_bits;

/// An outlier's own margin, as a fraction of each side.
const MARGIN: f64 = 0.35;
/// With more neighbours than this, it is looked up in every frame.
const MAX_NEIGHBOURS: usize = 34;
const OUTLIERS_PER_TASK: usize = 256;

struct Outlier {
    index: u32,
    fat_aabb: Aabb,
    /// The list's members whose fat AABBs overlap its own. A count past the limit means that they are too many.
    neighbours: [u32; MAX_NEIGHBOURS],
    count: u32,
}

#[derive(Default)]
pub(super) struct Outliers {
    /// A bit for each of the list's members that is an outlier, or is gone.
    outside: Vec<u64>,
    /// Only those that exist in this frame.
    list: Vec<Outlier>,
    /// The number of AABBs in the last frame.
    previous_len: usize,
    aabbs: Vec<Aabb>,
    tree: Bvh16,
}

impl Outliers {
    /// For a new list of so many members.
    pub fn reset(&mut self, members: usize) {
        self.outside.clear();
        self.outside.resize(members.div_ceil(64), 0);
        self.list.clear();
        self.previous_len = members;
    }

    /// Takes a bit for each member that has left its fat AABB, in a frame of `len` AABBs. Returns whether any
    /// member has just left or gone.
    pub fn update(&mut self, escaped: &[u64], len: usize) -> bool {
        let new = |index| Outlier {
            index,
            fat_aabb: Aabb::EMPTY,
            neighbours: [0; MAX_NEIGHBOURS],
            count: 0,
        };
        let (before, previous_len) = (self.list.len(), self.previous_len);
        for (first, (known, &now)) in (0..).step_by(64).zip(self.outside.iter_mut().zip(escaped)) {
            self.list.extend(set_bits(now & !*known).map(|bit| new(first + bit as u32)));
            *known |= now;
        }
        let has_changed = self.list.len() > before || len < previous_len;
        if len < previous_len {
            self.list.retain(|it| (it.index as usize) < len);
            let gone = len..previous_len.min(64 * self.outside.len());
            gone.for_each(|it| self.outside[it / 64] |= 1 << (it % 64));
        }
        self.list.extend((previous_len as u32..len as u32).map(new));
        self.previous_len = len;
        has_changed
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.list.iter().map(|it| it.index as usize)
    }

    /// Whether a member of the list is still within its fat AABB.
    #[inline(always)]
    pub fn is_inside(&self, index: u32) -> bool {
        self.outside[index as usize / 64] >> (index % 64) & 1 == 0
    }

    /// Finds new neighbours, in the list's tree, for each outlier that has left its own fat AABB too.
    pub fn refresh(&mut self, tree: &Bvh16, aabbs: &[Aabb]) {
        self.list.par_iter_mut().with_min_len(OUTLIERS_PER_TASK).for_each(|it| {
            let aabb @ Aabb { min, max } = &aabbs[it.index as usize];
            if it.count as usize > MAX_NEIGHBOURS || it.fat_aabb.contains(aabb) {
                return;
            }
            let margins = aabb.sides().map(|side| MARGIN * side);
            it.fat_aabb =
                Aabb::new(from_fn(|k| min[k] - margins[k]), from_fn(|k| max[k] + margins[k]));
            it.count = 0;
            tree.any(&it.fat_aabb, |other| {
                it.neighbours[it.count as usize % MAX_NEIGHBOURS] = other;
                it.count += 1;
                it.count as usize > MAX_NEIGHBOURS
            });
        });
    }

    /// Appends the pairs of some outliers with the AABBs that are not outliers.
    pub fn pairs_with_members(
        &self,
        some: Range<usize>,
        tree: &Bvh16,
        aabbs: &[Aabb],
        stop: Stop,
        out: &mut Vec<Pair>,
    ) {
        for it in &self.list[some] {
            let aabb = &aabbs[it.index as usize];
            let is_hit = |other: u32| self.is_inside(other) && aabbs[other as usize].overlaps(aabb);
            if let Some(neighbours) = it.neighbours.get(..it.count as usize) {
                let bits = neighbours.iter().rev();
                let hits = bits.fold(0, |hits, &other| hits << 1 | u64::from(is_hit(other)));
                out.extend(set_bits(hits).map(|bit| [it.index, neighbours[bit]]));
            } else if !stop.is_due(out) {
                tree.query(aabb, |other| out.extend(is_hit(other).then_some([it.index, other])));
            }
        }
    }

    /// Appends their pairs with each other.
    pub fn own_pairs(
        &mut self,
        aabbs: &[Aabb],
        batches: &mut Batches,
        stop: Stop,
        out: &mut Vec<Pair>,
    ) {
        if self.list.len() > 1 {
            self.aabbs.clear();
            self.aabbs.extend(self.list.iter().map(|it| aabbs[it.index as usize]));
            self.tree.build(&self.aabbs);
            let first = out.len();
            tree_pairs(&self.tree, batches, stop, out);
            let found = out[first..].as_flattened_mut();
            found.iter_mut().for_each(|it| *it = self.list[*it as usize].index);
        }
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.outside) + bytes(&self.list) + bytes(&self.aabbs) + self.tree.bytes()
    }
}
