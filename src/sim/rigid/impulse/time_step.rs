//! The constants of one sub-step.

use geometry::math::Vec3;

/// The gravity and the length of a sub-step.
#[derive(Clone, Copy)]
pub(super) struct TimeStep {
    pub gravity: Vec3,
    pub dt: f64,
}

impl TimeStep {
    /// How far a body can fall from rest.
    pub fn fall(self) -> f64 {
        self.gravity.norm() * self.dt * self.dt
    }
}
