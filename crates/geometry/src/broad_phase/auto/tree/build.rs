//! The tree, and the steps that build it.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::f64x4;
use rayon::prelude::*;

use super::node::{Leaf16, Node16, WIDTH};
use super::split::{BuildItem, SplitHistory, split};
use crate::broad_phase::memory::bytes;
use crate::math::aabb::Aabb;
use crate::math::simd::{self, *};

/// The most AABBs in a subtree. One thread builds it, within its own cache.
const MAX_SUBTREE: usize = 4096;
/// Items after the last leaf, so that its columns can be loaded at full width.
const PADDING: usize = 2;

#[derive(Default)]
pub(crate) struct Bvh16 {
    /// The AABBs. A finished leaf's items are transposed, in place, into six columns.
    pub(super) items: Vec<BuildItem>,
    /// The index of the AABB at each rank.
    pub order: Vec<u32>,
    root: SplitHistory,
    subtrees: Vec<(Range<usize>, SplitHistory)>,
    subtree_leaves: Vec<Vec<Leaf16>>,
    pub(super) leaves: Vec<Leaf16>,
    /// From the parents of the leaves up to the root, which is at `height - 1`.
    pub(super) levels: [Vec<Node16>; MAX_HEIGHT],
    pub(super) height: usize,
}

pub(super) const MAX_HEIGHT: usize = 8;

/// The share of `0..count` that step `step` of `steps` takes.
fn share(count: usize, step: u32, steps: u32) -> Range<usize> {
    count * step as usize / steps as usize..count * (step as usize + 1) / steps as usize
}

/// Lengthens a vector towards `count` by at most `step` values.
pub(crate) fn grow<T: Clone + Default>(vector: &mut Vec<T>, count: usize, step: usize) {
    let missing = count.saturating_sub(vector.len());
    vector.reserve(missing);
    vector.resize(vector.len() + missing.min(step), T::default());
}

impl Bvh16 {
    /// All the steps at once.
    pub fn build(&mut self, aabbs: &[Aabb]) {
        self.load(aabbs);
        self.divide();
        self.build_subtrees(0, 1);
    }

    /// Grows towards the memory for `count` AABBs, by that of `step` of them.
    pub fn grow(&mut self, count: usize, step: usize) {
        grow(&mut self.items, count + PADDING, step);
    }

    /// The first step: copies the AABBs.
    pub fn load(&mut self, aabbs: &[Aabb]) {
        self.items.resize(aabbs.len() + PADDING, BuildItem::default());
        self.order.resize(aabbs.len(), 0);
        let tasks = self.items.par_chunks_mut(MAX_SUBTREE).zip(aabbs.par_chunks(MAX_SUBTREE));
        let longest = tasks.enumerate().map(|(task, (items, aabbs))| {
            dispatch!(simd::level(), simd => load_some(simd, aabbs, task * MAX_SUBTREE, items))
        });
        let longest = longest.reduce(|| [0.0; 3], |a, b| [0, 1, 2].map(|k| a[k].max(b[k])));
        self.root = SplitHistory { longest, depth: 0 };
    }

    /// The second step: splits the AABBs into subtrees.
    pub fn divide(&mut self) {
        self.subtrees.clear();
        let count = self.order.len();
        divide(&mut self.items[..count], 0, self.root, &Mutex::new(&mut self.subtrees));
        self.subtrees.sort_unstable_by_key(|(ranks, _)| ranks.start);
        let lists = self.subtrees.len().max(self.subtree_leaves.len());
        self.subtree_leaves.resize_with(lists, Vec::new);
    }

    /// The remaining steps, from 0 to `steps - 1`. Each builds its share of the subtrees.
    pub fn build_subtrees(&mut self, step: u32, steps: u32) {
        let some = share(self.subtrees.len(), step, steps);
        if !some.is_empty() {
            let first = self.subtrees[some.start].0.start;
            let (items, order) = (&mut self.items[first..], &mut self.order[first..]);
            build_each(&self.subtrees[some.clone()], items, order, &mut self.subtree_leaves[some]);
        }
        if step + 1 == steps {
            self.build_nodes();
        }
    }

    fn build_nodes(&mut self) {
        self.leaves.clear();
        for leaves in &self.subtree_leaves[..self.subtrees.len()] {
            self.leaves.extend_from_slice(leaves);
        }
        self.levels.iter_mut().for_each(Vec::clear);
        let parents = self.leaves.chunks(WIDTH);
        self.levels[0]
            .extend(parents.map(|some| Node16::over(some.iter().map(|leaf| leaf.bounds))));
        self.height = 1;
        while self.levels[self.height - 1].len() > 1 {
            let (below, above) = self.levels.split_at_mut(self.height);
            let parents = below[self.height - 1].chunks(WIDTH);
            above[0].extend(parents.map(|some| Node16::over(some.iter().map(Node16::bounds))));
            self.height += 1;
        }
    }

