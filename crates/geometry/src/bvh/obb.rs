//! Fits an oriented bounding box (OBB) around a set of triangles.

use nalgebra::{Matrix3, Vector3};
use parry3d::glamx::Vec3A;

use super::tree::{Leaf, NO_FACE};
use crate::math::simd::{self, *};

pub(crate) type Corners = [Vector3<f32>; 3];

#[derive(Clone, Copy)]
pub(crate) struct Obb {
    pub center: Vector3<f32>,
    /// One axis per row.
    pub axes: Matrix3<f32>,
    pub half: Vector3<f32>,
}

impl Obb {
    /// The smaller of two OBBs: along the principal axes, which suits curved surfaces, and along
    /// the mesh's own, which suits machined parts.
    pub fn around(triangles: &[Corners]) -> Self {
        let principal = Self::along(principal_axes(triangles), triangles);
        let axis_aligned = Self::along(Matrix3::identity(), triangles);
        if principal.area() < axis_aligned.area() { principal } else { axis_aligned }
    }

    /// The same for the triangles of some leaves. With no fused multiply, every instruction set gives one tree.
    pub fn around_leaves(leaves: &[Leaf]) -> Self {
        dispatch!(simd::level(), simd => {
            let axes = eigenvectors(&covariance_of_leaves(simd, leaves));
            let [principal, axis_aligned] = Self::along_leaves(simd, axes, leaves);
            if principal.area() < axis_aligned.area() { principal } else { axis_aligned }
        })
    }

    /// Along some axes, and along the mesh's own.
    #[inline(always)]
    fn along_leaves<S: Simd>(simd: S, axes: Matrix3<f32>, leaves: &[Leaf]) -> [Self; 2] {
        let [x, y, z] = Vec3x8::splat_three(simd, &axes.into());
        let (mut low, mut high) =
            ([Vec3x8::splat(simd, [f32::MAX; 3]); 2], [Vec3x8::splat(simd, [f32::MIN; 3]); 2]);
        for leaf in leaves {
            for corner in &leaf.corners {
                let point @ Vec3x8([a, b, c]) = Vec3x8::load(simd, corner);
                let rotated = Vec3x8([
                    x.0[0] * a + y.0[0] * b + z.0[0] * c,
                    x.0[1] * a + y.0[1] * b + z.0[1] * c,
                    x.0[2] * a + y.0[2] * b + z.0[2] * c,
                ]);
                (low, high) = (
                    [low[0].min(rotated), low[1].min(point)],
                    [high[0].max(rotated), high[1].max(point)],
                );
            }
        }
        let mut ends = [[Vector3::zeros(); 2]; 2];
        for (at, k) in (0..6).map(|it| (it / 3, it % 3)) {
            (ends[at][0][k], ends[at][1][k]) =
                (low[at].0[k].reduce_min(), high[at].0[k].reduce_max());
        }
        [Self::between(axes, ends[0]), Self::between(Matrix3::identity(), ends[1])]
    }

    /// From the least and the greatest coordinates along its axes.
    #[inline(always)]
    fn between(axes: Matrix3<f32>, [low, high]: [Vector3<f32>; 2]) -> Self {
        Self { center: axes.tr_mul(&((low + high) / 2.0)), axes, half: (high - low) / 2.0 }
    }

    /// This OBB, or a smaller one in the frames of the largest triangle, which suit long and flat
    /// ones.
    pub fn or_along_largest(self, triangles: &[Corners]) -> Self {
        let normal = |[a, b, c]: &Corners| (b - a).cross(&(c - a));
        let sized = triangles.iter().map(|triangle| (normal(triangle).norm_squared(), triangle));
        let (_, largest) = sized.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a triangle");
        let [a, b, c] = largest.map(|corner| corner.cast::<f64>());
        let frames = [b - a, c - b, a - c].into_iter().filter_map(|edge| {
            let along = edge.try_normalize(0.0)?;
            let up = (b - a).cross(&(c - a)).try_normalize(0.0)?;
            let axes = Matrix3::from_columns(&[along, up.cross(&along), up]);
            axes.is_orthogonal(1e-9).then(|| Self::along(axes.transpose().cast(), triangles))
        });
        frames.fold(self, |best, next| if next.area() < best.area() { next } else { best })
    }

    /// Rotates this OBB about each of its axes, by ever smaller angles, wherever that shrinks it.
    pub fn polished(mut self, triangles: &[Corners]) -> Self {
        let mut axes = self.axes.cast::<f64>();
        // Half-angle tangents, from about 23 degrees down to 3.
        for (tangent, k) in
            [0.2, 0.1, 0.05, 0.025].into_iter().flat_map(|it| [0, 1, 2].map(|k| (it, k)))
        {
            for tangent in [tangent, -tangent] {
                let [cosine, sine] = [1.0 - tangent * tangent, 2.0 * tangent]
                    .map(|it: f64| it / (1.0 + tangent * tangent));
                let i = (k + 1) % 3;
                let j = (k + 2) % 3;
                let mut turned = axes;
                turned.set_row(i, &(axes.row(i) * cosine + axes.row(j) * sine));
                turned.set_row(j, &(axes.row(j) * cosine - axes.row(i) * sine));
                let next = Self::along(turned.cast(), triangles);
                if next.area() < self.area() {
                    (self, axes) = (next, turned);
                    break;
                }
            }
        }
        self
    }

