//! Robots: kinematic trees from URDF files, and checks of their configurations and motions.

mod checker;
mod files;
mod kinematics;
mod model;
mod sampling;
mod trigonometry;

pub(crate) use checker::Sweep;
pub use checker::{Clearance, MotionCheck, RobotChecker, RobotPart};
pub use files::RobotOptions;
pub use model::Robot;
