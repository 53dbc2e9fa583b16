//! AABBs copied into f32 columns (a structure of arrays), in an algorithm's own order, to be tested
//! eight at a time.
//!
//! Rounding to f32 is monotonic. So AABBs whose copies are separated are separated, AABBs whose
//! copies strictly overlap do overlap, and only a tie needs the f64 originals.

use std::ops::Range;

use rayon::prelude::*;

use super::memory::bytes;
use super::pairs::Pair;
use crate::math::aabb::Aabb;
use crate::math::simd::{self, *};

const TASK_SIZE: usize = 4096;

#[derive(Default)]
pub(super) struct Columns {
    /// Subtracted before rounding, so that a scene far from the origin has few ties.
    origin: [f64; 3],
    /// Minimum x, y, z, then maximum x, y, z. Every column has eight spare values at its end.
    bounds: [Vec<f32>; 6],
    ids: Vec<u32>,
}

/// One AABB in all eight lanes.
pub(super) struct QueryAabb<'a, S: Simd> {
    pub exact: &'a Aabb,
    pub id: u32,
    low: Vec3x8<S>,
    high: Vec3x8<S>,
}

#[inline(always)]
fn rounded(aabb: &Aabb, origin: [f64; 3]) -> [f32; 6] {
    // The clamp keeps differences finite.
    let round = |value: f64, k: usize| ((value - origin[k]) as f32).clamp(-1e38, 1e38);
    std::array::from_fn(
        |k| if k < 3 { round(aabb.min[k], k) } else { round(aabb.max[k - 3], k - 3) },
    )
}

impl Columns {
    pub fn gather(&mut self, aabbs: &[Aabb], order: &[u32], origin: [f64; 3]) {
        self.origin = origin;
        self.ids.clear();
        self.ids.extend_from_slice(order);
        self.ids.extend([0; LANES]);
        let [a, b, c, d, e, f] = self.bounds.each_mut().map(|column| {
            column.resize(order.len() + LANES, 0.0);
            column.par_chunks_mut(TASK_SIZE)
        });
        (order.par_chunks(TASK_SIZE), a, b, c, d, e, f).into_par_iter().for_each(
            |(ids, a, b, c, d, e, f)| {
                dispatch!(simd::level(), _ => for (first, ids) in (0..).step_by(16).zip(ids.chunks(16)) {
                    // A loop of bare copies keeps many cache misses in flight.
                    let mut fetched = [Aabb::default(); 16];
                    fetched.iter_mut().zip(ids).for_each(|(copy, &id)| *copy = aabbs[id as usize]);
                    for (at, aabb) in (first..).zip(&fetched[..ids.len()]) {
                        [a[at], b[at], c[at], d[at], e[at], f[at]] = rounded(aabb, origin);
                    }
                })
            },
        );
    }

    /// `aabbs` are the originals of those gathered.
    #[inline(always)]
    pub fn view<'a, S: Simd>(&'a self, simd: S, aabbs: &'a [Aabb]) -> ColumnView<'a, S> {
        // Cut to one length, so that one bounds check serves all six.
        let ([a, b, c, d, e, f], n) = (&self.bounds, self.ids.len());
        ColumnView {
            simd,
            aabbs,
            origin: self.origin,
            bounds: [&a[..n], &b[..n], &c[..n], &d[..n], &e[..n], &f[..n]],
            ids: &self.ids,
        }
    }

    pub fn bytes(&self) -> usize {
        self.bounds.iter().map(bytes).sum::<usize>() + bytes(&self.ids)
    }
}

/// The columns, ready for a loop of scans.
pub(super) struct ColumnView<'a, S: Simd> {
    simd: S,
    pub aabbs: &'a [Aabb],
    origin: [f64; 3],
    bounds: [&'a [f32]; 6],
    ids: &'a [u32],
}

