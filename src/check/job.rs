//! A check whose inputs have been read.

use std::path::Path;

use geometry::error::{Error, Result};
use geometry::named::Named;

use super::assembly::Assembly;
use super::baseline::Baseline;
use super::checker::{Checker, FrameChecker, Inputs};
use super::finding::{Finding, PartIndices, Verdict};
use super::frames::{Frames, PoseRows};
use super::ignored::Ignored;
use super::links::RobotLinks;
use super::options::{Check, Stop};
use super::robot_path::PathChecker;
use super::row::{BaselineStatus, CheckRow, Columns};
use super::slides::Slides;
use super::summary::CheckSummary;
use super::waypoints::Waypoints;
use crate::formats::output::{check_distinct, extension};

pub(crate) struct Job<'a> {
    check: &'a Check,
    pub assembly: Assembly,
    pub frames: Frames,
    ignored: Ignored,
    baseline: Option<Baseline>,
    /// About the tables.
    warnings: Vec<String>,
    stop: Stop<'a>,
}

/// What one frame gave, worst first.
pub(crate) struct FrameResult {
    pub index: usize,
    pub findings: Vec<(PartIndices, Finding)>,
    pub rows: Vec<CheckRow>,
}

impl<'a> Job<'a> {
    pub fn open(check: &'a Check, stop: Stop<'a>) -> Result<Self> {
        check.validate()?;
        if let Some(path) =
            check.report.as_ref().filter(|it| !["html", "htm"].contains(&&*extension(it)))
        {
            return Err(Error::at(path.display(), "the report's name must end in .html"));
        }
        let poses = check.poses.as_deref().map(PoseRows::read).transpose()?;
        let units = poses.as_ref().map(PoseRows::stated_units).unwrap_or_default();
        let assembly = Assembly::load(check, &units, stop)?;
        let mut warnings = Vec::new();
        let frames = match (&assembly.robot, poses) {
            (Some(RobotLinks { robot, .. }), _) => {
                let read = |path| Waypoints::read(path, robot, check.unit.map_or("m", Named::name));
                let waypoints =
                    check.joints.as_deref().map_or_else(|| Ok(Waypoints::at_rest(robot)), read)?;
                warnings.extend(waypoints.warning);
                Frames::of_waypoints(waypoints.configurations, assembly.parts.len())
            }
            (_, Some(poses)) => poses.frames(&assembly)?,
            _ => Frames::still(assembly.parts.len()),
        };
        let ignored =
            check.ignore.as_deref().map(|path| Ignored::read(path, &assembly)).transpose()?;
        let baseline = check
            .baseline
            .as_deref()
            .map(|path| Baseline::read(path, &assembly, &frames))
            .transpose()?;
        let job = Self {
            check,
            assembly,
            frames,
            ignored: ignored.unwrap_or_default(),
            baseline,
            warnings,
            stop,
        };
        check_distinct(&[("--report", check.report.as_deref())], &job.input_files())?;
        Ok(job)
    }

    pub fn input_files(&self) -> Vec<&Path> {
        let meshes = self.assembly.files.iter().map(|file| file.path.as_path());
        meshes.chain(self.check.tables().map(|it| it.as_path())).collect()
    }

    pub fn columns(&self) -> Columns {
        let (unit, is_continuous) = (self.assembly.coordinates.unit, self.check.checks_motion());
        Columns { unit, is_continuous, has_baseline: self.baseline.is_some() }
    }

    /// What was repaired or left out in reading the parts.
    pub fn warnings(&self) -> Vec<String> {
        [self.assembly.warnings(), self.warnings.clone()].concat()
    }

    /// Checks each frame in turn. Without `wants_depth`, the depth of two solids may be left at 0.
    pub fn run(
        &self,
        wants_depth: bool,
        mut each: impl FnMut(FrameResult) -> Result<()>,
    ) -> Result<CheckSummary<'_>> {
        let Self { check, assembly, frames, ignored, baseline, stop, .. } = self;
        let mut accepted = baseline.iter().flat_map(|it| it.pairs.values());
        let wants_depth = wants_depth || accepted.any(|it| it.finding.thickness.is_none());
        let inputs = Inputs { check, assembly, frames, ignored, wants_depth, stop: *stop };
        let mut checker: Box<dyn FrameChecker> = match &assembly.robot {
            Some(robot) => Box::new(PathChecker::new(inputs, robot)?),
            None => Box::new(Checker::new(inputs)?),
        };
        let mut summary = CheckSummary::new(check, assembly, frames);
        for index in 0..frames.len() {
            let findings = checker.check(index)?;
            let rows = findings
                .iter()
                .map(|&(pair, found)| summary.add(index, pair, found, self.status(pair, &found)));
            each(FrameResult { index, rows: rows.collect(), findings })?;
        }
        summary.skipped = checker.skipped();
        if let Some(baseline) = baseline {
            let gone = baseline
                .pairs
                .iter()
                .filter(|(pair, _)| !summary.has(pair) && !ignored.has(**pair));
            let rows = gone.map(|it| it.1).chain(baseline.unmatched.values()).map(|old| {
                let (thickness, overlap_volume) = (None, None);
                let clear = Finding {
                    verdict: Verdict::Clear,
                    depth: 0.0,
                    thickness,
                    overlap_volume,
                    ..old.finding
                };
                CheckRow::new(
                    old.frame,
                    old.names.each_ref().map(|it| &**it),
                    &clear,
                    Some(BaselineStatus::Resolved),
                )
            });
            summary.resolved = rows.collect();
        }
        Ok(summary)
    }

    fn status(&self, pair: PartIndices, found: &Finding) -> Option<BaselineStatus> {
        let (baseline, clearance) = (self.baseline.as_ref()?, self.check.clearance);
        let has_failed = baseline.pairs.get(&pair).is_some_and(|it| it.finding.fails(clearance));
        // With more frames, the pair may still fail in another.
        let is_mended = has_failed && !found.fails(clearance) && self.frames.len() == 1;
        Some(if is_mended {
            BaselineStatus::Resolved
        } else {
            baseline.status(pair, found, clearance)
        })
    }

    /// `findings` are those of each frame.
    pub fn slides(&self, findings: Vec<Vec<(PartIndices, Finding)>>) -> Slides<'_> {
        let Self { assembly, frames, .. } = self;
        Slides {
            parts: assembly
                .parts
                .iter()
                .map(|it| (it.name.clone(), it.shape.mesh.clone()))
                .collect(),
            pose: Box::new(|part, frame, time| frames.place(assembly, part, frame, time)),
            numbers: frames.numbers.clone(),
            findings,
            upright: assembly.coordinates.upright(),
        }
    }

    /// Writes the report, if one is asked for.
    pub fn write_report(&self, summary: &CheckSummary) -> Result<()> {
        let Some(path) = &self.check.report else { return Ok(()) };
        let warnings = [self.warnings(), summary.warnings()].concat();
        super::report::Report::of_assembly(summary, warnings).write(path, self.stop)
    }
}
