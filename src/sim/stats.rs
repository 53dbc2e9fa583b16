//! What a step did, and how long it took.

use std::ops::AddAssign;

/// The counts and times of one step, or the sum of many. A pair counts once in each sub-step, or once
/// per step where `impulse` chooses the sub-steps. What does not apply to particles or boids is 0.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct StepStats {
    /// The sub-steps that were taken. Under `impulse` it is the most that any body took.
    pub substeps: u64,
    /// All pairs of bodies.
    pub possible_pairs: u64,
    /// The pairs that the broad phase reported, including false positives.
    pub candidate_pairs: u64,
    /// The candidates whose AABBs really overlap.
    pub overlapping_pairs: u64,
    /// The pairs that the narrow phase found in contact. For boids, those within the largest
    /// perception radius.
    pub contacts: u64,
    /// The times a body or a particle reached a wall.
    pub wall_contacts: u64,
    /// With `audit_tunnelling`, the pairs that touched only between two sub-steps, unnoticed.
    pub missed_contacts: u64,
    /// The bounding volumes that the narrow phase tested.
    pub volume_tests: u64,
    /// The pairs of triangles that the narrow phase tested.
    pub triangle_tests: u64,
    /// The time for the whole step. On a GPU with timestamp queries, it is the device's time alone.
    pub step_seconds: f64,
    /// The time for the broad phase, with the AABB test on its candidates.
    pub broad_seconds: f64,
    /// The time for the narrow phase, with continuous detection.
    pub narrow_seconds: f64,
    /// Under `impulse`, the time for finding and following the contact manifolds.
    pub manifold_seconds: f64,
    /// Under `impulse`, the time for impacts, islands and the contact solver.
    pub solver_seconds: f64,
}

impl AddAssign for StepStats {
    fn add_assign(&mut self, other: Self) {
        self.substeps += other.substeps;
        self.possible_pairs = self.possible_pairs.saturating_add(other.possible_pairs);
        self.candidate_pairs += other.candidate_pairs;
        self.overlapping_pairs += other.overlapping_pairs;
        self.contacts += other.contacts;
        self.wall_contacts += other.wall_contacts;
        self.missed_contacts += other.missed_contacts;
        self.volume_tests += other.volume_tests;
        self.triangle_tests += other.triangle_tests;
        self.step_seconds += other.step_seconds;
        self.broad_seconds += other.broad_seconds;
        self.narrow_seconds += other.narrow_seconds;
        self.manifold_seconds += other.manifold_seconds;
        self.solver_seconds += other.solver_seconds;
    }
}
