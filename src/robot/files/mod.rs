//! Reads a robot from its URDF and SRDF files.

mod meshes;
mod srdf;
mod tree;
mod urdf;

use std::path::{Path, PathBuf};

use geometry::error::Result;

use super::model::Robot;

/// What [`Robot::load_with`] needs besides the URDF file.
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

impl Robot {
    /// Reads a URDF file, and the meshes of its collision geometry.
    pub fn load(urdf: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(urdf, &RobotOptions::default())
    }

    /// The same, with options.
    pub fn load_with(urdf: impl AsRef<Path>, options: &RobotOptions) -> Result<Self> {
        let mut robot = tree::build(&urdf::read(urdf.as_ref())?, options)?;
        robot.skipped = match &options.srdf {
            Some(path) => srdf::skipped_pairs(path, &robot)?,
            None => robot.adjacent.clone(),
        };
        Ok(robot)
    }
}
