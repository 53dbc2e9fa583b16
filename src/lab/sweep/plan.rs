//! A sweep whose every point has been checked, and the order in which its trials run.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use geometry::error::{Error, Result};
use geometry::shape::mesh::Mesh;

use super::design::{Axis, Design, MAX_TRIALS, PHYSICS, Shard, trial_seed};
use super::inputs::{Inputs, mesh_digest, picture_digest};
use super::pipeline::Pipeline;
use super::worker::Job;
use crate::base::text::grouped;
use crate::scene::document::{Node, Place};
use crate::scene::experiment::{Experiment, Varied};
use crate::scene::spec::Spec;
use crate::scene::values::MAX_POINTS;
use crate::scene::{Override, Scene};
use crate::sim::boids::settings::Device;

pub(crate) const MAX_THREADS: u16 = 1024;

pub(crate) struct Plan {
    pub design: Design,
    /// Whether every point moves as it did under the first revision of the physics.
    pub has_first_physics: bool,
    pub title: Option<String>,
    /// The fields to plot, each with the place where it was named.
    pub plot: Vec<(String, Place)>,
    scene: Scene,
    vary: Vec<Varied>,
}

/// What the varied keys select at one point.
struct PointSettings {
    spec: Spec,
    threads: Option<u16>,
    draw: bool,
}

impl Plan {
    pub fn new(
        scene: Scene,
        experiment: Experiment,
        threads: Option<u16>,
        parallel: bool,
    ) -> Result<Self> {
        let design = Design {
            scene: scene.spec.to_toml(),
            physics: PHYSICS,
            meshes: BTreeMap::new(),
            pictures: BTreeMap::new(),
            vary: experiment.vary.iter().map(axis).collect::<Result<_>>()?,
            trials: experiment.trials,
            time_limit: experiment.time_limit,
            parallel,
            threads,
            published: experiment.published,
        };
        let points = design.points();
        if points > MAX_POINTS || points * design.trials as usize > MAX_TRIALS {
            let [points, trials] = [points as u64, design.trials.into()].map(grouped);
            let cause = format_args!(
                "the sweep has {points} points of {trials} trials, and the limits are 100,000 points and 1,000,000 trials in all"
            );
            return Err(Error::at(&scene.name, cause)
                .with_help("use larger steps, vary fewer keys, or run fewer trials")
                .past_limit());
        }
        let Experiment { title, plot, vary, .. } = experiment;
        let mut plan = Self { design, has_first_physics: true, title, plot, scene, vary };
        let mut needs_adapter = false;
        let mut pictures = HashSet::new();
        for point in 0..points {
            let PointSettings { spec, draw, .. } = plan.at(point).map_err(|error| {
                error.noting(format_args!("at {}", plan.design.describe(point, |_| true)))
            })?;
            plan.has_first_physics &= spec.has_first_physics();
            needs_adapter |=
                draw || spec.boids.as_ref().is_some_and(|own| own.device == Device::Gpu);
            if let Some(name) = spec.picture().filter(|&name| pictures.insert(name.to_owned())) {
                plan.design.pictures.insert(name.into(), picture_digest(name)?);
            }
            for path in spec.bodies.into_iter().filter_map(|group| group.mesh) {
                if let Entry::Vacant(entry) = plan.design.meshes.entry(path) {
                    let mesh = Mesh::load(entry.key())?;
                    entry.insert(mesh_digest(&mesh));
                }
            }
        }
        if needs_adapter {
            crate::base::gpu::require()?;
        }
        Ok(plan)
    }

    fn at(&self, point: usize) -> Result<PointSettings> {
        let mut threads = self.design.threads;
        let mut draw = false;
        let mut overrides = Vec::new();
        for (Varied { key, values }, choice) in self.vary.iter().zip(self.design.choices(point)) {
            match key.as_str() {
                "threads" => threads = Some(thread_count(&values[choice])?),
                Pipeline::KEY => overrides.extend(Pipeline::read(&values[choice])?.overrides()?),
                "draw" => draw = drawn(&values[choice])?,
                _ => overrides.push(Override { key: key.clone(), node: values[choice].clone() }),
            }
        }
        Ok(PointSettings { spec: self.scene.spec_with(&overrides)?, threads, draw })
    }

    pub fn job(&self, point: usize, trial: u32) -> Result<Job> {
        let PointSettings { mut spec, threads, draw } = self.at(point)?;
        spec.seed = trial_seed(spec.seed, trial);
        let threads = threads.or(self.design.parallel.then_some(1));
        let inputs = Inputs::of(&spec, &self.design);
        Ok(Job { inputs, scene: spec.to_toml(), seed: spec.seed, threads, draw, warm_up: false })
    }

