//! A table of poses. Whatever could change a pose is read, or refused by name.

mod angles;
mod reader;
mod rotation;
mod totals;
mod unread;

pub use reader::read;
pub(crate) use reader::{NAMES, PoseRow, PoseTable};
