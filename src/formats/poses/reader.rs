//! Streams the rows of a table of poses.

use std::path::Path;

use geometry::error::Result;
use geometry::math::pose::Pose;
use serde_json::Value;

use super::rotation::Rotation;
use super::totals::Totals;
use super::unread::UnreadColumns;
use crate::formats::table::{AngleUnit, Table, is_no_unit, length_unit};

pub(crate) const NAMES: [&str; 7] = ["x", "y", "z", "qx", "qy", "qz", "qw"];

#[derive(Default)]
pub(crate) struct PoseRow {
    pub pose: Pose,
    /// The row's `id` and `time`, if the table has those columns.
    pub labels: Vec<(&'static str, Value)>,
}

/// Streams the rows of a table of poses, or of positions alone. One with no poses is an error.
pub(crate) struct PoseTable {
    table: Table,
    position: [usize; 3],
    rotation: Rotation,
    unread: UnreadColumns,
    totals: Totals,
    id: Option<usize>,
    time: Option<usize>,
    /// The first unit of length that the table named, and the axis that it was for.
    unit: Option<(&'static str, &'static str)>,
    /// The latest units of x, y and z, if the caller converts them.
    units: Option<[Option<&'static str>; 3]>,
    /// The line of the last header whose units were checked.
    checked_header: u64,
    is_empty: bool,
}

/// Every pose of a table, without its labels.
pub fn read(path: &Path) -> Result<Vec<Pose>> {
    PoseTable::open(path)?.map(|row| Ok(row?.pose)).collect()
}

impl PoseTable {
    /// Whether `path` can be read only once: it is `-`, a pipe or a device.
    pub fn is_stream(path: &Path) -> bool {
        path == "-" || path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir())
    }

    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, &[])
    }

    /// Opens a table that must also have the columns `others`.
    pub fn open_with(path: &Path, others: &[&str]) -> Result<Self> {
        let table = find_header(path, others)?;
        let position =
            [0, 1, 2].map(|k| table.column(NAMES[k]).expect("the header has every required name"));
        let rotation = Rotation::find(&table)?;
        let read = [&position[..], &rotation.columns()].concat();
        Ok(Self {
            position,
            unread: match rotation {
                Rotation::Quaternion(_) => UnreadColumns::default(),
                Rotation::Angles(_) => UnreadColumns::find(&table, &read),
            },
            rotation,
            totals: Totals::new(&table, &read),
            id: table.column("id"),
            time: table.column("time"),
            unit: None,
            units: None,
            checked_header: 0,
            is_empty: true,
            table,
        })
    }

    /// For a caller that converts each row from its [`units`](Self::units).
    pub fn with_mixed_units(self) -> Self {
        Self { units: Some([None; 3]), ..self }
    }

    /// The units that are stated for the last row's x, y and z. An axis with none takes another's.
    pub fn units(&self) -> [Option<&'static str>; 3] {
        let units = self.units.unwrap_or_default();
        units.map(|unit| unit.or(units.into_iter().flatten().next()))
    }

    /// At the row that was read last.
    pub(crate) fn table(&self) -> &Table {
        &self.table
    }

    /// The next pose, or nothing at the end, even if the table had none.
    pub fn next_row(&mut self) -> Result<Option<PoseRow>> {
        while self.table.advance()? {
            let header = self.table.header_line();
            if std::mem::replace(&mut self.checked_header, header) != header {
                self.check_units(
                    self.position.map(|it| length_unit(&self.table.heading(it))),
                    header,
                )?;
                if let Rotation::Angles(angles) = &mut self.rotation {
                    angles.read_header_units(&self.table)?;
                }
            }
            match self.row() {
                Ok(row) => {
                    self.is_empty = false;
                    return Ok(Some(row));
                }
                Err(error) => {
                    self.check_units(self.row_of_units().ok_or(error)?, self.table.line())?;
                    if let Rotation::Angles(angles) = &mut self.rotation {
                        angles.read_row_of_units(&self.table)?;
                    }
                }
            }
        }
        Ok(None)
    }

    fn row(&mut self) -> Result<PoseRow> {
        let table = &self.table;
        self.totals.check_label(table)?;
        let at = |k: usize| table.number(self.position[k], NAMES[k]);
        let position = [at(0)?, at(1)?, at(2)?];
        let quaternion = self.rotation.quaternion(table)?;
        self.unread.check(table)?;
        self.totals.check_sum(table, position, quaternion)?;
        let pose = Pose::new(position, quaternion).map_err(|error| table.error(error.message()))?;
        let id = self.id.map(|column| ("id", table.text(column).into()));
        let time = self.time.map(|column| ("time", time(table, column)));
        Ok(PoseRow { pose, labels: id.into_iter().chain(time).collect() })
    }

    /// The units of x, y and z, if the current row is one of units. A dash for no unit counts only
    /// above the first pose and in a row with no number, since otherwise it is a missing value. So
    /// does an empty cell, and only beside the unit of an angle.
    fn row_of_units(&self) -> Option<[Option<&'static str>; 3]> {
        let cells = self.position.map(|column| self.table.text(column));
        let mut row = (0..self.table.names().len()).map(|column| self.table.text(column));
        let has_number = row.clone().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
        let has_angle_unit = row.any(|cell| AngleUnit::named(&cell).is_some());
        let may_lack_unit = |cell: &str| {
            self.is_empty && !has_number && is_no_unit(cell) && (has_angle_unit || !cell.is_empty())
        };
        let is_unit = |cell: &str| length_unit(cell).is_some() || may_lack_unit(cell);
        cells.iter().all(|cell| is_unit(cell)).then(|| cells.map(|cell| length_unit(&cell)))
    }

    /// Unless the caller converts them, the table must keep to one unit.
    fn check_units(&mut self, units: [Option<&'static str>; 3], line: u64) -> Result<()> {
        if let Some(latest) = &mut self.units {
            *latest = [0, 1, 2].map(|k| units[k].or(latest[k]));
            return Ok(());
        }
        for (unit, axis) in units.into_iter().zip(NAMES).filter_map(|it| Some((it.0?, it.1))) {
            let (first_unit, first_axis) = *self.unit.get_or_insert((unit, axis));
            if unit != first_unit {
                let cause = format!("{axis} is in {unit}, but {first_axis} was in {first_unit}");
                return Err(self
                    .table
                    .error_at(line, cause)
                    .with_help("give every position in the unit of the meshes"));
            }
        }
        Ok(())
    }
}

