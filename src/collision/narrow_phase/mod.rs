//! Narrow phases: whether two objects whose AABBs overlap are really in contact, and where.

mod brute;
mod closest;
mod containment;
pub(crate) mod continuous;
mod crossing;
pub(crate) mod curve_normals;
mod curves;
mod detector;
mod gjk;
mod kind;
pub(crate) mod manifold;
mod model;
mod overlap;
mod pair;
mod parry;
mod penetration;
mod points;
mod reference;
mod scratch_pool;
mod self_intersection;
mod slide;
mod surfaces;
#[cfg(test)]
mod tests;
mod textbook;
pub(crate) mod traversal;
mod triangle;
mod tuned;

pub(crate) use closest::{ClosestPoints, crossing_segment, normal, shared_point};
pub(crate) use detector::Detector;
pub(crate) use kind::NarrowPhaseKind;
pub(crate) use model::Model;
pub(crate) use pair::MeshPair;
pub(crate) use parry::ParryMesh;
pub(crate) use points::{OnFace, closest_points, signed_distances};
pub(crate) use reference::reference_relation;
pub(crate) use scratch_pool::{ScratchGuard, ScratchPool};
pub(crate) use self_intersection::overlapping_pieces;
pub(crate) use tuned::{Goal, Memory, Scratch};

/// The spatial relation between two meshes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relation {
    /// They share no point.
    Apart,
    /// The surfaces cross or touch.
    Crossing,
    /// The surfaces are apart, but a connected component of one mesh is within the other, which is
    /// closed.
    Inside,
}

/// The work done by queries. A SIMD operation counts once for each lane.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TestCounts {
    pub volumes: u64,
    pub triangles: u64,
}

impl std::ops::AddAssign for TestCounts {
    fn add_assign(&mut self, other: Self) {
        self.volumes += other.volumes;
        self.triangles += other.triangles;
    }
}
