//! Decides what each of a panel's charts shows.

use super::chart::{Chart, Line, LineStyle};
use super::panels::{Cell, Panel, Scale, Series};
use super::summary::*;
use crate::base::text::rounded;
use crate::lab::statistics::Estimate;
use crate::lab::sweep::design::Design;
use crate::scene::document::Place;
use crate::scene::experiment::Published;
use crate::scene::values;

/// More algorithms than this get no chart each of their stages.
const MAX_STAGE_CHARTS: usize = 8;

pub(super) fn charts(design: &Design, scale: &Scale, panel: &Panel) -> Vec<Chart> {
    let all = &panel.series;
    let names = match scale.axis {
        Some(_) => all[0].cells.iter().map(|cell| cell.label.clone()).collect(),
        None => all.iter().map(|series| series.name.clone()).collect(),
    };
    let seconds =
        if design.parallel { "seconds per trial (run in parallel)" } else { "seconds per trial" };
    let blank = Chart {
        x_label: scale.label.clone(),
        x_names: scale.amounts.is_none().then_some(names),
        ..Chart::default()
    };
    let chart = |name: &str, title: String, y_label: &str, lines: Vec<Line>| Chart {
        name: name.into(),
        title,
        y_label: y_label.into(),
        lines,
        ..blank.clone()
    };
    let each =
        |metric: Metric| all.iter().map(move |series| line(&series.name, metric, &series.cells));
    let published = |metric: Metric| {
        let tables = design.published.iter().filter(move |table| table.field == metric.name);
        tables.filter_map(move |table| beside(table, metric, scale, all))
    };
    let mut charts =
        vec![chart("time", "Time".into(), seconds, each(TIME).chain(published(TIME)).collect())];
    let has = |metric: Metric| each(metric).any(|line| !line.points.is_empty());
    if has(ALIGNMENT) || design.vary.iter().any(|axis| axis.key == "draw") {
        let title = if has(DRAWING) { "Step rate, with drawing" } else { "Step rate" };
        charts.push(Chart {
            log_y: true,
            ..chart("rate", title.into(), "steps per second", each(RATE).collect())
        });
    }

    // With no x axis of their own the algorithms stand along x, and can share one line.
    let groups: Vec<(&str, Vec<&Cell>)> = match scale.axis {
        Some(_) => {
            all.iter().map(|series| (series.name.as_str(), series.cells.iter().collect())).collect()
        }
        None => vec![("", all.iter().flat_map(|series| &series.cells).collect())],
    };
    let named = |what: &str, group: &str| {
        if groups.len() > 1 { format!("{what}: {group}") } else { what.into() }
    };
    for (index, (group, cells)) in groups.iter().enumerate().take(MAX_STAGE_CHARTS) {
        let name = |what| {
            if groups.len() > 1 { format!("{what}-{}", index + 1) } else { String::from(what) }
        };
        let lines = |parts: &[(&str, Metric)]| {
            parts
                .iter()
                .map(|(label, metric)| line(label, *metric, cells.iter().copied()))
                .collect::<Vec<_>>()
        };
        let stages = lines(&[
            ("broad phase", BROAD),
            ("narrow phase", NARROW),
            ("integration and response", MOTION),
        ]);
        charts.push(Chart {
            shared_trials: true,
            ..chart(&name("stages"), named("Time by stage", group), seconds, stages)
        });
        let mut funnel = lines(&[
            ("possible", POSSIBLE),
            ("candidates", CANDIDATES),
            ("overlapping", OVERLAPPING),
            ("contacts", CONTACTS),
        ]);
        funnel.retain(|line| !line.points.is_empty());
        for metric in [POSSIBLE, CANDIDATES] {
            let tables = design.published.iter().filter(|table| table.field == metric.name);
            funnel.extend(
                tables.filter_map(|table| beside(table, metric, scale, &all[index..=index])),
            );
        }
        charts.push(Chart {
            log_y: true,
            shared_trials: true,
            ..chart(&name("funnel"), named("Pairs by stage", group), "pairs per trial", funnel)
        });
        let overlaps = lines(&[("mean", MEAN_OVERLAP), ("maximum", WORST_OVERLAP)]);
        if !overlaps[0].points.is_empty() {
            charts.push(Chart {
                log_y: true,
                shared_trials: true,
                ..chart(
                    &name("overlap"),
                    named("Penetration at the last step", group),
                    "fraction of a diameter",
                    overlaps,
                )
            });
        }
    }
    // parry does not count its tests, and `sphere` makes none.
    let counting =
        each(TRIANGLES).filter(|line| line.points.iter().any(|point| point.1.value > 0.0));
    if has(OVERLAPPING) {
        charts.push(chart(
            "triangles",
            "Triangle tests per query".into(),
            "tests per query",
            counting.collect(),
        ));
    }
    charts
}

fn line<'a>(name: &str, metric: Metric, cells: impl IntoIterator<Item = &'a Cell<'a>>) -> Line {
    let mut line = Line {
        name: name.into(),
        style: LineStyle::Measured,
        points: Vec::new(),
        failures: Vec::new(),
    };
    for cell in cells {
        line.points.extend(cell.summary.mean(metric).map(|mean| (cell.x, mean)));
        line.failures
            .extend(Some((cell.x, cell.summary.status())).filter(|(_, status)| *status != "ok"));
    }
    line
}

/// A published table at the x values it shares with ours. Times come from another machine, so they
/// are scaled to have the same total as ours: only the shape compares. Counts are left alone.
fn beside(table: &Published, metric: Metric, scale: &Scale, series: &[Series]) -> Option<Line> {
    scale.axis.filter(|axis| axis.key == table.key)?;
    let ours = series.iter().find(|series| {
        table.broad_phase.as_ref().is_none_or(|phase| *phase == series.broad_phase)
    })?;
    let at = values::parse(&table.at, &Place::argument("")).ok()?;
    let shared = at.iter().zip(&table.values).filter_map(|(at, &theirs)| {
        let x = scale.position(&at.to_json())?;
        Some((x, theirs, ours.cells.iter().find(|cell| cell.x == x)?.summary.mean(metric)?.value))
    });
    let shared: Vec<_> = shared.collect();
    let (theirs, ours) =
        shared.iter().fold((0.0, 0.0), |sum, point| (sum.0 + point.1, sum.1 + point.2));
    let (factor, name) = match metric.name == TIME.name {
        true => (ours / theirs, format!("{} ÷ {}", table.name, rounded(theirs / ours))),
        false => (1.0, table.name.clone()),
    };
    let points = shared
        .iter()
        .map(|&(x, value, _)| (x, Estimate { value: value * factor, margin: None }))
        .collect();
    (theirs > 0.0 && factor > 0.0).then_some(Line {
        name,
        style: LineStyle::Published,
        points,
        failures: Vec::new(),
    })
}
