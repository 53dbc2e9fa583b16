//! `check`: an assembly's parts against each other.

mod picture;

use std::path::PathBuf;

use geometry::bvh::surface::Fit;
use geometry::error::{Error, Result};

use super::format::{Format, FormatOption, print};
use super::interrupt;
use super::messages::{tell, warn};
use super::options::{start_threads, thread_count};
use super::outcome::Outcome;
use super::progress::Progress;
use super::rows::{EncodedRow, RowPrinter};
use crate::check::summary::CheckSummary;
use crate::check::{Assembly, Checker, Keyframe, Limits};
use crate::formats::records::Record;

/// How many rows set the widths of the table's columns.
const ROWS_TO_ALIGN: usize = 1000;

#[derive(clap::Args)]
#[command(
    after_help = "The exit status is 1 if parts interfere, or come within a clearance that is asked for."
)]
pub(super) struct Args {
    /// OBJ, STL, PLY, glTF, GLB, 3MF or COLLADA files, or folders of them. Each file is a part, or
    /// each of its objects is
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// A table of poses with the columns frame,part,x,y,z and optionally qx,qy,qz,qw or
    /// roll_deg,pitch_deg,yaw_deg, or - for standard input
    #[arg(long, value_name = "FILE")]
    poses: Option<PathBuf>,
    /// A table of the pairs to skip, with the columns a,b
    #[arg(long, value_name = "FILE")]
    ignore: Option<PathBuf>,
    /// Report the pairs that come within this distance, and fail if there are any
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    clearance: Option<f64>,
    /// Parts that overlap or are apart by no more than this only touch [default: about a millionth
    /// of their coordinates]
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// Check the motion from each frame to the next too
    #[arg(long, requires = "poses")]
    continuous: bool,
    /// The number of threads [default: one per core]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = thread_count())]
    threads: Option<u16>,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    picture: picture::Options,
}

impl Args {
    fn limits(&self) -> Result<Limits> {
        for (flag, value) in [("--clearance", self.clearance), ("--tolerance", self.tolerance)] {
            if let Some(value) = value.filter(|it| !(0.0..=1e30).contains(it)) {
                return Err(Error::at(
                    flag,
                    format_args!("expected a distance from 0 to 1e30, found {value:?}"),
                ));
            }
        }
        Ok(Limits { clearance: self.clearance, tolerance: self.tolerance })
    }
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let limits = args.limits()?;
    args.picture.check()?;
    for table in args.poses.iter().chain(&args.ignore).filter(|&path| path != "-") {
        table.metadata().map_err(|cause| Error::io("read", table, &cause))?;
    }
    start_threads(args.threads)?;
    let fit = if args.poses.is_some() { Fit::Refined } else { Fit::Quick };
    let assembly = Assembly::load(&args.paths, fit, interrupt::pressed)?;
    let frames = args.poses.as_deref().map(|path| assembly.read_frames(path)).transpose()?;
    let frames = frames.unwrap_or_else(|| vec![Keyframe::default()]);
    let ignored =
        args.ignore.as_deref().map_or(Ok(Vec::new()), |path| assembly.read_ignored(path))?;
    args.picture.check_against(&assembly, frames.len())?;
    warn(assembly.warnings());

    let mut checker = Checker::new(&assembly, limits, &ignored, interrupt::pressed)?;
    let mut summary = CheckSummary::new(&assembly, limits, args.continuous);
    let mut printer =
        RowPrinter::new(args.format, ROWS_TO_ALIGN, frames.last().map(|it| it.number));
    let mut progress = Progress::new(frames.len() as u64, "frames");
    let mut is_first = true;
    let mut to_draw = Vec::new();
    let outcome = frames.iter().enumerate().try_for_each(|(index, frame)| {
        let found = checker.check(frame, frames.get(index + 1).filter(|_| args.continuous))?;
        for &(pair, finding) in &found {
            let mut record = summary.add(frame.number, pair, finding);
            if matches!(args.format.format, Format::Table) {
                round_for_reading(&mut record, assembly.rounding(pair));
            }
            printer.add(EncodedRow::new(args.format, &record, std::mem::take(&mut is_first)));
        }
        to_draw.extend(args.picture.is_wanted().then_some(found));
        progress.set(index as u64 + 1);
        let mut flushed = Ok(());
        progress.suspend(|| flushed = printer.flush());
        unless_closed(flushed)
    });
    drop(progress);
    let finished = unless_closed(printer.finish());
    outcome.and(finished)?;

    warn(summary.warnings());
    let text = summary.text(frames.len(), ignored.len());
    unless_closed(match args.format.format {
        Format::Table => print(&[if is_first { "" } else { "\n" }, &text].concat()),
        Format::Json if is_first => print("[]\n"),
        Format::Csv if is_first => print(&(summary.fields().join(",") + "\n")),
        _ => Ok(()),
    })?;
    if !matches!(args.format.format, Format::Table) {
        text.lines().for_each(tell);
    }
    if args.picture.is_wanted() {
        args.picture.show(&assembly, &frames, &to_draw)?;
    }
    Ok(if summary.has_failed() { Outcome::CheckFailed } else { Outcome::Done })
}

/// A reader that leaves early must not turn a failed check into a success.
fn unless_closed(printed: Result<()>) -> Result<()> {
    printed.or_else(|error| if error.is_closed_pipe() { Ok(()) } else { Err(error) })
}

/// Rounds a row for the table. A coordinate loses the digits that are within the rounding of the
/// parts' files, and other numbers keep a few significant digits.
fn round_for_reading(record: &mut Record, rounding: f64) {
    let unit = 10_f64.powf(rounding.max(1e-100).log10().ceil() + 1.0);
    for (name, value) in record.iter_mut().filter(|it| it.1.is_f64()) {
        let number = value.as_f64().unwrap_or_default();
        *value = match name.as_str() {
            "x" | "y" | "z" => (number / unit).round() * unit + 0.0,
            "tolerance" => format!("{number:.1e}").parse().unwrap_or(number),
            _ => format!("{number:.4e}").parse().unwrap_or(number),
        }
        .into();
    }
}
