//! A checked assembly: translucent parts, with what was found between them.

use std::collections::HashMap;
use std::sync::Arc;

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::math::motion::Motion;
use geometry::math::pose::Pose;
use geometry::query::pairwise::Query;

use super::drawing::{Drawing, Model, Pen, limit_items};
use super::palette::{self, Rgb, Theme};
use crate::base::text::counted;
use crate::check::{Assembly, Finding, Keyframe, PartIndices, Verdict};

/// The parts of only this many findings are named, the worst first.
const MAX_NAMED: usize = 6;

pub(crate) struct AssemblyDrawer<'a> {
    assembly: &'a Assembly,
    frames: &'a [Keyframe],
    /// Each frame's, worst first.
    findings: &'a [Vec<(PartIndices, Finding)>],
    /// Each part's poses, with the index of the frame that sets each.
    tracks: Vec<Vec<(usize, Pose)>>,
    models: Arc<[Model]>,
    /// Around every part in every frame.
    bounds: Aabb,
    theme: Theme,
}

fn look(verdict: Option<Verdict>) -> (Rgb, f32) {
    match verdict {
        Some(Verdict::Interfering) => (palette::ORANGE, 0.4),
        Some(Verdict::Touching) => (palette::SKY, 0.3),
        Some(Verdict::Near) => (palette::GREEN, 0.3),
        None => ([170; 3], 0.2),
    }
}

impl<'a> AssemblyDrawer<'a> {
    pub fn new(
        assembly: &'a Assembly,
        frames: &'a [Keyframe],
        findings: &'a [Vec<(PartIndices, Finding)>],
        theme: Theme,
    ) -> Self {
        let mut tracks = vec![vec![(0, Pose::default())]; assembly.parts.len()];
        for (index, frame) in frames.iter().enumerate() {
            for &(part, pose) in &frame.poses {
                tracks[part].pop_if(|last| last.0 == index);
                tracks[part].push((index, pose));
            }
        }
        let corners = assembly.parts.iter().zip(&tracks).flat_map(|(part, track)| {
            let Aabb { min, max, .. } = part.mesh.bounds();
            let corner = move |bits: usize| [0, 1, 2].map(|k| [min[k], max[k]][bits >> k & 1]);
            track
                .iter()
                .flat_map(move |(_, pose)| (0..8).map(move |it| pose.transform_point(corner(it))))
        });
        let bounds = Aabb::around(corners);
        // About each part's own centre, so that one far from the origin keeps its shape in f32.
        let models = assembly.parts.iter().map(|part| {
            let corners =
                part.mesh.corners().flatten().map(|it| (it - part.mesh.center).cast().into());
            Model { corners: corners.collect(), normals: None, solid: false }
        });
        Self { assembly, frames, findings, tracks, models: models.collect(), bounds, theme }
    }

    /// The index of the first frame with the worst finding.
    pub fn worst_frame(&self) -> usize {
        let worst =
            self.findings.iter().enumerate().filter_map(|(at, all)| Some((at, all.first()?.1)));
        worst.min_by(|a, b| b.1.severity(&a.1)).map_or(0, |it| it.0)
    }

    fn pose(&self, part: usize, frame: usize, time: f64) -> Pose {
        let track = &self.tracks[part];
        let at = |frame| track[track.partition_point(|it| it.0 <= frame) - 1].1;
        if time == 0.0 { at(frame) } else { Motion::between(&at(frame), &at(frame + 1)).at(time) }
    }

    /// A frame, at the moment of its worst finding.
    pub fn draw(&self, frame: usize) -> Drawing {
        let mut drawing = Drawing::new(self.models.clone(), &self.bounds, self.theme);
        let parts = &self.assembly.parts;
        let findings = &self.findings[frame];
        let time = findings.first().map_or(0.0, |it| it.1.time);
        if self.frames.len() > 1 {
            let number = self.frames[frame].number;
            let way = if time > 0.0 {
                format!(", {:.0}% of the way to the next", 100.0 * time)
            } else {
                String::new()
            };
            drawing.legend.push(format!("frame {number}{way}"));
        }
        let count = |verdict| findings.iter().filter(|it| it.1.verdict == verdict).count();
        drawing.legend.push(format!(
            "{} interfering (orange, with red crossing curves), {} touching (blue), {} near (green)",
            counted(count(Verdict::Interfering) as u64, "pair", "pairs"),
            count(Verdict::Touching),
            count(Verdict::Near)
        ));
        let mut verdicts = HashMap::new();
        for &(pair, Finding { verdict, .. }) in findings.iter().rev() {
            verdicts.extend(pair.map(|part| (part, verdict)));
        }
        let center = |part: usize| {
            Vec3::from(self.pose(part, frame, time).transform_point(parts[part].mesh.center.into()))
        };
        for part in 0..parts.len() {
            let axes = self.pose(part, frame, time).rotation.to_rotation_matrix().into_inner();
            let (color, opacity) = look(verdicts.get(&part).copied());
            drawing.place(part, center(part), axes, color).opacity = opacity;
        }
        for &(pair, found) in limit_items(&mut drawing, "findings", findings) {
            let is_interfering = found.verdict == Verdict::Interfering;
            let color = if is_interfering { palette::RED } else { look(Some(found.verdict)).0 };
            let pen = Pen { color, width: if is_interfering { 3.0 } else { 2.0 }, on_top: true };
            let [a, b] = pair.map(|part| self.pose(part, frame, time));
            let mut query =
                Query::new(&parts[pair[0]].mesh, &parts[pair[1]].mesh, &b.seen_from(&a));
            let curves = if is_interfering { query.crossing_curves() } else { Vec::new() };
            if curves.is_empty() {
                drawing.cross(found.point.into(), 0.1, pen);
            }
            for curve in curves {
                let points: Vec<_> =
                    curve.into_iter().map(|it| a.transform_point(it).into()).collect();
                drawing.polyline(&points, pen);
            }
        }
        for part in findings.iter().take(MAX_NAMED).flat_map(|it| it.0) {
            if verdicts.remove(&part).is_some() {
                drawing.label(
                    center(part),
                    parts[part].name.chars().take(40).collect(),
                    palette::INK,
                );
            }
        }
        drawing
    }
}
