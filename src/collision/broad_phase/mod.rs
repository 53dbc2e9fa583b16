//! Broad phases: finding the pairs of AABBs that overlap.
//!
//! To add one, write a file that implements [`BroadPhase`], and name it in [`BroadPhaseKind`].

mod adjacent_sap;
mod all_pairs;
mod auto;
mod bvh;
mod columns;
mod cost;
mod cube_sap;
mod finder;
mod grid;
mod octree;
mod pairs;
mod sap;
#[cfg(test)]
mod tests;

pub(crate) use auto::RebuiltTree;
pub use finder::PairFinder;
pub(crate) use grid::{GridOptions, Layout, grid_cells};
pub(crate) use octree::octree_cells;
pub use pairs::Pairs;
use pairs::retain_from;
pub(crate) use pairs::{
    Batches, MAX_PAIRS, Pair, Stop, candidate_pairs, overlapping_pairs, overlapping_pairs_until,
    possible_pairs, sort_pairs, too_many_pairs,
};

use crate::base::aabb::Aabb;
use crate::base::error::Error;
use crate::base::named::{Named, named_enum};

/// An algorithm that finds the pairs of AABBs that overlap. [`audit()`](crate::audit) has an
/// example.
pub trait BroadPhase {
    /// Pushes every pair of `aabbs` that overlap or touch, by index, in any order. False positives
    /// and duplicates are allowed, and cost only time.
    ///
    /// It is called once per frame. AABB `i` is usually the same body as in the frame before, but
    /// it may be anywhere, and the number of AABBs may change.
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs);

    /// The memory that the algorithm holds, in bytes, if it tracks that.
    fn memory_bytes(&self) -> Option<usize> {
        None
    }
}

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

/// The options of the built-in broad phases.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// The arena. Without one, the octree divides the bounds of each frame's AABBs.
    pub arena: Option<Aabb>,
    pub octree_depth: u32,
    pub grid: GridOptions,
}

impl Settings {
    /// For a library call, which has no arena: the octree goes as deep as the AABBs need.
    pub const DEEP: Self = Self { arena: None, octree_depth: 20, grid: GridOptions::DEFAULT };
}

impl Default for Settings {
    fn default() -> Self {
        Self { arena: None, octree_depth: 1, grid: GridOptions::default() }
    }
}

impl BroadPhaseKind {
    pub(crate) fn build(self, settings: &Settings) -> Box<dyn BroadPhase + Send> {
        match self {
            Self::None => Box::new(all_pairs::AllPairs),
            Self::Octree => Box::new(octree::Octree::new(settings.arena, settings.octree_depth)),
            Self::CubeSap => Box::<cube_sap::CubeSap>::default(),
            Self::Sap => Box::<sap::Sap>::default(),
            Self::Grid => Box::new(grid::Grid::new(settings.grid)),
            Self::Bvh => Box::<bvh::ParryBvh>::default(),
            Self::Auto => Box::<auto::Auto>::default(),
            Self::AdjacentSap => Box::<adjacent_sap::AdjacentSap>::default(),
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

fn bytes<T>(vector: &Vec<T>) -> usize {
    vector.capacity() * size_of::<T>()
}
