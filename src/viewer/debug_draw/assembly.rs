//! A checked assembly: translucent parts, with what was found between them.

use std::collections::HashMap;
use std::sync::Arc;

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::math::pose::Pose;
use geometry::query::pairwise::Query;
use nalgebra::Rotation3;

use super::drawing::{Drawing, Model, Pen, limit_items};
use super::palette::{self, Rgb, Theme};
use crate::base::text::counted;
use crate::check::{Finding, PartIndices, Slides, Verdict};

/// The parts of only this many findings are named, the worst first.
const MAX_NAMED: usize = 3;
/// Each part of a finding takes the first of these that none of its partners has.
const COLORS: [Rgb; 5] =
    [palette::SKY, palette::ORANGE, palette::GREEN, palette::PINK, palette::YELLOW];

pub(crate) struct AssemblyDrawer<'a> {
    slides: &'a Slides<'a>,
    models: Arc<[Model]>,
    /// Each part's model and colour. A part with no finding in any frame has no colour.
    looks: Vec<(usize, Option<Rgb>)>,
    /// Around every part in every frame.
    bounds: Aabb,
    theme: Theme,
}

/// A part's pose in the picture, where y is up.
fn pose(slides: &Slides, part: usize, frame: usize, time: f64) -> Pose {
    let rotation = Rotation3::from_matrix_unchecked(slides.upright).into();
    Pose { position: Vec3::zeros(), rotation } * (slides.pose)(part, frame, time)
}

/// The worst findings choose first, so their parts are sure to differ.
fn colors(slides: &Slides) -> Vec<Option<Rgb>> {
    let mut findings = Vec::from_iter(slides.findings.iter().flatten());
    findings.sort_by(|a, b| b.1.severity(&a.1));
    let mut partners = vec![Vec::new(); slides.parts.len()];
    for &&([a, b], _) in &findings {
        partners[a].push(b);
        partners[b].push(a);
    }
    let mut colors = vec![None; slides.parts.len()];
    for part in findings.iter().flat_map(|it| it.0) {
        if colors[part].is_none() {
            let first_use =
                |color: &Rgb| partners[part].iter().position(|&it| colors[it] == Some(*color));
            colors[part] =
                COLORS.into_iter().rev().max_by_key(|it| first_use(it).unwrap_or(usize::MAX));
        }
    }
    colors
}

impl<'a> AssemblyDrawer<'a> {
    pub fn new(slides: &'a Slides<'a>, theme: Theme) -> Self {
        let (mut models, mut known, mut bounds) = (Vec::new(), HashMap::new(), Aabb::EMPTY);
        let mut looks = Vec::new();
        for ((part, (_, mesh)), color) in slides.parts.iter().enumerate().zip(colors(slides)) {
            let Aabb { min, max, .. } = mesh.bounds();
            for frame in (0..slides.numbers.len()).step_by(slides.numbers.len() / 1000 + 1) {
                let pose = pose(slides, part, frame, 0.0);
                let corner = |bits: usize| {
                    pose.transform_point([0, 1, 2].map(|k| [min[k], max[k]][bits >> k & 1]))
                };
                bounds = bounds.union(&Aabb::around((0..8).map(corner)));
            }
            let model = *known.entry(Arc::as_ptr(mesh)).or_insert_with(|| {
                // About its own centre, so that one far from the origin keeps its shape in f32.
                let corners = mesh.corners().flatten().map(|it| (it - mesh.center).cast().into());
                models.push(Model { corners: corners.collect(), normals: None, solid: false });
                models.len() - 1
            });
            looks.push((model, color));
        }
        Self { slides, models: models.into(), looks, bounds, theme }
    }

    /// The index of the first frame with the worst finding.
    pub fn worst_frame(&self) -> usize {
        let frames = self.slides.findings.iter().enumerate();
        let worst = frames.filter_map(|(at, all)| Some((at, all.first()?.1)));
        worst.min_by(|a, b| b.1.severity(&a.1)).map_or(0, |it| it.0)
    }

    /// A frame, at the moment of its worst finding.
    pub fn draw(&self, frame: usize) -> Drawing {
        let mut drawing = Drawing::new(self.models.clone(), &self.bounds, self.theme);
        let Slides { parts, findings, .. } = self.slides;
        let findings = &findings[frame];
        let time = findings.first().map_or(0.0, |it| it.1.time);
        let pose = |part: usize| pose(self.slides, part, frame, time);
        drawing.legend = self.legend(frame, time);
        // While any pair interferes, those that only touch are not coloured.
        let is_shown = |it: &&(PartIndices, Finding)| {
            it.1.verdict != Verdict::Touching || findings[0].1.verdict == Verdict::Touching
        };
        let shown = Vec::from_iter(findings.iter().filter(is_shown).copied());
        let mut is_colored = vec![false; parts.len()];
        shown.iter().flat_map(|it| it.0).for_each(|part| is_colored[part] = true);
        let center =
            |part: usize| Vec3::from(pose(part).transform_point(parts[part].1.center.into()));
        for (part, &(model, color)) in self.looks.iter().enumerate() {
            let axes = pose(part).rotation.to_rotation_matrix().into_inner();
            let (color, opacity) =
                color.filter(|_| is_colored[part]).map_or(([170; 3], 0.2), |it| (it, 0.45));
            drawing.place(model, center(part), axes, color).opacity = opacity;
        }
        for &(pair, found) in limit_items(&mut drawing, "findings", &shown) {
            let is_interfering = found.verdict == Verdict::Interfering;
            let (color, width) =
                if is_interfering { (palette::RED, 3.0) } else { (palette::INK, 2.0) };
            let pen = Pen { color, width, on_top: true };
            let [a, b] = pair.map(pose);
            let mut query = Query::new(&parts[pair[0]].1, &parts[pair[1]].1, &b.seen_from(&a));
            let curves = if is_interfering { query.crossing_curves() } else { Vec::new() };
            if curves.is_empty() {
                drawing.cross(self.slides.upright * Vec3::from(found.point), 0.1, pen);
            }
            for curve in curves {
                let points =
                    Vec::from_iter(curve.into_iter().map(|it| a.transform_point(it).into()));
                drawing.polyline(&points, pen);
            }
        }
        for part in shown.iter().take(MAX_NAMED).flat_map(|it| it.0) {
            if std::mem::take(&mut is_colored[part]) {
                let name = parts[part].0.rsplit('/').next().unwrap_or_default();
                drawing.label(center(part), name.chars().take(40).collect(), palette::INK);
            }
        }
        drawing
    }

    fn legend(&self, frame: usize, time: f64) -> Vec<String> {
        let mut legend = Vec::new();
        if self.slides.numbers.len() > 1 {
            let way = format!(", {:.0}% of the way to the next", 100.0 * time);
            legend.push(format!(
                "frame {}{}",
                self.slides.numbers[frame],
                if time > 0.0 { &way } else { "" }
            ));
        }
        let count = |verdict| {
            self.slides.findings[frame].iter().filter(|it| it.1.verdict == verdict).count()
        };
        let mut line =
            counted(count(Verdict::Interfering) as u64, "pair", "pairs") + " interfering (red)";
        for (verdict, name) in [
            (Verdict::Undecided, "undecided"),
            (Verdict::Touching, "touching"),
            (Verdict::Near, "near"),
        ] {
            line.extend((count(verdict) > 0).then(|| format!(", {} {name}", count(verdict))));
        }
        legend.extend([line, "the two parts of a pair have different colours".into()]);
        legend
    }
}
