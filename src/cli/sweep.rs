//! `sweep`: every combination of some keys' values, measured and reported.

use std::collections::HashSet;
use std::path::PathBuf;

use geometry::error::{Error, Result};

use super::format::FormatOption;
use super::interrupt;
use super::messages::tell;
use super::options::{SceneOptions, key_and_value};
use super::outcome::Outcome;
use super::progress::Progress;
use super::report::ReportOptions;
use crate::lab::report::fields::Field;
use crate::lab::report::merge::{AnnotatedSweep, caveats};
use crate::lab::sweep::design::Shard;
use crate::lab::sweep::folder::Folder;
use crate::lab::sweep::manifest::{RunInfo, Sweep};
use crate::lab::sweep::plan::Plan;
use crate::lab::sweep::runner;
use crate::scene::document::{Place, normalize_key};
use crate::scene::experiment::{Experiment, Varied};
use crate::scene::{Override, values};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// Vary a scene key, `threads` or `draw` over a list (none,octree), a range (5..50:5) or a
    /// geometric sequence (10..1000:x10) (repeatable)
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<String>,
    /// Trials per parameter combination [default: the scene's, or 5]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    trials: Option<String>,
    /// Stop any trial that takes longer than this, and mark it as timed out
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time_limit: Option<String>,
    /// Run trials in parallel. The counts stay exact, but the times are marked as unreliable
    #[arg(long)]
    parallel: bool,
    /// Run only shard I of N, numbered from 1; `report` merges the folders
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The folder for the results. Running the same command again resumes the sweep
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    report: ReportOptions,
    #[command(flatten)]
    format: FormatOption,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let plan = plan(args)?;
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    let name = args.options.scene.file_stem().unwrap_or_default().to_string_lossy().into();
    let Experiment { title, plot, .. } = plan.experiment();
    let mut sweep = Sweep {
        name,
        title: title.clone(),
        plot: Vec::new(),
        design: plan.design.clone(),
        runs: vec![RunInfo::here(shard)?],
        trials: Vec::new(),
    };
    for (word, place) in plot {
        sweep.add_plot(Field::named(word, format_args!("{place}: sweep.plot"))?.name());
    }
    args.report.apply(&mut sweep, true)?;
    let mut folder = Folder::open(&args.output, sweep, plan.has_first_physics)?;

    let done: HashSet<_> =
        folder.sweep.trials.iter().map(|trial| (trial.point, trial.number)).collect();
    let pending: Vec<_> =
        plan.order(shard).into_iter().filter(|trial| !done.contains(trial)).collect();
    let total = done.len() + pending.len();
    if !done.is_empty() {
        tell(format_args!("resuming: {} of {total} trials are done", done.len()));
    }
    let mut progress = Progress::new(pending.len() as u64, "trials");
    runner::run(&plan, &pending, interrupt::pressed, |trial| {
        progress.set((folder.sweep.trials.len() + 1 - done.len()) as u64);
        folder.add(trial)
    })?;
    drop(progress);
    if folder.sweep.trials.len() < total {
        let kept = folder.sweep.trials.len();
        return Err(Error::interrupted(format_args!(
            "interrupted after {kept} of {total} trials; run the same command to resume"
        )));
    }
    folder.sort()?;
    let annotated = AnnotatedSweep::new(folder.sweep.clone(), &args.output, caveats(&folder.sweep));
    super::report::publish(&args.output, None, &mut [annotated], &args.format)
}

/// The scene's `[sweep]` table as the flags change it. `--vary` replaces a key's values or adds a
/// key, and `--set` holds a key constant.
fn plan(args: &Args) -> Result<Plan> {
    let mut overrides = args.options.overrides()?;
    for (key, flag, value) in [
        ("sweep.trials", "--trials", &args.trials),
        ("sweep.time_limit", "--time-limit", &args.time_limit),
    ] {
        overrides.extend(value.as_ref().map(|value| Override::new(key, value, flag)).transpose()?);
    }
    let scene = crate::scene::Scene::load_with(&args.options.scene, &overrides)?;
    let is_held = |key: &str| {
        overrides.iter().any(|held| held.key == key)
            || (key == "threads" && args.options.threads.is_some())
    };
    let mut experiment = scene.experiment.clone();
    experiment.vary.retain(|varied| !is_held(&varied.key));
    let mut seen = HashSet::new();
    for argument in &args.vary {
        let (key, text) = key_and_value("--vary", argument)?;
        let key = normalize_key(key);
        let place = Place::argument(format_args!("--vary {argument}"));
        if is_held(&key) || !seen.insert(key.clone()) {
            return Err(Error::at(
                &place,
                format_args!("{key}: another argument also sets this key"),
            ));
        }
        let values = values::parse(text, &place)?;
        match experiment.vary.iter_mut().find(|varied| varied.key == key) {
            Some(varied) => varied.values = values,
            None => experiment.vary.push(Varied { key, values }),
        }
    }
    Plan::new(scene, experiment, args.options.threads, args.parallel)
}
