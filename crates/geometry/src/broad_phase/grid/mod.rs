//! A uniform grid: sort the AABBs by the cell of their minimum corner, and pair near cells.
//!
//! An AABB that ends in its own cell or the next is *small*, and can only overlap small AABBs of
//! the 27 cells around it. The rest are *oversized*: each queries the cells it covers, and then
//! they are paired with each other in a coarser grid of their own.

mod cells;
mod options;

use std::ops::Range;

use rayon::prelude::*;

use super::algorithm::BroadPhase;
use super::columns::{ColumnView, Columns, PairWriter, QueryAabb};
use super::memory::bytes;
use super::pairs::{Pair, Pairs, Stop, retain_from};
use super::parallel::{Batches, lookups_per_task};
use crate::math::aabb::Aabb;
use crate::math::cell_sort::{Cell, CellSort, EXCLUDED, SpatialHash};
use crate::math::simd::{self, *};
use cells::CellMap;

pub use cells::grid_cells;
pub use options::{GridLayout, GridOptions};

/// Up to this many AABBs, one cell for all is the fastest grid.
const MAX_SINGLE_CELL: usize = 64;
/// The coarsest grid allowed has one cell, so it leaves no oversized AABBs.
const MAX_LEVELS: u32 = 16;
/// How many frames a choice of cells is kept for.
const FRAMES_PER_CELL_CHOICE: u32 = 16;
const TASK_SIZE: usize = 512;

#[derive(Default)]
pub(super) struct Grid {
    options: GridOptions,
    level: u32,
    cells: CellMap,
    /// The number of AABBs that `cells` was chosen for.
    chosen_for: usize,
    /// How many more frames `cells` is kept for.
    frames_left: u32,
    sampled_aabbs: Vec<Aabb>,
    sampled_cells: Vec<Cell>,
    hash: SpatialHash,
    keys: Vec<u32>,
    sorted_keys: Vec<u32>,
    sort: CellSort,
    columns: Columns,
    oversized: Vec<Aabb>,
    coarser: Option<Box<Grid>>,
    batches: Batches,
}

impl BroadPhase for Grid {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        self.build(aabbs);
        self.pairs(aabbs, pairs.stop(), pairs.exact());
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(self.bytes())
    }
}

