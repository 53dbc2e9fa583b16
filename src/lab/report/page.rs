//! `report.html`: one file with no scripts, and nothing fetched.

use super::fields::{CANDIDATES, CONTACTS, Field, TIME};
use super::growth::{Growth, exponent};
use super::merge::AnnotatedSweep;
use super::panels::Panel;
use super::scale::Scale;
use super::text::printable;
use super::verdict::FieldVerdict;
use crate::base::text::counted;
use crate::base::text::escaped_html;
use crate::lab::statistics::trend::Trend;

const METHOD: &str = "Each marker is a mean over trials. Each error bar, or range in brackets, is a 95% confidence interval \
    (Student's t), cut off at zero for a time or a count. Times cover the steps, not the set-up. Trial k has the same seed \
    for every algorithm, so algorithms are compared trial by trial: a ratio is the geometric mean of the trials' ratios, \
    and two algorithms are tied if its interval includes 1. Dotted curves are least-squares fits to the means, and an \
    exponent is a slope on logarithmic axes. Markers that would hide each other are drawn side by side. A point with a \
    failed or timed-out trial is marked along the top of its charts, and is left out of fits and verdicts.";

fn escaped(text: &str) -> String {
    text.split('\n').map(|line| escaped_html(&printable(line))).collect::<Vec<_>>().join("\n")
}

/// `text` as the content of an element. Every string of the user's passes through here.
fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escaped(text))
}

fn list(class: &str, items: &[String]) -> String {
    let items: String = items.iter().map(|item| element("li", item) + "\n").collect();
    if items.is_empty() { items } else { format!("<ul class=\"{class}\">\n{items}</ul>\n") }
}

fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let header: String = header.iter().map(|name| element("th", name)).collect();
    let rows: String = rows
        .map(|row| {
            format!("<tr>{}</tr>\n", row.iter().map(|cell| element("td", cell)).collect::<String>())
        })
        .collect();
    format!("<div class=\"wide\"><table>\n<tr>{header}</tr>\n{rows}</table></div>\n")
}

fn folded(title: &str, content: &str) -> String {
    format!("<details>{}\n{content}</details>\n", element("summary", title))
}

pub(super) fn document(
    title: Option<&str>,
    sweeps: &[AnnotatedSweep],
    sections: &[String],
) -> String {
    let title = match (title, sweeps) {
        (_, [only]) => only.heading(),
        (Some(title), _) => title.into(),
        (None, _) => format!("collision-lab: {} sweeps", sweeps.len()),
    };
    let link = |(index, annotated): (usize, &AnnotatedSweep)| {
        format!("<a href=\"#sweep-{index}\">{}</a>\n", escaped(&annotated.heading()))
    };
    let links: String = sweeps.iter().enumerate().filter(|_| sweeps.len() > 1).map(link).collect();
    let sections: String = sections
        .iter()
        .enumerate()
        .map(|(index, body)| format!("<section id=\"sweep-{index}\">\n{body}</section>\n"))
        .collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         {}\n<style>\n{}</style>\n{}\n<nav>\n{links}</nav>\n{sections}<h2>Method</h2>\n{}\n</html>\n",
        element("title", &title),
        include_str!("style.css"),
        element("h1", &title),
        element("p", METHOD),
    )
}

pub(super) fn section(annotated: &AnnotatedSweep, is_alone: bool, panels: &str) -> String {
    let AnnotatedSweep { sweep, notes, .. } = annotated;
    let design = &sweep.design;
    let keys: Vec<_> = design.vary.iter().map(|axis| axis.key.clone()).collect();
    let varying = if keys.is_empty() {
        String::new()
    } else {
        format!(", varying {}", crate::base::text::listed(&keys))
    };
    let size = format!(
        "Scene {}: {} of {}{varying}.",
        sweep.name,
        counted(design.distinct_points().count() as u64, "point", "points"),
        counted(design.trials.into(), "trial", "trials")
    );
    let runs = sweep
        .runs
        .iter()
        .map(|run| vec![run.shard.to_string(), run.version.clone(), run.machine.to_string()]);
    let manifest =
        table(&["shard", "version", "machine"], runs) + &element("pre", &sweep.to_scene_file());
    [
        if is_alone { String::new() } else { element("h2", &annotated.heading()) },
        element("p", &size),
        list("notes", notes),
        panels.into(),
        folded("Scene and machine", &manifest),
    ]
    .join("\n")
}

