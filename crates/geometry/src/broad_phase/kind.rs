//! The list of the built-in broad phases.

use super::adjacent_sap::AdjacentSap;
use super::algorithm::BroadPhase;
use super::all_pairs::AllPairs;
use super::auto::Auto;
use super::bvh::ParryBvh;
use super::cube_sap::CubeSap;
use super::grid::Grid;
use super::octree::Octree;
use super::sap::Sap;
use super::settings::BroadPhaseOptions;
use crate::error::Error;
use crate::named::{Named, named_enum};

named_enum! {
    /// The built-in broad phases. It parses from, and displays as, the names that scenes use.
    #[non_exhaustive]
    pub enum BroadPhaseKind {
        /// Tests every pair.
        None = "none",
        /// An octree, rebuilt for each frame.
        Octree = "octree",
        /// Sweep and prune on three axes, with every AABB in a cube of one size.
        CubeSap = "cube-sap",
        /// Sweep and prune along the axis of least overlap.
        Sap = "sap",
        /// A uniform grid, rebuilt for each frame.
        Grid = "grid",
        /// parry's dynamic BVH.
        Bvh = "bvh",
        /// A Verlet list that is rebuilt with a BVH. It is the fastest on most workloads.
        Auto = "auto",
        /// A published sweep and prune that **has false negatives**, kept to show what an audit
        /// finds.
        AdjacentSap = "adjacent-sap",
    }
}

impl std::str::FromStr for BroadPhaseKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(name, Error::new)
    }
}

impl std::fmt::Display for BroadPhaseKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}

impl BroadPhaseKind {
    #[doc(hidden)]
    pub fn build(self, settings: &BroadPhaseOptions) -> Box<dyn BroadPhase + Send> {
        match self {
            Self::None => Box::new(AllPairs),
            Self::Octree => Box::new(Octree::new(settings.arena, settings.octree_depth)),
            Self::CubeSap => Box::<CubeSap>::default(),
            Self::Sap => Box::<Sap>::default(),
            Self::Grid => Box::new(Grid::new(settings.grid)),
            Self::Bvh => Box::<ParryBvh>::default(),
            Self::Auto => Box::<Auto>::default(),
            Self::AdjacentSap => Box::<AdjacentSap>::default(),
        }
    }

    /// The broad phases that have no false negatives.
    pub fn complete() -> Vec<Self> {
        Self::ALL.iter().copied().filter(|algorithm| !algorithm.is_lossy()).collect()
    }

    /// Whether it has false negatives by design.
    pub fn is_lossy(self) -> bool {
        self == Self::AdjacentSap
    }
}
