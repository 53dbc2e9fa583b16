//! `sap`: sweep and prune for AABBs of any size.
//!
//! The AABBs are sorted by their lower endpoint along the axis on which they overlap least. Each is
//! then tested only against those that begin before it ends, eight at a time.

use rayon::prelude::*;

use super::algorithm::BroadPhase;
use super::columns::Columns;
use super::memory::bytes;
use super::pairs::{Pairs, possible_pairs};
use super::parallel::Batches;
use super::sample::sample;
use crate::math::aabb::Aabb;
use crate::math::simd::{self, dispatch};

const TASK_SIZE: usize = 256;
/// How many frames a choice of axis is kept for.
const FRAMES_PER_AXIS_CHOICE: u32 = 32;

#[derive(Default)]
pub(super) struct Sap {
    axis: usize,
    frames: u32,
    endpoints: Vec<(f64, u32)>,
    order: Vec<u32>,
    columns: Columns,
    batches: Batches,
}

/// For each axis, the estimated fraction of all pairs that overlap along it.
pub(super) fn overlap_fractions(
    aabbs: &[Aabb],
    extent: impl Fn(&Aabb, usize) -> [f64; 2],
) -> [f64; 3] {
    [0, 1, 2].map(|axis| {
        let some = || {
            sample(aabbs.len())
                .step_by(1 + aabbs.len().isqrt() / 100)
                .map(|index| extent(&aabbs[index], axis))
        };
        let overlapping = some()
            .enumerate()
            .map(|(at, a)| some().take(at).filter(|b| a[0] <= b[1] && b[0] <= a[1]).count());
        overlapping.sum::<usize>() as f64 / possible_pairs(some().count()).max(1) as f64
    })
}

impl BroadPhase for Sap {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        if self.frames.is_multiple_of(FRAMES_PER_AXIS_CHOICE) {
            let fractions = overlap_fractions(aabbs, |aabb, axis| [aabb.min[axis], aabb.max[axis]]);
            self.axis = (0..3)
                .fold(0, |best, axis| if fractions[axis] < fractions[best] { axis } else { best });
        }
        self.frames = self.frames.wrapping_add(1);
        let axis = self.axis;
        self.endpoints.clear();
        self.endpoints.extend(aabbs.iter().map(|aabb| aabb.min[axis]).zip(0..));
        self.endpoints.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.order.clear();
        self.order.extend(self.endpoints.iter().map(|endpoint| endpoint.1));
        let origin = self.order.get(aabbs.len() / 2).map_or([0.0; 3], |&id| aabbs[id as usize].min);
        self.columns.gather(aabbs, &self.order, origin);

        let endpoints = &self.endpoints;
        let columns = &self.columns;
        let stop = pairs.stop();
        self.batches.fill(aabbs.len(), TASK_SIZE, pairs.exact(), |indices, out| {
            dispatch!(simd::level(), simd => {
                let view = columns.view(simd, aabbs);
                let mut out = view.writer(out);
                for index in indices {
                    if stop.is_due(out.list) {
                        break;
                    }
                    let probe = view.member(index);
                    let end = endpoints.partition_point(|endpoint| endpoint.0 <= probe.exact.max[axis]);
                    view.sweep(&probe, index + 1..end, &mut out);
                }
            })
        });
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(
            bytes(&self.endpoints)
                + bytes(&self.order)
                + self.columns.bytes()
                + self.batches.bytes(),
        )
    }
}
