//! Finds the pairs of parts to judge in each frame, and keeps the findings of those that stay
//! still.

use std::collections::BTreeMap;

use geometry::error::{Error, Result};
use geometry::math::motion::Motion;
use geometry::math::pose::Pose;
use geometry::query::impact::options::Continuous;
use geometry::world::{Against, CollisionWorld, Handle, Object};
use rayon::prelude::*;

use super::finding::{Finding, Limits, PartIndices};
use super::pair::PartPair;
use super::parts::Assembly;
use super::tables::Keyframe;

/// Goes through an assembly's frames. A pair is tested again only when one of its parts moves.
pub(crate) struct Checker<'a> {
    assembly: &'a Assembly,
    limits: Limits,
    /// No pair that is farther apart than this is reported.
    search_distance: f64,
    stop: fn() -> bool,
    /// The parts that do not move in the current query are static, so pairs of them are skipped.
    world: CollisionWorld,
    handles: Vec<Handle>,
    moving: Vec<usize>,
    pub poses: Vec<Pose>,
    /// The findings at `poses`, once a frame has been checked.
    findings: Option<BTreeMap<PartIndices, Finding>>,
}

impl<'a> Checker<'a> {
    pub fn new(
        assembly: &'a Assembly,
        limits: Limits,
        ignored: &[PartIndices],
        stop: fn() -> bool,
    ) -> Result<Self> {
        let parts = &assembly.parts;
        let mut world = CollisionWorld::new();
        let handles = parts.iter().map(|part| world.add(Object::new(part.mesh.clone())));
        let handles = handles.collect::<Result<Vec<_>>>()?;
        ignored.iter().try_for_each(|&[a, b]| world.set_ignored(handles[a], handles[b], true))?;
        let rounding = parts.iter().map(|part| part.rounding).fold(0.0, f64::max);
        Ok(Self {
            assembly,
            limits,
            search_distance: limits
                .tolerance
                .unwrap_or(2.0 * rounding)
                .max(limits.clearance.unwrap_or(0.0)),
            stop,
            world,
            handles,
            moving: (0..parts.len()).collect(),
            poses: vec![Pose::default(); parts.len()],
            findings: None,
        })
    }

    /// The findings in a frame, worst first. With `next`, each pair reports its worst finding over
    /// the whole motion to that frame.
    pub fn check(
        &mut self,
        frame: &Keyframe,
        next: Option<&Keyframe>,
    ) -> Result<Vec<(PartIndices, Finding)>> {
        let mut found = self.check_poses(frame)?;
        if let Some(next) = next {
            let in_motion = self.check_motion(next, &found)?;
            found.extend(in_motion);
        }
        let mut found = Vec::from_iter(found);
        found.sort_by(|a, b| b.1.severity(&a.1));
        Ok(found)
    }

    fn check_poses(&mut self, frame: &Keyframe) -> Result<BTreeMap<PartIndices, Finding>> {
        let changes = self.changes(frame);
        if self.findings.is_some() {
            self.set_moving(changes.keys().copied().collect())?;
        }
        for (&part, &pose) in &changes {
            self.world.set_pose(self.handles[part], pose)?;
            self.poses[part] = pose;
        }
        let mut findings = self.findings.take().unwrap_or_default();
        findings.retain(|pair, _| !pair.iter().any(|part| changes.contains_key(part)));
        let near = self.world.pairs_within(Against::Itself, self.search_distance)?;
        findings.extend(self.judge_all(&near, |near| {
            let pair = self.indices(near.objects);
            let motions = pair.map(|part| Motion::still(&self.poses[part]));
            Some((pair, self.part_pair(pair, motions).at_rest(near)?))
        })?);
        Ok(self.findings.insert(findings).clone())
    }

    /// The findings in the motion to `next` that are worse than those at its start.
    fn check_motion(
        &mut self,
        next: &Keyframe,
        start: &BTreeMap<PartIndices, Finding>,
    ) -> Result<Vec<(PartIndices, Finding)>> {
        let changes = self.changes(next);
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        self.set_moving(changes.keys().copied().collect())?;
        let (objects, ends): (Vec<_>, Vec<_>) =
            changes.iter().map(|(&part, &pose)| (self.handles[part], pose)).unzip();
        let options = Continuous::default().with_margin(self.search_distance)?;
        let hits = self.world.impacts(&objects, &ends, Against::Itself, options)?;
        self.judge_all(&hits, |&(objects, _)| {
            let pair = self.indices(objects);
            let motions = pair.map(|part| {
                Motion::between(&self.poses[part], changes.get(&part).unwrap_or(&self.poses[part]))
            });
            Some((pair, self.part_pair(pair, motions).worse_than(start.get(&pair))?))
        })
    }

    fn changes(&self, frame: &Keyframe) -> BTreeMap<usize, Pose> {
        frame.poses.iter().copied().filter(|&(part, pose)| pose != self.poses[part]).collect()
    }

    fn set_moving(&mut self, parts: Vec<usize>) -> Result<()> {
        if parts != self.moving {
            for (list, is_static) in [(&self.moving, true), (&parts, false)] {
                list.iter()
                    .try_for_each(|&it| self.world.set_static(self.handles[it], is_static))?;
            }
            self.moving = parts;
        }
        Ok(())
    }

    fn indices(&self, objects: [Handle; 2]) -> PartIndices {
        objects.map(|object| self.handles.partition_point(|it| *it < object))
    }

    fn part_pair(&self, pair: PartIndices, motions: [Motion; 2]) -> PartPair<'a> {
        PartPair::new(pair.map(|part| &self.assembly.parts[part]), motions, self.limits)
    }

    fn judge_all<T: Sync>(
        &self,
        items: &[T],
        judge: impl Fn(&T) -> Option<(PartIndices, Finding)> + Sync,
    ) -> Result<Vec<(PartIndices, Finding)>> {
        let found = items.par_iter().filter(|_| !(self.stop)()).filter_map(&judge).collect();
        if (self.stop)() { Err(Error::interrupted("interrupted")) } else { Ok(found) }
    }
}
