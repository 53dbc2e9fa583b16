//! Broad phases: finding the pairs of AABBs that overlap.
//!
//! To add one, write a file that implements [`BroadPhase`], and name it in [`BroadPhaseKind`].

mod adjacent_sap;
mod algorithm;
mod all_pairs;
mod auto;
mod bvh;
mod columns;
mod cost;
mod cube_sap;
mod finder;
mod grid;
mod kind;
mod memory;
mod octree;
mod pairs;
mod parallel;
mod sample;
mod sap;
mod settings;
#[cfg(test)]
mod tests;

pub use algorithm::BroadPhase;
pub use algorithm::{candidate_pairs, overlapping_pairs, overlapping_pairs_until};
pub use auto::RebuiltTree;
pub use finder::PairFinder;
pub use grid::{GridLayout, GridOptions, grid_cells};
pub use kind::BroadPhaseKind;
pub use octree::octree_cells;
pub use pairs::Pairs;
pub use pairs::{Keep, MAX_PAIRS, Pair, Stop, possible_pairs, sort_pairs, too_many_pairs};
pub(crate) use parallel::Batches;
pub use settings::BroadPhaseOptions;
