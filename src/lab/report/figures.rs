//! Decides what each of a panel's charts shows.

use super::chart::{Chart, Line};
use super::fields::*;
use super::growth::Growth;
use super::panels::{Cell, Panel, Series};
use super::scale::Scale;
use super::words::{capitalised, without_article};
use crate::base::text::rounded;
use crate::lab::statistics::Estimate;
use crate::lab::sweep::design::Design;
use crate::scene::document::Place;
use crate::scene::experiment::Published;
use crate::scene::values;

/// More algorithms than this get no chart each of their stages.
const MAX_STAGE_CHARTS: usize = 8;

pub(super) struct Figures<'a> {
    pub design: &'a Design,
    pub scale: &'a Scale<'a>,
    pub panel: &'a Panel<'a>,
    /// Whether to draw the figures from another source.
    pub draws_published: bool,
}

impl Figures<'_> {
    pub fn charts(&self, plotted: &[Field]) -> Vec<Chart> {
        [self.comparisons(plotted), self.breakdowns()].concat()
    }

    /// The charts that have a line for each algorithm.
    fn comparisons(&self, plotted: &[Field]) -> Vec<Chart> {
        let panel = self.panel;
        let chart = |name: &str, field: Field, lines| {
            let title = capitalised(&field.quantity().name);
            Chart { field: Some(field), ..self.chart(name, &title, &self.y_label(field), lines) }
        };
        let mut charts = Vec::new();
        for &field in plotted.iter().filter(|&&field| field != TIME && panel.has(field)) {
            charts.push(chart(field.name(), field, self.fitted(field)));
        }
        charts.push(chart("time", TIME, self.fitted(TIME)));
        if panel.compares_candidates() && !plotted.contains(&CANDIDATES) {
            let lines = self.fitted(CANDIDATES);
            charts.push(Chart { log_y: true, ..chart("candidates", CANDIDATES, lines) });
        }
        if panel.shows_rate() {
            let mut rate = Chart { log_y: true, ..chart("rate", RATE, self.each(RATE)) };
            if panel.has(DRAWING) {
                rate.title += ", with drawing";
            }
            charts.push(rate);
        }
        // parry does not count its tests, and `sphere` makes none.
        let mut counting = self.each(TRIANGLES);
        let counts = |line: &Line| line.points.iter().any(|point| point.1.value > 0.0);
        counting.iter_mut().filter(|line| !counts(line)).for_each(|line| *line = Line::default());
        if counting.iter().any(counts) {
            charts.push(self.chart(
                "triangles",
                "Triangle tests",
                "tests per pair of overlapping AABBs",
                counting,
            ));
        }
        charts
    }

    /// The charts that break each algorithm's time and pairs down by stage.
    fn breakdowns(&self) -> Vec<Chart> {
        let all = &self.panel.series;
        // With no x axis of their own the algorithms stand along x, and can share one line.
        let groups: Vec<(&str, Vec<&Cell>)> = match self.scale.axis {
            Some(_) => all.iter().map(|it| (it.name.as_str(), it.cells.iter().collect())).collect(),
            None => vec![("", all.iter().flat_map(|series| &series.cells).collect())],
        };
        let mut families: [Vec<Chart>; 3] = Default::default();
        for (index, (group, cells)) in groups.iter().enumerate().take(MAX_STAGE_CHARTS) {
            let chart = |family: &str, title: &str, y_label: &str, parts: &[(&str, Field)]| {
                let lines =
                    parts.iter().map(|(name, field)| line(name, *field, cells.iter().copied()));
                let mut chart = self.chart(family, title, y_label, lines.collect());
                if groups.len() > 1 {
                    chart.name = format!("{family}-{}", index + 1);
                    chart.title = format!("{}: {}", chart.title, without_article(group));
                }
                Chart { shared_trials: true, ..chart }
            };
            let stages = [
                ("broad phase", BROAD),
                ("narrow phase", NARROW),
                ("manifolds", MANIFOLD),
                ("solver", SOLVER),
                (
                    if self.panel.has(SOLVER) { "integration" } else { "integration and response" },
                    MOTION,
                ),
            ];
            let mut stages = chart("stages", "Time by stage", &self.y_label(TIME), &stages);
            stages.lines.retain(|line| !line.points.is_empty());
            families[0].push(stages);

            let pairs = [
                ("possible", POSSIBLE),
                ("candidates", CANDIDATES),
                ("overlapping", OVERLAPPING),
                ("contacts", CONTACTS),
            ];
            let mut funnel = chart("funnel", "Pairs by stage", "pairs per trial", &pairs);
            funnel.lines.retain(|line| !line.points.is_empty());
            for field in [POSSIBLE, CANDIDATES] {
                funnel.lines.extend(self.published(field, &all[index..=index]));
            }
            families[1].push(Chart { log_y: true, ..funnel });

            if self.panel.has(MEAN_OVERLAP) {
                let overlaps = [("mean", MEAN_OVERLAP), ("maximum", WORST_OVERLAP)];
                let title = "Penetration at the last step";
                families[2].push(Chart {
                    log_y: true,
                    ..chart("overlap", title, "fraction of a diameter", &overlaps)
                });
            }
        }
        families.concat()
    }

    fn y_label(&self, field: Field) -> String {
        let note = if self.design.parallel && field.is_timed() { ", run in parallel" } else { "" };
        field.quantity().label() + note
    }

    fn chart(&self, name: &str, title: &str, y_label: &str, lines: Vec<Line>) -> Chart {
        let all = &self.panel.series;
        let names = match self.scale.axis {
            Some(_) => all[0].cells.iter().map(|cell| cell.label.clone()).collect(),
            None => all.iter().map(|series| without_article(&series.name)).collect(),
        };
        // The two pipelines are too far apart to share a y axis.
        let pipeline = self.panel.pipeline_name().map(|it| format!(", {it}")).unwrap_or_default();
        Chart {
            name: name.into(),
            family: format!("{name}{pipeline}"),
            title: format!("{title}{pipeline}"),
            x_label: self.scale.quantity.label(),
            x_names: self.scale.amounts.is_none().then_some(names),
            y_label: y_label.into(),
            log_x: self.scale.is_logarithmic,
            lines,
            ..Chart::default()
        }
    }

    fn each(&self, field: Field) -> Vec<Line> {
        self.panel.series.iter().map(|series| line(&series.name, field, &series.cells)).collect()
    }

    /// Each algorithm's line with its fitted curve, and then any published figures.
    fn fitted(&self, field: Field) -> Vec<Line> {
        let mut lines = self.each(field);
        for (line, series) in lines.iter_mut().zip(&self.panel.series) {
            line.fits = Growth::of(series, field, self.scale).curves(self.scale);
        }
        lines.extend(self.published(field, &self.panel.series));
        lines
    }

    fn published(&self, field: Field, series: &[Series]) -> Vec<Line> {
        let tables = self.design.published.iter().filter(|table| table.field == field.name());
        let tables = tables.filter(|_| self.draws_published);
        tables.filter_map(|table| published_line(table, field, self.scale, series)).collect()
    }
}

