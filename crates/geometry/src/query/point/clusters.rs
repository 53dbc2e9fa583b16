//! The closest points for a large batch, with no tree.
//!
//! The points are split into ever smaller clusters along a Z-order curve. Each cluster keeps only
//! those of its parent's triangles that can be nearest to some point of its AABB, so a point ends up
//! scanning a few dozen, eight at a time.

use rayon::prelude::*;

use super::nearest::closest_point;
use crate::math::aabb::Aabb;
use crate::math::simd::{self, *};
use crate::math::{Triangle, Vec3};
use crate::query::context::Context;
use crate::query::on_face::{OnFace, keep_nearer};
use crate::shape::mesh::Mesh;
use crate::triangle::distance::on_face;
use crate::triangle::frame::TriangleFrame;

/// A cluster of this many points is not split.
const CLUSTER_SIZE: usize = 20;
/// With more triangles than this per point, to prepare or to scan, a search of the BVH is faster.
const MAX_PREPARED: usize = 8;
const MAX_SCANNED: usize = 600;
const TASK_SIZE: usize = 2048;
/// A key is 14 bits of Z-order per axis, and then an index.
const INDEX_BITS: u32 = 22;
/// Beyond this many radii, squares could overflow in f32.
const FAR: f64 = 1e9;

/// Three axes, the origin along each, the base's length, the apex, the inverse squares of the other
/// two edges, and the bits of the face's number.
const COLUMNS: usize = 18;

/// Triangles in the mesh's unit frame, each in the coordinates of its own plane, in blocks of eight.
#[derive(Default)]
struct Candidates {
    blocks: Vec<[Lanes; COLUMNS]>,
    count: usize,
}

/// Answers each run of nearby points, given their closest points, and returns the answers in order.
pub(crate) fn closest_points<T: Copy + Default + Send>(
    mesh: &Mesh,
    points: &[[f64; 3]],
    answer: impl Fn(&mut Context, &[Vec3], &[OnFace], &mut [T]) + Sync,
) -> Vec<T> {
    let mut answers = vec![T::default(); points.len()];
    let all = (mesh.faces.len() <= MAX_PREPARED * points.len()).then(|| Candidates::of(mesh));
    let faces: Vec<_> =
        all.iter().flat_map(|_| mesh.corners().map(|it| TriangleFrame::of(&it))).collect();
    for (points, answers) in points.chunks(1 << INDEX_BITS).zip(answers.chunks_mut(1 << INDEX_BITS))
    {
        let grid = ZOrderGrid::around(points);
        let mut keys: Vec<u64> =
            points.iter().zip(0..).map(|(point, index)| grid.key(point) | index).collect();
        keys.par_sort_unstable();
        let mut found = vec![T::default(); points.len()];
        let job = ClusterSearch { mesh, faces: &faces, points, grid, answer: &answer };
        job.split(
            Cluster { keys: &keys, answers: &mut found },
            all.as_ref(),
            &mut ClusterBuffers::default(),
        );
        keys.iter().zip(found).for_each(|(&key, found)| answers[index(key)] = found);
    }
    answers
}

fn index(key: u64) -> usize {
    key as usize % (1 << INDEX_BITS)
}

/// The cells of the Z-order curve.
struct ZOrderGrid {
    origin: [f64; 3],
    cells_per_unit: f64,
}

impl ZOrderGrid {
    fn around(points: &[[f64; 3]]) -> Self {
        let bounds = Aabb::around(points.iter().copied());
        Self { origin: bounds.min, cells_per_unit: 16383.0 / bounds.longest_side().max(1e-290) }
    }

    #[inline]
    fn cell(&self, point: &[f64; 3], axis: usize) -> u16 {
        ((point[axis] - self.origin[axis]) * self.cells_per_unit) as u16
    }

    #[inline]
    fn key(&self, point: &[f64; 3]) -> u64 {
        let spread = |axis: usize| {
            let steps = [
                (16, 0xFF00_00FF),
                (8, 0xF0_0F00_F00F),
                (4, 0xC30_C30C_30C3),
                (2, 0x2492_4924_9249),
            ];
            steps
                .iter()
                .fold(u64::from(self.cell(point, axis)), |bits, (shift, mask): &(u32, u64)| {
                    (bits | bits << shift) & mask
                })
        };
        (spread(0) << 2 | spread(1) << 1 | spread(2)) << INDEX_BITS
    }

