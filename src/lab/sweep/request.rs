//! Combines a scene's `[sweep]` table with what the command line changes.

use std::path::Path;

use geometry::error::{Error, Result};

use super::pipeline::Pipeline;
use super::plan::Plan;
use crate::scene::experiment::{Experiment, Section, Varied};
use crate::scene::{Override, Scene};

pub(crate) struct Request<'a> {
    pub scene: &'a Path,
    /// Each holds its key constant.
    pub set: Vec<Override>,
    /// Each replaces a key's values, or adds a key.
    pub vary: Vec<Varied>,
    pub threads: Option<u16>,
    pub parallel: bool,
}

impl Request<'_> {
    /// The scene's `[sweep]` table.
    pub fn experiment(&self) -> Result<Experiment> {
        Ok(Scene::load_with(self.scene, &self.set)?.experiment)
    }

    /// The plan of one of the scene's sections, or of a scene that has none. The section changes
    /// the scene's `[sweep]` table, and the command line changes both.
    pub fn plan(&self, section: Option<&Section>) -> Result<Plan> {
        let own = section.iter().flat_map(|section| &section.set);
        let overrides: Vec<_> = own.chain(&self.set).cloned().collect();
        let scene = Scene::load_with(self.scene, &overrides)?;
        let mut experiment = scene.experiment.clone();
        if let Some(section) = section {
            experiment.title = Some(section.title.clone());
            experiment.plot.splice(..0, section.plot.iter().cloned());
            change(&mut experiment.vary, &section.set, &section.vary)?;
        }
        experiment.vary.retain(|varied| varied.key != "threads" || self.threads.is_none());
        change(&mut experiment.vary, &self.set, &self.vary)?;
        Plan::new(scene, experiment, self.threads, self.parallel)
    }
}

fn change(axes: &mut Vec<Varied>, set: &[Override], vary: &[Varied]) -> Result<()> {
    axes.retain(|axis| set.iter().all(|held| held.key != axis.key));
    // Whoever chooses one of the pipeline's keys replaces the pipeline.
    let mut keys = set.iter().map(|held| &held.key).chain(vary.iter().map(|varied| &varied.key));
    if let Some(key) = keys.find(|key| Pipeline::SETS.contains(&key.as_str())) {
        if let Some(pipeline) = vary.iter().find(|varied| varied.key == Pipeline::KEY) {
            let cause = format_args!("pipeline: it sets {key}, which is given too");
            return Err(Error::at(&pipeline.values[0].place, cause).with_help("keep one of them"));
        }
        axes.retain(|axis| axis.key != Pipeline::KEY);
    }
    for varied in vary {
        match axes.iter_mut().find(|axis| axis.key == varied.key) {
            Some(axis) => axis.values = varied.values.clone(),
            None => axes.push(varied.clone()),
        }
    }
    Ok(())
}