    pub fn leaf_count(&self) -> usize {
        self.leaves.len()
    }

    /// The ranks in a run of leaves that is not empty.
    pub fn ranks(&self, leaves: Range<usize>) -> Range<u32> {
        let last = &self.leaves[leaves.end - 1];
        self.leaves[leaves.start].first..last.first + last.count
    }

    pub fn bytes(&self) -> usize {
        let leaves = self.subtree_leaves.iter().map(bytes).sum::<usize>() + bytes(&self.leaves);
        let nodes = self.levels.iter().map(bytes).sum::<usize>();
        bytes(&self.items) + bytes(&self.order) + bytes(&self.subtrees) + leaves + nodes
    }
}

/// Returns the longest side along each axis.
#[inline(always)]
fn load_some<S: Simd>(simd: S, aabbs: &[Aabb], first: usize, items: &mut [BuildItem]) -> [f64; 3] {
    let mut longest = f64x4::splat(simd, 0.0);
    for (index, (slot, aabb)) in (first..).zip(items.iter_mut().zip(aabbs)) {
        let item = BuildItem::new(aabb, index);
        let (low, high) = item.corners(simd);
        (*slot, longest) = (item, longest.max(high - low));
    }
    [longest[0], longest[1], longest[2]]
}

fn divide(
    items: &mut [BuildItem],
    first: usize,
    history: SplitHistory,
    subtrees: &Mutex<&mut Vec<(Range<usize>, SplitHistory)>>,
) {
    if items.len() <= MAX_SUBTREE {
        let subtree = (!items.is_empty()).then_some((first..first + items.len(), history));
        return subtrees.lock().expect("no holder panics").extend(subtree);
    }
    let (middle, [a, b]) = dispatch!(simd::level(), simd => split(simd, items, history));
    let (low, high) = items.split_at_mut(middle);
    rayon::join(|| divide(low, first, a, subtrees), || divide(high, first + middle, b, subtrees));
}

/// `items` and `order` start where the first of the subtrees does.
fn build_each(
    subtrees: &[(Range<usize>, SplitHistory)],
    items: &mut [BuildItem],
    order: &mut [u32],
    leaves: &mut [Vec<Leaf16>],
) {
    if let [(ranks, history)] = subtrees {
        let (items, order) = (&mut items[..ranks.len()], &mut order[..ranks.len()]);
        // Neighbouring lists share a cache line, so the list is filled away from its slot.
        let mut list = std::mem::take(&mut leaves[0]);
        list.clear();
        build_subtree(items, order, ranks.start, *history, &mut list);
        leaves[0] = list;
        return;
    }
    let (low, high) = subtrees.split_at(subtrees.len() / 2);
    let middle = high[0].0.start - low[0].0.start;
    let (items, order) = (items.split_at_mut(middle), order.split_at_mut(middle));
    let leaves = leaves.split_at_mut(low.len());
    rayon::join(
        || build_each(low, items.0, order.0, leaves.0),
        || build_each(high, items.1, order.1, leaves.1),
    );
}

fn build_subtree(
    items: &mut [BuildItem],
    order: &mut [u32],
    first: usize,
    history: SplitHistory,
    leaves: &mut Vec<Leaf16>,
) {
    if items.len() <= WIDTH {
        let bounds = dispatch!(simd::level(), simd => transpose(simd, items, order));
        return leaves.push(Leaf16 { bounds, first: first as u32, count: items.len() as u32 });
    }
    let (middle, [a, b]) = dispatch!(simd::level(), simd => split(simd, items, history));
    let (items, order) = (items.split_at_mut(middle), order.split_at_mut(middle));
    build_subtree(items.0, order.0, first, a, leaves);
    build_subtree(items.1, order.1, first + middle, b, leaves);
}

/// Turns a leaf's items into columns, notes their indices, and returns their bounds.
#[inline(always)]
fn transpose<S: Simd>(simd: S, items: &mut [BuildItem], order: &mut [u32]) -> Aabb {
    let (count, mut columns) = (items.len().min(WIDTH), [0.0; 6 * WIDTH]);
    let (mut min, mut max) = items[0].corners(simd);
    for (lane, (item, index)) in items[..count].iter().zip(order).enumerate() {
        let (low, high) = item.corners(simd);
        (min, max, *index) = (min.min(low), max.max(high), item.index());
        for k in 0..3 {
            columns[k * count + lane] = item.0[k];
            columns[(3 + k) * count + lane] = item.0[4 + k];
        }
    }
    bytemuck::cast_slice_mut(items)[..6 * count].copy_from_slice(&columns[..6 * count]);
    Aabb::new([min[0], min[1], min[2]], [max[0], max[1], max[2]])
}
