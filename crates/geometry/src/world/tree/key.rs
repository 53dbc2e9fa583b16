//! The extended Morton code that decides an object's place in the tree.

use crate::math::aabb::Aabb;

/// Coordinates are in fixed point. Objects less than 1e-17 apart, or more than 1e20 from the origin,
/// may share them, which costs time but changes no answer.
const UNITS_PER_LENGTH: f64 = (1u128 << 56) as f64;
const MAX_UNITS: f64 = (1u128 << 125) as f64;
/// In binary this is 0101..., which keeps the origin away from the cell boundaries of every level.
/// A scene that lies in a coordinate plane is then not cut into two layers.
const ORIGIN: u128 = u128::MAX / 3;
const INTERLEAVED_BITS: u32 = 4 * u128::BITS;

/// A string of bits. The first says whether the object is static. Then its size and the coordinates
/// of its centre are interleaved, so that an object leaves the smaller ones at the level where it
/// fills a cell, and does not enlarge their nodes. The slot comes last, and makes each key unique.
#[derive(Clone, Copy)]
pub(super) struct MortonKey {
    words: [u128; 4],
    slot: u32,
}

impl MortonKey {
    #[inline]
    pub fn new(aabb: &Aabb, is_moving: bool, slot: u32) -> Self {
        let units = |length: f64| (length * UNITS_PER_LENGTH).clamp(-MAX_UNITS, MAX_UNITS) as i128;
        let [x, y, z] = aabb.center().map(|it| ORIGIN.wrapping_add_signed(units(it)));
        let size = units(aabb.longest_side() / 2.0).checked_ilog2().map_or(0, |level| 1 << level);
        Self { words: [u128::from(is_moving) << 127 | size, x, y, z], slot }
    }

    #[inline]
    pub fn bit(&self, position: u32) -> bool {
        match position.checked_sub(INTERLEAVED_BITS) {
            None => (self.words[position as usize % 4] << (position / 4)) >> 127 == 1,
            Some(position) => (self.slot << position) >> 31 == 1,
        }
    }

    /// The first position of the window that holds `position`.
    pub fn window_start(position: u32) -> u32 {
        (position / 4 * 4).min(INTERLEAVED_BITS)
    }

    /// Up to 64 bits from a window's start, padded with zeros. These sort faster than whole keys.
    #[inline]
    pub fn window(&self, start: u32) -> u64 {
        if start == INTERLEAVED_BITS {
            return u64::from(self.slot) << 32;
        }
        let bits = self.words.map(|word| ((word << (start / 4)) >> 112) as u64);
        bits.into_iter().fold(0, |window, bits| window << 1 | spread(bits))
    }

    /// The number of leading bits that all of `others` share with this key.
    #[inline]
    pub fn common_prefix<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> u32 {
        let (mut words, mut slot) = ([0; 4], 0);
        for other in others {
            (0..4).for_each(|k| words[k] |= self.words[k] ^ other.words[k]);
            slot |= self.slot ^ other.slot;
        }
        let length = |k: u32| 4 * words[k as usize].leading_zeros() + k;
        match (1..4).map(length).fold(length(0), u32::min) {
            INTERLEAVED_BITS => INTERLEAVED_BITS + slot.leading_zeros(),
            length => length,
        }
    }
}

/// Moves each of the lowest 16 bits to 4 times its position.
#[inline]
fn spread(bits: u64) -> u64 {
    let bits = (bits | bits << 24) & 0x0000_00ff_0000_00ff;
    let bits = (bits | bits << 12) & 0x000f_000f_000f_000f;
    let bits = (bits | bits << 6) & 0x0303_0303_0303_0303;
    (bits | bits << 3) & 0x1111_1111_1111_1111
}
