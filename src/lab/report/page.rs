//! `report.html`: one file with no scripts, and nothing fetched.

use super::merge::AnnotatedSweep;
use super::panels::{Panel, Scale};
use super::summary::{CANDIDATES, CONTACTS, Metric, TIME};
use super::verdict::{Growth, time, with_interval};
use crate::base::text::{counted, grouped, rounded};

const METHOD: &str = "Each marker is a mean over trials, and each error bar or ± is its 95% confidence interval (Student's t). \
    Trial k has the same seed for every algorithm. Times cover the steps, not the set-up. Algorithms whose intervals \
    overlap are called tied. Fits are least-squares fits to the means, and the exponent is the slope on logarithmic axes. \
    A point with a failed or timed-out trial is marked along the top of its charts, and is left out of fits and verdicts.";

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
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

pub(super) fn document(sweeps: &[AnnotatedSweep], sections: &[String]) -> String {
    let title = match sweeps {
        [only] => format!("collision-lab: {}", only.sweep.name),
        _ => format!("collision-lab: {} sweeps", sweeps.len()),
    };
    let link = |(index, annotated): (usize, &AnnotatedSweep)| {
        format!("<a href=\"#sweep-{index}\">{}</a>\n", escaped(&annotated.sweep.name))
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

pub(super) fn section(AnnotatedSweep { sweep, notes }: &AnnotatedSweep, panels: &str) -> String {
    let design = &sweep.design;
    let keys: Vec<_> = design.vary.iter().map(|axis| axis.key.clone()).collect();
    let varying = if keys.is_empty() {
        String::new()
    } else {
        format!(", varying {}", crate::base::text::listed(&keys))
    };
    let size = format!(
        "{} of {}{varying}.",
        counted(design.points() as u64, "point", "points"),
        counted(design.trials.into(), "trial", "trials")
    );
    let runs = sweep
        .runs
        .iter()
        .map(|run| vec![run.shard.to_string(), run.version.clone(), run.machine.to_string()]);
    let manifest =
        table(&["shard", "version", "machine"], runs) + &element("pre", &design.to_scene_file());
    [
        element("h2", &sweep.name),
        element("p", &size),
        list("notes", notes),
        panels.into(),
        folded("Scene and machine", &manifest),
    ]
    .join("\n")
}

pub(super) fn panel(panel: &Panel, scale: &Scale, verdict: &[String], charts: &[String]) -> String {
    let heading = if panel.title.is_empty() { String::new() } else { element("h3", &panel.title) };
    let charts: String = charts.iter().map(|svg| format!("<figure>{svg}</figure>\n")).collect();
    let growth = if scale.amounts.is_some() { growth(panel, scale) } else { String::new() };
    format!(
        "{heading}\n{}<div class=\"charts\">\n{charts}</div>\n{growth}{}",
        list("verdict", verdict),
        folded("Data", &numbers(panel, scale))
    )
}

fn growth(panel: &Panel, scale: &Scale) -> String {
    let too_few = || String::from("too few points");
    let rows = panel.series.iter().map(|series| {
        let Growth { quadratic, exponent, late_exponent } = Growth::of(series);
        let [formula, r_squared] = quadratic.map_or([too_few(), String::new()], |fit| {
            let [c, b, a] = [0, 1, 2].map(|power| rounded(fit.coefficients[power].value));
            let margin = rounded(fit.coefficients[2].margin.unwrap_or(0.0));
            [
                format!("({a} ± {margin})·x² + {b}·x + {c}").replace("+ -", "− "),
                format!("{:.3}", fit.r_squared),
            ]
        });
        let [exponent, late] =
            [exponent, late_exponent].map(|exponent| exponent.map_or_else(too_few, with_interval));
        vec![series.name.clone(), exponent, late, formula, r_squared]
    });
    let header = [
        "algorithm",
        "exponent",
        "exponent over the upper half of x",
        "quadratic fit, in seconds",
        "R²",
    ];
    element("h4", &format!("Scaling of time with x = {}", scale.label)) + &table(&header, rows)
}

fn numbers(panel: &Panel, scale: &Scale) -> String {
    let cells =
        panel.series.iter().flat_map(|series| series.cells.iter().map(move |cell| (series, cell)));
    let rows = cells.map(|(series, cell)| {
        let summary = cell.summary;
        let count = |metric: Metric| {
            summary.mean(metric).map(|mean| grouped(mean.value.round() as u64)).unwrap_or_default()
        };
        let status = format!(
            "{} ({} of {} finished)",
            summary.status(),
            summary.count("ok"),
            summary.design.trials
        );
        vec![
            series.name.clone(),
            cell.label.clone(),
            summary.mean(TIME).map(time).unwrap_or_default(),
            count(CANDIDATES),
            count(CONTACTS),
            status,
        ]
    });
    table(
        &[
            "algorithm",
            scale.axis.map_or("", |axis| &axis.key),
            "time",
            "candidates",
            "contacts",
            "status",
        ],
        rows,
    )
}
