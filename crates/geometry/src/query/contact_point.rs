//! One point of a manifold, which follows its two objects as they move.

use crate::math::Vec3;
use crate::math::pose::Pose;

/// A contact at the two objects' current poses, in world axes.
#[derive(Clone, Copy, Default)]
pub struct ContactGeometry {
    /// The offset of the point from the position of the object on `side`.
    pub arm: Vec3,
    pub side: usize,
    /// From the first object towards the second.
    pub normal: Vec3,
    /// Negative if they penetrate.
    pub separation: f64,
}

#[derive(Clone, Copy, Default)]
pub struct ManifoldPoint {
    /// The feature id, by which the point is recognised in the next search.
    pub(crate) id: u64,
    /// A point on each object's core, in that object's axes.
    pub(crate) anchors: [Vec3; 2],
    /// How far each surface is from that, along the normal.
    pub(crate) radii: [f64; 2],
    /// In the axes of the object on `face_side`.
    pub(crate) normal: Vec3,
    pub(crate) face_side: usize,
    pub contact: ContactGeometry,
}

impl ContactGeometry {
    /// From each object's position to the point, where the second is at `between` from the first.
    #[inline]
    pub fn arms(&self, between: &Vec3) -> [Vec3; 2] {
        if self.side == 0 { [self.arm, self.arm - between] } else { [self.arm + between, self.arm] }
    }
}

impl ManifoldPoint {
    #[inline]
    pub fn contact_at(&self, poses: [&Pose; 2]) -> ContactGeometry {
        let arms = [poses[0].rotation * self.anchors[0], poses[1].rotation * self.anchors[1]];
        let (normal, side) = (poses[self.face_side].rotation * self.normal, self.contact.side);
        let gap = (poses[1].position - poses[0].position) + (arms[1] - arms[0]);
        let [first, second] = self.radii;
        let arm = arms[side] + normal * [first, -second][side];
        ContactGeometry { arm, side, normal, separation: gap.dot(&normal) - (first + second) }
    }
}

/// A contact point, in the first mesh's coordinates.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    /// The feature id, which is the same whenever the same two features make the point.
    pub id: u64,
    /// On each mesh.
    pub points: [Vec3; 2],
    /// From the first mesh towards the second.
    pub normal: Vec3,
    /// Which mesh the normal turns with.
    pub face_side: usize,
    /// How far each point is from the core that it rolls about.
    pub radii: [f64; 2],
}

impl Candidate {
    /// The points on the cores.
    pub fn cores(&self) -> [Vec3; 2] {
        [self.points[0] - self.normal * self.radii[0], self.points[1] + self.normal * self.radii[1]]
    }

    pub fn separation(&self) -> f64 {
        (self.points[1] - self.points[0]).dot(&self.normal)
    }
}

/// A point of a manifold's last search, and the point of its new search that continues it. Both are
/// indices. Several old points may match one new point.
#[derive(Clone, Copy)]
pub struct PointMatch {
    pub old: usize,
    pub new: usize,
}
