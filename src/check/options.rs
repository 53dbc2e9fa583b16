//! What a check is asked to do.

use std::path::PathBuf;

use geometry::error::{Error, Result};
use geometry::named::named_enum;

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
    /// Mesh or STEP files, or folders of them.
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
}

impl Check {
    /// A check of every pair of the parts in these files and folders.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &PathBuf> {
        self.poses.iter().chain(&self.ignore).chain(&self.baseline)
    }

    /// Refuses what is wrong whatever the files hold.
    pub(super) fn validate(&self) -> Result<()> {
        for (flag, value) in [("--clearance", self.clearance), ("--tolerance", self.tolerance)] {
            if let Some(value) = value.filter(|it| !(0.0..=1e30).contains(it)) {
                let cause = format_args!("expected a distance from 0 to 1e30, found {value:?}");
                return Err(Error::at(flag, cause));
            }
        }
        if self.paths.is_empty() {
            return Err(Error::new("there is no file to check"));
        } else if self.continuous && self.poses.is_none() {
            return Err(Error::at("--continuous", "it needs --poses"));
        }
        self.tables().filter(|&path| path != "-").try_for_each(|table| {
            table.metadata().map(drop).map_err(|cause| Error::io("read", table, &cause))
        })
    }
}
