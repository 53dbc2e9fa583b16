//! `compare` for broad phases.

use geometry::broad_phase::BroadPhaseKind;
use geometry::error::{Error, Result};

use super::args::{Args, distinct};
use super::output::{print, repeat_for_logs, warn_of_skipped, with_progress_bar};
use crate::cli::messages::{tell, warn};
use crate::cli::outcome::Outcome;
use crate::formats::records;
use crate::formats::trace::is_trace;
use crate::lab::compare::{Comparison, Workload};
use crate::scene::broad_settings;

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let (workload, own) = workload(args)?;
    let algorithms = algorithms(&args.broad_phase, own)?;
    args.options.start_threads()?;
    let comparison = with_progress_bar("frames", |on_progress| match &args.pairs {
        Some(pairs) => Comparison::of_pairs(&workload, pairs, on_progress),
        None => Comparison::of(&workload, None, &algorithms, args.time_limit, on_progress),
    })?;

    let records = records::of(&comparison.records());
    print(args, &records, &comparison)?;
    warn(comparison.warning());
    warn_of_skipped(&records, "broad_phase");
    let saved =
        comparison.save_misses(&args.output).inspect_err(|error| warn([error])).unwrap_or_default();
    for (index, (what, holds)) in comparison.miss_reports().enumerate() {
        repeat_for_logs(args, what);
        saved.get(index).inspect(|path| tell(format_args!("saved {holds}: {}", path.display())));
    }
    comparison.failures().for_each(tell);
    let has_failed = comparison.failures().next().is_some();
    Ok(if has_failed || comparison.missed_pairs() > 0 {
        Outcome::CheckFailed
    } else {
        Outcome::Done
    })
}

/// The frames, and the broad phase that a scene names for itself.
fn workload(args: &Args) -> Result<(Workload, Option<BroadPhaseKind>)> {
    let path = &args.options.scene;
    if is_trace(path) {
        return Ok((Workload::trace(path, broad_settings(&args.options.overrides()?)?), None));
    }
    if Workload::is_queries(path) {
        return Ok((Workload::open(path)?, None));
    }
    let scene = args.options.load()?;
    if args.pairs.is_some() {
        return Err(Error::at(path.display(), "--pairs needs a trace, and this is a scene")
            .with_help(format_args!(
                "record one: collision-lab run {} --trace aabbs.csv",
                path.display()
            )));
    }
    let own = scene.spec.broad_phase;
    Ok((scene.into(), Some(own)))
}

fn algorithms(names: &[String], own: Option<BroadPhaseKind>) -> Result<Vec<BroadPhaseKind>> {
    let mut chosen = distinct("--broad-phase", names)?;
    if names.is_empty() {
        chosen
            .extend(BroadPhaseKind::complete().into_iter().chain(own.filter(|own| own.is_lossy())));
    }
    Ok(chosen)
}
