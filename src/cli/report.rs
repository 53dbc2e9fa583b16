//! `report`: one page from the folders of one sweep's shards, or of several sweeps.

use std::path::{Path, PathBuf};

use geometry::error::{Error, Result};

use super::format::FormatOption;
use super::messages::warn;
use super::outcome::Outcome;
use crate::lab::report;
use crate::lab::report::fields::Field;
use crate::lab::report::merge::{AnnotatedSweep, merge};
use crate::lab::sweep::folder::FolderLock;
use crate::lab::sweep::manifest::{Manifest, Sweep};

#[derive(clap::Args)]
pub(super) struct ReportOptions {
    /// Also chart, fit and rank this numeric output field, such as triangle_tests. The first one
    /// leads the report (repeatable)
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    plot: Vec<String>,
    /// The report's heading [default: the scene's `sweep.title`, or the folder's name]
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// Also draw the figures from another source that the scene has in `sweep.published`
    #[arg(long)]
    published: bool,
}

impl ReportOptions {
    /// Adds the fields to a sweep's own. The title is the sweep's if it has the page to itself.
    pub fn apply(&self, sweep: &mut Sweep, is_alone: bool) -> Result<()> {
        for word in self.plot.iter().rev() {
            sweep.plot_first(Field::named(word, "--plot")?.name());
        }
        let title = self.title.clone().filter(|_| is_alone).or(sweep.title.take());
        sweep.title = title.filter(|title| !title.trim().is_empty());
        Ok(())
    }

    /// Writes the report, and prints its conclusions. `title` is for a page of several sweeps.
    pub fn publish(
        &self,
        folder: &Path,
        title: Option<&str>,
        sweeps: &mut [AnnotatedSweep],
        format: &FormatOption,
    ) -> Result<Outcome> {
        let digest = report::write(folder, title, self.published, sweeps)?;
        for annotated in sweeps {
            warn(annotated.notes.iter().map(|note| format!("{}: {note}", annotated.heading())));
        }
        format.print(&digest.summary, || {
            let page = folder.join(report::PAGE).display().to_string();
            format!("{}The report is {}\n", digest.conclusions, crate::base::text::printable(&page))
        })?;
        Ok(Outcome::Done)
    }
}

#[derive(clap::Args)]
pub(super) struct Args {
    /// Result folders written by `sweep`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder for the report [default: DIR itself if only one is given, otherwise `report`]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    report: ReportOptions,
    #[command(flatten)]
    format: FormatOption,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let mut sweeps = merge(&args.folders)?;
    let is_alone = sweeps.len() == 1;
    sweeps.iter_mut().try_for_each(|it| args.report.apply(&mut it.sweep, is_alone))?;
    let only = if let [only] = &args.folders[..] { Some(only.as_path()) } else { None };
    let output = args.output.as_deref().or(only).unwrap_or(Path::new("report"));
    let in_place = only.is_some_and(|only| only.canonicalize().ok() == output.canonicalize().ok());
    let stored_title = Manifest::read(&args.folders[0])?.title;
    let is_one_report = |title: &String| {
        let has_it =
            |it: &PathBuf| Manifest::read(it).is_ok_and(|it| it.title.as_ref() == Some(title));
        args.folders.iter().all(has_it)
    };
    let title = args.report.title.clone().or(stored_title.filter(is_one_report));
    let lock = FolderLock::acquire(output)?;
    if !in_place {
        check_replaceable(output, &lock, &sweeps)?;
        report::write_merged(output, title.as_deref(), &sweeps)?;
    }
    args.report.publish(output, title.as_deref(), &mut sweeps, &args.format)
}

/// A merged folder may be made again, but only from sweeps that hold all of its own.
pub(super) fn check_replaceable(
    folder: &Path,
    lock: &FolderLock,
    sweeps: &[AnnotatedSweep],
) -> Result<()> {
    let is_held = |old: &Sweep| {
        sweeps.iter().any(|AnnotatedSweep { sweep, .. }| {
            sweep.design == old.design && old.runs.iter().all(|run| sweep.runs.contains(run))
        })
    };
    if lock.manifest.as_ref().is_none_or(|old| old.merged && old.sweeps.iter().all(is_held)) {
        return Ok(());
    }
    Err(Error::at(folder.display(), "the folder holds results that this report would overwrite")
        .with_help("choose another folder with -o, or delete this one"))
}
