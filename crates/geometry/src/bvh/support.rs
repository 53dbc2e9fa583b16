//! A constant-time upper bound on a mesh's support function: its extent in a given direction.
//!
//! The support function is tabulated for a lattice of directions on the faces of a cube. It is
//! convex, so interpolating between lattice points never underestimates it.

use std::hint::select_unpredictable;

use fearless_simd::f32x16;
use nalgebra::Vector3;
use parry3d::glamx::Vec3A;

use crate::math::simd::{self, *};

const CELLS: usize = 16;
const SIDE: usize = CELLS + 1;
const FACE: usize = SIDE * SIDE;
/// Vertices are taken in blocks of this many, and the blocks in this many interleaved passes.
const BLOCK: usize = 64;
const PASSES: usize = 16;

/// Two faces of the cube per axis: the positive one, then its mirror image through the origin.
pub(crate) struct SupportMap(Box<[[f32; FACE]; 6]>);

impl SupportMap {
    pub fn build(vertices: &[Vector3<f32>]) -> Self {
        let lattice = |index: usize| index as f32 * (2.0 / CELLS as f32) - 1.0;
        let us: [f32; FACE] = std::array::from_fn(|i| lattice(i % SIDE));
        let vs: [f32; FACE] = std::array::from_fn(|i| lattice(i / SIDE));
        let mut faces = Box::new([[f32::MIN; FACE]; 6]);
        for (axis, [front, back]) in faces.as_chunks_mut().0.iter_mut().enumerate() {
            // Blocks from all over come first, so that most of the later ones can raise no entry.
            let blocks =
                (0..PASSES).flat_map(|pass| vertices.chunks(BLOCK).skip(pass).step_by(PASSES));
            dispatch!(simd::level(), simd => for block in blocks {
                let mut permuted = [[0.0; 3]; BLOCK];
                let (mut least, mut most) = (Vec3A::MAX, Vec3A::MIN);
                for (to, vertex) in permuted.iter_mut().zip(block) {
                    *to = [vertex[axis], vertex[(axis + 1) % 3], vertex[(axis + 2) % 3]];
                    (least, most) = (least.min((*to).into()), most.max((*to).into()));
                }
                // The last run overlaps the one before it, as the face is no multiple of 16.
                for first in (0..FACE).step_by(16).map(|first| first.min(FACE - 16)) {
                    let run = first..first + 16;
                    let (u, v) = (f32x16::from_slice(simd, &us[run.clone()]), f32x16::from_slice(simd, &vs[run.clone()]));
                    let (mut high, mut low) = (f32x16::from_slice(simd, &front[run.clone()]), -f32x16::from_slice(simd, &back[run.clone()]));
                    let [a, b, c, d] = [u * least.y, u * most.y, v * least.z, v * most.z];
                    let (above, below) = (a.max(b) + c.max(d) + most.x, a.min(b) + c.min(d) + least.x);
                    if (above.simd_le(high) & below.simd_ge(low)).all_true() {
                        continue;
                    }
                    for &[along, by_u, by_v] in &permuted[..block.len()] {
                        // No fused multiply, so that every instruction set gives the same table.
                        let support = u * by_u + v * by_v + along;
                        (high, low) = (high.max(support), low.min(support));
                    }
                    high.store_slice(&mut front[run.clone()]);
                    (-low).store_slice(&mut back[run]);
                }
            });
        }
        Self(faces)
    }

    /// At least the greatest `vertex · direction`, up to f32 rounding. The direction is not zero.
    #[inline(always)]
    pub fn bound(&self, direction: [f32; 3]) -> f32 {
        self.bounds(direction)[0]
    }

    /// That bound, and the one in the opposite direction.
    #[inline(always)]
    pub fn bounds(&self, direction: [f32; 3]) -> [f32; 2] {
        // Selects, not branches or an indexed array: this is on every query's critical path.
        let [x, y, z] = direction.map(f32::to_bits);
        let longer = |a: u32, b: u32| a << 1 > b << 1;
        let (axis, w, u, v) = select_unpredictable(longer(y, x), (1, y, z, x), (0, x, y, z));
        let (axis, w, u, v) = select_unpredictable(longer(z, w), (2, z, x, y), (axis, w, u, v));
        let [w, u, v] = [w, u, v].map(f32::from_bits);
        let half = CELLS as f32 / 2.0;
        let (u, v) = (u * half / w + half, v * half / w + half);
        let cell = |at: f32| (at as i32).clamp(0, CELLS as i32 - 1);
        let (column, row) = (cell(u), cell(v));
        let (u, v) = (u - column as f32, v - row as f32);
        let at = row as usize * SIDE + column as usize;
        let mut bounds = [0.0; 2];
        for (bound, is_back) in bounds.iter_mut().zip([w < 0.0, w > 0.0]) {
            let face = &self.0[2 * axis + usize::from(is_back)];
            // The minimum changes nothing, but it spares the checks of the indices.
            let at = at.min(FACE - SIDE - 2);
            let near = face[at] + u * (face[at + 1] - face[at]);
            let far = face[at + SIDE] + u * (face[at + SIDE + 1] - face[at + SIDE]);
            *bound = (near + v * (far - near)) * w.abs();
        }
        bounds
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{point, rng};

    #[test]
    fn the_bound_is_never_short_and_never_far_over() {
        let rng = &mut rng(1);
        for count in [1, 4, 50, 500, 3000] {
            let vertices: Vec<_> = (0..count).map(|_| point(rng, 0.57).cast::<f32>()).collect();
            let map = SupportMap::build(&vertices);
            for trial in 0..3000 {
                let mut direction = point(rng, 1.0).cast::<f32>();
                if trial % 3 == 0 {
                    direction = direction.map(|c| (c * 1.4).round());
                }
                let Some(direction) = direction.try_normalize(1e-3) else { continue };
                let support = vertices.iter().map(|v| v.dot(&direction)).fold(f32::MIN, f32::max);
                let over = map.bound(direction.into()) - support;
                assert_eq!(map.bounds((-direction).into())[1], map.bound(direction.into()));
                assert!((-1e-6..0.07).contains(&over), "{over} along {direction}");
            }
        }
    }
}
