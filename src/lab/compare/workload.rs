//! Where a comparison's work comes from.

use std::path::{Path, PathBuf};

use geometry::broad_phase::{BroadPhaseKind, BroadPhaseOptions};
use geometry::error::{Error, Result};
use geometry::math::aabb::Aabb;

use crate::formats::trace::{self, Frame, Frames};
use crate::scene::Scene;
use crate::scene::spec::Spec;
use crate::sim::rigid::Rigid;
use crate::sim::stats::StepStats;

/// The work to audit an algorithm on. A scene serves any; a trace of AABBs serves a broad phase,
/// and a folder of queries a narrow phase.
#[derive(Clone, Debug)]
pub struct Workload(pub(super) WorkloadSource);

#[derive(Clone, Debug)]
pub(super) enum WorkloadSource {
    Scene(Box<Scene>),
    Trace(PathBuf, BroadPhaseOptions),
    Queries(PathBuf),
}

impl From<Scene> for Workload {
    fn from(scene: Scene) -> Self {
        Self(WorkloadSource::Scene(Box::new(scene)))
    }
}

impl Workload {
    /// A trace if the name ends in `.csv`, `.tsv`, `.txt` or `.aabbs`, queries if it is a folder
    /// with a `queries.csv`, and otherwise a scene file or a built-in scene.
    pub fn open(file_or_name: impl AsRef<Path>) -> Result<Self> {
        let path = file_or_name.as_ref();
        if Self::is_queries(path) {
            Ok(Self(WorkloadSource::Queries(path.into())))
        } else if trace::is_trace(path) {
            Ok(Self::trace(path, BroadPhaseOptions::default()))
        } else {
            Ok(Scene::load(path)?.into())
        }
    }

    pub(crate) fn is_queries(path: &Path) -> bool {
        path.join("queries.csv").exists()
    }

    pub(crate) fn trace(path: &Path, settings: BroadPhaseOptions) -> Self {
        Self(WorkloadSource::Trace(path.into(), settings))
    }

    /// Starts from the first frame.
    pub(crate) fn frames(&self) -> Result<Box<dyn Frames>> {
        let scene = match &self.0 {
            WorkloadSource::Scene(scene) => scene,
            WorkloadSource::Trace(path, _) => return trace::open(path),
            WorkloadSource::Queries(folder) => {
                let cause = "a folder of queries has no frames of AABBs";
                return Err(Error::at(folder.display(), cause).with_help(
                    "compare broad phases on a scene, or on a trace from `run --trace`",
                ));
            }
        };
        // Every complete broad phase gives the same motion, so the fastest makes the frames.
        let mut scene = Scene::clone(scene);
        scene.spec.broad_phase = BroadPhaseKind::Auto;
        scene.spec.aabb_test = true;
        scene.need_bodies("comparing broad phases")?;
        let rigid = scene.rigid()?;
        let spec = scene.spec;
        let frame = Frame { ids: (0..rigid.bodies.len() as u64).collect(), ..Frame::default() };
        Ok(Box::new(SimulatedFrames { rigid, spec, frame }))
    }

    /// A pipe gives its frames only once.
    pub(super) fn can_replay(&self) -> bool {
        !matches!(&self.0, WorkloadSource::Trace(path, _) if !path.is_file())
    }

    pub(crate) fn settings(&self, frames: &dyn Frames) -> BroadPhaseOptions {
        match &self.0 {
            WorkloadSource::Scene(scene) => scene.spec.broad_settings(),
            WorkloadSource::Trace(_, settings) => {
                BroadPhaseOptions { arena: frames.arena(), ..*settings }
            }
            WorkloadSource::Queries(_) => BroadPhaseOptions::default(),
        }
    }

    /// A frame in the words that the user knows it by.
    pub(super) fn describe_frame(&self, frame: u64) -> String {
        match &self.0 {
            WorkloadSource::Trace(..) | WorkloadSource::Queries(_) => format!("frame {frame}"),
            WorkloadSource::Scene(scene) => match u64::from(scene.spec.settings().substeps) {
                1 => format!("step {frame}"),
                each => {
                    format!("step {}, sub-step {}", (frame - 1) / each + 1, (frame - 1) % each + 1)
                }
            },
        }
    }
}

/// A frame for each sub-step, numbered from 1 as in the trace that `run` records.
struct SimulatedFrames {
    rigid: Rigid,
    spec: Spec,
    frame: Frame,
}

impl Frames for SimulatedFrames {
    fn next(&mut self) -> Result<Option<&Frame>> {
        if self.frame.number == self.expected() {
            return Ok(None);
        }
        let rigid = &mut self.rigid;
        let settings = &self.spec.settings();
        let step_of = |frame: u64| frame.div_ceil(settings.substeps.into());
        if self.frame.number > 0 {
            rigid.finish_substep(settings, &mut StepStats::default())?;
            rigid.check_divergence(step_of(self.frame.number))?;
        }
        rigid.begin_substep(settings);
        self.frame.number += 1;
        rigid.check_divergence(step_of(self.frame.number))?;
        rigid.world.aabbs().clone_into(&mut self.frame.aabbs);
        Ok(Some(&self.frame))
    }

    fn expected(&self) -> u64 {
        self.spec.steps * u64::from(self.spec.settings().substeps)
    }

    fn arena(&self) -> Option<Aabb> {
        Some(self.spec.arena())
    }
}
