//! Broad phases side by side on the same frames, each checked against the true pairs.

pub(crate) mod audit;
mod contender;
mod external;
pub(crate) mod narrow;
mod ranking;
pub(crate) mod reference;
mod repeat;
mod score;
mod shrink;
mod verdict;
mod watchdog;
mod workload;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use geometry::broad_phase::{BroadPhase, BroadPhaseKind};
use geometry::error::{Error, Result};

use crate::base::text::counted;
use crate::formats::trace;
use audit::ProgressCallback;
use contender::Contender;
use score::Score;
use shrink::{ShrinkStatus, Shrunk};

pub use workload::Workload;

/// An algorithm of the lab's is skipped if it takes, or is forecast to take, more seconds than
/// this.
pub(crate) const TIME_LIMIT: f64 = 30.0;

/// The outcome of an [`audit()`]. It prints as the table of `collision-lab compare`.
#[derive(Clone, Debug)]
pub struct Comparison {
    frames: u64,
    scores: Vec<Score>,
    /// The share of the time that other programs took.
    interference: f64,
    /// One for each algorithm that missed a pair.
    misses: Vec<MissReport>,
}

#[derive(Clone, Debug)]
struct MissReport {
    algorithm: String,
    description: String,
    /// A small trace on which the algorithm still misses a pair.
    shrunk: Shrunk,
}

/// Times a broad phase of your own beside the lab's, and checks every frame's pairs.
///
/// `make` gives a fresh instance. It is called again to repeat the timings, and for each attempt at
/// shrinking a miss.
///
/// ```
/// use collision_lab::{Aabb, BroadPhase, Pairs, Scene, Workload, audit};
///
/// struct EveryPair;
///
/// impl BroadPhase for EveryPair {
///     fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
///         (0..aabbs.len()).for_each(|a| (0..a).for_each(|b| pairs.push(a, b)));
///     }
/// }
///
/// let comparison = audit("every-pair", || EveryPair, &Workload::from(Scene::load("demo")?))?;
/// println!("{comparison}");
/// assert_eq!(comparison.missed_pairs(), 0);
/// # Ok::<(), collision_lab::Error>(())
/// ```
pub fn audit<B: BroadPhase>(
    name: &str,
    make: impl Fn() -> B,
    workload: &Workload,
) -> Result<Comparison> {
    let custom = Contender::custom(name, Box::new(|| Box::new(make())));
    Comparison::of(workload, Some(custom), &BroadPhaseKind::complete(), TIME_LIMIT, &mut |_, _| {
        Ok(())
    })
}

impl Comparison {
    pub(crate) fn of(
        workload: &Workload,
        custom: Option<Contender>,
        algorithms: &[BroadPhaseKind],
        limit: f64,
        on_progress: ProgressCallback,
    ) -> Result<Self> {
        let mut source = workload.frames()?;
        let settings = workload.settings(source.as_ref());
        let mut contenders: Vec<_> = algorithms
            .iter()
            .map(|&algorithm| Contender::built_in(algorithm, settings))
            .chain(custom)
            .collect();
        let (frames, interference) =
            audit::run(source.as_mut(), &mut contenders, limit, on_progress)?;
        drop(source);
        let mut comparison = Self { frames, interference, scores: Vec::new(), misses: Vec::new() };
        for Contender { make, score, .. } in contenders {
            let shrunk = score
                .first_miss
                .as_ref()
                .map(|miss| shrink::shrink(workload, &make, miss))
                .transpose()?;
            comparison.add(workload, score, shrunk);
        }
        Ok(comparison)
    }

    pub(crate) fn of_pairs(
        workload: &Workload,
        pairs: &Path,
        on_progress: ProgressCallback,
    ) -> Result<Self> {
        let (score, frames) = external::run(workload.frames()?.as_mut(), pairs, on_progress)?;
        let mut comparison =
            Self { frames, interference: 0.0, scores: Vec::new(), misses: Vec::new() };
        let shrunk = score.first_miss.as_ref().map(Shrunk::pair_only);
        comparison.add(workload, score, shrunk);
        Ok(comparison)
    }

    fn add(&mut self, workload: &Workload, score: Score, shrunk: Option<Shrunk>) {
        if let Some((miss, shrunk)) = score.first_miss.as_ref().zip(shrunk) {
            let count = counted(score.missed, "pair", "pairs");
            let place = workload.describe_frame(miss.pair.number);
            let ids = &miss.pair.ids;
            let description = format!(
                "{} missed {count}; the first at {place}: bodies {} and {}",
                score.name, ids[0], ids[1]
            );
            self.misses.push(MissReport { algorithm: score.name.clone(), description, shrunk });
        }
        self.scores.push(score);
    }

    /// How many overlapping pairs were missed, by all the algorithms together.
    pub fn missed_pairs(&self) -> u64 {
        self.scores.iter().map(|score| score.missed).sum()
    }

    /// Why each algorithm that ended in an error or a panic did so.
    pub(crate) fn failures(&self) -> impl Iterator<Item = String> {
        let failed = self.scores.iter().filter(|score| score.failed);
        failed
            .filter_map(|score| Some(format!("{} failed {}", score.name, score.skipped.as_ref()?)))
    }

    /// Saves in `folder` a small CSV trace for each algorithm that missed a pair, on which it still
    /// does. They are named `miss-NAME.csv`, with a number added rather than overwrite another
    /// file.
    pub fn save_misses(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        self.misses
            .iter()
            .map(|miss| save(folder.as_ref(), &miss.algorithm, &trace::to_csv(&miss.shrunk.frames)))
            .collect()
    }

    /// For each miss, what happened, and what its saved trace holds.
    pub(crate) fn miss_reports(&self) -> impl Iterator<Item = (&str, String)> {
        self.misses.iter().map(|MissReport { algorithm, description, shrunk }| {
            let size = format!(
                "{} in {}",
                counted(shrunk.bodies().len() as u64, "body", "bodies"),
                counted(shrunk.frames.len() as u64, "frame", "frames")
            );
            let holds = match shrunk.status {
                ShrinkStatus::Minimal => format!("{size} that still fail"),
                ShrinkStatus::OutOfTime => {
                    format!("{size} that still fail (shrinking ran out of time)")
                }
                ShrinkStatus::PairOnly if algorithm == external::NAME => "the two AABBs".into(),
                ShrinkStatus::PairOnly => "the two AABBs (the miss could not be reproduced)".into(),
            };
            (description.as_str(), holds)
        })
    }
}

/// A file name for an algorithm's failing case. `number` counts the attempts at finding a free one.
fn numbered_name(prefix: &str, name: &str, number: u32) -> String {
    let safe: String =
        name.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).take(60).collect();
    if number == 1 { format!("{prefix}-{safe}") } else { format!("{prefix}-{safe}-{number}") }
}

fn save(folder: &Path, name: &str, text: &str) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).map_err(|cause| Error::io("write", folder, &cause))?;
    let mut number = 1;
    loop {
        let path = folder.join(numbered_name("miss", name, number) + ".csv");
        match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
            Ok(()) => return Ok(path),
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                return Err(Error::io("write", &path, &cause));
            }
            Err(_) if std::fs::read(&path).is_ok_and(|held| held == text.as_bytes()) => {
                return Ok(path);
            }
            Err(_) => number += 1,
        }
    }
}
