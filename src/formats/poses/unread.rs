//! The columns that are neither part of a pose nor known to label it. In a table with no
//! quaternion, a number in one of them may be a rotation under a name that is not recognised.

use geometry::error::Result;

use super::rotation::FORMS;
use crate::formats::table::{AngleUnit, Table, length_unit};

/// Columns whose numbers only label a row. `unnamed0` is the index that pandas writes.
const LABELS: [&str; 16] = [
    "id",
    "time",
    "timestamp",
    "t",
    "date",
    "frame",
    "step",
    "index",
    "row",
    "unnamed0",
    "part",
    "name",
    "label",
    "query",
    "bodya",
    "bodyb",
];
const NOTE_PREFIXES: [&str; 3] = ["note", "comment", "description"];
/// What may follow `time`, as in `time_ms`.
const TIME_UNITS: [&str; 6] = ["s", "sec", "seconds", "ms", "us", "ns"];

#[derive(Default)]
pub(super) struct UnreadColumns(Vec<usize>);

impl UnreadColumns {
    /// `read` are the columns of the pose.
    pub fn find(table: &Table, read: &[usize]) -> Self {
        let is_unread = |column: &usize| !read.contains(column) && !is_label(table, *column);
        Self((0..table.names().len()).filter(is_unread).collect())
    }

    /// Refuses the current row if it has a number in one of the columns.
    pub fn check(&self, table: &Table) -> Result<()> {
        let numeric = self.0.iter().filter(|&&column| is_numeric(&table.text(column)));
        let names = Vec::from_iter(numeric.map(|&column| match table.heading(column).trim() {
            "" => format!("number {}", column + 1),
            heading => format!("`{heading}`"),
        }));
        let (noun, verb) = match names.len() {
            0 => return Ok(()),
            1 => ("column", "is"),
            _ => ("columns", "are"),
        };
        let names = crate::base::text::listed(&names);
        let cause = format_args!(
            "the numeric {noun} {names} {verb} not understood, and may hold a rotation"
        );
        Err(table.error(cause).with_help(format_args!(
            "{FORMS}; remove any other column of numbers, or begin its name with `note`"
        )))
    }
}

fn is_label(table: &Table, column: usize) -> bool {
    let name = table.names()[column].as_str();
    let heading = table.heading(column).trim().to_lowercase();
    let is_row_index = column == 0 && ["", "#"].contains(&heading.as_str());
    is_row_index
        || LABELS.contains(&name)
        || NOTE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.strip_prefix("time").is_some_and(|unit| TIME_UNITS.contains(&unit))
        || heading.ends_with("_id")
        || heading.ends_with(" id")
}

/// Whether a cell is one or more numbers, with or without units: `90`, `1,5`, `90°`, `[0 0 0 1]`.
fn is_numeric(cell: &str) -> bool {
    let is_unit = |word: &str| AngleUnit::named(word).is_some() || length_unit(word).is_some();
    let cell = cell.replace('\u{2212}', "-");
    let words = cell.split(|c: char| c.is_whitespace() || ",;|()[]{}'\"%°º".contains(c));
    let mut words = words.filter(|word| !word.is_empty());
    let is_quantity = |word: &str| {
        let (number, unit) = word.split_at(word.trim_end_matches(char::is_alphabetic).len());
        number.parse::<f64>().is_ok() && (unit.is_empty() || is_unit(unit))
    };
    words.next().is_some_and(is_quantity) && words.all(|word| is_quantity(word) || is_unit(word))
}
