//! The options for reading a robot.

use std::path::PathBuf;

/// What [`Robot::load_with`](crate::Robot::load_with) needs besides the URDF file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RobotOptions {
    /// An SRDF file, which lists the pairs of links to skip. Without one, they are the two links of each joint.
    pub srdf: Option<PathBuf>,
    /// Folders in which to look first for a `package://` path. Each is a package, or holds packages.
    pub package_dirs: Vec<PathBuf>,
    /// Whether the root link moves freely. `q` then begins with `base/x`, `base/y`, `base/z`, `base/yaw`,
    /// `base/pitch` and `base/roll`.
    pub floating_base: bool,
}