impl Grid {
    pub fn new(options: GridOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// How many bits to drop from a narrow cell's coordinates to get the cell it is sorted into.
    fn cell_shift(&self) -> u32 {
        u32::from(self.options.neighbors == 8)
    }

    /// Sorts the AABBs into cells. Later calls must be given the same AABBs.
    fn build(&mut self, aabbs: &[Aabb]) {
        let frames_left = self.frames_left;
        self.frames_left = frames_left.saturating_sub(1);
        if aabbs.len() <= MAX_SINGLE_CELL || self.level == MAX_LEVELS {
            self.cells = CellMap::single(aabbs);
            self.frames_left = 0;
        } else if frames_left == 0 || self.chosen_for.abs_diff(aabbs.len()) > self.chosen_for / 4 {
            self.cells = CellMap::choose(aabbs, &mut self.sampled_aabbs, &mut self.sampled_cells);
            self.chosen_for = aabbs.len();
            self.frames_left = FRAMES_PER_CELL_CHOICE;
        }

        let cells = self.cells;
        let hash = SpatialHash::for_items(aabbs.len());
        self.hash = hash;
        let cell_shift = self.cell_shift();
        self.keys.resize(aabbs.len(), 0);
        self.keys.par_chunks_mut(4 * TASK_SIZE).zip(aabbs.par_chunks(4 * TASK_SIZE)).for_each(
            |(keys, aabbs)| {
                dispatch!(simd::level(), _ => for (key, aabb) in keys.iter_mut().zip(aabbs) {
                    let (low, high) = (cells.of(&aabb.min), cells.of(&aabb.max));
                    let small = (0..3).fold(true, |small, k| small & (high[k] - low[k] <= 1));
                    *key = if small { hash.key(low.map(|c| c >> cell_shift)) } else { EXCLUDED };
                })
            },
        );
        self.sort.sort(hash.slots(), &self.keys);
        let (small, oversized) = self.sort.items();
        let copied = if self.options.layout == GridLayout::Coherent { small } else { &[] };
        self.columns.gather(aabbs, copied, cells.origin);
        let keys = small.par_iter().with_min_len(8 * TASK_SIZE).map(|&id| self.keys[id as usize]);
        keys.collect_into_vec(&mut self.sorted_keys);

        // Many more oversized AABBs than before mean that the AABBs have outgrown the cells.
        if oversized.len() > 2 * self.oversized.len() + aabbs.len() / 16 && frames_left > 0 {
            self.frames_left = 0;
        }
        self.oversized.clear();
        self.oversized.extend(oversized.iter().map(|&id| aabbs[id as usize]));
        if !oversized.is_empty() {
            let (level, options) = (self.level + 1, self.options);
            self.coarser
                .get_or_insert_with(|| Box::new(Self { level, ..Self::new(options) }))
                .build(&self.oversized);
        }
    }

    /// Appends each overlapping pair once.
    fn pairs(&mut self, aabbs: &[Aabb], stop: Stop, out: &mut Vec<Pair>) {
        let mut batches = std::mem::take(&mut self.batches);
        let (small, oversized) = self.sort.items();
        batches.fill(small.len(), TASK_SIZE, out, |indices, out| {
            let level = simd::level();
            if self.options == GridOptions::default() {
                dispatch!(level, simd => self.pair_small(simd, aabbs, indices, stop, out))
            } else {
                dispatch!(level, simd => self.pair_small_generic(simd, aabbs, indices, stop, out))
            }
        });
        batches.fill(
            oversized.len(),
            lookups_per_task(oversized.len(), aabbs.len()),
            out,
            |some, out| {
                for &id in &oversized[some] {
                    if !stop.is_due(out) {
                        self.query_small(aabbs, &aabbs[id as usize], id, out);
                    }
                }
            },
        );
        self.batches = batches;
        if let (Some(coarser), false) = (&mut self.coarser, oversized.is_empty()) {
            let first = out.len();
            coarser.pairs(&self.oversized, stop, out);
            out[first..].as_flattened_mut().iter_mut().for_each(|id| *id = oversized[*id as usize]);
        }
    }

    /// Each AABB looks ahead only, into half of its neighbourhood, so that a pair is seen once.
    #[inline(always)]
    fn pair_small<S: Simd>(
        &self,
        simd: S,
        aabbs: &[Aabb],
        indices: Range<usize>,
        stop: Stop,
        out: &mut Vec<Pair>,
    ) {
        let rows = [[-1, 1, 0], [-1, -1, 1], [-1, 0, 1], [-1, 1, 1]].map(|row| self.hash.key(row));
        let view = self.columns.view(simd, aabbs);
        let mut out = view.writer(out);
        for index in indices {
            if stop.is_due(out.list) {
                return;
            }
            let (probe, key) = (view.member(index), self.sorted_keys[index]);
            let [own, wrapped] = self.sort.run(key, 2);
            view.scan(&probe, index + 1..own.end, &mut out);
            if !wrapped.is_empty() {
                view.scan(&probe, wrapped, &mut out);
            }
            for row in rows {
                let [run, wrapped] = self.sort.run(key + row, 3);
                view.scan(&probe, run, &mut out);
                if !wrapped.is_empty() {
                    view.scan(&probe, wrapped, &mut out);
                }
            }
        }
    }

    fn query_small(&self, aabbs: &[Aabb], aabb: &Aabb, id: u32, out: &mut Vec<Pair>) {
        let low = self.cells.of(&aabb.min).map(|c| (c - 1) >> self.cell_shift());
        let high = self.cells.of(&aabb.max).map(|c| c >> self.cell_shift());
        let [width, height, depth] = [0, 1, 2].map(|k| (high[k] - low[k] + 1) as f64);
        let small = self.sort.items().0.len();
        let first = out.len();
        let scan_all = height * depth * (8.0 + width) >= small as f64;
        dispatch!(simd::level(), simd => {
            let view = self.columns.view(simd, aabbs);
            let (probe, mut out) = (view.external(aabb, id), view.writer(out));
            if scan_all {
                return self.scan(&view, &probe, 0..small, &mut out);
            }
            for z in low[2]..high[2] + 1 {
                for y in low[1]..high[1] + 1 {
                    for run in self.sort.run(self.hash.key([low[0], y, z]), width as usize) {
                        self.scan(&view, &probe, run, &mut out);
                    }
                }
            }
        });
        // Rows of a block wider than a neighbourhood may share slots, and so repeat an AABB.
        if !scan_all && width.max(height).max(depth) > 3.0 {
            out[first..].sort_unstable_by_key(|&[_, other]| other);
            let mut last = None;
            retain_from(out, first, |pair| last.replace(pair) != Some(pair));
        }
    }

    fn bytes(&self) -> usize {
        let own = bytes(&self.keys) + bytes(&self.sorted_keys) + bytes(&self.oversized);
        let parts = self.sort.bytes() + self.columns.bytes() + self.batches.bytes();
        own + parts + self.coarser.as_ref().map_or(0, |coarser| coarser.bytes())
    }
}

/// The general search, for the layout and the neighbourhood that are not the default.
impl Grid {
    /// Writes a pair for each AABB at `indices` that overlaps the probe, in either layout.
    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        view: &ColumnView<S>,
        probe: &QueryAabb<S>,
        indices: Range<usize>,
        out: &mut PairWriter,
    ) {
        if indices.is_empty() {
            return;
        }
        if self.options.layout == GridLayout::Coherent {
            view.scan(probe, indices, out);
        } else {
            let overlapping = self.sort.items().0[indices]
                .iter()
                .filter(|&&id| probe.exact.overlaps(&view.aabbs[id as usize]));
            out.list.extend(overlapping.map(|&id| [probe.id, id]));
        }
    }

    /// Each AABB visits all the cells that hold its 27 narrow neighbours, and pairs with the AABBs
    /// that come later in the order.
    #[inline(always)]
    fn pair_small_generic<S: Simd>(
        &self,
        simd: S,
        aabbs: &[Aabb],
        indices: Range<usize>,
        stop: Stop,
        out: &mut Vec<Pair>,
    ) {
        let view = self.columns.view(simd, aabbs);
        let mut out = view.writer(out);
        let span = 3 - i64::from(self.cell_shift());
        for index in indices {
            if stop.is_due(out.list) {
                return;
            }
            let id = self.sort.items().0[index];
            let probe = view.external(&aabbs[id as usize], id);
            let [x, y, z] = self.cells.of(&probe.exact.min).map(|c| (c - 1) >> self.cell_shift());
            for row in 0..span * span {
                for run in
                    self.sort.run(self.hash.key([x, y + row % span, z + row / span]), span as usize)
                {
                    self.scan(&view, &probe, run.start.max(index + 1)..run.end, &mut out);
                }
            }
        }
    }
}
