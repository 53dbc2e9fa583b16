//! A table of poses.

use std::path::Path;

use super::table::Table;
use crate::base::error::Result;
use crate::collision::pose::Pose;

pub(super) const NAMES: [&str; 7] = ["x", "y", "z", "qx", "qy", "qz", "qw"];
const MAX_POSES: usize = 1_000_000;

pub(crate) fn read(path: &Path) -> Result<Vec<Pose>> {
    let (mut table, mut poses) = (Table::open(path, &NAMES)?, Vec::new());
    let columns = NAMES.map(|name| table.column(name).expect("the header has every required name"));
    while table.advance()? {
        if poses.len() == MAX_POSES {
            return Err(table
                .error("there are more than 1,000,000 poses, which is the limit")
                .past_limit());
        }
        poses.push(of_row(&table, &columns)?);
    }
    if poses.is_empty() { Err(table.error("the table has no poses")) } else { Ok(poses) }
}

/// The pose in a table's current row. `columns` are those of [`NAMES`].
pub(super) fn of_row(table: &Table, columns: &[usize; 7]) -> Result<Pose> {
    let at = |k: usize| table.number(columns[k], NAMES[k]);
    let pose = Pose::new([at(0)?, at(1)?, at(2)?], [at(3)?, at(4)?, at(5)?, at(6)?]);
    pose.map_err(|error| table.error(error.message()))
}
