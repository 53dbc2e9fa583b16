//! Checks a robot against itself and its obstacles.
//!
//! Each pair passes through up to four tests, each dearer and tighter than the last: bounding spheres,
//! eight at a time (`spheres`); one plane between the convex hulls; GJK on the hulls; and the exact query
//! (`scene`). The first three give lower bounds on the distance, so only the last ever reports a contact.

mod bodies;
mod clearance;
mod collision;
mod motion;
mod scene;
mod settings;
mod spheres;
mod travel;

pub use clearance::Clearance;
pub use motion::MotionCheck;
pub(crate) use motion::Sweep;
pub use settings::{RobotChecker, RobotPart};
