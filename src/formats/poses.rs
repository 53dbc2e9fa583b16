//! A table of poses.

use std::path::Path;

use geometry::error::Result;
use geometry::math::pose::Pose;
use serde_json::Value;

use super::table::{Table, length_unit};

pub(crate) const NAMES: [&str; 7] = ["x", "y", "z", "qx", "qy", "qz", "qw"];
/// Columns that hold a rotation in some other form, and the beginnings of the names of more.
const OTHER_ROTATIONS: [&str; 19] = [
    "roll", "pitch", "yaw", "heading", "rx", "ry", "rz", "ox", "w", "q1", "qi", "r00", "r11",
    "m00", "m11", "alpha", "theta", "phi", "psi",
];
const OTHER_ROTATION_PREFIXES: [&str; 6] = ["quat", "rot", "orient", "euler", "angle", "axis"];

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
    /// The columns of all of [`NAMES`], if the table has rotations.
    pose: Option<[usize; 7]>,
    id: Option<usize>,
    time: Option<usize>,
    /// The first unit of length that the table named, and the axis that it was for.
    unit: Option<(&'static str, &'static str)>,
    /// The line of the last header whose units were checked.
    checked_header: u64,
    is_empty: bool,
}

/// Every pose of a table, without its labels.
pub fn read(path: &Path) -> Result<Vec<Pose>> {
    PoseTable::open(path)?.map(|row| Ok(row?.pose)).collect()
}

/// The pose in a table's current row. `columns` are those of [`NAMES`].
pub(crate) fn of_row(table: &Table, columns: &[usize; 7]) -> Result<Pose> {
    let at = |k: usize| table.number(columns[k], NAMES[k]);
    let pose = Pose::new([at(0)?, at(1)?, at(2)?], [at(3)?, at(4)?, at(5)?, at(6)?]);
    pose.map_err(|error| table.error(error.message()))
}

impl PoseTable {
    /// Whether `path` can be read only once: it is `-`, a pipe or a device.
    pub fn is_stream(path: &Path) -> bool {
        path == "-" || path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir())
    }

    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let axes = &NAMES[..3];
        let table = if path == "-" {
            Table::read(Path::new("standard input"), std::io::stdin(), axes)?
        } else if Self::is_stream(path) {
            Table::open(path, axes)?
        } else {
            // A title that mentions x, y and z must not hide a full header below it.
            Table::open(path, &NAMES).or_else(|_| Table::open(path, axes))?
        };
        let columns = NAMES.map(|name| table.column(name));
        check_rotation_columns(&table, &columns)?;
        Ok(Self {
            position: [0, 1, 2].map(|k| columns[k].expect("the header has every required name")),
            pose: columns
                .iter()
                .all(Option::is_some)
                .then(|| columns.map(Option::unwrap_or_default)),
            id: table.column("id"),
            time: table.column("time"),
            unit: None,
            checked_header: 0,
            is_empty: true,
            table,
        })
    }

    /// At the row that was read last.
    pub(crate) fn table(&self) -> &Table {
        &self.table
    }

    fn next_row(&mut self) -> Result<Option<PoseRow>> {
        while self.table.advance()? {
            let header = self.table.header_line();
            if std::mem::replace(&mut self.checked_header, header) != header {
                self.check_units(
                    self.position.map(|it| length_unit(&self.table.heading(it))),
                    header,
                )?;
            }
            match self.row() {
                Ok(row) => return Ok(Some(row)),
                Err(error) => {
                    self.check_units(self.row_of_units().ok_or(error)?, self.table.line())?
                }
            }
        }
        if self.is_empty { Err(self.table.error("the table has no poses")) } else { Ok(None) }
    }

    fn row(&self) -> Result<PoseRow> {
        let table = &self.table;
        let at = |k: usize| table.number(self.position[k], NAMES[k]);
        let pose = match &self.pose {
            Some(columns) => of_row(table, columns)?,
            None => Pose::from_position([at(0)?, at(1)?, at(2)?])
                .map_err(|error| table.error(error.message()))?,
        };
        let id = self.id.map(|column| ("id", table.text(column).into()));
        let time = self.time.map(|column| ("time", time(table, column)));
        Ok(PoseRow { pose, labels: id.into_iter().chain(time).collect() })
    }

    /// The units of x, y and z, if the current row is one of units. A dash for no unit counts only
    /// above the first pose and in a row with no number, since otherwise it is a missing value.
    fn row_of_units(&self) -> Option<[Option<&'static str>; 3]> {
        let cells = self.position.map(|column| self.table.text(column));
        let has_number = |column| self.table.text(column).starts_with(|c: char| c.is_ascii_digit());
        let dashes = self.is_empty && !(0..self.table.names().len()).any(has_number);
        let is_unit = |cell: &str| {
            length_unit(cell).is_some()
                || (dashes && cell.trim_matches(['[', ']', '(', ')']) == "-")
        };
        cells.iter().all(|cell| is_unit(cell)).then(|| cells.map(|cell| length_unit(&cell)))
    }

    /// Meshes have no unit, so there is nothing to convert to: the table must keep to one.
    fn check_units(&mut self, units: [Option<&'static str>; 3], line: u64) -> Result<()> {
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
        self.is_empty = false;
        row
    }
}

/// Refuses a rotation that would otherwise be ignored: part of a quaternion, or another form.
fn check_rotation_columns(table: &Table, columns: &[Option<usize>; 7]) -> Result<()> {
    let missing = Vec::from_iter((3..7).filter(|&k| columns[k].is_none()).map(|k| NAMES[k]));
    let is_rotation = |name: &&String| {
        OTHER_ROTATIONS.contains(&name.as_str())
            || OTHER_ROTATION_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    let is_repeated = |name: &&&str| table.names().iter().filter(|it| it == *name).count() > 1;
    let error = |cause: String| table.error_at(table.header_line(), cause);
    let help = "give each rotation as a quaternion qx,qy,qz,qw, or give no rotation columns";
    if let Some(name) = NAMES.iter().find(is_repeated) {
        return Err(error(format!("two columns are named {name}")));
    }
    match (missing.len(), table.names().iter().find(is_rotation)) {
        (0, _) | (4, None) => Ok(()),
        (4, Some(name)) => {
            Err(error(format!("the column {name} looks like a rotation, which would be ignored"))
                .with_help(help))
        }
        _ => {
            Err(error(format!("the header has no column named {}", missing.join(", ")))
                .with_help(help))
        }
    }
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