    /// A shard's points and trials. Every point has its first trial before any has its second, and
    /// one workload's algorithms run back to back, taking turns to lead. So a slow spell on the
    /// machine falls on them all alike.
    pub fn order(&self, shard: Shard) -> Vec<(usize, u32)> {
        let design = &self.design;
        let mut points: Vec<usize> =
            (0..design.points()).filter(|&point| design.is_on(shard, point)).collect();
        points.sort_by_cached_key(|&point| design.workload(point));
        let mut order = Vec::new();
        for trial in 1..=design.trials {
            order.extend(points.iter().map(|&point| (point, trial)));
            points
                .chunk_by_mut(|&a, &b| design.workload(a) == design.workload(b))
                .for_each(|contenders| contenders.rotate_left(1));
        }
        order
    }
}

fn axis(Varied { key, values }: &Varied) -> Result<Axis> {
    if key.starts_with("sweep") {
        return Err(Error::at(
            &values[0].place,
            format_args!("{key}: a sweep cannot vary its own settings"),
        ));
    }
    let mut seen = HashSet::new();
    let value = |node: &Node| {
        let mut value = node.to_json();
        // One spelling for each named choice, whatever was typed.
        if let (Some(word), true) =
            (value.as_str(), key.ends_with("_phase") || key == Pipeline::KEY)
        {
            value = word.trim().to_lowercase().replace(['_', ' '], "-").into();
        }
        match seen.insert(
            node.number().map_or_else(
                || value.to_string(),
                |_| node.to_string().trim_end_matches(".0").into(),
            ),
        ) {
            true => Ok(value),
            false => {
                Err(Error::at(&node.place, format_args!("{key}: the value {node} is given twice")))
            }
        }
    };
    Ok(Axis { key: key.clone(), values: values.iter().map(value).collect::<Result<_>>()? })
}

fn drawn(node: &Node) -> Result<bool> {
    match node.to_json().as_bool() {
        None => {
            Err(Error::at(&node.place, format_args!("draw: expected true or false, found {node}")))
        }
        Some(true) if !cfg!(feature = "viewer") => {
            Err(Error::at(&node.place, "draw: this build has no viewer")
                .with_help("install it without --no-default-features"))
        }
        Some(draw) => Ok(draw),
    }
}

fn thread_count(node: &Node) -> Result<u16> {
    let count = node
        .number()
        .filter(|count| count.fract() == 0.0 && (1.0..=MAX_THREADS.into()).contains(count));
    let cause =
        format_args!("threads: expected a whole number from 1 to {MAX_THREADS}, found {node}");
    count.map(|count| count as u16).ok_or_else(|| Error::at(&node.place, cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan() -> Plan {
        let vary = "broad_phase = 'none,auto'\nbodies.count = '1..5'\nthreads = [1, 2]";
        let scene = Scene::parse(&format!(
            "version = 1\n[[bodies]]\n[sweep]\ntrials = 3\n[sweep.vary]\n{vary}"
        ))
        .unwrap();
        Plan::new(scene.clone(), scene.experiment, None, false).unwrap()
    }

    #[test]
    fn trials_are_interleaved_and_algorithms_run_together_in_rotating_order() {
        let plan = plan();
        let order = plan.order(Shard::WHOLE);
        assert!(order.len() == 60 && order.is_sorted_by_key(|(_, trial)| *trial));
        for contenders in order.chunks(4) {
            let same = |&(point, trial): &(usize, u32)| {
                (plan.design.choices(point)[1], plan.job(point, trial).unwrap().seed)
            };
            assert!(contenders.iter().all(|contender| same(contender) == same(&contenders[0])));
        }
        assert_eq!(HashSet::from([0, 20, 40].map(|at| order[at].0)).len(), 3);
    }

    #[test]
    fn shards_are_disjoint_whole_and_never_split_a_comparison() {
        let plan = plan();
        for count in [2, 3, 7] {
            let shards: Vec<_> =
                (1..=count).map(|index| plan.order(Shard { index, count })).collect();
            assert_eq!(
                (shards.concat().len(), HashSet::<_>::from_iter(shards.concat()).len()),
                (60, 60)
            );
            for shard in shards {
                let counts: HashSet<_> =
                    shard.iter().map(|(point, _)| plan.design.choices(*point)[1]).collect();
                assert_eq!(shard.len(), 12 * counts.len());
            }
        }
    }
}
