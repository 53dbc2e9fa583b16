//! Reads a robot from its URDF and SRDF files.

mod meshes;
mod options;
mod srdf;
mod tree;
mod urdf;

use std::path::Path;

use geometry::error::Result;

use super::model::Robot;
pub use options::RobotOptions;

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
