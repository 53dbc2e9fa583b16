//! Arranges a sweep's points for reading: one key runs along x, the algorithms become series, and
//! each combination of any other keys gets a panel.

use std::collections::BTreeMap;

use serde_json::Value;

use super::summary::Summary;
use crate::base::named::Named;
use crate::collision::broad_phase::BroadPhaseKind;
use crate::lab::sweep::design::{Axis, Design};

pub(super) struct Scale<'a> {
    /// Absent if only algorithms are varied, or nothing.
    pub axis: Option<&'a Axis>,
    pub label: String,
    /// Each value's place along x, if the values are amounts. If not, they are numbered from 1.
    pub amounts: Option<Vec<f64>>,
}

pub(super) struct Panel<'a> {
    pub title: String,
    pub series: Vec<Series<'a>>,
}

pub(super) struct Series<'a> {
    pub name: String,
    pub broad_phase: String,
    pub lossy: bool,
    /// In order of x. Every series of a panel has the same x values.
    pub cells: Vec<Cell<'a>>,
}

pub(super) struct Cell<'a> {
    pub x: f64,
    /// The key's value as the user gave it.
    pub label: String,
    pub summary: &'a Summary<'a>,
}

impl<'a> Scale<'a> {
    /// Prefers a key of the workload to one of the algorithm, and amounts to names.
    pub fn of(design: &'a Design) -> Self {
        let varied = || design.vary.iter().filter(|axis| axis.values.len() > 1);
        let amount = |algorithm| {
            varied().find(|axis| axis.is_algorithm() == algorithm && amounts(axis).is_some())
        };
        let named = varied().find(|axis| !axis.is_algorithm());
        let axis = amount(false).or(named).or(amount(true)
            .filter(|_| varied().count() > 1 || varied().any(|axis| axis.values.len() > 3)));
        let label = axis.map_or(String::new(), |axis| match axis.key.rsplit('.').next() {
            Some("degree") => "triangles per body".into(),
            Some("radius" | "speed" | "spin") if axis.values[0].is_array() => {
                format!("mean {}", axis.key)
            }
            _ => axis.key.clone(),
        });
        Self { axis, label, amounts: axis.and_then(amounts) }
    }

    pub fn position(&self, value: &Value) -> Option<f64> {
        let choice = self.axis?.values.iter().position(|known| known == value)?;
        Some(self.amounts.as_ref().map_or(choice as f64 + 1.0, |amounts| amounts[choice]))
    }
}

/// A number for each value, all different. A range stands at its middle, a vector at its length,
/// and a degree at its triangles.
fn amounts(axis: &Axis) -> Option<Vec<f64>> {
    let amount = |value: &Value| match value {
        Value::Array(parts) => {
            match parts.iter().map(Value::as_f64).collect::<Option<Vec<_>>>()?[..] {
                [low, high] => Some((low + high) / 2.0),
                ref parts => Some(parts.iter().map(|part| part * part).sum::<f64>().sqrt()),
            }
        }
        _ if axis.key.ends_with(".degree") => {
            value.as_f64().map(|degree| 2.0 * degree * (degree - 1.0))
        }
        _ => value.as_f64().filter(|_| axis.key != "seed"),
    };
    let amounts: Vec<f64> = axis.values.iter().map(amount).collect::<Option<_>>()?;
    let mut sorted = amounts.clone();
    sorted.sort_by(f64::total_cmp);
    sorted.windows(2).all(|pair| pair[0] < pair[1]).then_some(amounts)
}

pub(super) fn panels<'a>(
    design: &Design,
    scale: &Scale,
    summaries: &'a [Summary<'a>],
) -> Vec<Panel<'a>> {
    let is_x = |axis: &Axis| scale.axis.is_some_and(|x| x.key == axis.key);
    let in_series = |axis: &Axis| axis.is_algorithm() && !is_x(axis);
    let in_panel = |axis: &Axis| !axis.is_algorithm() && !is_x(axis);
    let scene: toml::Table = design.scene.parse().unwrap_or_default();
    let own_phase = scene.get("broad_phase").and_then(toml::Value::as_str).unwrap_or("");

    let mut panels: BTreeMap<usize, Panel> = BTreeMap::new();
    for summary in summaries {
        let point = summary.point;
        let chosen = || design.vary.iter().zip(design.choices(point));
        let title = || design.describe(point, in_panel);
        let panel = panels
            .entry(design.number_among(point, in_panel))
            .or_insert_with(|| Panel { title: title(), series: Vec::new() });
        // Points come in order, so a series is first met just after the one before it.
        let number = design.number_among(point, in_series);
        if number == panel.series.len() {
            let phase = chosen().find(|(axis, _)| axis.key == "broad_phase");
            let broad_phase = phase.map_or(own_phase.into(), |(axis, choice)| axis.label(choice));
            let lossy = BroadPhaseKind::ALL
                .iter()
                .any(|known| known.name() == broad_phase && known.is_lossy());
            let part = |(axis, choice): (&Axis, usize)| match &axis.values[choice] {
                Value::String(word) => word.clone(),
                value => format!("{} = {value}", axis.key),
            };
            let parts: Vec<_> = chosen().filter(|(axis, _)| in_series(axis)).map(part).collect();
            let name = if parts.is_empty() { broad_phase.clone() } else { parts.join(" + ") };
            panel.series.push(Series {
                name: name + if lossy { " (lossy)" } else { "" },
                broad_phase,
                lossy,
                cells: Vec::new(),
            });
        }
        let (x, label) = match chosen().find(|(axis, _)| is_x(axis)) {
            Some((axis, choice)) => (
                scale.amounts.as_ref().map_or(choice as f64 + 1.0, |all| all[choice]),
                axis.label(choice),
            ),
            None => (number as f64 + 1.0, String::new()),
        };
        panel.series[number].cells.push(Cell { x, label, summary });
    }
    let mut panels: Vec<Panel> = panels.into_values().collect();
    panels
        .iter_mut()
        .flat_map(|panel| &mut panel.series)
        .for_each(|series| series.cells.sort_by(|a, b| a.x.total_cmp(&b.x)));
    panels
}