impl<'a, S: Simd> ColumnView<'a, S> {
    /// The AABB at one index in the columns.
    #[inline(always)]
    pub fn member(&self, index: usize) -> QueryAabb<'a, S> {
        let (id, [a, b, c, d, e, f]) = (self.ids[index], self.bounds);
        self.probe(
            &self.aabbs[id as usize],
            id,
            [a[index], b[index], c[index], d[index], e[index], f[index]],
        )
    }

    /// An AABB from elsewhere, whose pairs are written under `id`.
    #[inline(always)]
    pub fn external(&self, aabb: &'a Aabb, id: u32) -> QueryAabb<'a, S> {
        self.probe(aabb, id, rounded(aabb, self.origin))
    }

    #[inline(always)]
    fn probe(&self, exact: &'a Aabb, id: u32, [a, b, c, d, e, f]: [f32; 6]) -> QueryAabb<'a, S> {
        QueryAabb {
            exact,
            id,
            low: Vec3x8::splat(self.simd, [a, b, c]),
            high: Vec3x8::splat(self.simd, [d, e, f]),
        }
    }

    #[inline(always)]
    pub fn writer<'b>(&self, list: &'b mut Vec<Pair>) -> PairWriter<'b>
    where
        'a: 'b,
    {
        PairWriter { scans: [(0, 0); BUFFERED], hits: [0; BUFFERED], count: 0, ids: self.ids, list }
    }

    /// Writes a pair for each AABB at `indices` that overlaps the probe.
    #[inline(always)]
    pub fn scan(&self, probe: &QueryAabb<S>, indices: Range<usize>, out: &mut PairWriter) {
        // An empty run is tested like any other, as a branch on that would often be mispredicted.
        let mut first = indices.start;
        loop {
            self.write(probe, self.gaps(probe, first), first..indices.end, out);
            first += LANES;
            if first >= indices.end {
                break;
            }
        }
    }

    /// Like `scan`, and faster for a long run in which few AABBs overlap.
    #[inline(always)]
    pub fn sweep(&self, probe: &QueryAabb<S>, indices: Range<usize>, out: &mut PairWriter) {
        for first in indices.clone().step_by(LANES) {
            let gap = self.gaps(probe, first);
            if gap.simd_le(0.0).any_true() {
                self.write(probe, gap, first..indices.end, out);
            }
        }
    }

    /// For eight AABBs, the widest gap to the probe along any axis.
    #[inline(always)]
    fn gaps(&self, probe: &QueryAabb<S>, first: usize) -> f32x8<S> {
        let [a, b, c, d, e, f] = self.bounds;
        let simd = self.simd;
        let at = first..first + LANES;
        let low = Vec3x8::from_slices(simd, [&a[at.clone()], &b[at.clone()], &c[at.clone()]]);
        let high = Vec3x8::from_slices(simd, [&d[at.clone()], &e[at.clone()], &f[at]]);
        (low - probe.high).max(probe.low - high).max_element()
    }

    #[inline(always)]
    fn write(
        &self,
        probe: &QueryAabb<S>,
        gap: f32x8<S>,
        indices: Range<usize>,
        out: &mut PairWriter,
    ) {
        let within = first_lanes(indices.end - indices.start);
        let mut hits = gap.simd_lt(0.0).to_bitmask() & within;
        let ties = gap.simd_eq(0.0).to_bitmask() & within;
        if ties != 0 {
            hits |= resolve_ties(probe.exact, self.aabbs, &self.ids[indices.start..], ties);
        }
        out.write(probe.id, indices.start as u32, hits as u8);
    }
}

#[cold]
fn resolve_ties(aabb: &Aabb, aabbs: &[Aabb], ids: &[u32], ties: u64) -> u64 {
    set_bits(ties)
        .fold(0, |hits, lane| hits | u64::from(aabb.overlaps(&aabbs[ids[lane] as usize])) << lane)
}

const BUFFERED: usize = 64;

/// Buffers each scan's hits, and turns them into pairs when full or dropped. Every scan takes one
/// entry, whatever it found. If the address of a store depended on the result, the processor would
/// have to finish each scan before it started the next.
pub(super) struct PairWriter<'a> {
    /// The probe's id, and the first index scanned.
    scans: [(u32, u32); BUFFERED],
    hits: [u8; BUFFERED],
    count: usize,
    ids: &'a [u32],
    pub list: &'a mut Vec<Pair>,
}

impl PairWriter<'_> {
    #[inline(always)]
    fn write(&mut self, id: u32, first: u32, hits: u8) {
        let at = self.count % BUFFERED;
        (self.scans[at], self.hits[at], self.count) = ((id, first), hits, at + 1);
        if self.count == BUFFERED {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        let hits = &self.hits[..self.count];
        let nonempty = hits.iter().rev().fold(0, |bits, &hits| bits << 1 | u64::from(hits != 0));
        for scan in set_bits(nonempty) {
            let (id, first) = self.scans[scan];
            for lane in set_bits(hits[scan].into()) {
                self.list.push([id, self.ids[first as usize + lane]]);
            }
        }
        self.count = 0;
    }
}

impl Drop for PairWriter<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
