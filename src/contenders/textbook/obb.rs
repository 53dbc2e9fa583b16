//! `obb-tree`: oriented bounding boxes and the 15-axis separating axis test, as in PQP. The fit is
//! the tightest of the three, and the test the most expensive.

use geometry::bvh::recording::Outline;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::query::pair::MeshPair;
use nalgebra::Matrix3;

use super::bvh::Volume;

pub(crate) struct Obb {
    center: Vec3,
    /// One axis per column.
    axes: Matrix3<f64>,
    half: Vec3,
}

impl Volume for Obb {
    /// Along the points' principal axes: the eigenvectors of their covariance matrix.
    fn around(points: &[Vec3]) -> Self {
        let mean = points.iter().sum::<Vec3>() / points.len() as f64;
        let covariance: Matrix3<f64> =
            points.iter().map(|point| (point - mean) * (point - mean).transpose()).sum();
        let eigenvectors = covariance.try_symmetric_eigen(1e-12, 100).map(|it| it.eigenvectors);
        let mut axes =
            eigenvectors.filter(|axes| axes.is_orthogonal(1e-14)).unwrap_or(Matrix3::identity());
        // The edge tests below assume right-handed axes.
        axes.set_column(2, &axes.column(0).cross(&axes.column(1)));
        let aabb = Aabb::around(points.iter().map(|point| axes.tr_mul(point).into()));
        Self {
            center: axes * Vec3::from(aabb.center()),
            axes,
            half: Vec3::from(aabb.sides()) / 2.0,
        }
    }

    fn size(&self) -> f64 {
        self.half.max()
    }

    /// Two boxes are apart exactly if their projections are apart on one of 15 axes.
    fn overlaps(&self, other: &Self, pair: &MeshPair, margin: f64) -> bool {
        // The other box's axes and centre, in this box's frame.
        let rotation = self.axes.tr_mul(&(pair.rotation * other.axes));
        let between = self.axes.tr_mul(&(pair.to_a(&other.center) - self.center));
        let absolute = rotation.abs();
        let ours = self.half;
        let theirs = other.half * pair.scale;

        // The three face normals of each box.
        if (between.abs() - ours - absolute * theirs).max() > margin
            || (rotation.tr_mul(&between).abs() - absolute.tr_mul(&ours) - theirs).max() > margin
        {
            return false;
        }
        // The nine cross products of our edge `i` with their edge `j`.
        for (i, i1, i2) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            for (j, j1, j2) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
                let distance = between[i2] * rotation[(i1, j)] - between[i1] * rotation[(i2, j)];
                let our_radius = ours[i1] * absolute[(i2, j)] + ours[i2] * absolute[(i1, j)];
                let their_radius = theirs[j1] * absolute[(i, j2)] + theirs[j2] * absolute[(i, j1)];
                if distance.abs() > our_radius + their_radius + margin {
                    return false;
                }
            }
        }
        true
    }

    fn outline(&self) -> Outline {
        Outline::Box {
            center: self.center,
            half: [0, 1, 2].map(|k| self.axes.column(k) * self.half[k]),
        }
    }
}
