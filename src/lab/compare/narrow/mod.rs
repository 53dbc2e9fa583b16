//! Narrow phases side by side on the same queries, each checked against the true answers.

mod answers;
mod contender;
mod folder;
mod queries;
mod replay;
mod score;
mod verdict;

use std::path::{Path, PathBuf};
use std::time::Instant;

use geometry::error::{Error, Result};
use geometry::named::Named;
use geometry::query::intersect::Relation;
use rayon::prelude::*;

use super::audit::ProgressCallback;
use super::workload::{Workload, WorkloadSource};
use super::{TIME_LIMIT, numbered_name};
use crate::contenders::kind::NarrowPhaseKind;
use crate::contenders::reference::reference_relation;
use crate::lab::interference::Interference;
use contender::{BuiltIn, Custom, NarrowContender};
use queries::QuerySet;
use replay::Entry;
use score::NarrowScore;

pub use contender::NarrowPhase;
pub(crate) use folder::check_unused;
pub(crate) use queries::QueryRecorder;

/// The narrow phases that are compared unless others are named. `parry` and `brute` are left out,
/// since one misses containment and the other is far too slow.
pub(crate) const DEFAULT_KINDS: [NarrowPhaseKind; 6] = {
    use NarrowPhaseKind::*;
    [Mesh, SphereTree, AabbTree, ObbTree, Gjk, Sphere]
};

/// The outcome of [`audit_narrow_phase`]. It prints as the table of `collision-lab compare`.
#[derive(Clone, Debug)]
pub struct NarrowComparison {
    queries: u64,
    contacts: u64,
    scores: Vec<NarrowScore>,
    /// The share of the time that other programs took.
    interference: f64,
}

/// Times a narrow phase of your own beside the lab's, and checks every answer. The workload is a
/// scene, or a folder of queries.
///
/// ```
/// use collision_lab::{Mesh, NarrowPhase, Pose, Scene, Workload, audit_narrow_phase};
///
/// struct BoundingSpheres;
///
/// fn length([x, y, z]: [f64; 3]) -> f64 {
///     (x * x + y * y + z * z).sqrt()
/// }
///
/// impl NarrowPhase for BoundingSpheres {
///     type Model = f64;
///
///     fn build(&mut self, mesh: &Mesh) -> f64 {
///         mesh.vertices().iter().map(|&vertex| length(vertex)).fold(0.0, f64::max)
///     }
///
///     fn in_contact(&mut self, a: &f64, b: &f64, pose: &Pose) -> bool {
///         length(pose.position()) <= a + b
///     }
///
///     fn is_conservative(&self) -> bool {
///         true
///     }
/// }
///
/// let workload = Workload::from(Scene::load("demo")?);
/// let comparison = audit_narrow_phase("bounding-spheres", BoundingSpheres, &workload)?;
/// println!("{comparison}");
/// assert_eq!(comparison.wrong_answers(), 0);
/// # Ok::<(), collision_lab::Error>(())
/// ```
pub fn audit_narrow_phase(
    name: &str,
    phase: impl NarrowPhase,
    workload: &Workload,
) -> Result<NarrowComparison> {
    audit_narrow_phase_with_progress(name, phase, workload, &mut |_, _| Ok(()))
}

/// [`audit_narrow_phase`], which stops at the first error from `on_progress`.
pub fn audit_narrow_phase_with_progress(
    name: &str,
    phase: impl NarrowPhase,
    workload: &Workload,
    on_progress: ProgressCallback,
) -> Result<NarrowComparison> {
    let set = queries_of(workload, on_progress)?;
    let mut entries = built_in(&DEFAULT_KINDS, &set, TIME_LIMIT)?;
    let score = NarrowScore::named(name, phase.is_conservative());
    entries.push(entry(score, f64::INFINITY, || Custom::new(phase, &set)));
    NarrowComparison::of_entries(&set, entries, on_progress)
}

fn entry<'a, C: NarrowContender + 'a>(
    score: NarrowScore,
    limit: f64,
    build: impl FnOnce() -> C,
) -> Entry<'a> {
    let start = Instant::now();
    let contender = Box::new(build());
    let score = NarrowScore { build_seconds: Some(start.elapsed().as_secs_f64()), ..score };
    Entry { contender, score, limit }
}

