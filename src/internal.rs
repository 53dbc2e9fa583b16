//! Entry points for this package's own program, wheel and benchmarks. Any release may change them.

pub use crate::base::text::printable;
pub use crate::cli::{main, main_hosted};
pub use crate::contenders::reference::reference_relation;
pub use crate::formats::poses::read as read_poses;
pub use crate::lab::compare::narrow::audit_narrow_phase_with_progress;
pub use crate::sim::boids::rules::{Boid, SteeringRules};
pub use crate::sim::particles::overlap::measure as measure_overlap;
pub use crate::sim::state::raw_flock;
pub use crate::sim::world::step_observing_colliders;
pub use geometry::named::Named;