    fn along(axes: Matrix3<f32>, triangles: &[Corners]) -> Self {
        // parry's four-lane vectors make this loop, the bulk of a tree's cost, one SIMD step per
        // vertex.
        let [x, y, z] = [0, 1, 2].map(|k| Vec3A::from_array(axes.column(k).into()));
        let (mut low, mut high) = (Vec3A::MAX, Vec3A::MIN);
        for corner in triangles.as_flattened() {
            let rotated = x * corner.x + y * corner.y + z * corner.z;
            (low, high) = (low.min(rotated), high.max(rotated));
        }
        Self::between(axes, [low, high].map(|end| Vector3::from(end.to_array())))
    }

    pub fn area(&self) -> f32 {
        self.half.dot(&self.half.yzx())
    }
}

fn principal_axes(triangles: &[Corners]) -> Matrix3<f32> {
    // A few dozen triangles find the axes as well as a million do.
    let sample = || triangles.iter().step_by(triangles.len().div_ceil(64)).flatten();
    let mean = sample().sum::<Vector3<f32>>() / sample().count() as f32;
    let offsets = sample().map(|corner| (corner - mean).cast::<f64>());
    let covariance: Matrix3<f64> = offsets.map(|offset| offset * offset.transpose()).sum();
    eigenvectors(&covariance)
}

/// Of the corners of a sample of the leaves, times their number.
#[inline(always)]
fn covariance_of_leaves<S: Simd>(simd: S, leaves: &[Leaf]) -> Matrix3<f64> {
    let origin = Vec3x8::pick(simd, &leaves[0].corners[0], 0);
    let mut sums = [f32x8::splat(simd, 0.0); 10];
    for leaf in leaves.iter().step_by(leaves.len().div_ceil(32)) {
        let is_used = u32x8::load_array_ref(simd, &leaf.faces).simd_ne(NO_FACE);
        let weight = is_used.select(f32x8::splat(simd, 1.0), f32x8::splat(simd, 0.0));
        for corner in &leaf.corners {
            let Vec3x8([x, y, z]) = Vec3x8::load(simd, corner) - origin;
            let [x, y, z] = [x * weight, y * weight, z * weight];
            for (sum, term) in
                sums.iter_mut().zip([weight, x, y, z, x * x, y * y, z * z, x * y, y * z, z * x])
            {
                *sum += term;
            }
        }
    }
    let mut totals = [0.0; 10];
    for (total, it) in totals.iter_mut().zip(sums) {
        *total =
            f64::from(((it[0] + it[4]) + (it[2] + it[6])) + ((it[1] + it[5]) + (it[3] + it[7])));
    }
    let [count, x, y, z, xx, yy, zz, xy, yz, zx] = totals;
    let sum = Vector3::new(x, y, z);
    Matrix3::new(xx, xy, zx, xy, yy, yz, zx, yz, zz) - sum * sum.transpose() / count
}

/// Orthonormal rows that are near the eigenvectors of a covariance. Powers of its adjugate give the least,
/// and the other two have a closed form in the plane across that.
#[inline(always)]
fn eigenvectors(covariance: &Matrix3<f64>) -> Matrix3<f32> {
    let scaled = covariance / covariance.trace() + Matrix3::from_diagonal_element(1e-7);
    let [a, b, c] = [0, 1, 2].map(|k| Vector3::from(scaled.column(k)));
    let mut power = Matrix3::from_columns(&[b.cross(&c), c.cross(&a), a.cross(&b)]);
    for _ in 0..3 {
        power = power * power;
    }
    let normal = Vector3::from(power.column(power.diagonal().imax())).normalize();
    let u = normal.cross(&Vector3::ith(normal.iamin(), 1.0)).normalize();
    let v = normal.cross(&u);
    let (difference, twice_mixed) =
        (u.dot(&(scaled * u)) - v.dot(&(scaled * v)), 2.0 * u.dot(&(scaled * v)));
    let along =
        difference.abs() + (difference * difference + twice_mixed * twice_mixed).sqrt() + 1e-100;
    let first =
        if difference >= 0.0 { u * along + v * twice_mixed } else { u * twice_mixed + v * along }
            .normalize();
    let axes = Matrix3::from_columns(&[first, normal.cross(&first), normal]).transpose();
    // Culling is only safe if the axes are orthogonal.
    let is_orthogonal = (axes * axes.transpose() - Matrix3::identity()).norm_squared() < 1e-18;
    if is_orthogonal { axes.cast() } else { Matrix3::identity() }
}
