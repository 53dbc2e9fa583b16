//! Arranges a sweep's points for reading: one key runs along x, the algorithms become series, and
//! each combination of any other keys gets a panel.

use std::collections::{BTreeMap, HashSet};

use geometry::broad_phase::BroadPhaseKind;
use geometry::named::Named;
use serde_json::Value;

use super::fields::{ALIGNMENT, CANDIDATES, Field};
use super::scale::Scale;
use super::summary::Summary;
use super::words;
use crate::contenders::kind::NarrowPhaseKind;
use crate::lab::sweep::design::{Axis, Design};
use crate::lab::sweep::pipeline::Pipeline;

/// More combinations of algorithms than this are split between panels.
const MAX_SERIES: usize = 8;

pub(super) struct Panel<'a> {
    /// Twins, which differ only in their pipeline, have the same number and title.
    pub number: usize,
    pub title: String,
    pub pipeline: Option<Pipeline>,
    pub series: Vec<Series<'a>>,
}

pub(super) struct Series<'a> {
    /// In words, as a sentence has it.
    pub name: String,
    /// The keys and values that its words stand for, as a scene file has them.
    pub keys: String,
    /// Whether its panel has no other.
    pub is_alone: bool,
    pub broad_phase: String,
    /// Why it is not ranked against the others.
    pub inexact: Option<Inexact>,
    /// In order of x. Every series of a panel has the same x values.
    pub cells: Vec<Cell<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Inexact {
    Lossy,
    Conservative,
}

pub(super) struct Cell<'a> {
    pub x: f64,
    /// See [`Scale::label`].
    pub label: String,
    pub summary: &'a Summary<'a>,
}

impl Panel<'_> {
    fn cells(&self) -> impl Iterator<Item = &Cell<'_>> {
        self.series.iter().flat_map(|series| &series.cells)
    }

    pub fn has(&self, field: Field) -> bool {
        self.cells().any(|cell| !cell.summary.samples(field).is_empty())
    }

    /// Whether the field has no value but zero, up to rounding.
    pub fn is_zero(&self, field: Field) -> bool {
        self.cells().all(|Cell { summary, .. }| {
            summary.samples(field).iter().all(|sample| summary.is_rounding(field, sample.1))
        })
    }

    pub fn design(&self) -> &Design {
        self.series[0].cells[0].summary.design
    }

    /// Boids and drawing are judged by their frame rate.
    pub fn shows_rate(&self) -> bool {
        self.has(ALIGNMENT) || self.design().vary.iter().any(|axis| axis.key == "draw")
    }

    pub fn ranked(&self) -> impl Iterator<Item = &Series<'_>> {
        self.series.iter().filter(|series| series.inexact.is_none())
    }

    pub fn pipeline_name(&self) -> Option<&'static str> {
        self.pipeline.map(|pipeline| match pipeline {
            Pipeline::Published => "as published",
            Pipeline::Fast => "fast path",
        })
    }

    pub fn full_title(&self) -> String {
        let parts = [self.title.as_str()].into_iter().chain(self.pipeline_name());
        Vec::from_iter(parts.filter(|part| !part.is_empty())).join(", ")
    }

    /// Whether the series differ in their broad phase, or in its settings.
    pub fn compares_candidates(&self) -> bool {
        let search = |Series { cells, .. }: &Series| {
            let is_search = |axis: &Axis| {
                ["broad_phase", "octree.", "grid."].iter().any(|it| axis.key.starts_with(it))
            };
            cells[0].summary.design.number_among(cells[0].summary.point, is_search)
        };
        self.has(CANDIDATES)
            && self.series.iter().any(|series| search(series) != search(&self.series[0]))
    }
}

impl Series<'_> {
    /// A figure, and whose it is unless that is obvious.
    pub fn attributed(&self, figure: String) -> String {
        if self.is_alone { figure } else { format!("{figure} for {}", self.name) }
    }
}

impl Inexact {
    /// What is inexact about one value of a key.
    fn of(key: &str, value: &str) -> Option<Self> {
        fn kind<T: Named>(name: &str) -> Option<T> {
            T::ALL.iter().copied().find(|kind| kind.name() == name)
        }
        match key {
            "broad_phase" => kind::<BroadPhaseKind>(value)?.is_lossy().then_some(Self::Lossy),
            "narrow_phase" => {
                kind::<NarrowPhaseKind>(value)?.is_conservative().then_some(Self::Conservative)
            }
            _ => None,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Lossy => "lossy",
            Self::Conservative => "conservative",
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Lossy => "it misses pairs that overlap",
            Self::Conservative => "it reports contacts between meshes that are apart",
        }
    }
}

/// The keys that tell one series from another. The rest of the algorithm's keys split the panels:
/// `pipeline` and `aabb_test`, since they set what a broad phase is measured against, and then the first keys,
/// until few enough series are left to read.
fn series_keys<'a>(design: &'a Design, scale: &Scale) -> Vec<&'a str> {
    let is_series = |axis: &&Axis| {
        axis.is_algorithm() && scale.key() != Some(&axis.key) && axis.key != Pipeline::KEY
    };
    let mut axes: Vec<_> = design.vary.iter().filter(is_series).collect();
    if axes.iter().any(|axis| axis.key != "aabb_test" && axis.values.len() > 1) {
        axes.retain(|axis| axis.key != "aabb_test");
    }
    let count = |axes: &[&Axis]| {
        let is_kept = |axis: &Axis| axes.iter().any(|kept| kept.key == axis.key);
        let numbers = design.distinct_points().map(|point| design.number_among(point, is_kept));
        numbers.collect::<HashSet<_>>().len()
    };
    while count(&axes) > MAX_SERIES && axes[1..].iter().any(|axis| axis.values.len() > 1) {
        axes.remove(0);
    }
    axes.iter().map(|axis| axis.key.as_str()).collect()
}

