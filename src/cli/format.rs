//! Results on standard output, as a table, JSON or CSV.

use std::io::{IsTerminal, Write};
use std::path::Path;

use geometry::error::{Error, Result};
use serde::Serialize;

use crate::base::text::printable;
use crate::formats::records;

#[derive(Clone, Copy, clap::Args)]
pub(super) struct FormatOption {
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Table, ignore_case = true)]
    pub format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Table,
    Json,
    Csv,
}

impl Format {
    /// Prints text that is in this format. CSV has no escapes, so it keeps its control characters
    /// unless it goes to a terminal.
    pub fn print(self, text: &str) -> Result<()> {
        match self {
            Self::Csv if !std::io::stdout().is_terminal() => print_verbatim(text),
            _ => print(text),
        }
    }
}

impl FormatOption {
    /// Prints one record or a list of them. `table` gives the form for people.
    pub fn print(&self, results: &impl Serialize, table: impl FnOnce() -> String) -> Result<()> {
        self.format.print(&match self.format {
            Format::Table => table(),
            Format::Json => {
                serde_json::to_string_pretty(results).expect("results are plain data") + "\n"
            }
            Format::Csv => records::csv(&records::of(results)),
        })
    }
}

/// Prints lines of text, with every other control character escaped.
pub(super) fn print(text: &str) -> Result<()> {
    print_verbatim(&Vec::from_iter(text.split('\n').map(printable)).join("\n"))
}

/// Only for the program's own text, and for data that is not going to a terminal.
pub(super) fn print_verbatim(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    written.map_err(|cause| Error::io("write", Path::new("standard output"), &cause))
}

/// `part` as a percentage of `whole`, or nothing if there is no whole.
pub(super) fn percent(part: f64, whole: f64) -> String {
    if whole > 0.0 {
        format!("{}%", crate::base::text::rounded(100.0 * part / whole))
    } else {
        String::new()
    }
}
