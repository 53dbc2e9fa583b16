//! `check`: an assembly's parts against each other.

mod picture;
mod table;

use std::path::PathBuf;

use geometry::error::Result;

use super::format::{Format, FormatOption, print};
use super::interrupt;
use super::messages::{tell, warn};
use super::options::{named, start_threads, thread_count};
use super::outcome::Outcome;
use super::progress::Progress;
use super::rows::{EncodedRow, RowPrinter};
use crate::check::{Check, Job, Unit, UpAxis};
use crate::formats::output::OutputFile;
use crate::formats::records::Record;

#[derive(clap::Args)]
#[command(
    after_help = "The exit status is 1 if parts interfere, come within a clearance that is asked for, or are too coarsely stored to tell."
)]
pub(super) struct Args {
    /// OBJ, STL, PLY, glTF, GLB, 3MF, COLLADA or STEP files, or folders of them. Each file is a part,
    /// or each of its objects is. With a URDF file, they are that robot's obstacles
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Test only the pairs with one part from PATH and one from these
    #[arg(long, value_name = "PATH", num_args = 1..)]
    against: Vec<PathBuf>,
    /// The unit of the results, of --clearance and --tolerance, and of every file and table that states
    /// none [default: the one that the files state]
    #[arg(long, value_name = "UNIT", ignore_case = true, value_parser = named::<Unit>())]
    unit: Option<Unit>,
    /// The up axis of the files that are not glTF
    #[arg(long, value_name = "AXIS", ignore_case = true, value_parser = named::<UpAxis>())]
    up: Option<UpAxis>,
    /// Make each shell of a mesh a part
    #[arg(long)]
    split: bool,
    /// A table of poses with the columns frame,part,x,y,z and optionally qx,qy,qz,qw or
    /// roll_deg,pitch_deg,yaw_deg, or - for standard input
    #[arg(long, value_name = "FILE")]
    poses: Option<PathBuf>,
    /// A table of the pairs to skip, with the columns a,b
    #[arg(long, value_name = "FILE")]
    ignore: Option<PathBuf>,
    /// The CSV output of an earlier check. Only what is new or worse then fails
    #[arg(long, value_name = "FILE.csv")]
    baseline: Option<PathBuf>,
    /// Write the verdict, the inputs and pictures of each finding to one HTML file
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Report the pairs that come within this distance, and fail if there are any
    #[arg(long, value_name = "D", allow_negative_numbers = true, value_parser = length)]
    clearance: Option<f64>,
    /// Parts that overlap or are apart by no more than this only touch [default: the rounding of
    /// their files]
    #[arg(long, value_name = "D", allow_negative_numbers = true, value_parser = length)]
    tolerance: Option<f64>,
    /// Check the motion from each frame to the next too
    #[arg(long)]
    continuous: bool,
    /// For a robot: an SRDF file, which lists the pairs of links to skip [default: the two links of each
    /// joint]
    #[arg(long, value_name = "FILE")]
    srdf: Option<PathBuf>,
    /// For a robot: a folder in which to look for package:// paths (repeatable)
    #[arg(long, value_name = "DIR")]
    package_dir: Vec<PathBuf>,
    /// For a robot: a table of waypoints, with a column for each joint. The motion between rows is checked
    #[arg(long, value_name = "PATH.csv")]
    joints: Option<PathBuf>,
    /// The number of threads [default: one per core]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = thread_count())]
    threads: Option<u16>,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    picture: picture::Options,
}

fn length(text: &str) -> Result<f64, &'static str> {
    text.parse().map_err(|_| "expected a plain number, such as 0.5; --unit chooses its unit")
}

impl Args {
    fn check(&self) -> Check {
        Check {
            paths: self.paths.clone(),
            against: self.against.clone(),
            unit: self.unit,
            up: self.up,
            split: self.split,
            poses: self.poses.clone(),
            continuous: self.continuous,
            ignore: self.ignore.clone(),
            baseline: self.baseline.clone(),
            clearance: self.clearance,
            tolerance: self.tolerance,
            report: self.report.clone(),
            srdf: self.srdf.clone(),
            package_dirs: self.package_dir.clone(),
            joints: self.joints.clone(),
        }
    }
}

/// A check's output. A table for people is aligned whole, and other formats are printed as they come.
struct Output {
    format: FormatOption,
    printer: RowPrinter,
    is_empty: bool,
}

impl Output {
    fn new(format: FormatOption) -> Self {
        Self { format, printer: RowPrinter::new(format, usize::MAX, None), is_empty: true }
    }

    fn is_table(&self) -> bool {
        matches!(self.format.format, Format::Table)
    }

    fn add(&mut self, records: impl IntoIterator<Item = Record>) {
        for record in records {
            self.printer.add(EncodedRow::new(
                self.format,
                &record,
                std::mem::take(&mut self.is_empty),
            ));
        }
    }

    /// Ends the rows, which have these fields, and prints the summary.
    fn finish(self, fields: &[&str], summary: &str) -> Result<()> {
        let is_table = self.is_table();
        unless_closed(self.printer.finish())?;
        unless_closed(match self.format.format {
            Format::Table => print(&[if self.is_empty { "" } else { "\n" }, summary].concat()),
            Format::Json if self.is_empty => print("[]\n"),
            Format::Csv if self.is_empty => print(&(fields.join(",") + "\n")),
            _ => Ok(()),
        })?;
        summary.lines().filter(|_| !is_table).for_each(tell);
        Ok(())
    }
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    args.picture.check()?;
    start_threads(args.threads)?;
    let check = args.check();
    let job = Job::open(&check, &interrupt::pressed)?;
    args.picture.check_against(&job.input_files(), job.frames.len())?;
    // A report that cannot be written is refused before the work, and before any verdict.
    args.report.iter().try_for_each(|path| OutputFile::create(path).map(OutputFile::discard))?;
    warn(job.warnings());

    let (mut output, columns) = (Output::new(args.format), job.columns());
    let mut progress = Progress::new(job.frames.len() as u64, "frames");
    let mut to_draw = Vec::new();
    let summary = job.run(!output.is_table(), |frame| {
        if !output.is_table() {
            output.add(frame.rows.iter().map(|row| columns.record(row)));
        }
        to_draw.extend(args.picture.is_wanted().then_some(frame.findings));
        progress.set(frame.index as u64 + 1);
        let mut flushed = Ok(());
        progress.suspend(|| flushed = output.printer.flush());
        unless_closed(flushed)
    });
    drop(progress);
    let summary = match summary {
        Ok(summary) => summary,
        Err(error) => return unless_closed(output.printer.finish()).and(Err(error)),
    };
    match output.is_table() {
        true => output.add(table::records(&summary, columns)),
        false => output.add(summary.resolved.iter().map(|row| columns.record(row))),
    }
    warn(summary.warnings());
    output.finish(&columns.names(), &summary.text())?;
    job.write_report(&summary)?;
    if args.picture.is_wanted() {
        args.picture.show(&job.slides(to_draw))?;
    }
    Ok(if summary.has_failed() { Outcome::CheckFailed } else { Outcome::Done })
}

/// A reader that leaves early must not turn a failed check into a success.
fn unless_closed(printed: Result<()>) -> Result<()> {
    printed.or_else(|error| if error.is_closed_pipe() { Ok(()) } else { Err(error) })
}
