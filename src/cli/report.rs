//! `report`: one page from the folders of one sweep's shards, or of several sweeps.

use std::path::{Path, PathBuf};

use super::format::FormatOption;
use super::{Outcome, warn};
use crate::base::error::{Error, Result};
use crate::lab::report;
use crate::lab::report::merge::{AnnotatedSweep, merge};
use crate::lab::sweep::folder::Claim;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Result folders written by `sweep`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder for the report [default: DIR itself if only one is given, otherwise `report`]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOption,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let mut sweeps = merge(&args.folders)?;
    let only = if let [only] = &args.folders[..] { Some(only.as_path()) } else { None };
    let output = args.output.as_deref().or(only).unwrap_or(Path::new("report"));
    let in_place = only.is_some_and(|only| only.canonicalize().ok() == output.canonicalize().ok());
    let claim = Claim::on(output)?;
    if !in_place {
        // A merged folder may be made again, but only from folders that hold all of its sweeps.
        let replaceable = claim.manifest.as_ref().is_none_or(|old| {
            old.merged
                && old.sweeps.iter().all(|old| {
                    let covers = |new: &AnnotatedSweep| {
                        new.sweep.design == old.design
                            && old.runs.iter().all(|run| new.sweep.runs.contains(run))
                    };
                    sweeps.iter().any(covers)
                })
        });
        if !replaceable {
            return Err(Error::at(
                output.display(),
                "the folder holds results that this report would overwrite",
            )
            .with_help("choose another folder with -o, or delete this one"));
        }
        report::write_merged(output, &sweeps)?;
    }
    publish(output, &mut sweeps, &args.format)
}

/// Writes the report, and prints its conclusions.
pub(super) fn publish(
    folder: &Path,
    sweeps: &mut [AnnotatedSweep],
    format: &FormatOption,
) -> Result<Outcome> {
    let digest = report::write(folder, sweeps)?;
    warn(sweeps.iter().flat_map(|AnnotatedSweep { sweep, notes }| {
        notes.iter().map(|note| format!("{}: {note}", sweep.name))
    }));
    format.print(&digest.summary, || {
        format!("{}\nThe report is {}\n", digest.verdicts, folder.join(report::PAGE).display())
    })?;
    Ok(Outcome::Done)
}
