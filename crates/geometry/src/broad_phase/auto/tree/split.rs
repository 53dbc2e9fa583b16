//! Splits a set of AABBs in two, by position or by size.
//!
//! Every choice is relative to the set itself, so it works alike at any scale, and a split by
//! position is never worse than one to seven.

use fearless_simd::f64x4;

use super::node::WIDTH;
use crate::math::aabb::Aabb;
use crate::math::simd::*;

/// Splits aim at this many AABBs per leaf, so that an uneven one seldom overfills a leaf.
const TARGET_FILL: usize = WIDTH - 2;
/// An AABB is long only if its side is at least this many times the shortest in the sample.
const LONG_RATIO: f64 = 4.0;
/// Splits by size may be uneven, so they stop at this depth.
const MAX_SIZE_SPLIT_DEPTH: u32 = 48;
/// The items that a partition tests at a time: one for each bit of a word.
const BLOCK: usize = 64;

/// The minimum corner, the AABB's index, the maximum corner, and padding to a cache line.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct BuildItem(pub [f64; 8]);

impl BuildItem {
    #[inline(always)]
    pub fn new(&Aabb { min: [a, b, c], max: [d, e, f] }: &Aabb, index: usize) -> Self {
        Self([a, b, c, f64::from(index as u32), d, e, f, 0.0])
    }

    #[inline(always)]
    pub fn index(&self) -> u32 {
        self.0[3] as u32
    }

    #[inline(always)]
    pub fn corners<S: Simd>(&self, simd: S) -> (f64x4<S>, f64x4<S>) {
        (f64x4::from_slice(simd, &self.0[..4]), f64x4::from_slice(simd, &self.0[4..]))
    }

    /// Twice the centre.
    #[inline(always)]
    fn position(&self, axis: usize) -> f64 {
        self.0[axis & 3] + self.0[4 + (axis & 3)]
    }
}

/// What the splits above a set of AABBs have established about it.
#[derive(Clone, Copy, Default)]
pub(super) struct SplitHistory {
    /// An upper bound on the sides along each axis.
    pub longest: [f64; 3],
    pub depth: u32,
}

/// Reorders more than [`WIDTH`] items, and returns where the second set starts. Neither is empty.
#[inline(always)]
pub(super) fn split<S: Simd>(
    simd: S,
    items: &mut [BuildItem],
    mut history: SplitHistory,
) -> (usize, [SplitHistory; 2]) {
    let (count, sample) = (items.len(), SplitStatistics::of(simd, items));
    history.depth += 1;
    // A long AABB would stretch every node above it, so the long ones get a subtree of their own.
    for axis in 0..3 {
        let limit = (0.25 * sample.spread[axis]).max(LONG_RATIO * sample.shortest[axis]);
        if history.longest[axis] > limit && history.depth < MAX_SIZE_SPLIT_DEPTH {
            let short = partition(items, |item| item.0[4 + axis] - item.0[axis] <= limit);
            let long = history;
            history.longest[axis] = limit;
            if 0 < short && short < count {
                return (short, [history, long]);
            }
        }
    }

    let (axis, leaves) = (sample.best_axis(), count.div_ceil(TARGET_FILL));
    let shift = (leaves / 2) as f64 / leaves as f64 - 0.5;
    let pivot = sample.mean[axis] + shift * sample.spread[axis];
    let mut below = partition(items, |item| item.position(axis) < pivot);
    if below.min(count - below) < count / 8 {
        below = count * (leaves / 2) / leaves;
        items.select_nth_unstable_by(below, |a, b| a.position(axis).total_cmp(&b.position(axis)));
    }
    (below, [history; 2])
}

/// Statistics of a few evenly spaced items, per axis. Positions are twice the centres.
struct SplitStatistics {
    mean: [f64; 4],
    spread: [f64; 4],
    shortest: [f64; 4],
    mean_side: [f64; 4],
}