/// A key's value in words, marked if it is inexact.
fn setting(key: &str, value: &Value) -> String {
    let name = words::setting(key, value);
    let inexact = value.as_str().and_then(|word| Inexact::of(key, word));
    inexact.map_or_else(|| name.clone(), |how| format!("{name} ({})", how.word()))
}

/// A series with no cells yet, from one of its points.
fn series<'a>(summary: &Summary, keys: &[&str], own_phase: &str) -> Series<'a> {
    let design = summary.design;
    let point = summary.point;
    let broad_phase = design.choice_of("broad_phase", point).unwrap_or(own_phase.into());
    let chosen = design.vary.iter().zip(design.choices(point));
    let chosen: Vec<_> = chosen.filter(|(axis, _)| keys.contains(&axis.key.as_str())).collect();
    // A key without effect is named only if the folder has trials of its other values too.
    let named = chosen
        .iter()
        .filter(|(axis, _)| axis.values.len() > 1)
        .filter(|(axis, choice)| *choice > 0 || !design.has_no_effect(&axis.key, point));
    let mut named: Vec<_> =
        named.map(|(axis, choice)| (axis.key.as_str(), axis.values[*choice].clone())).collect();
    if named.is_empty() {
        named.push(("broad_phase", broad_phase.clone().into()));
    }
    let name = named.iter().map(|(key, value)| setting(key, value));
    let name = Vec::from_iter(name).join(" with ");
    let keys = named.iter().filter(|(_, value)| !value.is_number());
    let keys = Vec::from_iter(keys.map(|(key, value)| format!("{key} = {value}"))).join(", ");
    let inexact =
        chosen.iter().find_map(|(axis, choice)| Inexact::of(&axis.key, &axis.label(*choice)));
    Series { name, keys, is_alone: false, broad_phase, inexact, cells: Vec::new() }
}

pub(super) fn panels<'a>(
    design: &Design,
    scale: &Scale,
    summaries: &'a [Summary<'a>],
) -> Vec<Panel<'a>> {
    let keys = series_keys(design, scale);
    let is_x = |axis: &Axis| scale.key() == Some(&axis.key);
    let in_series = |axis: &Axis| keys.contains(&axis.key.as_str());
    let in_panel = |axis: &Axis| !in_series(axis) && !is_x(axis) && axis.key != Pipeline::KEY;
    let scene: toml::Table = design.scene.parse().unwrap_or_default();
    let own_phase = scene.get("broad_phase").and_then(toml::Value::as_str).unwrap_or("");

    let mut panels: BTreeMap<(usize, bool), Panel> = BTreeMap::new();
    for summary in summaries {
        let point = summary.point;
        let chosen = || design.vary.iter().zip(design.choices(point));
        let title = || {
            let parts = chosen().filter(|(axis, _)| in_panel(axis) && axis.values.len() > 1);
            let parts = parts.map(|(axis, choice)| setting(&axis.key, &axis.values[choice]));
            Some(Vec::from_iter(parts).join(", "))
                .filter(|parts| !parts.is_empty())
                .map_or_else(String::new, |parts| format!("with {parts}"))
        };
        let number = design.number_among(point, in_panel);
        let pipeline = Pipeline::at(design, point);
        let panel = panels
            .entry((number, pipeline == Some(Pipeline::Fast)))
            .or_insert_with(|| Panel { number, title: title(), pipeline, series: Vec::new() });
        // Points come in order, so a series is first met just after the one before it.
        let number = design.number_among(point, in_series);
        if number == panel.series.len() {
            panel.series.push(series(summary, &keys, own_phase));
        }
        let (x, label) =
            chosen().find(|(axis, _)| is_x(axis)).map_or((0.0, String::new()), |(_, choice)| {
                (
                    scale.amounts.as_ref().map_or(choice as f64 + 1.0, |all| all[choice]),
                    scale.label(choice),
                )
            });
        panel.series[number].cells.push(Cell { x, label, summary });
    }

    let repeats_a_series = |Cell { summary, .. }: &Cell| {
        let number = |point| design.number_among(point, in_series);
        summary.is_repeat && number(design.original(summary.point)) != number(summary.point)
    };
    let mut panels: Vec<Panel> = panels.into_values().collect();
    panels.retain(|panel| panel.cells().any(|cell| !cell.summary.is_repeat));
    for panel in &mut panels {
        panel.series.retain(|series| !series.cells.iter().all(repeats_a_series));
        let is_alone = panel.series.len() == 1;
        for (index, series) in panel.series.iter_mut().enumerate() {
            series.is_alone = is_alone;
            series.cells.sort_by(|a, b| a.x.total_cmp(&b.x));
            if scale.axis.is_none() {
                series.cells[0].x = index as f64 + 1.0;
            }
        }
    }
    panels
}
