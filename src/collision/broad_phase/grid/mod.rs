//! A uniform grid: sort the boxes by the cell of their lower corner, and pair near cells.
//!
//! A box that ends in its own cell or the next is *small*, and can only overlap small boxes of the
//! 27 cells around it. The rest are *giants*: each looks up the small boxes it covers, and then
//! they pair among themselves in a coarser grid of their own.

mod cells;
mod variants;

use std::ops::Range;

use rayon::prelude::*;

use super::columns::Columns;
use super::pairs::Batches;
use super::{BroadPhase, MAX_PAIRS, Pair, Pairs, bytes, retain_from};
use crate::base::aabb::Aabb;
use crate::base::cell_sort::{Cell, CellSort, Folding, LEFT_OUT};
use crate::base::named::named_enum;
use crate::base::simd::{self, *};
use cells::Cells;
pub(crate) use cells::grid_cells;
pub(super) use cells::sample;

/// Up to this many boxes, one cell for all is the fastest grid.
const FEW: usize = 64;
/// The coarsest grid allowed has one cell, so it leaves no giants.
const MOST_LEVELS: u32 = 16;
/// How many frames a choice of cells is kept for.
const CELLS_LAST: u32 = 16;
const PIECE: usize = 512;

named_enum! {
    pub(crate) enum Layout {
        /// The boxes are copied into the order of the cells, so neighbours are near in memory.
        Coherent = "coherent",
        /// Only their numbers are sorted, and each box is fetched from where it lies.
        Scattered = "scattered",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) struct GridOptions {
    pub layout: Layout,
    /// 27 cells a box wide, or 8 cells twice that.
    pub neighbors: u32,
}

impl GridOptions {
    pub const DEFAULT: Self = Self { layout: Layout::Coherent, neighbors: 27 };
}

impl Default for GridOptions {
    fn default() -> Self {
        Self::DEFAULT
    }
}

#[derive(Default)]
pub(super) struct Grid {
    options: GridOptions,
    level: u32,
    cells: Cells,
    /// The number of boxes that `cells` was chosen for, and the frames it has left.
    chosen: (usize, u32),
    sampled: (Vec<Aabb>, Vec<Cell>),
    folding: Folding,
    keys: Vec<u32>,
    sorted_keys: Vec<u32>,
    sort: CellSort,
    columns: Columns,
    giants: Vec<Aabb>,
    coarser: Option<Box<Grid>>,
    batches: Batches,
}

impl BroadPhase for Grid {
    fn find_pairs(&mut self, boxes: &[Aabb], pairs: &mut Pairs) {
        self.build(boxes);
        self.pairs(boxes, pairs.exact());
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
    fn widening(&self) -> u32 {
        u32::from(self.options.neighbors == 8)
    }

    /// Makes the next build choose its cells afresh, as when its boxes are of another kind.
    pub fn forget_cells(&mut self) {
        self.chosen = (0, 0);
    }

    /// Sorts the boxes in. Later calls must be given the same boxes.
    pub fn build(&mut self, boxes: &[Aabb]) {
        let (count, frames_left) = self.chosen;
        self.chosen = (count, frames_left.saturating_sub(1));
        if boxes.len() <= FEW || self.level == MOST_LEVELS {
            (self.cells, self.chosen) = (Cells::single(boxes), (0, 0));
        } else if frames_left == 0 || count.abs_diff(boxes.len()) > count / 4 {
            self.cells = Cells::choose(boxes, &mut self.sampled);
            self.chosen = (boxes.len(), CELLS_LAST);
        }

        let (cells, folding) = (self.cells, Folding::for_items(boxes.len()));
        self.folding = folding;
        let widening = self.widening();
        self.keys.resize(boxes.len(), 0);
        self.keys.par_chunks_mut(4 * PIECE).zip(boxes.par_chunks(4 * PIECE)).for_each(
            |(keys, boxes)| {
                dispatch!(simd::level(), _ => for (key, aabb) in keys.iter_mut().zip(boxes) {
                    let (low, high) = (cells.of(&aabb.min), cells.of(&aabb.max));
                    let small = (0..3).fold(true, |small, k| small & (high[k] - low[k] <= 1));
                    *key = if small { folding.key(low.map(|c| c >> widening)) } else { LEFT_OUT };
                })
            },
        );
        self.sort.sort(folding.slots(), &self.keys);
        let (small, giants) = self.sort.items();
        let copied = if self.options.layout == Layout::Coherent { small } else { &[] };
        self.columns.gather(boxes, copied, cells.origin);
        let keys = small.par_iter().with_min_len(8 * PIECE).map(|&id| self.keys[id as usize]);
        keys.collect_into_vec(&mut self.sorted_keys);

        // Many more giants than before mean that the boxes have outgrown the cells.
        if giants.len() > 2 * self.giants.len() + boxes.len() / 16 && frames_left > 0 {
            self.chosen = (0, 0);
        }
        self.giants.clear();
        self.giants.extend(giants.iter().map(|&id| boxes[id as usize]));
        if !giants.is_empty() {
            let (level, options) = (self.level + 1, self.options);
            self.coarser
                .get_or_insert_with(|| Box::new(Self { level, ..Self::new(options) }))
                .build(&self.giants);
        }
    }

    /// Every box's index, cell by cell, and then the giants'.
    pub fn order(&self) -> &[u32] {
        &self.sort.order
    }

    /// Appends each overlapping pair once.
    pub fn pairs(&mut self, boxes: &[Aabb], out: &mut Vec<Pair>) {
        let mut batches = std::mem::take(&mut self.batches);
        let (small, giants) = self.sort.items();
        batches.fill(small.len(), PIECE, out, |places, out| {
            match self.options == GridOptions::default() {
 true => dispatch!(simd::level(), simd => self.pair_small(simd, boxes, places, out)),
 false => dispatch!(simd::level(), simd => self.pair_small_plainly(simd, boxes, places, out)),
}
        });
        batches.fill(
            giants.len(),
            look_ups_a_piece(giants.len(), boxes.len()),
            out,
            |some, out| {
                for &id in &giants[some] {
                    if out.len() <= MAX_PAIRS {
                        self.small_boxes_meeting(boxes, &boxes[id as usize], id, out);
                    }
                }
            },
        );
        self.batches = batches;
        if let (Some(coarser), false) = (&mut self.coarser, giants.is_empty()) {
            let first = out.len();
            coarser.pairs(&self.giants, out);
            out[first..].as_flattened_mut().iter_mut().for_each(|id| *id = giants[*id as usize]);
        }
    }

    /// Appends `[id, other]` for each box in the grid that overlaps `aabb`.
    pub fn boxes_meeting(&self, boxes: &[Aabb], aabb: &Aabb, id: u32, out: &mut Vec<Pair>) {
        self.small_boxes_meeting(boxes, aabb, id, out);
        let (_, giants) = self.sort.items();
        if let (Some(coarser), false) = (&self.coarser, giants.is_empty()) {
            let first = out.len();
            coarser.boxes_meeting(&self.giants, aabb, id, out);
            out[first..].iter_mut().for_each(|[_, other]| *other = giants[*other as usize]);
        }
    }

    /// Each box looks ahead only, into half of its neighbourhood, so that a pair is seen once.
    #[inline(always)]
    fn pair_small<S: Simd>(
        &self,
        simd: S,
        boxes: &[Aabb],
        places: Range<usize>,
        out: &mut Vec<Pair>,
    ) {
        let rows =
            [[-1, 1, 0], [-1, -1, 1], [-1, 0, 1], [-1, 1, 1]].map(|row| self.folding.key(row));
        let view = self.columns.view(simd, boxes);
        let mut out = view.writer(out);
        for place in places {
            if out.list.len() > MAX_PAIRS {
                return;
            }
            let (probe, key) = (view.member(place), self.sorted_keys[place]);
            let [own, wrapped] = self.sort.run(key, 2);
            view.scan(&probe, place + 1..own.end, &mut out);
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

    fn small_boxes_meeting(&self, boxes: &[Aabb], aabb: &Aabb, id: u32, out: &mut Vec<Pair>) {
        let low = self.cells.of(&aabb.min).map(|c| (c - 1) >> self.widening());
        let high = self.cells.of(&aabb.max).map(|c| c >> self.widening());
        let [width, height, depth] = [0, 1, 2].map(|k| (high[k] - low[k] + 1) as f64);
        let (small, first) = (self.sort.items().0.len(), out.len());
        let scan_all = height * depth * (8.0 + width) >= small as f64;
        dispatch!(simd::level(), simd => {
            let view = self.columns.view(simd, boxes);
            let (probe, mut out) = (view.visitor(aabb, id), view.writer(out));
            if scan_all {
                return self.scan(&view, &probe, 0..small, &mut out);
            }
            for z in low[2]..high[2] + 1 {
                for y in low[1]..high[1] + 1 {
                    for run in self.sort.run(self.folding.key([low[0], y, z]), width as usize) {
                        self.scan(&view, &probe, run, &mut out);
                    }
                }
            }
        });
        // Rows of a block wider than a neighbourhood may share slots, and so repeat a box.
        if !scan_all && width.max(height).max(depth) > 3.0 {
            out[first..].sort_unstable_by_key(|&[_, other]| other);
            let mut last = None;
            retain_from(out, first, |pair| last.replace(pair) != Some(pair));
        }
    }

    pub fn bytes(&self) -> usize {
        let own = bytes(&self.keys) + bytes(&self.sorted_keys) + bytes(&self.giants);
        let parts = self.sort.bytes() + self.columns.bytes() + self.batches.bytes();
        own + parts + self.coarser.as_ref().map_or(0, |coarser| coarser.bytes())
    }
}

/// How many look-ups a thread takes at once. In a large scene even a few are shared out, since one
/// giant may cover thousands of boxes.
pub(super) fn look_ups_a_piece(look_ups: usize, boxes: usize) -> usize {
    if boxes < 16 * PIECE { 128 } else { (look_ups / 8).clamp(1, 128) }
}
