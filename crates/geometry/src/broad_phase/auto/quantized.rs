//! Quantised AABBs of 16 bytes, which decide nearly every pair of the Verlet list without reading
//! the 48-byte originals.
//!
//! Each bound is stored in fixed-point units, modulo 2¹⁶. The AABBs of a listed pair are near each
//! other, so the wrapped difference of two bounds is the true one.

use fearless_simd::{f64x8, i16x8, i64x8, u8x16, u8x64};

use crate::broad_phase::pairs::Pair;
use crate::math::aabb::Aabb;
use crate::math::simd::*;

/// The most AABBs whose pairs are tested together.
pub(super) const MAX_MEMBERS: usize = (1 << u16::BITS) / SIZE;
const SIZE: usize = size_of::<QuantizedAabb>();
/// The pairs that are tested before any result is looked at.
const BATCH: usize = 256;
/// Fixed-point units per side of a typical AABB.
const UNITS_PER_SIDE: f64 = 2048.0;
/// The longest side of a fat AABB that can be quantised, in units. Two of them together still fit a
/// difference in i16.
const MAX_SIDE_UNITS: f64 = 16_000.0;
/// Adding this leaves a number's nearest integer in its low bits, up to `MAX_COORDINATE_UNITS`.
const ROUNDING_BIAS: f64 = (3u64 << 51) as f64;
const MAX_COORDINATE_UNITS: f64 = (1u64 << 50) as f64;
/// The bytes that put each bound in the lane of the opposite one, and swap the flags.
const OPPOSITE: [u8; 16] = [10, 11, 12, 13, 14, 15, 8, 9, 6, 7, 0, 1, 2, 3, 4, 5];

/// Minimum x, y and z, two flags of -1, and the negated maximum x, y and z.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct QuantizedAabb([i16; 8]);

impl QuantizedAabb {
    /// Its flags make every pair with it test as separated.
    pub const OUTLIER: Self = Self([0, 0, 0, 2, 2, 0, 0, 0]);
}

/// An AABB's first four values and its last four, which are two plain loads.
#[inline(always)]
pub(super) fn bounds<S: Simd>(simd: S, aabb: &Aabb) -> f64x8<S> {
    let Aabb { min: [a, b, c], max: [d, e, f] } = *aabb;
    f64x8::load_array(simd, [a, b, c, d, c, d, e, f])
}

/// Whether the `outer` of two [`bounds`] contains the `inner`.
#[inline(always)]
pub(super) fn contains<S: Simd>(simd: S, outer: f64x8<S>, inner: f64x8<S>) -> bool {
    let inwards = f64x8::load_array(simd, [1.0, 1.0, 1.0, -1.0, 1.0, -1.0, -1.0, -1.0]);
    ((inner - outer) * inwards).simd_ge(0.0).all_true()
}

/// The fixed-point units per unit of length, along each axis.
#[derive(Clone, Copy, Default)]
pub(super) struct Quantizer([f64; 3]);

impl Quantizer {
    pub fn for_sides(sides: [f64; 3]) -> Self {
        let longest = sides.into_iter().fold(1e-290, f64::max);
        Self(sides.map(|side| UNITS_PER_SIDE / if side > 1e-290 { side } else { longest }))
    }

    /// Whether an AABB that stays within this fat AABB can be quantised.
    #[inline(always)]
    pub fn can_quantize(self, fat_aabb: &Aabb) -> bool {
        (0..3).fold(true, |all, k| {
            all & ((fat_aabb.max[k] - fat_aabb.min[k]) * self.0[k] < MAX_SIDE_UNITS)
                & (fat_aabb.min[k].abs() * self.0[k] < MAX_COORDINATE_UNITS)
        })
    }

    /// Quantises [`bounds`]. Rounding is monotonic and symmetric about zero, so only equal bounds
    /// are inconclusive.
    #[inline(always)]
    pub fn quantize<S: Simd>(self, simd: S, bounds: f64x8<S>) -> QuantizedAabb {
        let [x, y, z] = self.0;
        let scale = f64x8::load_array(simd, [x, y, z, 0.0, 0.0, -x, -y, -z]);
        let flags = f64x8::load_array(simd, [0.0, 0.0, 0.0, -1.0, -1.0, 0.0, 0.0, 0.0]);
        let units: i64x8<S> = (bounds * scale + (flags + ROUNDING_BIAS)).bitcast();
        let units = units.narrow(units).split().0.split();
        QuantizedAabb(units.0.narrow(units.1).to_array())
    }
}

