//! Streams a table that a person or another program saved: columns are found by name, whatever the
//! separator, encoding, line endings and decimal mark, and below any title lines.

mod frames;
mod lines;
mod reader;
mod units;

pub(crate) use frames::FrameRows;
pub(crate) use reader::Table;
pub(crate) use units::{AngleUnit, is_no_unit, length_ratio, length_unit, unit_letters};
