//! `compare`: times several broad or narrow phases on the same work, and audits each one.

mod broad;
mod narrow;

use std::io::IsTerminal;
use std::path::PathBuf;

use super::format::FormatOption;
use super::options::SceneOptions;
use super::progress::Progress;
use super::{Outcome, interrupt, tell};
use crate::base::error::{Error, Result};
use crate::base::named::Named;
use crate::formats::records::Record;
use crate::lab::compare::audit::Watch;
use crate::lab::compare::{TIME_LIMIT, Workload};

#[derive(clap::Args)]
#[command(mut_arg("scene", |arg| arg.value_name("SCENE|TRACE|DIR").help("A scene file, a built-in scene, a trace as .csv or .aabbs, or a folder of queries")))]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// The broad phases to compare [default: all that are not lossy, and the scene's own]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    broad_phase: Vec<String>,
    /// Audit another program's pairs for the trace instead, from a table with the columns frame,a,b
    #[arg(long, value_name = "FILE", conflicts_with_all = ["broad_phase", "time_limit"])]
    pairs: Option<PathBuf>,
    /// Compare narrow phases instead [default: all but parry and brute]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', num_args = 0..=1, conflicts_with_all = ["broad_phase", "pairs"])]
    narrow_phase: Option<Vec<String>>,
    /// Audit another program's answers to a folder of queries, from a table with the columns
    /// query,contact
    #[arg(long, value_name = "FILE", conflicts_with_all = ["broad_phase", "pairs", "narrow_phase", "time_limit"])]
    answers: Option<PathBuf>,
    /// Allow false positives among the answers
    #[arg(long, requires = "answers")]
    conservative: bool,
    /// Skip or stop any algorithm whose predicted or actual total time exceeds this limit
    #[arg(long, value_name = "SECONDS", default_value_t = TIME_LIMIT, allow_negative_numbers = true)]
    time_limit: f64,
    /// The folder for the small failing case that is saved after a wrong answer
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    #[command(flatten)]
    format: FormatOption,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    if args.time_limit.is_nan() || args.time_limit <= 0.0 {
        return Err(Error::at("--time-limit", "expected a number of seconds above 0, or inf"));
    }
    let of_queries = args.answers.is_some() || Workload::is_queries(&args.options.scene);
    let is_broad = args.pairs.is_some() || !args.broad_phase.is_empty();
    match !is_broad && (of_queries || args.narrow_phase.is_some()) {
        true => narrow::execute(args),
        false => broad::execute(args),
    }
}

/// Runs a comparison under a progress bar, until it is done or interrupted.
fn watched<T>(unit: &'static str, compare: impl FnOnce(Watch) -> Result<T>) -> Result<T> {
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
fn print(args: &Args, records: &[Record], table: &impl ToString) -> Result<()> {
    match args.format.print(&records, || table.to_string()) {
        Err(error) if !error.is_closed_pipe() => Err(error),
        _ => Ok(()),
    }
}

/// Puts a wrong answer on standard error too, unless the table has just shown it on the screen.
fn repeat_for_logs(args: &Args, what: &str) {
    let is_on_screen = std::io::stdout().is_terminal() && std::io::stderr().is_terminal();
    if !(is_on_screen && matches!(args.format.format, super::format::Format::Table)) {
        tell(what);
    }
}

/// `field` holds each record's name.
fn warn_of_skipped(records: &[Record], field: &str) {
    let skipped = records.iter().filter(|row| row["status"] == "skipped");
    let names: Vec<_> = skipped.filter_map(|row| row[field].as_str()).collect();
    if !names.is_empty() {
        tell(format_args!(
            "warning: skipped as too slow at this size: {}\nhelp: raise --time-limit, or set it to `inf`",
            names.join(", ")
        ));
    }
}

/// The algorithms that a flag names, each once.
fn distinct<K: Named + PartialEq>(flag: &str, names: &[String]) -> Result<Vec<K>> {
    let mut chosen = Vec::new();
    for name in names {
        let algorithm = K::from_name(name, |cause| Error::at(flag, cause))?;
        chosen.extend((!chosen.contains(&algorithm)).then_some(algorithm));
    }
    Ok(chosen)
}
