//! Fits an oriented bounding box (OBB) around a set of triangles.

use nalgebra::{Matrix3, Vector3};
use parry3d::glamx::Vec3A;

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
        let [low, high] = [low, high].map(|end| Vector3::from(end.to_array()));
        Self { center: axes.tr_mul(&((low + high) / 2.0)), axes, half: (high - low) / 2.0 }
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
    let axes = covariance.try_symmetric_eigen(1e-4, 100).map(|eigen| eigen.eigenvectors);
    // Culling is only safe if the axes are orthogonal.
    axes.filter(|axes| axes.is_orthogonal(1e-9))
        .map_or_else(Matrix3::identity, |axes| axes.transpose().cast())
}
