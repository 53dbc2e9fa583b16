//! Finds the pairs of parts to judge in each frame, and keeps the findings of those that keep their
//! relative pose.

use std::collections::{BTreeMap, BTreeSet};

use geometry::error::{Error, Result};
use geometry::files::rounding::DIRECTION_ROUNDING;
use geometry::math::Vec3;
use geometry::math::motion::Motion;
use geometry::query::impact::options::Continuous;
use geometry::world::{Against, CollisionWorld, Filter, Handle, Object};
use rayon::prelude::*;

use super::assembly::Assembly;
use super::finding::{Finding, PartIndices};
use super::frames::Frames;
use super::ignored::Ignored;
use super::options::{Check, Stop};
use super::pair::{Limits, PartPair};

/// The default tolerance is at most this share of the smaller part's size, and at least that of an f32
/// in each part's size.
const MAX_TOLERANCE: f64 = 1e-3;
const MIN_TOLERANCE: f64 = f32::EPSILON as f64;
/// The most that is allowed for the rounding of a pose, as a share of the part's size.
const MAX_POSE_ROUNDING: f64 = 1e-4;

/// What a checker works on.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub check: &'a Check,
    pub assembly: &'a Assembly,
    pub frames: &'a Frames,
    pub ignored: &'a Ignored,
    pub wants_depth: bool,
    pub stop: Stop<'a>,
}

/// Goes through the frames, in order.
pub(super) trait FrameChecker {
    /// The findings in the frame of this index, worst first. If motion is checked, each pair reports its
    /// worst finding on the way to the next frame.
    fn check(&mut self, frame: usize) -> Result<Vec<(PartIndices, Finding)>>;

    /// How many ignored pairs were near enough to be judged.
    fn skipped(&self) -> usize;
}

pub(super) struct Checker<'a> {
    inputs: Inputs<'a>,
    /// No pair that is farther apart than this is reported.
    search_distance: f64,
    /// The parts that do not move in the current query are static, so pairs of them are skipped.
    world: CollisionWorld,
    handles: Vec<Handle>,
    moving: Vec<usize>,
    /// Those of the last frame.
    findings: BTreeMap<PartIndices, Finding>,
    /// The ignored pairs that would have been judged.
    skipped: BTreeSet<PartIndices>,
}

impl<'a> Inputs<'a> {
    /// What a part adds to the default tolerance, besides the rounding of its file.
    fn share(&self, index: usize) -> f64 {
        let part = &self.assembly.parts[index];
        let reach = part.reach_from(&Vec3::zeros());
        let most = MAX_POSE_ROUNDING * part.size();
        // A table with few digits holds round numbers, which are meant exactly.
        let of_position = Some(self.frames.rounding).filter(|&it| it <= most).unwrap_or(0.0);
        let of_pose = (of_position + 2.0 * DIRECTION_ROUNDING * reach).min(most);
        MIN_TOLERANCE * part.size()
            + 1e-14 * reach
            + if self.frames.is_posed(index) { of_pose } else { 0.0 }
    }

    fn limits(&self, pair: PartIndices) -> Limits {
        let Check { clearance, tolerance: chosen, .. } = *self.check;
        let [a, b] = pair.map(|part| self.assembly.parts[part].size());
        let (rounding, most) = (self.assembly.rounding(pair), MAX_TOLERANCE * a.min(b));
        let default = (2.0 * rounding + self.share(pair[0]) + self.share(pair[1])).min(most);
        let tolerance = chosen.unwrap_or(default.max(rounding));
        let resolution = tolerance.clamp(default / 100.0, default);
        // A power of two, so that a part's pairs share their inset surfaces.
        let rounded_up = |it: f64| libm::exp2(libm::log2(it).ceil());
        let inset =
            chosen.filter(|&it| it > resolution).unwrap_or(rounded_up(tolerance.max(resolution)))
                / 2.0;
        Limits {
            clearance,
            tolerance,
            resolution,
            is_coarse: chosen.is_none() && rounding > most,
            inset,
        }
    }

    fn pair(&self, pair: PartIndices, motions: [Motion; 2]) -> PartPair<'a> {
        let parts = pair.map(|part| &self.assembly.parts[part]);
        PartPair { parts, motions, limits: self.limits(pair), wants_depth: self.wants_depth }
    }

    /// Whether two parts have the same pose in a frame, and again in the next.
    fn move_together(&self, [a, b]: PartIndices, frame: usize) -> bool {
        [frame, frame + 1].iter().all(|&it| self.frames.pose(a, it) == self.frames.pose(b, it))
    }
}

