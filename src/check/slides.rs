//! What the pictures of a check show, frame by frame.

use std::sync::Arc;

use geometry::math::pose::Pose;
use geometry::shape::mesh::Mesh;
use nalgebra::Matrix3;

use super::finding::{Finding, PartIndices};

/// Gives a part's pose from its index, a frame's index, and a time from 0 at that frame to 1 at the next.
type PoseAt<'a> = Box<dyn Fn(usize, usize, f64) -> Pose + 'a>;

pub(crate) struct Slides<'a> {
    /// Each part's name and mesh.
    pub parts: Vec<(String, Arc<Mesh>)>,
    pub pose: PoseAt<'a>,
    /// Each frame's number, and its findings with the worst first.
    pub numbers: Vec<u64>,
    pub findings: Vec<Vec<(PartIndices, Finding)>>,
    /// The rotation after which y is up.
    pub upright: Matrix3<f64>,
}
