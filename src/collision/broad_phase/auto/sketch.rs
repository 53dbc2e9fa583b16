//! A box in 16 bytes, which settles nearly every kept pair without a look at the 48-byte original.
//!
//! A sketch holds each face's place in small units, modulo 2¹⁶. The boxes of a kept pair are near
//! each other, so the difference of two such places is the true one.

use fearless_simd::i16x8;
use rayon::prelude::*;

use crate::base::aabb::Aabb;
use crate::base::simd::{self, *};
use crate::collision::broad_phase::{Batches, Pair, bytes};

const PIECE: usize = 4096;

/// Units in a typical box's side.
const FINENESS: f64 = 1024.0;
/// The longest lease with a sketch, in units. Two of them together still fit a difference in i16.
const LONGEST: f64 = 16_000.0;
/// Adding this leaves a number's nearest whole value in its low bits, up to `FARTHEST`.
const ROUNDER: f64 = (3u64 << 51) as f64;
const FARTHEST: f64 = (1u64 << 50) as f64;
/// The fourth lane of each half. A stray's makes every pair with it look apart.
const SETTLED: i16 = -1;
const STRAY: i16 = 2;

/// Lower x, y, z and a mark; then the complements of upper x, y, z, and the mark again.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct Sketch([i16; 8]);

#[derive(Clone, Copy, Default)]
pub(super) struct Scale(f64);

impl Scale {
    pub fn for_boxes_of(size: f64) -> Self {
        Self(FINENESS / size.max(1e-290))
    }

    /// Whether a box that stays within this lease can be sketched.
    #[inline(always)]
    pub fn suits(self, lease: &Aabb) -> bool {
        (0..3).fold(true, |all, k| {
            all & ((lease.max[k] - lease.min[k]) * self.0 < LONGEST)
                & (lease.min[k].abs() * self.0 < FARTHEST)
        })
    }

    /// Rounding never reverses an order, so only equal places leave a doubt.
    #[inline(always)]
    pub fn sketch(self, aabb: &Aabb, settled: bool) -> Sketch {
        let place = |value: f64| (value * self.0 + ROUNDER).to_bits() as i16;
        let ([a, b, c], [d, e, f]) = (aabb.min.map(place), aabb.max.map(|value| !place(value)));
        let mark = if settled { SETTLED } else { STRAY };
        Sketch([a, b, c, mark, d, e, f, mark])
    }
}

/// The pairs whose leases overlap, laid out to be tested every frame. Boxes are numbered by their
/// place in the grid's order, so the pairs read the sketches almost in sequence: copying those into
/// that order misses the cache once a box, where testing them unordered would miss twice a pair.
#[derive(Default)]
pub(super) struct KeptPairs {
    pub pairs: Vec<Pair>,
    order: Vec<u32>,
    places: Vec<u32>,
    ordered: Vec<Sketch>,
}

impl KeptPairs {
    /// Renumbers `pairs`, which were just filled with box indices.
    pub fn arrange(&mut self, order: &[u32]) {
        self.order.clear();
        self.order.extend_from_slice(order);
        self.places.resize(order.len(), 0);
        order.iter().zip(0..).for_each(|(&id, place)| self.places[id as usize] = place);
        let places = &self.places;
        self.pairs
            .as_flattened_mut()
            .par_chunks_mut(4 * PIECE)
            .for_each(|ids| ids.iter_mut().for_each(|id| *id = places[*id as usize]));
    }

    /// Appends the pairs that have no stray, and whose boxes overlap now.
    pub fn test(
        &mut self,
        sketches: &[Sketch],
        boxes: &[Aabb],
        batches: &mut Batches,
        out: &mut Vec<Pair>,
    ) {
        self.ordered.resize(self.order.len(), Sketch::default());
        self.ordered.par_chunks_mut(2 * PIECE).zip(self.order.par_chunks(2 * PIECE)).for_each(
            |(copies, ids)| {
                copies.iter_mut().zip(ids).for_each(|(copy, &id)| *copy = sketches[id as usize]);
            },
        );
        batches.fill(self.pairs.len(), PIECE, out, |some, out| {
            dispatch!(simd::level(), simd => self.test_some(simd, &self.pairs[some], boxes, out))
        });
    }

    #[inline(always)]
    fn test_some<S: Simd>(&self, simd: S, pairs: &[Pair], boxes: &[Aabb], out: &mut Vec<Pair>) {
        let sketches = &self.ordered[..];
        for some in pairs.chunks(64) {
            // No branch here: which pairs overlap is as good as random.
            let mut near = 0u64;
            for &pair in some {
                near = near << 1 | u64::from(gaps(simd, sketches, pair).simd_lt(0).all_true());
            }
            for bit in set_bits(near) {
                let pair = some[some.len() - 1 - bit];
                let (a, b) = (self.order[pair[0] as usize], self.order[pair[1] as usize]);
                if gaps(simd, sketches, pair).simd_lt(-1).all_true()
                    || boxes[a as usize].overlaps(&boxes[b as usize])
                {
                    out.push([a, b]);
                }
            }
        }
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.pairs) + bytes(&self.order) + bytes(&self.places) + bytes(&self.ordered)
    }
}

/// In each lane, one box's lower place less the other's upper place, less 1.
#[inline(always)]
fn gaps<S: Simd>(simd: S, sketches: &[Sketch], [a, b]: Pair) -> i16x8<S> {
    let b = i16x8::load_array_ref(simd, &sketches[b as usize].0);
    i16x8::load_array_ref(simd, &sketches[a as usize].0) + b.slide::<4>(b)
}
