//! `compare` for narrow phases.

use geometry::error::{Error, Result};

use super::args::{Args, distinct};
use super::output::{print, repeat_for_logs, warn_of_skipped, with_progress_bar};
use crate::cli::messages::{tell, warn};
use crate::cli::outcome::Outcome;
use crate::formats::trace::is_trace;
use crate::lab::compare::Workload;
use crate::lab::compare::narrow::{DEFAULT_KINDS, NarrowComparison};

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let names = args.narrow_phase.as_deref().unwrap_or_default();
    let kinds =
        if names.is_empty() { DEFAULT_KINDS.into() } else { distinct("--narrow-phase", names)? };
    let workload = workload(args)?;
    args.options.start_threads()?;
    let comparison = with_progress_bar("queries", |on_progress| match &args.answers {
        Some(path) => NarrowComparison::of_answers(&workload, path, args.conservative, on_progress),
        None => NarrowComparison::of(&workload, &kinds, args.time_limit, on_progress),
    })?;

    let records = comparison.records();
    print(args, &records, &comparison)?;
    warn(comparison.warning());
    warn_of_skipped(&records, "narrow_phase");
    let saved = comparison.save_wrong_answers(&args.output).inspect_err(|error| warn([error]));
    for (index, what) in comparison.wrong_reports().enumerate() {
        repeat_for_logs(args, what);
        if let Ok(paths) = &saved {
            tell(format_args!("saved its two meshes and pose: {}", paths[index].display()));
        }
    }
    Ok(if comparison.wrong_answers() > 0 { Outcome::CheckFailed } else { Outcome::Done })
}

fn workload(args: &Args) -> Result<Workload> {
    let path = &args.options.scene;
    if Workload::is_queries(path) && !args.options.overrides()?.is_empty() {
        let cause = "--set and --steps apply to a scene, and this is a folder of queries";
        Err(Error::at(path.display(), cause))
    } else if Workload::is_queries(path) || is_trace(path) {
        Workload::open(path)
    } else if args.answers.is_some() {
        let cause = "--answers needs a folder of queries, which has a queries.csv";
        Err(Error::at(path.display(), cause)
            .with_help("export one: collision-lab run SCENE --queries DIR"))
    } else {
        Ok(args.options.load()?.into())
    }
}
