//! A part: an instance of a shape, in its place.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::query::offset::offset;
use geometry::shape::mesh::Mesh;
use geometry::shape::mesh::sag::Faceting;

/// What the instances of a part share.
pub(crate) struct PartShape {
    pub mesh: Arc<Mesh>,
    pub(super) faceting: Faceting,
    /// By the bits of their depth.
    insets: Mutex<HashMap<u64, Arc<[Mesh]>>>,
}

pub(crate) struct Part {
    pub name: String,
    pub shape: Arc<PartShape>,
    /// Where its file puts it.
    pub placement: Pose,
    /// How far its export may have moved a vertex, apart from the rounding of its placement.
    pub(super) rounding: f64,
    /// Its node in the assembly.
    pub(super) node: usize,
    /// Whether it is of the second set.
    pub(super) is_against: bool,
}

impl PartShape {
    pub fn new(mesh: Mesh, faceting: Faceting) -> Arc<Self> {
        Arc::new(Self { mesh: mesh.into(), faceting, insets: Mutex::default() })
    }

    /// The surface moved inwards by `depth`. A shape that is not a solid gives two meshes, one offset to
    /// each side.
    pub(super) fn insets(&self, depth: f64) -> Arc<[Mesh]> {
        let kept = || self.insets.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(insets) = kept().get(&depth.to_bits()) {
            return insets.clone();
        }
        // Not under the lock, since building a mesh runs other tasks.
        let ways = [false, true].into_iter().take(if self.mesh.is_closed() { 1 } else { 2 });
        let insets = ways.map(|is_reversed| offset(&self.mesh, self.faceting, depth, is_reversed));
        let insets = insets.collect();
        kept().entry(depth.to_bits()).or_insert(insets).clone()
    }
}

impl Part {
    pub fn mesh(&self) -> &Mesh {
        &self.shape.mesh
    }

    /// The diameter of its bounding sphere.
    pub fn size(&self) -> f64 {
        2.0 * self.mesh().radius
    }

    /// A bound on how far it reaches from a point, where its file puts it.
    pub(super) fn reach_from(&self, point: &Vec3) -> f64 {
        let center = Vec3::from(self.placement.transform_point(self.mesh().center.into()));
        (center - point).norm() + self.mesh().radius
    }
}