    /// An AABB around all the points whose keys differ from this one's in no higher bit than
    /// `differing`.
    fn block(&self, point: &[f64; 3], differing: u64) -> Aabb {
        let free = (64 - differing.leading_zeros()).saturating_sub(INDEX_BITS);
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let span = 1 << ((free + axis as u32) / 3);
            let first = f64::from(self.cell(point, axis) / span * span);
            [first - 0.5, first + f64::from(span) + 0.5]
                .map(|cell| self.origin[axis] + cell / self.cells_per_unit)
        });
        Aabb::new([x[0], y[0], z[0]], [x[1], y[1], z[1]]).inflated(0.0)
    }
}

struct Cluster<'a, T> {
    keys: &'a [u64],
    answers: &'a mut [T],
}

#[derive(Default)]
struct ClusterBuffers {
    context: Context,
    points: Vec<Vec3>,
    found: Vec<OnFace>,
    spare: Vec<Candidates>,
    /// For each block of candidates: their distances, then the vectors from them.
    measured: Vec<[Lanes; 4]>,
}

struct ClusterSearch<'a, F> {
    mesh: &'a Mesh,
    faces: &'a [TriangleFrame],
    points: &'a [[f64; 3]],
    grid: ZOrderGrid,
    answer: &'a F,
}

impl<F: Sync> ClusterSearch<'_, F> {
    fn split<T: Send>(
        &self,
        cluster: Cluster<T>,
        parents: Option<&Candidates>,
        buffers: &mut ClusterBuffers,
    ) where
        F: Fn(&mut Context, &[Vec3], &[OnFace], &mut [T]),
    {
        let Cluster { mut keys, mut answers } = cluster;
        let count = keys.len();
        let differing = keys[0] ^ keys[keys.len() - 1];
        let is_last = count <= CLUSTER_SIZE;
        buffers.points.clear();
        if is_last {
            buffers.points.extend(keys.iter().map(|&key| Vec3::from(self.points[index(key)])));
        }
        let parents = parents.filter(|parents| parents.count <= MAX_SCANNED * count);
        let own = parents.filter(|_| count > 2).and_then(|parents| {
    let bounds = match is_last {
        true => Aabb::around(buffers.points.iter().map(|&point| point.into())),
        false => self.grid.block(&self.points[index(keys[0])], differing),
    };
dispatch!(simd::level(), simd => parents.near(simd, self.mesh, &bounds, &mut buffers.measured, buffers.spare.pop().unwrap_or_default()))
        });
        let candidates = own.as_ref().or(parents);
        if is_last {
            let ClusterBuffers { context, points, found, measured, spare } = buffers;
            let candidates = candidates.filter(|it| it.count <= MAX_SCANNED);
            found.clear();
            dispatch!(simd::level(), simd => for point in points.iter() {
                let scanned = match candidates {
                    Some(candidates) => candidates.closest(simd, self.mesh, self.faces, point, measured),
                    None => None,
                };
                found.extend(scanned.or_else(|| closest_point(self.mesh, point, f64::INFINITY, context)));
            });
            spare.extend(own);
            return (self.answer)(context, points, found, answers);
        }
        // Into octants, or fewer parts if that is enough. Equal codes split by index.
        let bits = (count / CLUSTER_SIZE).ilog2().min(2);
        let shift = differing.ilog2().saturating_sub(bits);
        let is_large = count > TASK_SIZE;
        let parts = std::iter::from_fn(|| {
            let part = keys.first()? >> shift;
            let size = ..keys.partition_point(|key| key >> shift == part);
            Some(Cluster { keys: keys.split_off(size)?, answers: answers.split_off_mut(size)? })
        });
        if is_large {
            let parts: Vec<_> = parts.collect();
            parts.into_par_iter().for_each_init(ClusterBuffers::default, |own, part| {
                self.split(part, candidates, own)
            });
        } else {
            parts.for_each(|part| self.split(part, candidates, buffers));
        }
        buffers.spare.extend(own);
    }
}

/// A point in a mesh's unit frame, and the margin for rounding out to `extent` beyond it.
#[inline(always)]
fn in_unit_frame(mesh: &Mesh, point: &Vec3, extent: f64) -> Option<([f32; 3], f32)> {
    let local = (point - mesh.center) / mesh.radius;
    let reach = local.amax() + extent;
    (reach < FAR)
        .then(|| (local.cast::<f32>().into(), (mesh.margin() / mesh.radius + 2e-6 * reach) as f32))
}

