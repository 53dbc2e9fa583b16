//! The grid's other layout and its other neighbourhood, for comparing with the default.

use std::ops::Range;

use super::{Grid, Layout};
use crate::base::aabb::Aabb;
use crate::base::simd::Simd;
use crate::collision::broad_phase::columns::{Probe, View, Writer};
use crate::collision::broad_phase::{MAX_PAIRS, Pair};

impl Grid {
    /// Writes a pair for each box at `places` that overlaps the probe, in either layout.
    #[inline(always)]
    pub(super) fn scan<S: Simd>(
        &self,
        view: &View<S>,
        probe: &Probe<S>,
        places: Range<usize>,
        out: &mut Writer,
    ) {
        if places.is_empty() {
            return;
        }
        if self.options.layout == Layout::Coherent {
            view.scan(probe, places, out);
        } else {
            let meeting = self.sort.items().0[places]
                .iter()
                .filter(|&&id| probe.exact.overlaps(&view.boxes[id as usize]));
            out.list.extend(meeting.map(|&id| [probe.id, id]));
        }
    }

    /// Each box visits all the cells that hold its 27 narrow neighbours, and pairs with the boxes
    /// that come later in the order.
    #[inline(always)]
    pub(super) fn pair_small_plainly<S: Simd>(
        &self,
        simd: S,
        boxes: &[Aabb],
        places: Range<usize>,
        out: &mut Vec<Pair>,
    ) {
        let view = self.columns.view(simd, boxes);
        let (mut out, span) = (view.writer(out), 3 - i64::from(self.widening()));
        for place in places {
            if out.list.len() > MAX_PAIRS {
                return;
            }
            let id = self.sort.items().0[place];
            let probe = view.visitor(&boxes[id as usize], id);
            let [x, y, z] = self.cells.of(&probe.exact.min).map(|c| (c - 1) >> self.widening());
            for row in 0..span * span {
                for run in self
                    .sort
                    .run(self.folding.key([x, y + row % span, z + row / span]), span as usize)
                {
                    self.scan(&view, &probe, run.start.max(place + 1)..run.end, &mut out);
                }
            }
        }
    }
}
