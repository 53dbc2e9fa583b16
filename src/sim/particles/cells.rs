//! The particles' grid: cells that cover the arena, numbered along y, then z, then x, and cut along
//! x into slabs. Lengths are in diameters, from the centre of the arena.

use std::array::from_fn;

use geometry::math::simd::*;

/// Two particles that are this close at the sort are solved as a pair, since other contacts may push
/// them together during the sub-step.
pub(super) const SEARCH_RADIUS: f32 = 1.1;
/// Slightly more than the search radius, so that rounding cannot put such a pair two cells apart.
const MIN_CELL_WIDTH: f32 = 1.01 * SEARCH_RADIUS;
/// Adding this rounds a float to an integer, and leaves that in its low bits.
const ROUNDING_BIAS: f32 = 12_582_912.0;
/// It must not depend on the threads, since the slabs decide the order of solving.
const MAX_SLABS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct ParticleGrid<const D: usize> {
    /// Cells per unit of length. It has the sign of gravity, so that a pile is solved from the top
    /// down: solving from the floor up is unstable.
    per_unit: [f32; D],
    /// How far apart the numbers of neighbouring cells are along each axis.
    pub strides: [u32; D],
    bias: u32,
    /// A slab has a whole number of layers.
    pub per_slab: usize,
    pub slabs: usize,
}

impl<const D: usize> ParticleGrid<D> {
    /// For centres that stay within `limits`. An empty cell surrounds them on every side, so no
    /// cell is a special case. Cells widen if there would be far more of them than particles.
    pub fn new(limits: [f32; D], gravity: [f32; D], particles: usize) -> Self {
        let mut width = MIN_CELL_WIDTH;
        let halves =
            |width: f32| limits.map(|limit| (limit * width.recip()).round_ties_even() as u32 + 1);
        let total =
            |width| halves(width).iter().map(|&half| 2 * half as usize + 1).product::<usize>();
        while total(width) > 3 * particles + (1 << 16) {
            width *= 1.05;
        }
        let halves = halves(width);
        let mut strides = [0; D];
        let mut stride = 1;
        for axis in (1..D).chain([0]) {
            strides[axis] = stride;
            stride *= 2 * halves[axis] + 1;
        }
        let bias = (0..D).fold(0_u32, |bias, k| {
            bias.wrapping_add(
                halves[k].wrapping_sub(ROUNDING_BIAS.to_bits()).wrapping_mul(strides[k]),
            )
        });
        let layers = 2 * halves[0] as usize + 1;
        let thickness = layers.div_ceil(MAX_SLABS);
        let (per_slab, slabs) = (thickness * strides[0] as usize, layers.div_ceil(thickness));
        Self {
            per_unit: gravity.map(|pull| if pull < 0.0 { -width } else { width }.recip()),
            strides,
            bias,
            per_slab,
            slabs,
        }
    }

    #[inline(always)]
    pub fn key(&self, at: [f32; D]) -> u32 {
        (0..D).fold(self.bias, |key, k| {
            let cell = (at[k] * self.per_unit[k] + ROUNDING_BIAS).to_bits();
            key.wrapping_add(if k == 1 { cell } else { cell.wrapping_mul(self.strides[k]) })
        })
    }

    /// The keys of eight points.
    #[inline(always)]
    pub fn keys<S: Simd>(&self, simd: S, at: &[f32x8<S>]) -> u32x8<S> {
        let mut keys = u32x8::splat(simd, self.bias);
        for (k, &at) in at[..D].iter().enumerate() {
            keys += (at * self.per_unit[k] + ROUNDING_BIAS).bitcast::<u32x8<S>>() * self.strides[k];
        }
        keys
    }

    /// What to add to a key for the middle of its own column of three cells, and of those that
    /// follow.
    #[inline(always)]
    pub fn columns(&self) -> impl Iterator<Item = u32> {
        let (x, z) = (self.strides[0], self.strides[D - 1]);
        let all = if D == 2 { [0, x, 0, 0, 0] } else { [0, z, x - z, x, x + z] };
        all.into_iter().take(if D == 2 { 2 } else { 5 })
    }

    /// The least and greatest corner of the cell that holds a point.
    pub fn around(&self, at: [f32; D]) -> [[f32; D]; 2] {
        [-0.5, 0.5].map(|way| {
            from_fn(|k| {
                ((at[k] * self.per_unit[k].abs()).round_ties_even() + way) / self.per_unit[k].abs()
            })
        })
    }
}
