//! The scratch buffers that every query reuses.

use super::contact_point::{Candidate, ManifoldPoint, PointMatch};
use crate::bvh::axis_extents::AxisExtents;
use crate::bvh::buffers::Traverser;
use crate::bvh::counts::TestCounts;
use crate::bvh::front::FrontNode;
use crate::bvh::pair::{FaceVisitor, SurfacePair};
use crate::bvh::two_trees::Order;
use crate::math::Vec3;
use crate::math::simd::{self, Level};

/// Buffers, each of which is allocated when it is first needed, and a count of the work done.
pub struct Context {
    pub counts: TestCounts,
    pub(crate) traverser: Traverser,
    pub(crate) front_stack: Vec<FrontNode>,
    pub(crate) extents: AxisExtents,
    /// For a traversal that runs within another.
    pub(crate) inner_stack: Vec<(f32, u32)>,
    /// A winding number per vertex, all zero between queries.
    pub(crate) windings: Vec<i32>,
    pub(crate) manifold: Option<Box<ManifoldBuffers>>,
}

/// The buffers of a search for contact points.
#[derive(Default)]
pub(crate) struct ManifoldBuffers {
    pub candidates: Vec<Candidate>,
    /// Where an edge of one mesh passes through a face of the other.
    pub piercings: Vec<Vec3>,
    /// The tracked points of the last search, with their indices.
    pub previous: Vec<(usize, ManifoldPoint)>,
    pub matches: Vec<PointMatch>,
}

impl Default for Context {
    fn default() -> Self {
        Self::at_level(simd::level())
    }
}

impl Context {
    pub fn at_level(level: Level) -> Self {
        Self {
            counts: TestCounts::default(),
            traverser: Traverser::at_level(level),
            front_stack: Vec::new(),
            extents: AxisExtents::default(),
            inner_stack: Vec::new(),
            windings: Vec::new(),
            manifold: None,
        }
    }

    /// Visits the pairs of faces that may intersect, and returns whether `visit` stopped the search.
    /// Returns `None` if a plane separates the surfaces.
    #[inline]
    pub(crate) fn search(&mut self, pair: &SurfacePair, visit: FaceVisitor) -> Option<bool> {
        self.traverser.search(pair, Order::Repeatable, &mut self.counts, visit)
    }
}
