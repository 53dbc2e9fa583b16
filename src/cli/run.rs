//! `run`: one scene, measured.

use std::path::PathBuf;

use geometry::error::{Error, Result};
use geometry::math::Vec3;
use geometry::named::Named;

use super::format::{FormatOption, percent};
use super::interrupt;
use super::messages::warn;
use super::options::{SceneOptions, named};
use super::outcome::Outcome;
use super::progress::Progress;
use crate::base::text::{columns, counted, duration, grouped, printable, rounded};
use crate::formats::contacts::ContactLog;
use crate::formats::output::{OutputFile, check_distinct};
use crate::formats::records;
use crate::formats::trace::TraceWriter;
use crate::formats::trajectory::{Origin, Trajectory};
use crate::lab::compare::narrow::{QueryRecorder, check_unused};
use crate::lab::measure::{Measurement, Run};
use crate::scene::Scene;
use crate::sim::settings::Response;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// Record every body's state, as FILE.csv or extended FILE.xyz
    #[arg(long, value_name = "FILE")]
    trajectory: Option<PathBuf>,
    /// Record the trajectory only at every Nth step
    #[arg(long, value_name = "N", default_value_t = 1, requires = "trajectory", value_parser = clap::value_parser!(u64).range(1..))]
    every: u64,
    /// Where in the arena the trajectory's positions are measured from; ASE's cell needs `corner`
    #[arg(long, value_name = "WHERE", default_value = "center", requires = "trajectory", ignore_case = true, value_parser = named::<Origin>())]
    origin: Origin,
    /// Record every body's AABB in every sub-step, as FILE.csv or FILE.aabbs, for `compare`
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Record every point of contact in every sub-step, as FILE.csv (needs response = "impulse")
    #[arg(long, value_name = "FILE")]
    contacts: Option<PathBuf>,
    /// Export the meshes and the pose of every narrow-phase query to a new folder, for `compare`
    #[arg(long, value_name = "DIR")]
    queries: Option<PathBuf>,
    /// Count the contacts that fall between two sub-steps and are missed, and name the first
    #[arg(long)]
    audit_tunnelling: bool,
    #[command(flatten)]
    format: FormatOption,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let mut scene = args.options.load()?;
    if args.audit_tunnelling {
        scene.need_bodies("--audit-tunnelling")?;
        scene.set("audit_tunnelling", true)?;
    }
    args.trace.iter().try_for_each(|_| scene.need_bodies("--trace"))?;
    args.contacts.iter().try_for_each(|_| scene.need_bodies("--contacts"))?;
    if args.contacts.is_some() && scene.spec.response != Response::Impulse {
        return Err(Error::at("--contacts", "response = \"reflect\" finds no points or impulses")
            .with_help("add --set response=impulse"));
    }
    if let Some(folder) = &args.queries {
        scene.need_bodies("--queries")?;
        check_unused(folder)?;
    }
    let mut queries = args.queries.as_ref().map(|folder| (QueryRecorder::new(&scene), folder));
    args.options.start_threads()?;
    let mut run = Run::start(&scene)?;
    let Recorders { mut trajectory, mut trace, mut contacts } = recorders(args, &scene)?;
    trace.iter_mut().try_for_each(|trace| trace.record(run.world.aabbs()))?;
    if contacts.is_some() {
        run.world.record_contacts();
    }
    warn(scene.spec.warnings(&run.world));
    let mut progress = Progress::new(scene.steps(), "steps");
    loop {
        let step = run.world.steps_done;
        if let Some(trajectory) = trajectory.as_mut().filter(|_| step.is_multiple_of(args.every)) {
            trajectory.record(&run.world)?;
        }
        if run.is_done() || interrupt::pressed() {
            break;
        }
        run.step(|rigid| {
            queries.iter_mut().try_for_each(|(recorder, _)| recorder.record(step + 1, rigid))?;
            contacts.iter_mut().try_for_each(|log| log.record(rigid))?;
            trace.iter_mut().try_for_each(|trace| trace.record(rigid.world.aabbs()))
        })?;
        progress.set(step + 1);
    }
    drop(progress);
    contacts
        .as_mut()
        .zip(run.world.solver.rigid())
        .map_or(Ok(()), |(log, rigid)| log.record(rigid))?;
    let files = [trajectory.map(|it| it.file), trace.map(|it| it.file), contacts.map(|it| it.file)];
    let mut files = files.into_iter().flatten();
    if !run.is_done() {
        let error =
            Error::interrupted(format_args!("interrupted after step {}", run.world.steps_done));
        let kept: Vec<_> = files.map(|file| file.so_far().display().to_string()).collect();
        return Err(match kept.is_empty() {
            true => error,
            false => error.with_help(format_args!(
                "the steps so far are in {}",
                crate::base::text::listed(&kept)
            )),
        });
    }
    files.try_for_each(OutputFile::finish)?;
    queries.map_or(Ok(()), |(recorder, folder)| recorder.finish().save(folder))?;
    let result = run.measurement();
    let mut fields = records::of(&result).swap_remove(0);
    fields.retain(|_, value| !value.is_null());
    args.format.print(&fields, || table(&scene, &result))?;
    Ok(Outcome::Done)
}

struct Recorders {
    trajectory: Option<Trajectory>,
    trace: Option<TraceWriter>,
    contacts: Option<ContactLog>,
}