/// `charts` has the charts that compare the algorithms, and then those of each one's stages.
pub(super) fn panel(
    panel: &Panel,
    scale: &Scale,
    provenance: &[String],
    verdicts: &[FieldVerdict],
    charts: &[Vec<String>; 2],
) -> String {
    let heading = if panel.title.is_empty() { String::new() } else { element("h3", &panel.title) };
    let [comparisons, breakdowns] = charts.each_ref().map(|charts| {
        let figures: String =
            charts.iter().map(|svg| format!("<figure>{svg}</figure>\n")).collect();
        format!("<div class=\"charts\">\n{figures}</div>\n")
    });
    let fields: Vec<_> = verdicts.iter().map(|it| it.field).filter(|&it| panel.has(it)).collect();
    let fits = fields.iter().filter(|_| scale.amounts.is_some());
    [
        heading + "\n",
        list("notes", provenance),
        verdicts
            .iter()
            .map(|verdict| {
                element("h4", verdict.field.title()) + &list("verdict", &verdict.sentences)
            })
            .collect(),
        comparisons,
        fits.map(|&field| growth(panel, scale, field)).collect(),
        element("h4", "Stages of a step") + &breakdowns,
        folded("Data", &numbers(panel, scale, fields)),
    ]
    .concat()
}

fn growth(panel: &Panel, scale: &Scale, field: Field) -> String {
    let rows = panel.series.iter().map(|series| {
        let growth = Growth::of(series, field, scale);
        let [formula, r_squared] = growth.formula().unwrap_or_default();
        let (shape, exponents) = match growth.trend {
            None if growth.is_zero => ("zero up to rounding", String::new()),
            None => ("too few positive values", String::new()),
            Some(Trend::Power(law)) => ("power law", exponent(&law)),
            Some(Trend::Flat(law)) => ("flat", exponent(&law)),
            Some(Trend::Uncertain(law)) => ("uncertain", exponent(&law)),
            Some(Trend::Curved([lower, upper])) => (
                "no power law",
                format!("lower half {}, upper half {}", exponent(&lower), exponent(&upper)),
            ),
        };
        vec![series.name.clone(), shape.into(), exponents, formula, r_squared]
    });
    let mut rows: Vec<_> = rows.collect();
    if rows.iter().all(|row| row[2..].iter().all(String::is_empty)) {
        return String::new();
    }
    // A quadratic through values that span decades would fit only the largest.
    let columns = if scale.is_logarithmic { 3 } else { 5 };
    rows.iter_mut().for_each(|row| row.truncate(columns));
    let header = ["algorithm", "shape", "exponent", "quadratic fit", "R²"];
    element("h4", &format!("Scaling of {} with x = {}", field.name(), scale.label))
        + &table(&header[..columns], rows.into_iter())
}

fn numbers(panel: &Panel, scale: &Scale, mut fields: Vec<Field>) -> String {
    for field in [TIME, CANDIDATES, CONTACTS] {
        fields.extend((!fields.contains(&field)).then_some(field));
    }
    let cells =
        panel.series.iter().flat_map(|series| series.cells.iter().map(move |cell| (series, cell)));
    let rows = cells.map(|(series, cell)| {
        let summary = cell.summary;
        let mean =
            |&field: &Field| summary.mean(field).map(|mean| field.show(mean)).unwrap_or_default();
        let status = format!(
            "{} ({} of {} finished)",
            summary.status(),
            summary.count("ok"),
            summary.design.trials
        );
        [series.name.clone(), cell.label.clone()]
            .into_iter()
            .chain(fields.iter().map(mean))
            .chain([status])
            .collect()
    });
    let names = fields.iter().map(|field| field.name());
    let header: Vec<_> = ["algorithm", scale.key().unwrap_or("")]
        .into_iter()
        .chain(names)
        .chain(["status"])
        .collect();
    table(&header, rows)
}