impl Candidates {
    /// Moves up to eight packed triangles to the end of the list. Spare blocks stay allocated.
    #[inline(always)]
    fn take_block<S: Simd>(
        &mut self,
        simd: S,
        packed: &mut [[f32; 2 * LANES]; COLUMNS],
        count: usize,
    ) {
        if self.blocks.len() == self.count / LANES {
            self.blocks.push([[0.0; LANES]; COLUMNS]);
        }
        for (lanes, packed) in self.blocks[self.count / LANES].iter_mut().zip(packed) {
            f32x8::from_slice(simd, &packed[..LANES]).store_array(lanes);
            f32x8::from_slice(simd, &packed[LANES..]).store_slice(&mut packed[..LANES]);
        }
        self.count += count;
    }

    fn of(mesh: &Mesh) -> Self {
        let count = mesh.faces.len();
        let mut blocks = vec![[[0.0; LANES]; COLUMNS]; count.div_ceil(LANES)];
        for (face, triangle) in mesh.corners().enumerate() {
            let row = row(&triangle.map(|corner| (corner - mesh.center) / mesh.radius));
            let values =
                row.map(|value| value as f32).into_iter().chain([f32::from_bits(face as u32)]);
            blocks[face / LANES]
                .iter_mut()
                .zip(values)
                .for_each(|(lanes, value)| lanes[face % LANES] = value);
        }
        Self { blocks, count }
    }

    /// Fills `measured` with the distances to a point, and the vectors too if they are wanted.
    /// Returns the least distance.
    #[inline(always)]
    fn measure<S: Simd, const VECTORS: bool>(
        &self,
        simd: S,
        point: [f32; 3],
        measured: &mut Vec<[Lanes; 4]>,
    ) -> f32 {
        let point = Vec3x8::splat(simd, point);
        let far = f32x8::splat(simd, f32::MAX);
        let mut least = far;
        measured.resize(measured.len().max(self.count.div_ceil(LANES)), Default::default());
        for ((first, block), out) in (0..self.count).step_by(LANES).zip(&self.blocks).zip(measured)
        {
            let threes = block.as_chunks::<3>().0;
            let axes = [
                Vec3x8::load(simd, &threes[0]),
                Vec3x8::load(simd, &threes[1]),
                Vec3x8::load(simd, &threes[2]),
            ];
            let [x, y, z] = (point.along(&axes) - Vec3x8::load(simd, &threes[3])).0;
            let [base, apex_x, apex_y] = Vec3x8::load(simd, &threes[4]).0;
            let (mut across, mut up) = (x - x.max(0.0).min(base), y);
            let mut square = across * across + up * up;
            for (x, apex_x, column) in [(x, apex_x, 15), (x - base, apex_x - base, 16)] {
                let along =
                    ((x * apex_x + y * apex_y) * load(simd, &block[column])).max(0.0).min(1.0);
                let (u, v) = (x - along * apex_x, y - along * apex_y);
                let is_nearer = (u * u + v * v).simd_lt(square);
                (across, up) = (is_nearer.select(u, across), is_nearer.select(v, up));
                square = square.min(u * u + v * v);
            }
            let is_above = y.simd_gt(0.0)
                & (x * apex_y).simd_gt(y * apex_x)
                & ((x - base) * apex_y).simd_lt(y * (apex_x - base));
            let zero = f32x8::splat(simd, 0.0);
            let is_used = mask32x8::from_bitmask(simd, first_lanes(self.count - first));
            let distance = is_used.select((is_above.select(zero, square) + z * z).sqrt(), far);
            least = least.min(distance);
            distance.store_array(&mut out[0]);
            for k in 0..if VECTORS { 3 } else { 0 } {
                (is_above.select(zero, across * axes[0].0[k] + up * axes[1].0[k])
                    + z * axes[2].0[k])
                    .store_array(&mut out[k + 1]);
            }
        }
        least.reduce_min()
    }

