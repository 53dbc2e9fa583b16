//! The progress, results and warnings that both kinds of comparison print.

use std::io::IsTerminal;

use geometry::error::{Error, Result};

use super::args::Args;
use crate::cli::format::Format;
use crate::cli::interrupt;
use crate::cli::messages::tell;
use crate::cli::progress::Progress;
use crate::formats::records::Record;
use crate::lab::compare::audit::ProgressCallback;

/// Runs a comparison under a progress bar, until it is done or interrupted.
pub(super) fn with_progress_bar<T>(
    unit: &'static str,
    compare: impl FnOnce(ProgressCallback) -> Result<T>,
) -> Result<T> {
    let mut progress = Progress::new(0, unit);
    compare(&mut |done, expected| {
        progress.set_of(done, expected);
        match interrupt::pressed() {
            true => Err(Error::interrupted(format_args!("interrupted after {done} {unit}"))),
            false => Ok(()),
        }
    })
}

/// A reader that left early does not turn a failed check into a success.
pub(super) fn print(args: &Args, records: &[Record], table: &impl ToString) -> Result<()> {
    match args.format.print(&records, || table.to_string()) {
        Err(error) if !error.is_closed_pipe() => Err(error),
        _ => Ok(()),
    }
}

/// Puts a wrong answer on standard error too, unless the table has just shown it on the screen.
pub(super) fn repeat_for_logs(args: &Args, what: &str) {
    let is_on_screen = std::io::stdout().is_terminal() && std::io::stderr().is_terminal();
    if !(is_on_screen && matches!(args.format.format, Format::Table)) {
        tell(what);
    }
}

/// `field` holds each record's name.
pub(super) fn warn_of_skipped(records: &[Record], field: &str) {
    let skipped = records.iter().filter(|row| row["status"] == "skipped");
    let names: Vec<_> = skipped.filter_map(|row| row[field].as_str()).collect();
    if !names.is_empty() {
        tell(format_args!(
            "warning: skipped as too slow at this size: {}\nhelp: raise --time-limit, or set it to `inf`",
            names.join(", ")
        ));
    }
}
