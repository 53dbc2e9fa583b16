//! Where a comparison's frames come from.

use std::path::{Path, PathBuf};

use crate::base::aabb::Aabb;
use crate::base::error::Result;
use crate::collision::broad_phase::{BroadPhaseKind, Settings};
use crate::lab::trace::{self, Frame, Frames};
use crate::scene::Scene;
use crate::scene::spec::Spec;
use crate::sim::rigid::Rigid;
use crate::sim::stats::StepStats;

/// Frames of AABBs to audit a broad phase on: a scene's, or a recorded trace's.
#[derive(Clone, Debug)]
pub struct Workload(Source);

#[derive(Clone, Debug)]
enum Source {
    Scene(Box<Scene>),
    Trace(PathBuf, Settings),
}

impl From<Scene> for Workload {
    fn from(scene: Scene) -> Self {
        Self(Source::Scene(Box::new(scene)))
    }
}

impl Workload {
    /// A trace if the name ends in `.csv`, `.tsv`, `.txt` or `.aabbs`, and otherwise a scene file
    /// or a built-in scene.
    pub fn open(file_or_name: impl AsRef<Path>) -> Result<Self> {
        let path = file_or_name.as_ref();
        if trace::is_trace(path) {
            Ok(Self::trace(path, Settings::default()))
        } else {
            Ok(Scene::load(path)?.into())
        }
    }

    pub(crate) fn trace(path: &Path, settings: Settings) -> Self {
        Self(Source::Trace(path.into(), settings))
    }

    /// Starts from the first frame.
    pub(crate) fn frames(&self) -> Result<Box<dyn Frames>> {
        let scene = match &self.0 {
            Source::Scene(scene) => scene,
            Source::Trace(path, _) => return trace::open(path),
        };
        // Every complete broad phase gives the same motion, so the fastest makes the frames.
        let mut scene = Scene::clone(scene);
        scene.spec.broad_phase = BroadPhaseKind::Auto;
        scene.need_bodies("comparing broad phases")?;
        let (rigid, spec) = (scene.rigid()?, scene.spec);
        let frame = Frame { ids: (0..rigid.bodies.len() as u64).collect(), ..Frame::default() };
        Ok(Box::new(Simulated { rigid, spec, frame }))
    }

    /// A pipe gives its frames only once.
    pub(super) fn can_replay(&self) -> bool {
        !matches!(&self.0, Source::Trace(path, _) if !path.is_file())
    }

    pub(crate) fn settings(&self, frames: &dyn Frames) -> Settings {
        match &self.0 {
            Source::Scene(scene) => scene.spec.broad_settings(),
            Source::Trace(_, settings) => Settings { arena: frames.arena(), ..*settings },
        }
    }

    /// A frame in the words that the user knows it by.
    pub(super) fn describe_frame(&self, frame: u64) -> String {
        match &self.0 {
            Source::Trace(..) => format!("frame {frame}"),
            Source::Scene(scene) => match u64::from(scene.spec.substeps) {
                1 => format!("step {frame}"),
                each => {
                    format!("step {}, sub-step {}", (frame - 1) / each + 1, (frame - 1) % each + 1)
                }
            },
        }
    }
}

/// A frame for each sub-step, numbered from 1 as in the trace that `run` records.
struct Simulated {
    rigid: Rigid,
    spec: Spec,
    frame: Frame,
}

impl Frames for Simulated {
    fn next(&mut self) -> Result<Option<&Frame>> {
        if self.frame.number == self.expected() {
            return Ok(None);
        }
        let (rigid, settings) = (&mut self.rigid, &self.spec.settings());
        if self.frame.number > 0 {
            rigid.collide(settings, &mut StepStats::default())?;
        }
        rigid.integrate(settings);
        self.frame.number += 1;
        rigid.world.aabbs().clone_into(&mut self.frame.aabbs);
        Ok(Some(&self.frame))
    }

    fn expected(&self) -> u64 {
        self.spec.steps * u64::from(self.spec.substeps)
    }

    fn arena(&self) -> Option<Aabb> {
        Some(self.spec.arena())
    }
}