impl Iterator for PoseTable {
    type Item = Result<PoseRow>;

    fn next(&mut self) -> Option<Self::Item> {
        let row = self.next_row().transpose();
        let was_empty = std::mem::take(&mut self.is_empty);
        row.or_else(|| was_empty.then(|| Err(self.table.error("the table has no poses"))))
    }
}

/// Opens the table at its header, which has x, y, z and the columns `others`.
fn find_header(path: &Path, others: &[&str]) -> Result<Table> {
    let required = [others, &NAMES[..3]].concat();
    if path == "-" {
        return Table::read(Path::new("standard input"), std::io::stdin(), &required);
    } else if PoseTable::is_stream(path) {
        return Table::open(path, &required);
    }
    // A title that mentions x, y and z must not hide a full header below it. But a line with
    // poses below it is no title.
    let Ok(full) = Table::open(path, &[others, &NAMES].concat()) else {
        return Table::open(path, &required);
    };
    let has_poses_above = Table::open(path, &required).is_ok_and(|mut first| {
        while first.advance().unwrap_or(false) && first.line() < full.header_line() {
            let is_number =
                |name| first.column(name).is_some_and(|k| first.number(k, name).is_ok());
            if NAMES[..3].iter().copied().all(is_number) {
                return true;
            }
        }
        false
    });
    if has_poses_above {
        return Err(full
            .error_at(full.header_line(), "this header has other columns than the one above it")
            .with_help("give the table one header"));
    }
    Ok(full)
}

/// A number, or text if it is a date, or has more digits than an f64 keeps.
fn time(table: &Table, column: usize) -> Value {
    let text = table.text(column);
    let plain = if table.has_decimal_points() { text.to_string() } else { text.replace(',', ".") };
    let digits = plain.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    let fits = digits <= 17 || plain.contains(['e', 'E']);
    match (plain.parse::<i64>(), plain.parse::<f64>()) {
        (Ok(whole), _) => whole.into(),
        (_, Ok(number)) if number.is_finite() && fits => number.into(),
        _ if text.is_empty() => Value::Null,
        _ => text.into(),
    }
}
