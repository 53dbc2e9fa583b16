//! Turns sweeps into `report.html`, `summary.csv` and charts.

mod axes;
mod chart;
mod conclusion;
pub(crate) mod fields;
mod figures;
mod growth;
mod leaders;
pub(crate) mod merge;
mod page;
mod panels;
mod parameters;
mod scale;
mod section;
mod standings;
mod summary;
mod svg;
mod tables;
pub(crate) mod text;
mod verdict;
mod words;

use std::collections::HashMap;
use std::path::Path;

use geometry::error::{Error, Result};

use super::sweep::manifest::{Manifest, Sweep};
use super::sweep::results;
use crate::formats::output::write_whole;
use crate::formats::records::{self, Record};
use merge::AnnotatedSweep;
use scale::Scale;
use text::{file_name, printable};

pub(crate) const PAGE: &str = "report.html";

/// The part of a report that is printed on the terminal.
pub(crate) struct ConsoleReport {
    pub conclusions: String,
    /// The rows of `summary.csv`.
    pub summary: Vec<Record>,
}

/// Writes everything that is made from the trials. The folder must be locked. `title` is for a
/// page of several sweeps.
pub(crate) fn write(
    folder: &Path,
    title: Option<&str>,
    draws_published: bool,
    sweeps: &mut [AnnotatedSweep],
) -> Result<ConsoleReport> {
    let charts = folder.join("charts");
    std::fs::create_dir_all(&charts).map_err(|cause| Error::io("write", &charts, &cause))?;
    let mut sections = Vec::new();
    let mut conclusions = String::new();
    let is_alone = sweeps.len() == 1;
    for (index, annotated) in sweeps.iter_mut().enumerate() {
        let name = file_name(&annotated.sweep.name);
        let prefix = if is_alone { String::new() } else { format!("{}-{name}-", index + 1) };
        let section = section::section(annotated, draws_published, |chart, name, y_range| {
            let id = format!("{prefix}{name}");
            let svg = chart.svg(&id, y_range);
            write_whole(&charts.join(id + ".svg"), &svg).map(|()| svg)
        })?;
        for (title, paragraphs) in section.paragraphs() {
            let comma = if title.is_empty() { "" } else { ", " };
            conclusions += &format!("{}{comma}{}\n", annotated.heading(), printable(title));
            conclusions.extend(paragraphs.iter().map(|it| format!("  {}\n", printable(it))));
            conclusions.push('\n');
        }
        sections.push(section);
    }
    let summary = joined(sweeps, summary_rows);
    write_whole(&folder.join("summary.csv"), &records::csv(&summary))?;
    write_whole(&folder.join(PAGE), &page::document(title, sweeps, &sections))?;
    Ok(ConsoleReport { conclusions, summary })
}

/// A row for each point but those that were left out as repeats.
fn summary_rows(sweep: &Sweep) -> Vec<Record> {
    let summaries = summary::summaries(sweep);
    let panels = panels::panels(&sweep.design, &Scale::of(&sweep.design), &summaries);
    let mut verdicts: HashMap<_, _> = panels.iter().flat_map(standings::verdict_fields).collect();
    let row = |summary: &summary::Summary| {
        summary
            .record()
            .into_iter()
            .chain(verdicts.remove(&summary.point).unwrap_or_default())
            .collect()
    };
    summaries.iter().filter(|summary| !summary.is_repeat).map(row).collect()
}

/// Writes the trials and the manifest of sweeps that were merged from other folders.
pub(crate) fn write_merged(
    folder: &Path,
    title: Option<&str>,
    sweeps: &[AnnotatedSweep],
) -> Result<()> {
    // The sections keep their headings, which may be the names of the folders that they came from.
    let titled = |it: &AnnotatedSweep| Sweep { title: Some(it.heading()), ..it.sweep.clone() };
    let mut manifest = Manifest::new(true, sweeps.iter().map(titled).collect());
    manifest.title = title.map(String::from);
    manifest.write(folder)?;
    let rows = joined(sweeps, |sweep| {
        sweep.trials.iter().map(|trial| trial.record(&sweep.design)).collect()
    });
    let table = if rows.is_empty() {
        results::header(&sweeps[0].sweep.design)
    } else {
        records::csv(&rows)
    };
    write_whole(&folder.join(results::FILE), &table)
}

/// Every sweep's records. If there are several, each record says which it is from, and has a
/// column for every sweep's keys.
fn joined(sweeps: &[AnnotatedSweep], records: impl Fn(&Sweep) -> Vec<Record>) -> Vec<Record> {
    if let [only] = sweeps {
        return records(&only.sweep);
    }
    let keys = sweeps
        .iter()
        .flat_map(|annotated| &annotated.sweep.design.vary)
        .map(|axis| (axis.key.clone(), ().into()));
    let mut joined = Vec::new();
    for (index, AnnotatedSweep { sweep, .. }) in sweeps.iter().enumerate() {
        let mut start = Record::from_iter([
            ("sweep".into(), sweep.name.clone().into()),
            ("sweep_number".into(), (index + 1).into()),
        ]);
        start.extend(keys.clone());
        joined.extend(
            records(sweep)
                .into_iter()
                .map(|record| start.clone().into_iter().chain(record).collect::<Record>()),
        );
    }
    joined
}
