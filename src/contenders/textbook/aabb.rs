//! `aabb-tree`: boxes that are aligned with their own mesh's axes.

use geometry::bvh::recording::Outline;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::query::pair::MeshPair;

use super::bvh::Volume;

pub(crate) struct LocalAabb {
    center: Vec3,
    half: Vec3,
}

impl Volume for LocalAabb {
    fn around(points: &[Vec3]) -> Self {
        let aabb = Aabb::around(points.iter().map(|&point| point.into()));
        Self { center: aabb.center().into(), half: Vec3::from(aabb.sides()) / 2.0 }
    }

    fn size(&self) -> f64 {
        self.half.max()
    }

    /// The meshes are rotated against each other, so this is a separating axis test. It tries only
    /// the six face axes, which keeps a few pairs that the nine edge axes would separate.
    fn overlaps(&self, other: &Self, pair: &MeshPair, margin: f64) -> bool {
        let (between, absolute) = (pair.to_a(&other.center) - self.center, pair.rotation.abs());
        let (ours, theirs) = (self.half, other.half * pair.scale);
        (between.abs() - ours - absolute * theirs).max() <= margin
            && (pair.rotation.tr_mul(&between).abs() - absolute.tr_mul(&ours) - theirs).max()
                <= margin
    }

    fn outline(&self) -> Outline {
        Outline::Box { center: self.center, half: [0, 1, 2].map(|k| Vec3::ith(k, self.half[k])) }
    }
}
