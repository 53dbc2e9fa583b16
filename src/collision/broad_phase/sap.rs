//! `sap`: sweep and prune for boxes of any size.
//!
//! The boxes are sorted by their lower face along the axis on which they overlap least. Each then
//! meets only those that begin before it ends, eight at a time.

use rayon::prelude::*;

use super::columns::Columns;
use super::grid::sample;
use super::{Batches, BroadPhase, MAX_PAIRS, Pairs, bytes};
use crate::base::aabb::Aabb;
use crate::base::simd::{self, dispatch};

const PIECE: usize = 256;
/// How many frames a choice of axis is kept for.
const AXIS_LASTS: u32 = 32;

#[derive(Default)]
pub(super) struct Sap {
    axis: usize,
    frames: u32,
    edges: Vec<(f64, u32)>,
    order: Vec<u32>,
    columns: Columns,
    batches: Batches,
}

/// For each axis, about what share of all pairs overlap along it.
pub(super) fn shares_along_axes(
    boxes: &[Aabb],
    extent: impl Fn(&Aabb, usize) -> [f64; 2],
) -> [f64; 3] {
    [0, 1, 2].map(|axis| {
        let some = || {
            sample(boxes.len())
                .step_by(1 + boxes.len().isqrt() / 100)
                .map(|index| extent(&boxes[index], axis))
        };
        let meeting = some()
            .enumerate()
            .map(|(at, a)| some().take(at).filter(|b| a[0] <= b[1] && b[0] <= a[1]).count());
        meeting.sum::<usize>() as f64
            / crate::collision::broad_phase::possible_pairs(some().count()).max(1) as f64
    })
}

impl BroadPhase for Sap {
    fn find_pairs(&mut self, boxes: &[Aabb], pairs: &mut Pairs) {
        if self.frames.is_multiple_of(AXIS_LASTS) {
            let shares = shares_along_axes(boxes, |aabb, axis| [aabb.min[axis], aabb.max[axis]]);
            self.axis =
                (0..3).fold(0, |best, axis| if shares[axis] < shares[best] { axis } else { best });
        }
        self.frames = self.frames.wrapping_add(1);
        let axis = self.axis;
        self.edges.clear();
        self.edges.extend(boxes.iter().map(|aabb| aabb.min[axis]).zip(0..));
        self.edges.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.order.clear();
        self.order.extend(self.edges.iter().map(|edge| edge.1));
        let origin = self.order.get(boxes.len() / 2).map_or([0.0; 3], |&id| boxes[id as usize].min);
        self.columns.gather(boxes, &self.order, origin);

        let (edges, columns) = (&self.edges, &self.columns);
        self.batches.fill(boxes.len(), PIECE, pairs.exact(), |places, out| {
            dispatch!(simd::level(), simd => {
                let view = columns.view(simd, boxes);
                let mut out = view.writer(out);
                for place in places {
                    if out.list.len() > MAX_PAIRS {
                        break;
                    }
                    let probe = view.member(place);
                    let end = edges.partition_point(|edge| edge.0 <= probe.exact.max[axis]);
                    view.sweep(&probe, place + 1..end, &mut out);
                }
            })
        });
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(bytes(&self.edges) + bytes(&self.order) + self.columns.bytes() + self.batches.bytes())
    }
}
