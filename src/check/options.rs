//! What a check is asked to do.

use std::path::{Path, PathBuf};

use geometry::error::{Error, Result};
use geometry::named::named_enum;

use crate::formats::output::extension;

/// Says whether the user has asked for the work to end.
pub(crate) type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

named_enum! {
    /// A unit of length.
    #[non_exhaustive]
    pub enum Unit {
        /// `mm`
        Millimetre = "mm",
        /// `cm`
        Centimetre = "cm",
        /// `m`
        Metre = "m",
        /// `in`
        Inch = "in",
        /// `ft`
        Foot = "ft",
    }
}

named_enum! {
    /// The axis that points up.
    pub enum UpAxis {
        /// As in glTF.
        Y = "y",
        /// As in most CAD programs.
        Z = "z",
    }
}

/// An assembly check. Its fields are the options of the `check` command.
///
/// ```no_run
/// let mut check = collision_lab::Check::new(["gearbox.step"]);
/// check.clearance = Some(0.5);
/// let result = check.run()?;
/// for row in &result.rows {
///     println!("{} and {}: {:?}", row.a, row.b, row.result);
/// }
/// assert!(result.passed, "{}", result.summary);
/// # Ok::<(), collision_lab::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Check {
    /// Mesh or STEP files, or folders of them. With a URDF file, they are that robot's obstacles.
    pub paths: Vec<PathBuf>,
    /// If there are any, only the pairs with one part from `paths` and one from these are tested.
    pub against: Vec<PathBuf>,
    /// The unit of the results, of the limits, and of every file and table that states none.
    pub unit: Option<Unit>,
    /// The up axis of the files that are not glTF.
    pub up: Option<UpAxis>,
    /// Whether each shell of a mesh is a part.
    pub split: bool,
    /// A table of poses, with the columns `frame,part,x,y,z` and optionally a rotation.
    pub poses: Option<PathBuf>,
    /// Whether the motion from each frame to the next is checked too.
    pub continuous: bool,
    /// A table of the pairs to skip, with the columns `a,b`.
    pub ignore: Option<PathBuf>,
    /// The CSV output of an earlier check. Only what is new or worse then fails.
    pub baseline: Option<PathBuf>,
    /// Pairs that come within this distance are reported, and fail.
    pub clearance: Option<f64>,
    /// Parts that overlap or are apart by no more than this only touch. By default it is the rounding of
    /// their files.
    pub tolerance: Option<f64>,
    /// An HTML file to write, with a picture of each finding.
    pub report: Option<PathBuf>,
    /// For a robot: its SRDF file.
    pub srdf: Option<PathBuf>,
    /// For a robot: folders in which to look for `package://` paths.
    pub package_dirs: Vec<PathBuf>,
    /// For a robot: a table of waypoints, with a column for each joint.
    pub joints: Option<PathBuf>,
}

pub(super) fn is_urdf(path: &Path) -> bool {
    ["urdf", "xacro"].contains(&extension(path).as_str())
}

impl Check {
    /// A check of every pair of the parts in these files and folders.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &PathBuf> {
        self.poses
            .iter()
            .chain(&self.ignore)
            .chain(&self.baseline)
            .chain(&self.joints)
            .chain(&self.srdf)
    }

    /// The robot's file, if there is one.
    pub(super) fn urdf(&self) -> Option<&PathBuf> {
        self.paths.iter().chain(&self.against).find(|path| is_urdf(path))
    }

    /// Whether the motion between frames is checked.
    pub(super) fn checks_motion(&self) -> bool {
        self.continuous || self.urdf().is_some()
    }

    /// Refuses what is wrong whatever the files hold.
    pub(super) fn validate(&self) -> Result<()> {
        for (flag, value) in [("--clearance", self.clearance), ("--tolerance", self.tolerance)] {
            if let Some(value) = value.filter(|it| !(0.0..=1e30).contains(it)) {
                let cause = format_args!("expected a distance from 0 to 1e30, found {value:?}");
                return Err(Error::at(flag, cause));
            }
        }
        let robots = self.paths.iter().chain(&self.against).filter(|path| is_urdf(path)).count();
        let is_for_robot =
            self.srdf.is_some() || self.joints.is_some() || !self.package_dirs.is_empty();
        let faults = [
            (self.paths.is_empty(), "there is no file to check"),
            (self.continuous && self.poses.is_none() && robots == 0, "--continuous needs --poses"),
            (is_for_robot && robots == 0, "--srdf, --package-dir and --joints need a .urdf file"),
            (self.poses.is_some() && robots > 0, "a robot is moved by --joints, not by --poses"),
            (robots > 1, "there may be only one .urdf file; put both robots in one"),
        ];
        if let Some((_, cause)) = faults.into_iter().find(|it| it.0) {
            return Err(Error::new(cause));
        }
        self.tables().filter(|&path| path != "-").try_for_each(|table| {
            table.metadata().map(drop).map_err(|cause| Error::io("read", table, &cause))
        })
    }
}
