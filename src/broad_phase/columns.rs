//! Boxes copied into f32 columns, in an algorithm's own order, to be tested eight at a time.
//!
//! Rounding to f32 never reverses an order. So boxes whose copies are apart are apart, boxes whose
//! copies overlap with room to spare overlap, and only a tie needs the f64 originals.

use std::ops::Range;

use rayon::prelude::*;

use super::{Pair, bytes};
use crate::aabb::Aabb;
use crate::simd::*;

const PIECE: usize = 4096;

#[derive(Default)]
pub(super) struct Columns {
    /// Subtracted before rounding, so that a scene far from the origin has few ties.
    origin: [f64; 3],
    /// Lower x, y, z, then upper x, y, z. Every column has eight spare values at its end.
    bounds: [Vec<f32>; 6],
    ids: Vec<u32>,
}

/// One box in all eight lanes.
pub(super) struct Probe<'a, S: Simd> {
    exact: &'a Aabb,
    id: u32,
    low: Wide<S>,
    high: Wide<S>,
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
    pub fn gather(&mut self, boxes: &[Aabb], order: &[u32], origin: [f64; 3]) {
        self.origin = origin;
        self.ids.clear();
        self.ids.extend_from_slice(order);
        self.ids.extend([0; LANES]);
        let [a, b, c, d, e, f] = self.bounds.each_mut().map(|column| {
            column.resize(order.len() + LANES, 0.0);
            column.par_chunks_mut(PIECE)
        });
        (order.par_chunks(PIECE), a, b, c, d, e, f).into_par_iter().for_each(
            |(ids, a, b, c, d, e, f)| {
                for (at, &id) in ids.iter().enumerate() {
                    [a[at], b[at], c[at], d[at], e[at], f[at]] =
                        rounded(&boxes[id as usize], origin);
                }
            },
        );
    }

    /// The box at one place in the columns.
    #[inline(always)]
    pub fn member<'a, S: Simd>(&self, simd: S, boxes: &'a [Aabb], place: usize) -> Probe<'a, S> {
        let id = self.ids[place];
        Probe::new(
            simd,
            &boxes[id as usize],
            id,
            self.bounds.each_ref().map(|column| column[place]),
        )
    }

    /// A box from elsewhere, whose pairs are written under `id`.
    #[inline(always)]
    pub fn visitor<'a, S: Simd>(&self, simd: S, aabb: &'a Aabb, id: u32) -> Probe<'a, S> {
        Probe::new(simd, aabb, id, rounded(aabb, self.origin))
    }

    /// Writes a pair for each box at `places` that overlaps the probe. `boxes` are the originals.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &self,
        simd: S,
        boxes: &[Aabb],
        probe: &Probe<S>,
        places: Range<usize>,
        out: &mut Writer,
    ) {
        // An empty run is tested like any other, as a branch on that would often be mispredicted.
        let mut first = places.start;
        loop {
            let [a, b, c, d, e, f] =
                self.bounds.each_ref().map(|column| &column[first..first + LANES]);
            let low = Wide([
                f32x8::from_slice(simd, a),
                f32x8::from_slice(simd, b),
                f32x8::from_slice(simd, c),
            ]);
            let high = Wide([
                f32x8::from_slice(simd, d),
                f32x8::from_slice(simd, e),
                f32x8::from_slice(simd, f),
            ]);
            let gap = low.minus(probe.high).max(probe.low.minus(high)).greatest();
            let ids = &self.ids[first..first + LANES];
            let within = first_lanes(places.end.saturating_sub(first));
            let mut hits = gap.simd_lt(0.0).to_bitmask() & within;
            for lane in set_bits(gap.simd_eq(0.0).to_bitmask() & within) {
                hits |= u64::from(probe.exact.overlaps(&boxes[ids[lane] as usize])) << lane;
            }
            out.write(u32x8::splat(simd, probe.id), u32x8::from_slice(simd, ids), hits);
            first += LANES;
            if first >= places.end {
                break;
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.bounds.iter().map(bytes).sum::<usize>() + bytes(&self.ids)
    }
}

impl<'a, S: Simd> Probe<'a, S> {
    #[inline(always)]
    fn new(simd: S, exact: &'a Aabb, id: u32, [a, b, c, d, e, f]: [f32; 6]) -> Self {
        Self { exact, id, low: Wide::splat(simd, [a, b, c]), high: Wide::splat(simd, [d, e, f]) }
    }
}

const BUFFERED: usize = 64;

/// Collects pairs without a branch for each, and adds them to a list when full or dropped.
pub(super) struct Writer<'a> {
    firsts: [u32; BUFFERED + LANES],
    seconds: [u32; BUFFERED + LANES],
    count: usize,
    pub list: &'a mut Vec<Pair>,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn new(list: &'a mut Vec<Pair>) -> Self {
        Self { firsts: [0; BUFFERED + LANES], seconds: [0; BUFFERED + LANES], count: 0, list }
    }

    #[inline(always)]
    fn write<S: Simd>(&mut self, first: u32x8<S>, seconds: u32x8<S>, lanes: u64) {
        if self.count > BUFFERED {
            self.flush();
        }
        first.store_slice(&mut self.firsts[self.count..][..LANES]);
        self.count += append(seconds, lanes, &mut self.seconds[self.count..]);
    }

    pub fn flush(&mut self) {
        let buffered = self.firsts[..self.count].iter().zip(&self.seconds);
        self.list.extend(buffered.map(|(&a, &b)| [a, b]));
        self.count = 0;
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
