//! `compare`: broad phases side by side on the same frames, each audited.

use super::format::{FormatOption, columns};
use super::options::SceneOptions;
use super::progress::Progress;
use super::{Outcome, interrupt, tell};
use crate::World;
use crate::broad_phase::Algorithm;
use crate::error::{Error, ErrorKind, Result};
use crate::lab::audit::{Audit, Score};
use crate::named::Named;
use crate::text::{counted, duration, grouped, size};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    options: SceneOptions,
    /// The broad phases to compare [default: all that are not lossy, and the scene's own]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    broad_phase: Vec<String>,
    #[command(flatten)]
    format: FormatOption,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let mut scene = args.options.load()?;
    let mut audit = Audit::default();
    for algorithm in algorithms(&args.broad_phase, scene.spec.broad_phase)? {
        audit.enter(
            algorithm.name(),
            algorithm.is_lossy(),
            algorithm.build(&scene.spec.broad_settings()),
        );
    }
    // Every complete broad phase gives the same motion, so the fastest makes the frames.
    scene.spec.broad_phase = Algorithm::Auto;
    args.options.start_threads()?;
    let mut world = World::new(&scene)?;
    let mut progress = Progress::new(scene.steps(), "steps");
    for step in 0..scene.steps() {
        if interrupt::pressed() {
            return Err(Error::interrupted(format_args!("interrupted after step {step}")));
        }
        world.step_watched(|rigid| audit.frame(&rigid.boxes))?;
        progress.set(step + 1);
    }
    drop(progress);

    let scores = audit.scores();
    let printed = args.format.print(&scores, || table(&scores));
    let substeps = u64::from(scene.spec.substeps);
    let mut outcome = Outcome::Done;
    for (score, miss) in scores.iter().filter_map(|score| Some((score, score.first_miss.as_ref()?)))
    {
        let within = if substeps > 1 {
            format!(", sub-step {}", miss.frame % substeps + 1)
        } else {
            String::new()
        };
        tell(format_args!(
            "{} missed {}; the first at step {}{within}: bodies {} and {}",
            score.broad_phase,
            counted(score.missed_pairs, "pair", "pairs"),
            miss.frame / substeps + 1,
            miss.pair[0],
            miss.pair[1],
        ));
        outcome = Outcome::CheckFailed;
    }
    // A reader that left early does not turn a miss into a success.
    match printed {
        Err(error) if error.kind != ErrorKind::ClosedPipe => Err(error),
        _ => Ok(outcome),
    }
}

fn algorithms(names: &[String], own: Algorithm) -> Result<Vec<Algorithm>> {
    if names.is_empty() {
        return Ok(Algorithm::ALL.iter().copied().filter(|&a| !a.is_lossy() || a == own).collect());
    }
    let mut chosen = Vec::new();
    for name in names {
        let algorithm = Algorithm::from_name(name, |cause| Error::at("--broad-phase", cause))?;
        chosen.extend((!chosen.contains(&algorithm)).then_some(algorithm));
    }
    Ok(chosen)
}

fn table(scores: &[Score]) -> String {
    let header = [
        "broad phase",
        "candidates",
        "missed",
        "repeats",
        "total",
        "median",
        "99%",
        "worst",
        "memory",
    ];
    let rows = scores.iter().map(|score| {
        [
            format!("{}{}", score.broad_phase, if score.lossy { " (lossy)" } else { "" }),
            grouped(score.candidate_pairs),
            grouped(score.missed_pairs),
            grouped(score.duplicate_pairs),
            duration(score.broad_seconds),
            duration(score.median_frame_seconds),
            duration(score.p99_frame_seconds),
            duration(score.worst_frame_seconds),
            score.memory_bytes.map_or_else(String::new, size),
        ]
    });
    let heading = format!(
        "{}: {} possible pairs, of which {} overlap\n\n",
        counted(scores[0].frame_seconds.len() as u64, "frame", "frames"),
        grouped(scores[0].possible_pairs),
        grouped(scores[0].overlapping_pairs),
    );
    heading + &columns("lr", [header.map(String::from)].into_iter().chain(rows))
}