/// The built-in models are built on one thread, as those of a custom narrow phase are.
fn built_in<'a>(kinds: &[NarrowPhaseKind], set: &QuerySet, limit: f64) -> Result<Vec<Entry<'a>>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(Error::new)?;
    let of_kind = |&kind: &NarrowPhaseKind| {
        let build = || {
            // `mesh` keeps its model within a mesh, which is built again here to be timed.
            for mesh in set.meshes.iter().filter(|_| kind == NarrowPhaseKind::Mesh) {
                std::hint::black_box(mesh.mapped(|vertex| *vertex));
            }
            BuiltIn::new(kind, set)
        };
        entry(NarrowScore::named(kind.name(), kind.is_conservative()), limit, || {
            pool.install(build)
        })
    };
    Ok(kinds.iter().map(of_kind).collect())
}

fn queries_of(workload: &Workload, on_progress: ProgressCallback) -> Result<QuerySet> {
    let (set, name) = match &workload.0 {
        WorkloadSource::Scene(scene) => {
            (QuerySet::of_scene(scene, on_progress)?, scene.name.clone())
        }
        WorkloadSource::Queries(folder) => (QuerySet::load(folder)?, folder.display().to_string()),
        WorkloadSource::Trace(path, _) => {
            return Err(Error::at(path.display(), "a trace has only AABBs, and no meshes")
                .with_help(
                    "compare narrow phases on a scene, or on a folder from `run --queries`",
                ));
        }
    };
    match set.queries.is_empty() {
        true => Err(Error::at(name, "there are no queries: no two bodies come near each other")
            .with_help("use more or larger bodies, or more steps")),
        false => Ok(set),
    }
}

impl NarrowComparison {
    pub(crate) fn of(
        workload: &Workload,
        kinds: &[NarrowPhaseKind],
        limit: f64,
        on_progress: ProgressCallback,
    ) -> Result<Self> {
        let set = queries_of(workload, on_progress)?;
        Self::of_entries(&set, built_in(kinds, &set, limit)?, on_progress)
    }

    pub(crate) fn of_answers(
        workload: &Workload,
        path: &Path,
        is_conservative: bool,
        on_progress: ProgressCallback,
    ) -> Result<Self> {
        let set = queries_of(workload, on_progress)?;
        let answered =
            (NarrowScore::named("external", is_conservative), answers::read(path, &set)?);
        Self::checked(&set, [answered], on_progress)
    }

    fn of_entries(
        set: &QuerySet,
        mut entries: Vec<Entry>,
        on_progress: ProgressCallback,
    ) -> Result<Self> {
        let mut interference = Interference::start();
        let answers = replay::run(set, &mut entries, &mut interference, on_progress)?;
        let interference = interference.share();
        let scores = entries.into_iter().map(|it| it.score);
        Ok(Self { interference, ..Self::checked(set, scores.zip(answers), on_progress)? })
    }

    fn checked(
        set: &QuerySet,
        answered: impl IntoIterator<Item = (NarrowScore, Vec<bool>)>,
        on_progress: ProgressCallback,
    ) -> Result<Self> {
        let mut truth = Vec::new();
        let queries = set.queries.len() as u64;
        for some in set.queries.chunks(1024) {
            truth.par_extend(some.par_iter().map(|query| reference_relation(&set.pair(query))));
            on_progress(truth.len() as u64, queries)?;
        }
        let check = |(mut score, answers): (NarrowScore, Vec<bool>)| {
            score.check(set, &truth, &answers);
            score
        };
        let contacts = truth.iter().filter(|&&relation| relation != Relation::Apart).count() as u64;
        Ok(Self {
            queries,
            contacts,
            interference: 0.0,
            scores: answered.into_iter().map(check).collect(),
        })
    }

    /// The false negatives of all the algorithms together, plus the false positives of those that
    /// are not conservative.
    pub fn wrong_answers(&self) -> u64 {
        self.scores.iter().map(NarrowScore::wrong_answers).sum()
    }

    /// Saves one wrong answer of each algorithm that gave any, as a folder of queries that holds
    /// two meshes and a pose. It is named `wrong-NAME`, with a number added if that name is taken.
    pub fn save_wrong_answers(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let wrong = self.scores.iter().filter_map(|it| Some((&it.name, it.first_wrong.as_ref()?)));
        let save = |(name, wrong): (&String, &score::WrongAnswer)| {
            let mut paths = (1..).map(|n| folder.as_ref().join(numbered_name("wrong", name, n)));
            let path = paths.find(|path| !path.exists()).expect("there is always another number");
            wrong.queries().save(&path).map(|()| path)
        };
        wrong.map(save).collect()
    }

    /// What each algorithm that was wrong got wrong, in the order of `save_wrong_answers`.
    pub(crate) fn wrong_reports(&self) -> impl Iterator<Item = &str> {
        self.scores.iter().filter_map(|score| Some(&*score.first_wrong.as_ref()?.description))
    }
}
