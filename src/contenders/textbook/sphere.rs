//! `sphere-tree`: the cheapest overlap test, and the loosest fit.

use geometry::bvh::recording::Outline;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::query::pair::MeshPair;

use super::bvh::Volume;

pub(crate) struct Sphere {
    center: Vec3,
    radius: f64,
}

impl Volume for Sphere {
    /// Centred on the points' AABB, which is simple but not always the smallest.
    fn around(points: &[Vec3]) -> Self {
        let center = Vec3::from(Aabb::around(points.iter().map(|&point| point.into())).center());
        let radius = points.iter().map(|point| (point - center).norm()).fold(0.0, f64::max);
        Self { center, radius }
    }

    fn size(&self) -> f64 {
        self.radius
    }

    fn overlaps(&self, other: &Self, pair: &MeshPair, margin: f64) -> bool {
        let radii = self.radius + other.radius * pair.scale + margin;
        (pair.to_a(&other.center) - self.center).norm_squared() <= radii * radii
    }

    fn outline(&self) -> Outline {
        Outline::Sphere { center: self.center, radius: self.radius }
    }
}
