//! Lists the pairs that are within the search radius, from the positions as they were sorted.
//!
//! Eight particles that follow each other in the order are tested at once, against each later one
//! that the cells around them hold. With no grid they are tested against every later one, which
//! makes the same list, and so the same motion.

use std::ops::Range;

use geometry::math::simd::{self, *};

use super::cells::SEARCH_RADIUS;
use super::pile::Pile;

/// Pairs are passed to the solver this many at a time, which keeps them in the cache, and bounds
/// their memory.
const BATCH: usize = 2048;
/// Later particles are tested in whole groups of this many.
const GROUP: usize = 4;
/// This many groups are tested before their pairs are listed. Listing each at once is slower: a
/// load may have to wait until it is known where the last pair goes.
const GROUPS: usize = 64;
/// Indexed by how far a group of four starts after the block of eight. Each byte is for one particle
/// of the group, and masks the block's lanes that come before that particle.
const EARLIER: [u32; LANES + 1] = [
    0x0703_0100,
    0x0F07_0301,
    0x1F0F_0703,
    0x3F1F_0F07,
    0x7F3F_1F0F,
    0xFF7F_3F1F,
    0xFFFF_7F3F,
    0xFFFF_FF7F,
    0xFFFF_FFFF,
];

/// The result of testing the four particles from `later` on against the eight from `first` on. `near`
/// has a byte for each of the four, with a bit for each of the eight that is within the search radius.
#[derive(Clone, Copy, Default)]
struct NeighborMask {
    first: u32,
    later: u32,
    near: u32,
}

/// Takes the indices of pairs, counted from the start of their slab.
pub(super) type PairSink<'a> = &'a mut dyn FnMut([&[u32]; 2]);

struct PairBuffer<'a> {
    firsts: [u32; BATCH + GROUP * LANES],
    seconds: [u32; BATCH + GROUP * LANES],
    len: usize,
    sink: PairSink<'a>,
}

impl<const D: usize> Pile<D> {
    /// Lists the pairs whose first particle is in the slab, and counts the candidates.
    pub(super) fn pairs(&self, slab: Range<usize>, all_pairs: bool, sink: PairSink) -> u64 {
        let mut list = PairBuffer {
            firsts: [0; BATCH + GROUP * LANES],
            seconds: [0; BATCH + GROUP * LANES],
            len: 0,
            sink,
        };
        let candidates = dispatch!(simd::level(), simd => match all_pairs {
            true => self.search::<_, true>(simd, slab, &mut list),
            false => self.search::<_, false>(simd, slab, &mut list),
        });
        (list.sink)([&list.firsts[..list.len], &list.seconds[..list.len]]);
        candidates as u64
    }

    #[inline(always)]
    fn search<S: Simd, const ALL: bool>(
        &self,
        simd: S,
        slab: Range<usize>,
        list: &mut PairBuffer,
    ) -> usize {
        let count = self.len();
        let cells = self.cells;
        let starts = &self.starts[..];
        let mut sorted = [&[][..]; D];
        for (axis, all) in sorted.iter_mut().zip(&self.sorted) {
            *axis = &all[..count + LANES];
        }
        let mut groups = [NeighborMask::default(); GROUPS];
        let mut made = 0;
        let mut candidates = 0;
        for first in slab.clone().step_by(LANES) {
            let own = LANES.min(slab.end - first);
            let mut block = [f32x8::splat(simd, 0.0); D];
            for k in 0..D {
                block[k] = f32x8::from_slice(simd, &sorted[k][first..first + LANES]);
            }
            let keys = cells.keys(simd, &block).to_array();
            let (low, high) = (keys[0], keys[own - 1]);
            let mut later = first + 1;
            for ahead in cells.columns().take(if ALL { 1 } else { 5 }) {
                let end = if ALL { count } else { starts[(high + ahead + 2) as usize] as usize };
                later = later.max(starts[(low + ahead - 1) as usize] as usize);
                candidates += own * end.saturating_sub(later);
                while later < end {
                    let mut others = [&[][..]; D];
                    for k in 0..D {
                        others[k] = &sorted[k][later..later + GROUP];
                    }
                    let mut near = 0;
                    for other in 0..GROUP {
                        near |= within_radius(&block, &others, other) << (LANES * other);
                    }
                    // Only lanes of this slab count, and only those before the other particle.
                    near &= EARLIER[(later - first).min(LANES)]
                        & (first_lanes(own) as u32 * 0x0101_0101);
                    groups[made] = NeighborMask {
                        first: (first - slab.start) as u32,
                        later: (later - slab.start) as u32,
                        near,
                    };
                    (made, later) = (made + usize::from(!ALL || near != 0), later + GROUP);
                    if made == GROUPS {
                        list.add(&groups);
                        made = 0;
                    }
                }
            }
            candidates -= own * (own - 1) / 2;
        }
        list.add(&groups[..made]);
        candidates
    }
}

/// A bit for each of the block's particles that is within the search radius of the one at `index`.
#[inline(always)]
fn within_radius<S: Simd, const D: usize>(
    block: &[f32x8<S>; D],
    axes: &[&[f32]; D],
    index: usize,
) -> u32 {
    // No fused multiply-add: only some instruction sets have one.
    let offset = block[0] - axes[0][index];
    let mut squared = offset * offset;
    for k in 1..D {
        let offset = block[k] - axes[k][index];
        squared += offset * offset;
    }
    squared.simd_lt(SEARCH_RADIUS * SEARCH_RADIUS).to_bitmask() as u32
}

impl PairBuffer<'_> {
    #[inline(never)]
    fn add(&mut self, groups: &[NeighborMask]) {
        let Self { firsts, seconds, len, sink } = self;
        *len = dispatch!(simd::level(), simd => {
            let mut len = *len;
            for &NeighborMask { first, later, near } in groups {
                let (to, from) = (&mut seconds[len..][..GROUP * LANES], &mut firsts[len..][..GROUP * LANES]);
                let mut added = 0;
                for (other, lanes) in (later..).zip(near.to_le_bytes()) {
                    u32x8::splat(simd, other).store_slice(&mut to[added..added + LANES]);
                    added += append_indices(simd, first, lanes.into(), &mut from[added..added + LANES]);
                }
                len += added;
                if len >= BATCH {
                    sink([&firsts[..BATCH], &seconds[..BATCH]]);
                    firsts.copy_within(BATCH.., 0);
                    seconds.copy_within(BATCH.., 0);
                    len -= BATCH;
                }
            }
            len
        });
    }
}
