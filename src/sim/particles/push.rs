//! Position correction: moves each particle of an overlapping pair by half the penetration depth,
//! one pair after another (Gauss-Seidel).

use std::array::from_fn;
use std::cell::Cell;

use geometry::math::simd::{self, *};

/// A position, with zero for each axis that it lacks.
pub(super) type Padded = [f32; 4];

/// Consecutive pairs share particles, so each would have to wait for the one before. The list is
/// therefore cut into this many strands, which are interleaved. Four strands' pairs are solved at
/// once, unless two of them share a particle.
const STRANDS: usize = 16;
/// Two centres whose squared distance is less than this give no direction of separation.
const MIN_DISTANCE_SQUARED: f32 = 1e-12;

/// Solves the pairs of indices in `solved`, and counts those that overlap.
#[inline(never)]
pub(super) fn push_all<const D: usize>(solved: &mut [Padded], pairs: [&[u32]; 2]) -> u64 {
    dispatch!(simd::level(), simd => push_strands::<_, D>(simd, solved, pairs))
}

#[inline(always)]
fn push_strands<S: Simd, const D: usize>(
    simd: S,
    solved: &mut [Padded],
    [firsts, seconds]: [&[u32]; 2],
) -> u64 {
    let strand = if firsts.len() < STRANDS * LANES { 0 } else { firsts.len() / STRANDS };
    let solved = Cell::from_mut(solved).as_slice_of_cells();
    let pair = |a: u32, b: u32| [&solved[a as usize], &solved[b as usize]];
    let mut contacts = 0;
    for first_turn in (0..strand).step_by(LANES) {
        // The last block of eight turns overlaps the block before it, whose turns are skipped.
        let from = first_turn.min(strand - LANES);
        let (mut turns, mut shared) = ([[[[0; LANES]; 2]; 4]; STRANDS / 4], [0; STRANDS / 4]);
        for (four, (turns, shared)) in turns.iter_mut().zip(&mut shared).enumerate() {
            for (k, [a, b]) in turns.iter_mut().enumerate() {
                let start = (4 * four + k) * strand + from;
                a.copy_from_slice(&firsts[start..start + LANES]);
                b.copy_from_slice(&seconds[start..start + LANES]);
            }
            *shared = sharing(simd, turns);
        }
        for turn in first_turn - from..LANES {
            for (four, shared) in turns.iter().zip(shared) {
                let [p, q, r, s] = four;
                let at = |[a, b]: &[[u32; LANES]; 2]| pair(a[turn], b[turn]);
                let at_once = match shared >> turn & 1 {
                    0 => push_four(simd, [at(p), at(q), at(r), at(s)]),
                    _ => None,
                };
                contacts += at_once.unwrap_or_else(|| {
                    push_each::<D>(solved, four.iter().map(|[a, b]| (a[turn], b[turn])))
                });
            }
        }
    }
    let rest = firsts.iter().copied().zip(seconds.iter().copied()).skip(STRANDS * strand);
    (contacts + push_each::<D>(solved, rest)) as u64
}

#[cold]
#[inline(never)]
fn push_each<const D: usize>(
    solved: &[Cell<Padded>],
    pairs: impl Iterator<Item = (u32, u32)>,
) -> usize {
    pairs
        .filter(|&(a, b)| {
            push_one([&solved[a as usize], &solved[b as usize]], (a + b) as usize % D)
        })
        .count()
}

/// A bit for each of eight turns in which two of four strands have a particle in common.
#[inline(always)]
fn sharing<S: Simd>(simd: S, strands: &[[[u32; LANES]; 2]; 4]) -> u64 {
    let (indices, mut same) = (strands.as_flattened(), mask32x8::splat(simd, false));
    for later in 2..8 {
        for earlier in &indices[..later & !1] {
            same |= u32x8::load_array_ref(simd, earlier)
                .simd_eq(u32x8::load_array_ref(simd, &indices[later]));
        }
    }
    same.to_bitmask()
}

/// Counts the pairs that overlapped. It does nothing if two of a pair are at one point.
#[inline(always)]
fn push_four<S: Simd>(simd: S, pairs: [[&Cell<Padded>; 2]; 4]) -> Option<usize> {
    let [mut from, mut to, mut offsets] = [[f32x4::splat(simd, 0.0); 4]; 3];
    for (k, [a, b]) in pairs.into_iter().enumerate() {
        (from[k], to[k]) = (f32x4::load_array(simd, a.get()), f32x4::load_array(simd, b.get()));
        offsets[k] = to[k] - from[k];
    }
    let [a, b, c, d] = offsets;
    let squared = sum_pairs(sum_pairs(a * a, b * b), sum_pairs(c * c, d * d));
    if squared.simd_lt(MIN_DISTANCE_SQUARED).any_true() {
        return None;
    }
    let fractions = (f32x4::splat(simd, 0.5) / squared.sqrt() - 0.5).max(0.0);
    for (k, [a, b]) in pairs.into_iter().enumerate() {
        let shift = offsets[k] * fractions[k];
        a.set((from[k] - shift).to_array());
        b.set((to[k] + shift).to_array());
    }
    Some(squared.simd_lt(1.0).to_bitmask().count_ones() as usize)
}

/// The sums of neighbouring lanes: two of `a`'s, then two of `b`'s.
#[inline(always)]
fn sum_pairs<S: Simd>(a: f32x4<S>, b: f32x4<S>) -> f32x4<S> {
    a.unzip_low(b) + a.unzip_high(b)
}

/// Returns whether the two overlapped. Two at one point separate along `axis`.
pub(super) fn push_one([a, b]: [&Cell<Padded>; 2], axis: usize) -> bool {
    let (from, to) = (a.get(), b.get());
    let mut offset: Padded = from_fn(|k| to[k] - from[k]);
    let mut squared = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
    if squared < MIN_DISTANCE_SQUARED {
        (offset, squared) = (
            from_fn(|k| if k == axis { MIN_DISTANCE_SQUARED.sqrt() } else { 0.0 }),
            MIN_DISTANCE_SQUARED,
        );
    }
    let fraction = (0.5 / squared.sqrt() - 0.5).max(0.0);
    a.set(from_fn(|k| from[k] - offset[k] * fraction));
    b.set(from_fn(|k| to[k] + offset[k] * fraction));
    squared < 1.0
}
