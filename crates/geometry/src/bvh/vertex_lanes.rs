//! A small mesh's vertices in SIMD lanes. Scanning them all is quicker than searching its BVH.

use nalgebra::Vector3;

use crate::math::simd::*;

/// Scanning more vertices than this is slower than searching the BVH. It is a power of two.
const MAX_SCANNED: u32 = 1024;

/// In the mesh's unit frame. The last vertex fills the last block.
pub(crate) struct VertexLanes(Box<[[Lanes; 3]]>);

/// A vertex that is farthest along a direction, to within [`VertexLanes::ERROR`].
pub(crate) struct Farthest {
    pub lane: usize,
    pub extent: f32,
    /// The greatest extent of any other lane.
    pub rival: f32,
}

impl VertexLanes {
    /// By how much [`farthest`](Self::farthest) may be off, per unit of its direction's length.
    pub const ERROR: f32 = MAX_SCANNED as f32 * f32::EPSILON * 1.1;

    /// There are none for a large mesh.
    pub fn of(vertices: &[Vector3<f32>]) -> Option<Self> {
        let block = |some: &[Vector3<f32>]| {
            [0, 1, 2].map(|k| std::array::from_fn(|lane| some[lane.min(some.len() - 1)][k]))
        };
        (vertices.len() <= MAX_SCANNED as usize)
            .then(|| Self(vertices.chunks(LANES).map(block).collect()))
    }

    pub fn len(&self) -> usize {
        self.0.len() * LANES
    }

    #[inline(always)]
    pub fn vertex(&self, lane: usize) -> [f32; 3] {
        let [x, y, z] = &self.0[lane / LANES];
        [x[lane % LANES], y[lane % LANES], z[lane % LANES]]
    }

    #[inline(always)]
    pub fn farthest<S: Simd>(&self, simd: S, direction: [f32; 3]) -> Farthest {
        let direction = Vec3x8::splat(simd, direction);
        let [mut best, mut second] = [f32x8::splat(simd, f32::MIN); 2];
        let mut indices = u32x8::from_fn(simd, |lane| lane as u32);
        for block in &self.0 {
            // Each extent carries its index in its lowest bits, so one maximum finds both.
            let bits: u32x8<S> = Vec3x8::load(simd, block).dot(direction).bitcast();
            let extents: f32x8<S> = ((bits & !(MAX_SCANNED - 1)) | indices).bitcast();
            (best, second) = (best.max(extents), second.max(best.min(extents)));
            indices += LANES as u32;
        }
        let extent = best.reduce_max();
        let rival = best.simd_eq(extent).select(second, best).reduce_max();
        Farthest { lane: (extent.to_bits() % MAX_SCANNED) as usize, extent, rival }
    }

    /// Visits in order the lanes that are at least `limit` along a direction.
    #[inline(always)]
    pub fn beyond<S: Simd>(
        &self,
        simd: S,
        direction: [f32; 3],
        limit: f32,
        mut visit: impl FnMut(usize),
    ) {
        let direction = Vec3x8::splat(simd, direction);
        for (first, blocks) in (0..).step_by(64).zip(self.0.chunks(64 / LANES)) {
            let mut lanes = 0;
            for (index, block) in blocks.iter().enumerate() {
                let extents = Vec3x8::load(simd, block).dot(direction);
                lanes |= extents.simd_ge(limit).to_bitmask() << (index * LANES);
            }
            set_bits(lanes).for_each(|lane| visit(first + lane));
        }
    }
}
