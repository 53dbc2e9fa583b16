//! Interference checking, behind the `check` command: which parts of an assembly interfere, touch
//! or come within a clearance, in each frame and in the motion between frames.

mod checker;
mod finding;
mod names;
mod offset;
mod pair;
mod parts;
pub(crate) mod summary;
mod tables;

pub(crate) use checker::Checker;
pub(crate) use finding::{Finding, Limits, PartIndices, Verdict};
pub(crate) use parts::Assembly;
pub(crate) use tables::Keyframe;
