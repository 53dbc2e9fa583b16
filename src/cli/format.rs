//! Results on standard output, as a table, JSON or CSV.

use std::io::Write;
use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::lab::records;

#[derive(clap::Args)]
pub(super) struct FormatOption {
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Table, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
}

impl FormatOption {
    /// Prints one record or a list of them. `table` gives the form for people.
    pub fn print(&self, results: &impl Serialize, table: impl FnOnce() -> String) -> Result<()> {
        print(&match self.format {
            Format::Table => table(),
            Format::Json => {
                serde_json::to_string_pretty(results).expect("results are plain data") + "\n"
            }
            Format::Csv => records::csv(&records::of(results)),
        })
    }
}

pub(super) fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    written.map_err(|cause| Error::io("write", Path::new("standard output"), &cause))
}

/// Lines up rows of cells. `alignment` has a letter a column, `l` or `r`; the last one repeats.
pub(super) fn columns<R: Into<comfy_table::Row>>(
    alignment: &str,
    rows: impl IntoIterator<Item = R>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        let right = alignment.as_bytes()[index.min(alignment.len() - 1)] == b'r';
        column.set_padding((0, 2)).set_cell_alignment(if right {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table.trim_fmt() + "\n"
}

/// `part` as a percentage of `whole`, or nothing if there is no whole.
pub(super) fn share(part: f64, whole: f64) -> String {
    if whole > 0.0 {
        format!("{}%", crate::text::rounded(100.0 * part / whole))
    } else {
        String::new()
    }
}
