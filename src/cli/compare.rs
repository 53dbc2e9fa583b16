//! `compare`: times several broad phases on the same frames, and audits each one.

use std::path::PathBuf;

use super::format::FormatOption;
use super::options::SceneOptions;
use super::progress::Progress;
use super::{Outcome, interrupt, tell};
use crate::base::error::{Error, Result};
use crate::base::named::Named;
use crate::collision::broad_phase::BroadPhaseKind;
use crate::lab::compare::{Comparison, TIME_LIMIT, Workload};
use crate::lab::trace::is_trace;
use crate::scene::broad_settings;

#[derive(clap::Args)]
#[command(mut_arg("scene", |arg| arg.value_name("SCENE|TRACE").help("A scene file, a built-in scene, or a trace as .csv or .aabbs")))]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// The broad phases to compare [default: all that are not lossy, and the scene's own]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    broad_phase: Vec<String>,
    /// Audit another program's pairs for the trace instead, from a table with the columns frame,a,b
    #[arg(long, value_name = "FILE", conflicts_with_all = ["broad_phase", "time_limit"])]
    pairs: Option<PathBuf>,
    /// Skip any algorithm whose predicted total time exceeds this limit
    #[arg(long, value_name = "SECONDS", default_value_t = TIME_LIMIT, allow_negative_numbers = true)]
    time_limit: f64,
    /// The folder for the minimal failing trace that is saved after a false negative
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    #[command(flatten)]
    format: FormatOption,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    if args.time_limit.is_nan() || args.time_limit <= 0.0 {
        return Err(Error::at("--time-limit", "expected a number of seconds above 0, or inf"));
    }
    let (workload, own) = workload(args)?;
    let algorithms = algorithms(&args.broad_phase, own)?;
    args.options.start_threads()?;
    let mut progress = Progress::new(0, "frames");
    let watch = &mut |done, expected| {
        progress.set_of(done, expected);
        match interrupt::pressed() {
            true => Err(Error::interrupted(format_args!("interrupted after {done} frames"))),
            false => Ok(()),
        }
    };
    let comparison = match &args.pairs {
        Some(pairs) => Comparison::of_pairs(&workload, pairs, watch)?,
        None => Comparison::of(&workload, None, &algorithms, args.time_limit, watch)?,
    };
    drop(progress);

    let records = comparison.records();
    // A reader that left early does not turn a miss into a success.
    match args.format.print(&records, || comparison.to_string()) {
        Err(error) if !error.is_closed_pipe() => return Err(error),
        _ => {}
    }
    super::warn(comparison.warning());
    let skipped: Vec<_> = records
        .iter()
        .filter(|row| row["status"] == "skipped")
        .filter_map(|row| row["broad_phase"].as_str())
        .collect();
    if !skipped.is_empty() {
        tell(format_args!(
            "warning: skipped as too slow at this size: {}\nhelp: raise --time-limit, or set it to `inf`",
            skipped.join(", ")
        ));
    }
    let saved = comparison
        .save_misses(&args.output)
        .inspect_err(|error| super::warn([error]))
        .unwrap_or_default();
    for (index, (what, holds)) in comparison.miss_reports().enumerate() {
        tell(what);
        saved.get(index).inspect(|path| tell(format_args!("saved {holds}: {}", path.display())));
    }
    Ok(if comparison.missed_pairs() > 0 { Outcome::CheckFailed } else { Outcome::Done })
}

/// The frames, and the broad phase that a scene names for itself.
fn workload(args: &Args) -> Result<(Workload, Option<BroadPhaseKind>)> {
    let path = &args.options.scene;
    if is_trace(path) {
        return Ok((Workload::trace(path, broad_settings(&args.options.overrides()?)?), None));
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
    let mut chosen = Vec::new();
    for name in names {
        let algorithm = BroadPhaseKind::from_name(name, |cause| Error::at("--broad-phase", cause))?;
        chosen.extend((!chosen.contains(&algorithm)).then_some(algorithm));
    }
    if names.is_empty() {
        chosen
            .extend(BroadPhaseKind::complete().into_iter().chain(own.filter(|own| own.is_lossy())));
    }
    Ok(chosen)
}
