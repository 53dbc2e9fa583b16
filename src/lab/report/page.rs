//! `report.html`: one file with no scripts, and nothing fetched.

use super::merge::AnnotatedSweep;
use super::parameters::parameters;
use super::section::{Details, Finding, Section};
use super::tables::Table;
use super::text::printable;
use super::words::capitalised;
use crate::base::text::escaped_html;

const METHOD: &str = "Each marker is a mean over trials. An error bar, a range in brackets or a ± is a 95% confidence interval \
    (Student's t). Times cover the steps, not the set-up. Trial k has the same seed for every algorithm, so algorithms are \
    compared trial by trial: a ratio is the geometric mean of the trials' ratios, and two algorithms are tied if its interval \
    includes 1. Dotted curves are least-squares fits to the means. A power is a slope on logarithmic axes; where two are given, \
    no one power fits, and they are for the lower and the upper half of the points. A point with a failed or timed-out trial is \
    marked along the top of its charts, and is left out of fits and conclusions.";

fn escaped(text: &str) -> String {
    text.split('\n').map(|line| escaped_html(&printable(line))).collect::<Vec<_>>().join("\n")
}

/// `text` as the content of an element. Every string of the user's is [`escaped`] like this.
fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escaped(text))
}

/// Sentences, in which backticks mark what a user would type.
fn prose(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 {
        return escaped(text);
    }
    let part = |(at, part)| if at % 2 == 1 { element("code", part) } else { escaped(part) };
    text.split('`').enumerate().map(part).collect()
}

fn heading(tag: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { element(tag, &capitalised(text)) + "\n" }
}

fn list(class: &str, items: &[String]) -> String {
    let items: String = items.iter().map(|item| format!("<li>{}</li>\n", prose(item))).collect();
    if items.is_empty() { items } else { format!("<ul class=\"{class}\">\n{items}</ul>\n") }
}

fn figures(charts: &[String]) -> String {
    charts.iter().map(|svg| format!("<figure>{svg}</figure>\n")).collect()
}

fn table(class: &str, table: &Table) -> String {
    let row = |cells: String| format!("<tr>{cells}</tr>\n");
    let heading =
        |(text, span): &(String, usize)| format!("<th colspan=\"{span}\">{}</th>", escaped(text));
    let header: String =
        table.header.iter().map(|cells| row(cells.iter().map(heading).collect())).collect();
    let rows =
        table.rows.iter().map(|cells| row(cells.iter().map(|it| element("td", it)).collect()));
    format!(
        "<div class=\"wide\"><table class=\"{class}\">{}\n<thead>{header}</thead>\n{}</table></div>\n",
        element("caption", &table.caption),
        rows.collect::<String>()
    )
}

pub(super) fn document(
    title: Option<&str>,
    sweeps: &[AnnotatedSweep],
    sections: &[Section],
) -> String {
    let is_alone = sweeps.len() == 1;
    let title = match title {
        _ if is_alone => sweeps[0].heading(),
        Some(title) => title.into(),
        None => format!("collision-lab: {} sweeps", sweeps.len()),
    };
    let mut links = String::new();
    let mut body = String::new();
    for (index, (annotated, content)) in sweeps.iter().zip(sections).enumerate() {
        body += &format!("<section id=\"sweep-{index}\">\n");
        if !is_alone {
            links += &format!("<a href=\"#sweep-{index}\">{}</a>\n", escaped(&annotated.heading()));
            body += &element("h2", &annotated.heading());
        }
        body += &(section(annotated, content) + "</section>\n");
    }
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         {}\n<style>\n{}</style>\n{}\n<nav>\n{links}</nav>\n{body}<footer><h3>Method</h3>\n{}</footer>\n</html>\n",
        element("title", &title),
        include_str!("style.css"),
        element("h1", &title),
        element("p", METHOD),
    )
}

fn section(AnnotatedSweep { sweep, notes, .. }: &AnnotatedSweep, section: &Section) -> String {
    let parameter = |[name, value]: &[String; 2]| {
        format!("<div>{}{}</div>\n", element("dt", name), element("dd", value))
    };
    let runs = sweep.runs.iter();
    let runs =
        runs.map(|it| vec![it.shard.to_string(), it.version.clone(), it.machine.to_string()]);
    let runs = Table::plain(String::new(), &["shard", "version", "machine"], runs.collect());
    let first = &sweep.runs[0];
    let machine = format!(
        "The sweep “{}” was run by collision-lab {} on {}.",
        sweep.name, first.version, first.machine
    );
    [
        section.findings.iter().map(finding).collect(),
        list("notes", &[&notes[..], &section.provenance].concat()),
        "<h3>Parameters</h3>\n<dl>\n".into(),
        parameters(sweep).iter().map(parameter).collect(),
        format!("</dl>\n<p class=\"small\">{}</p>\n<h3>Data</h3>\n", escaped(&machine)),
        section.findings.iter().map(|finding| table("data", &finding.table)).collect(),
        "<details><summary>More charts, fits and comparisons</summary>\n".into(),
        section.details.iter().map(details).collect(),
        "</details>\n<details><summary>Scene file and machines</summary>\n".into(),
        table("text", &runs),
        element("pre", &sweep.to_scene_file()),
        "</details>\n".into(),
    ]
    .concat()
}

fn finding(finding: &Finding) -> String {
    let paragraph = |class: &str, text: &str| format!("<p class=\"{class}\">{}</p>\n", prose(text));
    let mut text = paragraph("conclusion", &finding.conclusion);
    text.extend(finding.remarks.iter().map(|remark| paragraph("small", remark)));
    let fast_path = finding.fast_path.iter().map(|it| paragraph("aside", it));
    format!(
        "{}<div class=\"finding\">\n{}<div>{text}</div>\n{}</div>\n",
        heading("h3", &finding.title),
        figures(&finding.charts),
        fast_path.collect::<String>(),
    )
}

fn details(details: &Details) -> String {
    let verdict = |(title, sentences): &(String, Vec<String>)| {
        heading("h4", title) + &list("verdict", sentences)
    };
    [
        heading("h3", &details.title),
        details.verdicts.iter().map(verdict).collect(),
        details.fits.iter().map(|fits| table("text", fits)).collect(),
        format!("<div class=\"charts\">\n{}</div>\n", figures(&details.charts)),
    ]
    .concat()
}
