//! The work that queries do.

/// The work done by queries. A SIMD operation counts once for each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct TestCounts {
    pub volumes: u64,
    pub triangles: u64,
}

impl std::ops::AddAssign for TestCounts {
    fn add_assign(&mut self, other: Self) {
        self.volumes += other.volumes;
        self.triangles += other.triangles;
    }
}
