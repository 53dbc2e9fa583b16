//! Quantised AABBs of 16 bytes, which decide nearly every pair of the Verlet list without reading
//! the 48-byte originals.
//!
//! Each bound is stored in fixed-point units, modulo 2¹⁶. The AABBs of a listed pair are near each
//! other, so the wrapped difference of two bounds is the true one.

use fearless_simd::i16x8;
use rayon::prelude::*;

use crate::base::aabb::Aabb;
use crate::base::simd::{self, *};
use crate::collision::broad_phase::{Batches, Pair, bytes};

const TASK_SIZE: usize = 4096;

/// Fixed-point units per side of a typical AABB.
const UNITS_PER_SIDE: f64 = 1024.0;
/// The longest side of a fat AABB that can be quantised, in units. Two of them together still fit a
/// difference in i16.
const MAX_SIDE_UNITS: f64 = 16_000.0;
/// Adding this leaves a number's nearest integer in its low bits, up to `MAX_COORDINATE_UNITS`.
const ROUNDING_BIAS: f64 = (3u64 << 51) as f64;
const MAX_COORDINATE_UNITS: f64 = (1u64 << 50) as f64;
/// The fourth lane of each half. An outlier's flag makes every pair with it test as separated.
const INSIDE: i16 = -1;
const OUTLIER: i16 = 2;

/// Minimum x, y, z and a flag; then the complements of maximum x, y, z, and the flag again.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct QuantizedAabb([i16; 8]);

#[derive(Clone, Copy, Default)]
pub(super) struct Quantizer(f64);

impl Quantizer {
    pub fn for_size(size: f64) -> Self {
        Self(UNITS_PER_SIDE / size.max(1e-290))
    }

    /// Whether an AABB that stays within this fat AABB can be quantised.
    #[inline(always)]
    pub fn can_quantize(self, fat_aabb: &Aabb) -> bool {
        (0..3).fold(true, |all, k| {
            all & ((fat_aabb.max[k] - fat_aabb.min[k]) * self.0 < MAX_SIDE_UNITS)
                & (fat_aabb.min[k].abs() * self.0 < MAX_COORDINATE_UNITS)
        })
    }

    /// Rounding is monotonic, so only equal bounds are inconclusive.
    #[inline(always)]
    pub fn quantize(self, aabb: &Aabb, is_inside: bool) -> QuantizedAabb {
        let units = |value: f64| (value * self.0 + ROUNDING_BIAS).to_bits() as i16;
        let ([a, b, c], [d, e, f]) = (aabb.min.map(units), aabb.max.map(|value| !units(value)));
        let flag = if is_inside { INSIDE } else { OUTLIER };
        QuantizedAabb([a, b, c, flag, d, e, f, flag])
    }
}

/// The pairs whose fat AABBs overlap, laid out to be tested every frame. AABBs are numbered by
/// their rank in the grid's order, so the pairs read the quantised AABBs almost sequentially.
/// Copying those into grid order costs one cache miss per AABB, where testing them unordered would
/// cost two per pair.
#[derive(Default)]
pub(super) struct VerletList {
    pub pairs: Vec<Pair>,
    order: Vec<u32>,
    ranks: Vec<u32>,
    ordered: Vec<QuantizedAabb>,
}

impl VerletList {
    /// Renumbers `pairs`, which were just filled with AABB indices.
    pub fn arrange(&mut self, order: &[u32]) {
        self.order.clear();
        self.order.extend_from_slice(order);
        self.ranks.resize(order.len(), 0);
        order.iter().zip(0..).for_each(|(&id, index)| self.ranks[id as usize] = index);
        let ranks = &self.ranks;
        self.pairs
            .as_flattened_mut()
            .par_chunks_mut(4 * TASK_SIZE)
            .for_each(|ids| ids.iter_mut().for_each(|id| *id = ranks[*id as usize]));
    }

    /// Appends the pairs that involve no outlier, and whose AABBs overlap now.
    pub fn test(
        &mut self,
        quantized: &[QuantizedAabb],
        aabbs: &[Aabb],
        batches: &mut Batches,
        out: &mut Vec<Pair>,
    ) {
        self.ordered.resize(self.order.len(), QuantizedAabb::default());
        self.ordered
            .par_chunks_mut(2 * TASK_SIZE)
            .zip(self.order.par_chunks(2 * TASK_SIZE))
            .for_each(|(copies, ids)| {
                copies.iter_mut().zip(ids).for_each(|(copy, &id)| *copy = quantized[id as usize]);
            });
        batches.fill(self.pairs.len(), TASK_SIZE, out, |some, out| {
            dispatch!(simd::level(), simd => self.test_some(simd, &self.pairs[some], aabbs, out))
        });
    }

    #[inline(always)]
    fn test_some<S: Simd>(&self, simd: S, pairs: &[Pair], aabbs: &[Aabb], out: &mut Vec<Pair>) {
        let quantized = &self.ordered[..];
        for some in pairs.chunks(64) {
            // No branch here: which pairs overlap is as good as random.
            let mut near = 0u64;
            for &pair in some {
                near = near << 1 | u64::from(gaps(simd, quantized, pair).simd_lt(0).all_true());
            }
            for bit in set_bits(near) {
                let pair = some[some.len() - 1 - bit];
                let (a, b) = (self.order[pair[0] as usize], self.order[pair[1] as usize]);
                if gaps(simd, quantized, pair).simd_lt(-1).all_true()
                    || aabbs[a as usize].overlaps(&aabbs[b as usize])
                {
                    out.push([a, b]);
                }
            }
        }
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.pairs) + bytes(&self.order) + bytes(&self.ranks) + bytes(&self.ordered)
    }
}

/// In each lane, one AABB's minimum minus the other's maximum, minus 1.
#[inline(always)]
fn gaps<S: Simd>(simd: S, quantized: &[QuantizedAabb], [a, b]: Pair) -> i16x8<S> {
    let b = i16x8::load_array_ref(simd, &quantized[b as usize].0);
    i16x8::load_array_ref(simd, &quantized[a as usize].0) + b.slide::<4>(b)
}
