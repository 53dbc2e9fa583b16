//! Eight-lane vectors, and the instruction set that runs them, chosen when the program starts.
//!
//! A function generic over [`Simd`] must be `#[inline(always)]` and keep vector work out of plain
//! closures: only code inlined into a `dispatch!` is compiled for the chosen instructions.

use std::sync::OnceLock;

use crate::error::{Error, Result};

pub use fearless_simd::prelude::*;
pub use fearless_simd::{Level, dispatch, f32x4, f32x8, i32x8, mask32x8, u32x4, u32x8};

pub const LANES: usize = 8;
pub type Lanes = [f32; LANES];

const VARIABLE: &str = "COLLISION_LAB_SIMD";

/// Every level that this CPU can run, by name, the best last.
pub fn levels() -> Vec<(&'static str, Level)> {
    let all = [("baseline", Some(Level::baseline()))].into_iter();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let all = all.chain([
        ("sse4.2", Level::new().as_sse4_2().map(Simd::level)),
        ("avx2", Level::new().as_avx2().map(Simd::level)),
        ("avx512", Level::new().as_avx512().map(Simd::level)),
    ]);
    all.filter_map(|(name, level)| Some((name, level?))).collect()
}

/// The best level, or the one that `COLLISION_LAB_SIMD` names.
pub fn chosen() -> Result<(&'static str, Level)> {
    let levels = levels();
    let requested = std::env::var(VARIABLE).unwrap_or_default().to_lowercase();
    let found = levels.iter().rfind(|(name, _)| requested.is_empty() || requested == *name);
    found.copied().ok_or_else(|| {
        let names: Vec<_> = levels.iter().map(|(name, _)| *name).collect();
        Error::at(VARIABLE, format_args!("this CPU has no SIMD level `{requested}`"))
            .suggesting(&requested, &names)
    })
}

#[inline]
pub fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| chosen().map_or_else(|_| Level::new(), |(_, level)| level))
}

/// The positions of the set bits, lowest first.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

#[cfg_attr(not(unoptimized), inline(always))]
pub fn load<S: Simd>(simd: S, lanes: &Lanes) -> f32x8<S> {
    f32x8::load_array_ref(simd, lanes)
}

/// A bit for each of the first `count` lanes.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn first_lanes(count: usize) -> u64 {
    (1 << count.min(LANES)) - 1
}

/// Packs the lanes whose bits are set at the start of `out`, and returns how many they are. It has
/// no branch because it always writes eight values, so `out` needs room for those.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn append<S: Simd, V>(values: V, lanes: u64, out: &mut [V::Element]) -> usize
where
    V: SimdBase<S, Mask = mask32x8<S>>,
{
    let mask = mask32x8::from_bitmask(values.token(), lanes);
    values.compress(mask).store_slice(&mut out[..LANES]);
    (lanes as u8).count_ones() as usize
}

/// For each byte, the positions of its set bits, lowest first.
static SET_BITS: [[u32; LANES]; 256] = {
    let mut table = [[0; LANES]; 256];
    let mut byte = 0;
    while byte < 256 {
        let mut bits = byte as u32;
        let mut at = 0;
        while bits != 0 {
            table[byte][at] = bits.trailing_zeros();
            (bits, at) = (bits & (bits - 1), at + 1);
        }
        byte += 1;
    }
    table
};

/// Like [`append`], for the eight numbers from `first` on.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn append_indices<S: Simd>(simd: S, first: u32, lanes: u64, out: &mut [u32]) -> usize {
    let indices = u32x8::load_array_ref(simd, &SET_BITS[lanes as u8 as usize]) + first;
    indices.store_slice(&mut out[..LANES]);
    (lanes as u8).count_ones() as usize
}

/// Eight points or directions, one per lane.
#[derive(Clone, Copy)]
pub struct Vec3x8<S: Simd>(pub [f32x8<S>; 3]);