/// A place in a list of members, held as the offset in bytes of its gathered quantised AABB, which
/// saves each test a shift.
#[derive(Clone, Copy, Default)]
pub(super) struct MemberOffset(u16);

impl MemberOffset {
    /// It wraps from [`MAX_MEMBERS`] on.
    #[inline(always)]
    pub fn new(place: u32) -> Self {
        Self((place as u16).wrapping_mul(SIZE as u16))
    }

    #[inline(always)]
    pub fn of(self, members: &[u32]) -> u32 {
        members[usize::from(self.0) / SIZE]
    }
}

/// The quantised AABBs of a list's members. `N` is a power of two plus [`SIZE`], so that a masked
/// offset needs no bounds check.
#[repr(align(64))]
struct GatheredAabbs<const N: usize>([u8; N]);

impl<const N: usize> GatheredAabbs<N> {
    #[inline(always)]
    fn get<S: Simd>(&self, simd: S, MemberOffset(offset): MemberOffset) -> i16x8<S> {
        u8x16::from_slice(simd, &self.0[usize::from(offset) % (N - SIZE)..][..SIZE]).bitcast()
    }

    /// In each lane, one AABB's minimum minus the other's maximum.
    #[inline(always)]
    fn gaps<S: Simd>(&self, simd: S, [a, b]: [MemberOffset; 2]) -> i16x8<S> {
        let opposite = u8x16::load_array(simd, OPPOSITE);
        self.get(simd, a) + self.get(simd, b).swizzle_dyn_within_blocks(opposite)
    }
}

/// Appends those of the pairs of members whose AABBs overlap.
pub(super) fn test(
    pairs: &[[MemberOffset; 2]],
    members: &[u32],
    quantized: &[QuantizedAabb],
    aabbs: &[Aabb],
    out: &mut Vec<Pair>,
) {
    // Clearing the full buffer would take a small scene as long as its tests.
    const SMALL: usize = (MAX_MEMBERS / 16 + 1) * SIZE;
    const FULL: usize = (MAX_MEMBERS + 1) * SIZE;
    if pairs.is_empty() {
        return;
    }
    if members.len() * SIZE < SMALL {
        dispatch!(level(), s => test_with::<_, SMALL>(s, pairs, members, quantized, aabbs, out))
    } else {
        dispatch!(level(), s => test_with::<_, FULL>(s, pairs, members, quantized, aabbs, out))
    }
}

#[inline(always)]
fn test_with<S: Simd, const N: usize>(
    simd: S,
    pairs: &[[MemberOffset; 2]],
    members: &[u32],
    quantized: &[QuantizedAabb],
    aabbs: &[Aabb],
    out: &mut Vec<Pair>,
) {
    let gathered = &mut GatheredAabbs([0; N]);
    for (copy, &index) in gathered.0.as_chunks_mut::<SIZE>().0.iter_mut().zip(members) {
        *copy = bytemuck::cast(quantized[index as usize].0);
    }
    // For each pair of a batch, a bit for each lane that separates it.
    let (mut separated, mut found) = ([0; BATCH], [[0; 2]; BATCH]);
    for some in pairs.chunks(BATCH) {
        // No branch here: which pairs overlap is as good as random.
        let (fours, rest) = some.as_chunks::<4>();
        for (&[a, b, c, d], lanes) in fours.iter().zip(separated.as_chunks_mut::<4>().0) {
            let low = gathered.gaps(simd, a).combine(gathered.gaps(simd, b));
            let high = gathered.gaps(simd, c).combine(gathered.gaps(simd, d));
            *lanes = (low.combine(high).simd_gt(0).to_bitmask() as u32).to_le_bytes();
        }
        for (&pair, lanes) in rest.iter().zip(&mut separated[4 * fours.len()..]) {
            *lanes = gathered.gaps(simd, pair).simd_gt(0).to_bitmask() as u8;
        }
        let mut count = 0;
        for (some, lanes) in some.chunks(64).zip(separated.as_chunks::<64>().0) {
            let near = u8x64::load_array_ref(simd, lanes).simd_eq(0).to_bitmask();
            for bit in set_bits(near & u64::MAX >> (64 - some.len())) {
                let pair = some[bit];
                let [a, b] = [pair[0].of(members), pair[1].of(members)];
                let is_certain = gathered.gaps(simd, pair).simd_lt(0).all_true();
                if is_certain || aabbs[a as usize].overlaps(&aabbs[b as usize]) {
                    found[count % BATCH] = [a, b];
                    count += 1;
                }
            }
        }
        out.extend_from_slice(&found[..count]);
    }
}
