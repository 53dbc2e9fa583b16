//! Interference checking, behind the `check` command: which parts of an assembly interfere, touch
//! or come within a clearance, in each frame and in the motion between frames.

mod assembly;
mod baseline;
mod checker;
mod files;
mod finding;
mod frames;
mod ignored;
mod instances;
mod job;
mod links;
mod names;
mod options;
mod pair;
mod part;
pub(crate) mod report;
mod result;
mod robot_path;
mod row;
mod slides;
mod summary;
mod units;
mod waypoints;

pub use finding::Verdict;
pub(crate) use finding::{Finding, PartIndices};
pub(crate) use job::Job;
pub use options::{Check, Unit, UpAxis};
pub use result::CheckResult;
pub(crate) use row::Columns;
pub use row::{BaselineStatus, CheckRow};
pub(crate) use slides::Slides;
pub(crate) use summary::CheckSummary;