impl<S: Simd> Vec3x8<S> {
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn load(simd: S, [x, y, z]: &[Lanes; 3]) -> Self {
        Self([load(simd, x), load(simd, y), load(simd, z)])
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn splat(simd: S, [x, y, z]: [f32; 3]) -> Self {
        Self([f32x8::splat(simd, x), f32x8::splat(simd, y), f32x8::splat(simd, z)])
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn from_slices(simd: S, [x, y, z]: [&[f32]; 3]) -> Self {
        Self([f32x8::from_slice(simd, x), f32x8::from_slice(simd, y), f32x8::from_slice(simd, z)])
    }

    /// One lane of `lanes`, in all eight.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn pick(simd: S, [x, y, z]: &[Lanes; 3], lane: usize) -> Self {
        Self::splat(simd, [x[lane], y[lane], z[lane]])
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn lane(&self, simd: S, lane: usize) -> Self {
        Self::splat(simd, [self.0[0][lane], self.0[1][lane], self.0[2][lane]])
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn min(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0].min(x), self.0[1].min(y), self.0[2].min(z)])
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn max(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0].max(x), self.0[1].max(y), self.0[2].max(z)])
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn abs(self) -> Self {
        Self([self.0[0].abs(), self.0[1].abs(), self.0[2].abs()])
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn all_le(self, Self([x, y, z]): Self) -> mask32x8<S> {
        self.0[0].simd_le(x) & self.0[1].simd_le(y) & self.0[2].simd_le(z)
    }

    /// Normalised to length 1. A vector of nearly zero length comes out shorter.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn normalized(self) -> Self {
        let [x, y, z] = self.0;
        let factor = self.dot(self).max(1e-30).sqrt().recip();
        Self([x * factor, y * factor, z * factor])
    }

    /// The nearest point of the box from `-half` to `half`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn clamped(self, half: Self) -> Self {
        self.min(half).max(Self([-half.0[0], -half.0[1], -half.0[2]]))
    }

    /// The sum of three directions with these weights: the product of the matrix with those columns.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn combining(self, [a, b, c]: &[Self; 3]) -> Self {
        self.along(&[
            Self([a.0[0], b.0[0], c.0[0]]),
            Self([a.0[1], b.0[1], c.0[1]]),
            Self([a.0[2], b.0[2], c.0[2]]),
        ])
    }

    /// The length of its positive part.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn positive_norm(self) -> f32x8<S> {
        let positive = Self([self.0[0].max(0.0), self.0[1].max(0.0), self.0[2].max(0.0)]);
        positive.dot(positive).sqrt()
    }

    /// The greatest of the three components.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn max_element(self) -> f32x8<S> {
        self.0[0].max(self.0[1]).max(self.0[2])
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn dot(self, Self([x, y, z]): Self) -> f32x8<S> {
        self.0[2].mul_add(z, self.0[1].mul_add(y, self.0[0] * x))
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn cross(self, Self([x, y, z]): Self) -> Self {
        let [a, b, c] = self.0;
        Self([b.mul_sub(z, c * y), c.mul_sub(x, a * z), a.mul_sub(y, b * x)])
    }

    /// The components along three directions: the product of the matrix with these rows.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn along(self, rows: &[Self; 3]) -> Self {
        Self([self.dot(rows[0]), self.dot(rows[1]), self.dot(rows[2])])
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn load_three(simd: S, [a, b, c]: &[[Lanes; 3]; 3]) -> [Self; 3] {
        [Self::load(simd, a), Self::load(simd, b), Self::load(simd, c)]
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn pick_three(simd: S, [a, b, c]: &[[Lanes; 3]; 3], lane: usize) -> [Self; 3] {
        [Self::pick(simd, a, lane), Self::pick(simd, b, lane), Self::pick(simd, c, lane)]
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn splat_three(simd: S, [a, b, c]: &[[f32; 3]; 3]) -> [Self; 3] {
        [Self::splat(simd, *a), Self::splat(simd, *b), Self::splat(simd, *c)]
    }
}

/// The slab test: the first and last times at which a point that leaves the origin at `speed` is
/// within `half` of `center` on all three axes.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn slabs<S: Simd>(center: Vec3x8<S>, half: Vec3x8<S>, speed: Vec3x8<S>) -> [f32x8<S>; 2] {
    let [a, b] = slab(center.0[0], half.0[0], speed.0[0]);
    let [c, d] = slab(center.0[1], half.0[1], speed.0[1]);
    let [e, f] = slab(center.0[2], half.0[2], speed.0[2]);
    [a.max(c).max(e), b.min(d).min(f)]
}

/// The slab test along one axis.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn slab<S: Simd>(center: f32x8<S>, half: f32x8<S>, speed: f32x8<S>) -> [f32x8<S>; 2] {
    let slowness = speed.abs().max(1e-20).recip();
    let (middle, spread) = (center * slowness.copysign(speed), half * slowness);
    [middle - spread, middle + spread]
}

impl<S: Simd> std::ops::Add for Vec3x8<S> {
    type Output = Self;

    #[cfg_attr(not(unoptimized), inline(always))]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl<S: Simd> std::ops::Sub for Vec3x8<S> {
    type Output = Self;

    #[cfg_attr(not(unoptimized), inline(always))]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl<S: Simd> std::ops::Mul<f32> for Vec3x8<S> {
    type Output = Self;

    #[cfg_attr(not(unoptimized), inline(always))]
    fn mul(self, factor: f32) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}

impl<S: Simd> std::ops::Neg for Vec3x8<S> {
    type Output = Self;

    #[cfg_attr(not(unoptimized), inline(always))]
    fn neg(self) -> Self {
        Self([-self.0[0], -self.0[1], -self.0[2]])
    }
}