fn recorders(args: &Args, scene: &Scene) -> Result<Recorders> {
    let outputs = [
        ("--trajectory", args.trajectory.as_deref()),
        ("--trace", args.trace.as_deref()),
        ("--contacts", args.contacts.as_deref()),
    ];
    check_distinct(&outputs, &scene.files())?;
    let spec = &scene.spec;
    let frames = spec.steps * u64::from(spec.settings().substeps);
    let trace = |path| TraceWriter::create(path, &spec.arena(), spec.body_count(), frames);
    let contacts = |path| ContactLog::create(path, &spec.settings());
    Ok(Recorders {
        trajectory: args
            .trajectory
            .as_deref()
            .map(|path| Trajectory::create(path, args.origin))
            .transpose()?,
        trace: args.trace.as_deref().map(trace).transpose()?,
        contacts: args.contacts.as_deref().map(contacts).transpose()?,
    })
}

fn table(scene: &Scene, m: &Measurement) -> String {
    let spec = &scene.spec;
    let [one, many] = scene.spec.nouns();
    let list =
        |parts: [Option<String>; 3]| parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let sizes = list([
        Some(counted(m.bodies, one, many)),
        m.triangles.filter(|&count| count > 0).map(|count| counted(count, "triangle", "triangles")),
        Some(counted(m.steps, "step", "steps")),
    ]);
    let lossy = if spec.broad_phase.is_lossy() { " (lossy)" } else { "" };
    let means = list([
        Some(format!("broad phase {}{lossy}", spec.broad_phase.name())),
        m.triangles.map(|_| format!("narrow phase {}", spec.narrow_phase.label())),
        m.adapter
            .is_none()
            .then(|| counted(rayon::current_num_threads() as u64, "thread", "threads")),
    ]);

    let row = |name: &str, value: String, note: String| Some([name.into(), value, note]);
    let plain = |name, value| row(name, value, String::new());
    let pairs = |name, count: Option<u64>| {
        row(name, grouped(count?), percent(count? as f64, m.possible_pairs as f64))
    };
    let tests = |name, tests: Option<u64>| match (tests?, spec.narrow_phase.counts_tests()) {
        (_, false) => plain(name, "not counted".into()),
        (tests, _) => plain(name, grouped(tests)),
    };
    let stage = |name, seconds: f64| row(name, duration(seconds), percent(seconds, m.step_seconds));
    let overlap =
        |name, depth: Option<f64>| row(name, percent(depth?, 1.0), "of a diameter".into());
    let momentum = |name, at: usize| {
        let vector = m.momentum.vectors()?[at];
        let size = rounded(Vec3::from(vector).norm());
        row(name, size, format!("({})", vector.map(rounded).join(", ")))
    };
    let gap = || plain("", String::new());
    let rows = [
        m.substeps_taken.filter(|&count| count > m.steps).and_then(|count| {
            row(
                "sub-steps",
                grouped(count),
                format!("{} per step", rounded(count as f64 / m.steps as f64)),
            )
        }),
        pairs("possible pairs", Some(m.possible_pairs)),
        pairs("candidate pairs", Some(m.candidate_pairs)),
        pairs("overlapping pairs", m.overlapping_pairs),
        pairs(if m.alignment.is_some() { "neighbour pairs" } else { "contacts" }, Some(m.contacts)),
        m.wall_contacts.and_then(|count| plain("wall contacts", grouped(count))),
        m.missed_contacts.and_then(|count| plain("missed contacts", grouped(count))),
        tests("bounding volume tests", m.volume_tests),
        tests("triangle tests", m.triangle_tests),
        gap(),
        plain("set-up", duration(m.setup_seconds)),
        stage("steps", m.step_seconds),
        stage("  broad phase", m.broad_seconds),
        stage("  narrow phase", m.narrow_seconds),
        m.manifold_seconds.and_then(|seconds| stage("  manifolds", seconds)),
        m.solver_seconds.and_then(|seconds| stage("  solver", seconds)),
        m.wall_contacts.and(stage(
            if m.solver_seconds.is_some() { "  integration" } else { "  integration and response" },
            m.motion_seconds(),
        )),
        gap(),
        plain("energy at start", rounded(m.energy_start)),
        plain("energy change", rounded(m.energy_end - m.energy_start)),
        momentum("momentum at start", 0),
        momentum("momentum at end", 1),
        momentum("angular momentum at start", 2),
        momentum("angular momentum at end", 3),
        m.sleeping_bodies.and_then(|count| plain("asleep at end", grouped(count))),
        m.integration_error.and_then(|error| plain("integration error", rounded(error))),
        overlap("mean penetration", m.mean_overlap),
        overlap("max penetration", m.worst_overlap),
        m.alignment.and_then(|alignment| plain("alignment", rounded(alignment))),
        plain("state hash", m.state_hash.clone()),
    ];
    let adapter: String = m.provenance().map(|sentence| sentence + "\n").collect();
    let miss = m.first_missed_a.zip(m.first_missed_b).zip(m.first_missed_time);
    let miss = miss.map_or(String::new(), |((a, b), time)| {
        let step = (time / spec.dt).ceil();
        let time = rounded(time);
        format!("The first missed contact is of bodies {a} and {b}, in step {step}, at {time} s.\n")
    });
    format!(
        "{}: {sizes}\n{means}\n{adapter}{miss}\n{}",
        printable(&scene.name),
        columns("lr", rows.into_iter().flatten())
    )
}