fn line<'a>(name: &str, field: Field, cells: impl IntoIterator<Item = &'a Cell<'a>>) -> Line {
    let mut line = Line { name: without_article(name), ..Line::default() };
    for cell in cells {
        line.points.extend(cell.summary.mean(field).map(|mean| (cell.x, mean)));
        line.failures
            .extend(Some((cell.x, cell.summary.status())).filter(|(_, status)| *status != "ok"));
    }
    line
}

/// A published table at the x values it shares with ours. Times come from another machine, so they
/// are scaled to have the same total as ours: only the shape compares. Counts are left alone.
fn published_line(
    table: &Published,
    field: Field,
    scale: &Scale,
    series: &[Series],
) -> Option<Line> {
    scale.axis.filter(|axis| axis.key == table.key)?;
    let ours = series.iter().find(|series| {
        table.broad_phase.as_ref().is_none_or(|phase| *phase == series.broad_phase)
    })?;
    let at = values::parse(&table.at, &Place::argument("")).ok()?;
    let shared = at.iter().zip(&table.values).filter_map(|(at, &theirs)| {
        let x = scale.position(&at.to_json())?;
        Some((x, theirs, ours.cells.iter().find(|cell| cell.x == x)?.summary.mean(field)?.value))
    });
    let mut shared: Vec<_> = shared.collect();
    shared.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (theirs, ours) =
        shared.iter().fold((0.0, 0.0), |sum, point| (sum.0 + point.1, sum.1 + point.2));
    let (factor, name) = match field == TIME {
        true => (ours / theirs, format!("{} ÷ {}", table.name, rounded(theirs / ours))),
        false => (1.0, table.name.clone()),
    };
    let points = shared
        .iter()
        .map(|&(x, value, _)| (x, Estimate::with_margin(value * factor, None)))
        .collect();
    (theirs > 0.0 && factor > 0.0).then_some(Line {
        name,
        is_published: true,
        points,
        ..Line::default()
    })
}