impl<'a> Checker<'a> {
    pub fn new(inputs @ Inputs { check, assembly, frames, .. }: Inputs<'a>) -> Result<Self> {
        let mut world = CollisionWorld::new();
        let handles = assembly.parts.iter().enumerate().map(|(index, part)| {
            let filter = match (check.against.is_empty(), part.is_against) {
                (true, _) => Filter::default(),
                (_, true) => Filter::new(1, 2),
                (_, false) => Filter::new(2, 1),
            };
            let object = Object::new(part.shape.mesh.clone()).with_filter(filter);
            world.add(object.with_pose(frames.pose(index, 0) * part.placement))
        });
        let handles = handles.collect::<Result<Vec<_>>>()?;
        let shares =
            assembly.rounding_bounds().enumerate().map(|(part, it)| 2.0 * it + inputs.share(part));
        let tolerance = check.tolerance.unwrap_or_else(|| 2.0 * shares.fold(0.0, f64::max));
        Ok(Self {
            inputs,
            search_distance: (tolerance + check.clearance.unwrap_or(0.0)).min(1e30),
            world,
            handles,
            moving: (0..assembly.parts.len()).collect(),
            findings: BTreeMap::new(),
            skipped: BTreeSet::new(),
        })
    }

    fn check_poses(&mut self, frame: usize) -> Result<()> {
        let inputs @ Inputs { assembly, frames, .. } = self.inputs;
        let pose = |part: usize| frames.pose(part, frame) * assembly.parts[part].placement;
        let is_kept = |pair| frame > 0 && inputs.move_together(pair, frame - 1);
        if frame > 0 {
            self.set_moving(frames.moved(frame))?;
            for &part in &self.moving {
                self.world.set_pose(self.handles[part], pose(part))?;
            }
            self.findings.retain(|&pair, found| {
                if pair.iter().all(|part| self.moving.binary_search(part).is_err()) {
                    return true;
                }
                let change =
                    frames.pose(pair[0], frame) * frames.pose(pair[0], frame - 1).inverse();
                found.point = change.transform_point(found.point);
                is_kept(pair)
            });
        }
        let near = self.world.pairs_within(Against::Itself, self.search_distance)?;
        let near =
            near.into_iter().map(|it| (self.indices(it.objects), it)).filter(|it| !is_kept(it.0));
        let found = self.judge_all(near.collect(), |pair, near| {
            let motions = pair.map(|part| Motion::still(&pose(part)));
            inputs.pair(pair, motions).at_rest(near.distance, near.points)
        })?;
        self.findings.extend(found);
        Ok(())
    }

    /// The findings in the motion to the next frame that are worse than those at its start.
    fn check_motion(&mut self, frame: usize) -> Result<Vec<(PartIndices, Finding)>> {
        let inputs @ Inputs { assembly, frames, .. } = self.inputs;
        self.set_moving(frames.moved(frame + 1))?;
        if self.moving.is_empty() {
            return Ok(Vec::new());
        }
        let end = |&part: &usize| {
            (self.handles[part], frames.pose(part, frame + 1) * assembly.parts[part].placement)
        };
        let (objects, ends): (Vec<_>, Vec<_>) = self.moving.iter().map(end).unzip();
        let options =
            Continuous::default().with_margin(self.search_distance)?.with_screw_motion(true);
        let hits = self.world.impacts(&objects, &ends, Against::Itself, options)?;
        let pairs = hits.into_iter().map(|it| self.indices(it.0));
        let pairs = pairs.filter(|&pair| !inputs.move_together(pair, frame));
        let pairs = pairs.map(|pair| (pair, self.findings.get(&pair).copied())).collect();
        self.judge_all(pairs, |pair, start| {
            let motions = pair.map(|part| frames.motion(assembly, part, frame));
            inputs.pair(pair, motions).worse_than(start.as_ref())
        })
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

    /// Judges the pairs that are not ignored, on all threads.
    fn judge_all<T: Sync>(
        &mut self,
        mut pairs: Vec<(PartIndices, T)>,
        judge: impl Fn(PartIndices, &T) -> Option<Finding> + Sync,
    ) -> Result<Vec<(PartIndices, Finding)>> {
        let Inputs { ignored, stop, .. } = self.inputs;
        self.skipped.extend(pairs.extract_if(.., |it| ignored.has(it.0)).map(|it| it.0));
        let pairs = pairs.par_iter().filter(|_| !stop());
        let found = pairs.filter_map(|(pair, it)| Some((*pair, judge(*pair, it)?))).collect();
        if stop() { Err(Error::interrupted("interrupted")) } else { Ok(found) }
    }
}

impl FrameChecker for Checker<'_> {
    fn check(&mut self, frame: usize) -> Result<Vec<(PartIndices, Finding)>> {
        self.check_poses(frame)?;
        let mut found = self.findings.clone();
        if self.inputs.check.continuous && frame + 1 < self.inputs.frames.len() {
            found.extend(self.check_motion(frame)?);
        }
        let mut found = Vec::from_iter(found);
        found.sort_by(|a, b| b.1.severity(&a.1));
        Ok(found)
    }

    fn skipped(&self) -> usize {
        self.skipped.len()
    }
}