impl SplitStatistics {
    #[inline(always)]
    fn of<S: Simd>(simd: S, items: &[BuildItem]) -> Self {
        let stride = (items.len() / if items.len() < 1024 { 24 } else { 96 }) | 1;
        let (zero, infinity) = (f64x4::splat(simd, 0.0), f64x4::splat(simd, f64::INFINITY));
        let mut least = infinity;
        let mut most = -infinity;
        let mut shortest = infinity;
        let mut positions = zero;
        let mut sides = zero;
        let mut taken = 0.0;
        for item in items.iter().step_by(stride) {
            let (low, high) = item.corners(simd);
            let (position, side) = (low + high, high - low);
            (least, most, shortest) = (least.min(position), most.max(position), shortest.min(side));
            (positions, sides, taken) = (positions + position, sides + side, taken + 1.0);
        }
        Self {
            mean: (positions / taken).to_array(),
            spread: (most - least).to_array(),
            shortest: shortest.to_array(),
            mean_side: (sides / taken).to_array(),
        }
    }

    /// The axis along which the AABBs are spread over the most of their own sides. Among points it
    /// is the widest.
    #[inline(always)]
    fn best_axis(&self) -> usize {
        let floor = 1e-9 * self.spread[0].max(self.spread[1]).max(self.spread[2]) + 1e-300;
        let [x, y, z] = [0, 1, 2].map(|k| self.spread[k] / (self.mean_side[k] + floor));
        if z > x.max(y) { 2 } else { usize::from(y > x) }
    }
}

/// Moves the items that pass to the front, and counts them. A block is tested before any of it
/// moves, so that no branch and no store waits for a test.
#[inline(always)]
fn partition(items: &mut [BuildItem], passes: impl Fn(&BuildItem) -> bool) -> usize {
    let (mut low, mut high) = (0, items.len());
    // Hoare's scheme, with a bit for each misplaced item of the block at each end.
    let (mut low_bits, mut high_bits) = (0, 0);
    while high - low >= 2 * BLOCK {
        if low_bits == 0 {
            low_bits = !passing(&items[low..low + BLOCK], &passes);
        }
        if high_bits == 0 {
            high_bits = passing(&items[high - BLOCK..high], &passes);
        }
        (low_bits, high_bits) = exchange(items, (low, low_bits), (high - BLOCK, high_bits));
        low += if low_bits == 0 { BLOCK } else { 0 };
        high -= if high_bits == 0 { BLOCK } else { 0 };
    }
    let middle = high.min(low + BLOCK);
    let mut front = low;
    for block in [low..middle, middle..high] {
        let bits = passing(&items[block.clone()], &passes);
        if front == block.start && bits != u64::MAX {
            let places = (1 << bits.count_ones()) - 1;
            exchange(items, (front, !bits & places), (front, bits & !places));
            front += bits.count_ones() as usize;
        } else {
            for bit in set_bits(bits) {
                items.swap(front, block.start + bit);
                front += 1;
            }
        }
    }
    front
}

#[inline(always)]
fn passing(block: &[BuildItem], passes: &impl Fn(&BuildItem) -> bool) -> u64 {
    block.iter().rev().fold(0, |bits, item| bits << 1 | u64::from(passes(item)))
}

/// Swaps the marked items of two blocks until either has none left, and returns the marks left.
#[inline(always)]
fn exchange(
    items: &mut [BuildItem],
    (low, mut low_bits): (usize, u64),
    (high, mut high_bits): (usize, u64),
) -> (u64, u64) {
    for _ in 0..low_bits.count_ones().min(high_bits.count_ones()) {
        let (a, b) =
            (low + low_bits.trailing_zeros() as usize, high + high_bits.trailing_zeros() as usize);
        (items[a], items[b]) = (items[b], items[a]);
        (low_bits, high_bits) = (low_bits & (low_bits - 1), high_bits & (high_bits - 1));
    }
    (low_bits, high_bits)
}
