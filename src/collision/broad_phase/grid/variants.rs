//! The grid's other layout and its other neighbourhood, for comparing with the default.

use std::ops::Range;

use super::{Grid, Layout};
use crate::base::aabb::Aabb;
use crate::base::simd::Simd;
use crate::collision::broad_phase::columns::{Probe, View, Writer};
use crate::collision::broad_phase::{Pair, Stop};

impl Grid {
    /// Writes a pair for each AABB at `indices` that overlaps the probe, in either layout.
    #[inline(always)]
    pub(super) fn scan<S: Simd>(
        &self,
        view: &View<S>,
        probe: &Probe<S>,
        indices: Range<usize>,
        out: &mut Writer,
    ) {
        if indices.is_empty() {
            return;
        }
        if self.options.layout == Layout::Coherent {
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
    pub(super) fn pair_small_generic<S: Simd>(
        &self,
        simd: S,
        aabbs: &[Aabb],
        indices: Range<usize>,
        stop: Stop,
        out: &mut Vec<Pair>,
    ) {
        let view = self.columns.view(simd, aabbs);
        let (mut out, span) = (view.writer(out), 3 - i64::from(self.cell_shift()));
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