    /// Keeps the triangles that may be nearest to some point of an AABB.
    ///
    /// The distance to a triangle is convex, so it is at least its tangent at the centre. The
    /// distance to the point nearest the centre exceeds its own tangent by at most r² / 2d.
    #[inline(always)]
    fn near<S: Simd>(
        &self,
        simd: S,
        mesh: &Mesh,
        bounds: &Aabb,
        measured: &mut Vec<[Lanes; 4]>,
        mut kept: Self,
    ) -> Option<Self> {
        let half = Vec3::from(bounds.sides()) / (2.0 * mesh.radius);
        let (center, margin) = in_unit_frame(mesh, &bounds.center().into(), half.amax())?;
        let least = self.measure::<S, true>(simd, center, measured);
        let radius = half.norm() as f32;
        let measured = &measured[..self.count.div_ceil(LANES)];
        let mut gradient = Vec3x8::splat(simd, [0.0; 3]);
        for [distances, vectors @ ..] in measured {
            if let Some(lane) = set_bits(load(simd, distances).simd_eq(least).to_bitmask()).next() {
                gradient = Vec3x8::pick(simd, vectors, lane).normalized();
            }
        }
        // Close to the surface the gradients are too uncertain, and the radius alone decides.
        let bend = if 4.0 * least > radius + margin {
            radius * radius / (2.0 * least)
        } else {
            2.0 * radius
        };
        let half = Vec3x8::splat(simd, half.cast::<f32>().into());
        // Lanes are packed here until they fill a block.
        let mut packed = [[0.0; 2 * LANES]; COLUMNS];
        let mut filled = 0;
        kept.count = 0;
        for (block, [distances, vectors @ ..]) in self.blocks.iter().zip(measured) {
            let slope = (Vec3x8::load(simd, vectors).normalized() - gradient).abs().dot(half);
            let limit = (slope + bend).min(2.0 * radius) + (least + 4.0 * margin);
            let lanes = load(simd, distances).simd_le(limit).to_bitmask();
            if lanes == 0 {
                continue;
            }
            for (column, packed) in block.iter().zip(&mut packed) {
                append(load(simd, column), lanes, &mut packed[filled % LANES..]);
            }
            filled += lanes.count_ones() as usize;
            if filled >= LANES {
                kept.take_block(simd, &mut packed, LANES);
                filled -= LANES;
            }
        }
        if filled > 0 {
            kept.take_block(simd, &mut packed, filled);
        }
        Some(kept)
    }

    #[inline(always)]
    fn closest<S: Simd>(
        &self,
        simd: S,
        mesh: &Mesh,
        faces: &[TriangleFrame],
        to: &Vec3,
        measured: &mut Vec<[Lanes; 4]>,
    ) -> Option<OnFace> {
        let (local, margin) = in_unit_frame(mesh, to, 0.0)?;
        let cutoff = self.measure::<S, false>(simd, local, measured) + margin;
        let mut best = None;
        let mut limit = f64::INFINITY;
        for (first, blocks) in
            (0..).step_by(64).zip(measured[..self.count.div_ceil(LANES)].chunks(LANES))
        {
            let mut near = 0;
            for (shift, block) in (0..).step_by(LANES).zip(blocks) {
                near |= load(simd, &block[0]).simd_le(cutoff).to_bitmask() << shift;
            }
            for at in set_bits(near) {
                let face = self.blocks[(first + at) / LANES][COLUMNS - 1][at % LANES].to_bits();
                let point = on_face(simd, to, &mesh.triangle(face), &faces[face as usize]);
                keep_nearer(
                    &mut best,
                    &mut limit,
                    OnFace { face, point, distance: (point - to).norm() },
                );
            }
        }
        best
    }
}

/// All but the last column of a triangle.
fn row(triangle: &Triangle) -> [f64; COLUMNS - 1] {
    let TriangleFrame { origin, axes: [base, height], apex, .. } = TriangleFrame::of(triangle);
    let u = base.try_normalize(1e-100).unwrap_or(Vec3::x());
    let normal = u.cross(&height).try_normalize(1e-100).filter(|_| base != Vec3::zeros());
    let w = normal.unwrap_or_else(|| u.cross(&Vec3::ith(u.iamin(), 1.0)).normalize());
    let v = w.cross(&u);
    let length = base.norm();
    let (x, y) = if length > 0.0 { (apex * length, height.norm()) } else { (0.0, 0.0) };
    let inverse = |x: f64| 1.0 / (x * x + y * y).max(1e-20);
    let along = |axis: &Vec3| origin.dot(axis);
    [
        u.x,
        u.y,
        u.z,
        v.x,
        v.y,
        v.z,
        w.x,
        w.y,
        w.z,
        along(&u),
        along(&v),
        along(&w),
        length,
        x,
        y,
        inverse(x),
        inverse(x - length),
    ]
}
