//! Finds the pairs of parts to judge in each frame, and keeps the findings of those that stay still.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::finding::{Finding, Limits, Pair};
use super::pair::PartPair;
use super::parts::Assembly;
use super::tables::Frame;
use crate::base::error::{Error, Result};
use crate::collision::impact::Continuous;
use crate::collision::motion::Motion;
use crate::collision::pose::Pose;
use crate::collision::world::{Against, CollisionWorld, Handle, Object};

/// Goes through an assembly's frames. A pair is tested again only when one of its parts moves.
pub(crate) struct Checker<'a> {
    assembly: &'a Assembly,
    limits: Limits,
    /// No pair that is farther apart than this is reported.
    reach: f64,
    stop: fn() -> bool,
    /// Its static objects are the parts that the current question does not move.
    world: CollisionWorld,
    handles: Vec<Handle>,
    moving: Vec<usize>,
    pub poses: Vec<Pose>,
    /// What holds at those poses, once a frame has been checked.
    standing: Option<BTreeMap<Pair, Finding>>,
}

impl<'a> Checker<'a> {
    pub fn new(
        assembly: &'a Assembly,
        limits: Limits,
        ignored: &[Pair],
        stop: fn() -> bool,
    ) -> Result<Self> {
        let (parts, mut world) = (&assembly.parts, CollisionWorld::new());
        let handles = parts.iter().map(|part| world.add(Object::new(part.mesh.clone())));
        let handles = handles.collect::<Result<Vec<_>>>()?;
        ignored.iter().try_for_each(|&[a, b]| world.set_ignored(handles[a], handles[b], true))?;
        let rounding = parts.iter().map(|part| part.rounding).fold(0.0, f64::max);
        Ok(Self {
            assembly,
            limits,
            reach: limits.tolerance.unwrap_or(2.0 * rounding).max(limits.clearance.unwrap_or(0.0)),
            stop,
            world,
            handles,
            moving: (0..parts.len()).collect(),
            poses: vec![Pose::default(); parts.len()],
            standing: None,
        })
    }

    /// The findings in a frame, worst first. With `next`, a pair has the worst that happens to it on
    /// the way there.
    pub fn check(&mut self, frame: &Frame, next: Option<&Frame>) -> Result<Vec<(Pair, Finding)>> {
        let mut found = self.arrive(frame)?;
        if let Some(next) = next {
            let on_the_way = self.travel(next, &found)?;
            found.extend(on_the_way);
        }
        let mut found = Vec::from_iter(found);
        found.sort_by(|a, b| b.1.severity(&a.1));
        Ok(found)
    }

    fn arrive(&mut self, frame: &Frame) -> Result<BTreeMap<Pair, Finding>> {
        let changes = self.changes(frame);
        if self.standing.is_some() {
            self.set_moving(changes.keys().copied().collect())?;
        }
        for (&part, &pose) in &changes {
            self.world.set_pose(self.handles[part], pose)?;
            self.poses[part] = pose;
        }
        let mut standing = self.standing.take().unwrap_or_default();
        standing.retain(|pair, _| !pair.iter().any(|part| changes.contains_key(part)));
        let near = self.world.pairs_within(Against::Itself, self.reach)?;
        standing.extend(self.each(&near, |near| {
            let pair = self.indices(near.objects);
            let motions = pair.map(|part| Motion::still(&self.poses[part]));
            Some((pair, self.part_pair(pair, motions).standing(near)?))
        })?);
        Ok(self.standing.insert(standing).clone())
    }

    /// The findings on the way to a frame that are worse than those at the start.
    fn travel(
        &mut self,
        next: &Frame,
        start: &BTreeMap<Pair, Finding>,
    ) -> Result<Vec<(Pair, Finding)>> {
        let changes = self.changes(next);
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        self.set_moving(changes.keys().copied().collect())?;
        let (objects, ends): (Vec<_>, Vec<_>) =
            changes.iter().map(|(&part, &pose)| (self.handles[part], pose)).unzip();
        let options = Continuous::default().with_margin(self.reach)?;
        let hits = self.world.impacts(&objects, &ends, Against::Itself, options)?;
        self.each(&hits, |&(objects, _)| {
            let pair = self.indices(objects);
            let motions = pair.map(|part| {
                Motion::between(&self.poses[part], changes.get(&part).unwrap_or(&self.poses[part]))
            });
            Some((pair, self.part_pair(pair, motions).worse_than(start.get(&pair))?))
        })
    }

    fn changes(&self, frame: &Frame) -> BTreeMap<usize, Pose> {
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

    fn indices(&self, objects: [Handle; 2]) -> Pair {
        objects.map(|object| self.handles.partition_point(|it| *it < object))
    }

    fn part_pair(&self, pair: Pair, motions: [Motion; 2]) -> PartPair<'a> {
        PartPair::new(pair.map(|part| &self.assembly.parts[part]), motions, self.limits)
    }

    fn each<T: Sync>(
        &self,
        items: &[T],
        judge: impl Fn(&T) -> Option<(Pair, Finding)> + Sync,
    ) -> Result<Vec<(Pair, Finding)>> {
        let found = items.par_iter().filter(|_| !(self.stop)()).filter_map(&judge).collect();
        if (self.stop)() { Err(Error::interrupted("interrupted")) } else { Ok(found) }
    }
}
