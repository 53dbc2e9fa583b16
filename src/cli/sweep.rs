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
use super::report::{ReportOptions, check_replaceable};
use crate::lab::report::fields::Field;
use crate::lab::report::merge::{AnnotatedSweep, caveats, merge};
use crate::lab::report::{self, text::file_name};
use crate::lab::sweep::design::Shard;
use crate::lab::sweep::folder::{Folder, FolderLock};
use crate::lab::sweep::manifest::{self, RunInfo, Sweep};
use crate::lab::sweep::pipeline::Pipeline;
use crate::lab::sweep::plan::Plan;
use crate::lab::sweep::request::Request;
use crate::lab::sweep::runner;
use crate::scene::document::{Place, normalize_key};
use crate::scene::experiment::Varied;
use crate::scene::{Override, values};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// Vary a scene key, `threads`, `draw` or `pipeline` over a list (none,octree), a range (5..50:5) or a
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

/// A sweep that has been checked, and the folder that it is to have.
struct Task {
    plan: Plan,
    sweep: Sweep,
    folder: PathBuf,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let request = request(args)?;
    let experiment = request.experiment()?;
    if experiment.sections.is_empty() {
        let name = args.options.scene.file_stem().unwrap_or_default().to_string_lossy().into();
        let mut task = task(args, request.plan(None)?, name, args.output.clone())?;
        args.report.apply(&mut task.sweep, true)?;
        let (_folders, mut sweeps) = run(vec![task])?;
        return args.report.publish(&args.output, None, &mut sweeps, &args.format);
    }

    // Each section is a sweep in a folder of its own, and the output folder joins them.
    let mut tasks = Vec::new();
    for (index, section) in experiment.sections.iter().enumerate() {
        let name = file_name(&section.title.to_lowercase().replace(' ', "-"));
        let folder = args.output.join(format!("{}-{name}", index + 1));
        let mut task = task(args, request.plan(Some(section))?, name, folder)?;
        args.report.apply(&mut task.sweep, false)?;
        tasks.push(task);
    }
    let lock = FolderLock::acquire(&args.output)?;
    let begun = tasks.iter().map(|task| task.folder.clone());
    let begun: Vec<_> = begun.filter(|folder| folder.join(manifest::FILE).exists()).collect();
    check_replaceable(&args.output, &lock, &merge(&begun)?)?;
    let (_folders, mut sweeps) = run(tasks)?;
    let title = args.report.title.as_deref().or(experiment.title.as_deref());
    report::write_merged(&args.output, title, &sweeps)?;
    args.report.publish(&args.output, title, &mut sweeps, &args.format)
}

fn task(args: &Args, plan: Plan, name: String, folder: PathBuf) -> Result<Task> {
    let mut sweep = Sweep {
        name,
        title: plan.title.clone(),
        plot: Vec::new(),
        design: plan.design.clone(),
        runs: vec![RunInfo::here(args.shard.unwrap_or(Shard::WHOLE))?],
        trials: Vec::new(),
    };
    for (word, place) in plan.plot.iter().rev() {
        sweep.plot_first(Field::named(word, format_args!("{place}: sweep.plot"))?.name());
    }
    Ok(Task { plan, sweep, folder })
}

/// Runs the trials that the tasks' folders lack. The folders stay locked until they are dropped.
fn run(tasks: Vec<Task>) -> Result<(Vec<Folder>, Vec<AnnotatedSweep>)> {
    let mut folders = Vec::new();
    let mut pending = Vec::new();
    for Task { plan, sweep, folder } in &tasks {
        let folder = Folder::open(folder, sweep.clone(), plan.has_first_physics)?;
        let done: HashSet<_> = folder.sweep.trials.iter().map(|it| (it.point, it.number)).collect();
        let order = plan.order(sweep.runs[0].shard).into_iter();
        pending.push(Vec::from_iter(order.filter(|trial| !done.contains(trial))));
        folders.push(folder);
    }
    let done: usize = folders.iter().map(|folder| folder.sweep.trials.len()).sum();
    let total = done + pending.iter().map(Vec::len).sum::<usize>();
    if done > 0 {
        tell(format_args!("resuming: {done} of {total} trials are done"));
    }
    let mut progress = Progress::new((total - done) as u64, "trials");
    let mut kept = done;
    let mut sweeps = Vec::new();
    for ((task, folder), pending) in tasks.iter().zip(&mut folders).zip(&pending) {
        let goal = kept + pending.len();
        runner::run(&task.plan, pending, interrupt::pressed, |trial| {
            kept += 1;
            progress.set((kept - done) as u64);
            folder.add(trial)
        })?;
        if kept < goal {
            return Err(Error::interrupted(format_args!(
                "interrupted after {kept} of {total} trials; run the same command to resume"
            )));
        }
        folder.sort()?;
        let notes = caveats(&folder.sweep);
        sweeps.push(AnnotatedSweep::new(folder.sweep.clone(), &task.folder, notes));
    }
    Ok((folders, sweeps))
}

fn request(args: &Args) -> Result<Request<'_>> {
    let mut set = args.options.overrides()?;
    for (key, flag, value) in [
        ("sweep.trials", "--trials", &args.trials),
        ("sweep.time_limit", "--time-limit", &args.time_limit),
    ] {
        set.extend(value.as_ref().map(|value| Override::new(key, value, flag)).transpose()?);
    }
    // The pipeline is no key of the scene, so it is held by varying it over one value.
    let pipelines = set.extract_if(.., |held| held.key == Pipeline::KEY);
    let mut vary =
        Vec::from_iter(pipelines.map(|it| Varied { key: it.key, values: vec![it.node] }));
    let threads = args.options.threads;
    for argument in &args.vary {
        let (key, text) = key_and_value("--vary", argument)?;
        let key = normalize_key(key);
        let place = Place::argument(format_args!("--vary {argument}"));
        if set.iter().any(|held| held.key == key)
            || vary.iter().any(|varied| varied.key == key)
            || (key == "threads" && threads.is_some())
        {
            let cause = format_args!("{key}: another argument also sets this key");
            return Err(Error::at(&place, cause));
        }
        vary.push(Varied { key, values: values::parse(text, &place)? });
    }
    Ok(Request { scene: &args.options.scene, set, vary, threads, parallel: args.parallel })
}
