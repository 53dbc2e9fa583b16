//! The findings along a robot's path. A frame's cover the motion to the next waypoint.

use std::collections::{BTreeSet, HashMap};

use geometry::error::{Error, Result};
use geometry::math::pose::Pose;
use geometry::world::{CollisionWorld, Object};

use super::checker::{FrameChecker, Inputs};
use super::finding::{Finding, PartIndices, Verdict};
use super::links::RobotLinks;
use crate::robot::{Clearance, MotionCheck, RobotChecker, RobotPart, Sweep};

/// In metres.
const TOLERANCE: f64 = 1e-4;
/// The deepest overlap is sought at this many evenly spaced times after the first contact, and at as many
/// that approach the contact geometrically.
const SAMPLES: i32 = 16;

/// It works in metres.
pub(super) struct PathChecker<'a> {
    inputs: Inputs<'a>,
    checker: RobotChecker,
    world: CollisionWorld,
    parts: HashMap<RobotPart, usize>,
    /// The check's units in a metre.
    scale: f64,
    tolerance: f64,
    /// The ignored pairs that would have been reported.
    skipped: BTreeSet<PartIndices>,
}

/// One pair in one motion.
struct PairMotion<'a> {
    path: &'a PathChecker<'a>,
    ends: [&'a [f64]; 2],
    pair: [RobotPart; 2],
}

impl<'a> PathChecker<'a> {
    pub fn new(inputs: Inputs<'a>, RobotLinks { robot, links }: &RobotLinks) -> Result<Self> {
        let scale = inputs.assembly.coordinates.scale_from(Some("m"));
        let tolerance =
            inputs.check.tolerance.map_or(TOLERANCE, |it| (it / scale).clamp(1e-9, 1e9));
        let (mut checker, mut world) = (RobotChecker::new(robot), CollisionWorld::new());
        checker.set_tolerance(tolerance)?;
        let mut parts: HashMap<_, _> =
            links.iter().map(|&link| RobotPart::Link(link)).zip(0..).collect();
        for (index, part) in inputs.assembly.parts.iter().enumerate().skip(links.len()) {
            let pose = Pose { position: part.placement.position / scale, ..part.placement };
            let object =
                Object::new(part.shape.mesh.clone()).with_scale(1.0 / scale).with_pose(pose);
            parts.insert(RobotPart::Obstacle(world.add(object)?), index);
        }
        if parts.len() == links.len() && !checker.has_pairs() {
            return Err(Error::new("the robot has no obstacle, and no pair of links to test")
                .with_help("give the obstacles' files"));
        }
        Ok(Self { inputs, checker, world, parts, scale, tolerance, skipped: BTreeSet::new() })
    }
}

impl FrameChecker for PathChecker<'_> {
    fn skipped(&self) -> usize {
        self.skipped.len()
    }

    fn check(&mut self, frame: usize) -> Result<Vec<(PartIndices, Finding)>> {
        let Inputs { check, frames, ignored, stop, .. } = self.inputs;
        if stop() {
            return Err(Error::interrupted("interrupted"));
        }
        let indices = |pair: [RobotPart; 2]| pair.map(|it| self.parts[&it]);
        let (ends, margin) = (frames.waypoints(frame), check.clearance.unwrap_or(0.0) / self.scale);
        let mut found = Vec::new();
        for hit in self.checker.sweep(
            &self.world,
            ends,
            Sweep { margin, finds_all: true, wanted: None },
        )? {
            let Some(pair) = hit.pair else { continue };
            if ignored.has(indices(pair)) && hit.is_resolved {
                self.skipped.insert(indices(pair));
            } else {
                found.push((
                    indices(pair),
                    PairMotion { path: self, ends, pair }.finding(hit, margin)?,
                ));
            }
        }
        found.sort_by(|a, b| b.1.severity(&a.1));
        Ok(found)
    }
}

impl PairMotion<'_> {
    fn first_within(&self, margin: f64) -> Result<Option<MotionCheck>> {
        let sweep = Sweep { margin, finds_all: false, wanted: Some(&|it| it == self.pair) };
        Ok(self.path.checker.sweep(&self.path.world, self.ends, sweep)?.pop())
    }

    fn at(&self, time: f64) -> Result<(f64, Clearance)> {
        let q = Vec::from_iter(
            self.ends[0].iter().zip(self.ends[1]).map(|(from, to)| from + (to - from) * time),
        );
        let found =
            self.path.checker.clearance_among(&self.path.world, &q, &|it| it == self.pair)?;
        Ok((time, found.ok_or_else(|| Error::new("a pair is too far apart to measure"))?))
    }

    /// `first` is when the pair first comes within `margin`.
    fn finding(&self, first: MotionCheck, margin: f64) -> Result<Finding> {
        let PathChecker { checker, scale, tolerance, .. } = self.path;
        let contact =
            if margin > 0.0 && first.is_resolved { self.first_within(0.0)? } else { Some(first) };
        let (time, measured) = match contact {
            Some(contact) => self.deepest(contact.time)?,
            None => self.nearest(first.time)?,
        };
        // A base that stands on an obstacle is no collision.
        let is_fixed = self
            .pair
            .iter()
            .all(|it| !matches!(*it, RobotPart::Link(link) if !checker.robot().is_fixed(link)));
        let verdict = match contact {
            Some(_) if is_fixed && measured.distance >= -tolerance => Verdict::Touching,
            Some(_) => Verdict::Interfering,
            None => Verdict::Near,
        };
        let MotionCheck { time: time_of_impact, is_resolved, .. } = contact.unwrap_or(first);
        Ok(Finding {
            verdict,
            distance: measured.distance.max(0.0).min(margin.max(*tolerance))
                * scale
                * (1.0 - 1e-15),
            depth: (0.0 - measured.distance).max(0.0) * scale,
            thickness: None,
            overlap_volume: None,
            point: [0, 1, 2].map(|k| measured.points[0][k].midpoint(measured.points[1][k]) * scale),
            tolerance: tolerance * scale,
            time_of_impact,
            time,
            is_resolved,
        })
    }

    fn deepest(&self, from: f64) -> Result<(f64, Clearance)> {
        let steps =
            (1..=SAMPLES).flat_map(|k| [f64::from(k) / f64::from(SAMPLES), 0.5_f64.powi(k + 4)]);
        let mut steps = steps.filter(|_| self.ends[0] != self.ends[1]);
        steps.try_fold(self.at(from)?, |best, step| {
            let next = self.at(from + (1.0 - from) * step)?;
            Ok(if next.1.distance < best.1.distance { next } else { best })
        })
    }

    /// The closest approach, by bisecting the margin.
    fn nearest(&self, first: f64) -> Result<(f64, Clearance)> {
        let (mut clear, mut best) = (0.0, self.at(first)?);
        let mut hit = best.1.distance;
        while hit - clear > self.path.tolerance.max(1e-3 * hit) {
            let margin = clear.midpoint(hit);
            match self.first_within(margin)? {
                Some(found) => (hit, best) = (margin, self.at(found.time)?),
                None => clear = margin,
            }
        }
        Ok(best)
    }
}
