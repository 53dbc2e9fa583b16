//! The choice of neighbour search, which the CPU and the GPU share.

use geometry::broad_phase::possible_pairs;

use crate::sim::stats::StepStats;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NeighborSearch {
    /// Tests every pair.
    Naive,
    /// A grid of sorted indices.
    Scattered,
    /// A grid with the boids themselves sorted by cell.
    Coherent,
}

/// Adds a sub-step's counts to `stats`. `seen` candidates and `near` neighbours are summed over the
/// boids, so both include each boid itself, and each pair twice.
pub(super) fn count_pairs(stats: &mut StepStats, boids: usize, seen: u64, near: u64) {
    stats.possible_pairs += possible_pairs(boids);
    stats.candidate_pairs += (seen - boids as u64) / 2;
    stats.contacts += (near - boids as u64) / 2;
}
