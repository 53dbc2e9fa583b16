//! Turns sweeps into `report.html`, `summary.csv` and charts.

mod axes;
mod chart;
pub(crate) mod fields;
mod figures;
mod growth;
mod leaders;
pub(crate) mod merge;
mod page;
mod panels;
mod scale;
mod standings;
mod summary;
mod svg;
mod text;
mod verdict;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use geometry::error::{Error, Result};

use super::measure::Measurement;
use super::sweep::manifest::{Manifest, Sweep};
use super::sweep::results;
use super::sweep::trial::Trial;
use crate::formats::output::write_whole;
use crate::formats::records::{self, Record};
use axes::Range;
use chart::Chart;
use fields::{Field, TIME};
use figures::Figures;
use merge::AnnotatedSweep;
use scale::Scale;
use text::printable;

pub(crate) const PAGE: &str = "report.html";
/// Past this many panels, one sweep's page would be too long to read.
const MAX_PANELS: usize = 16;

/// The part of a report that is printed on the terminal.
pub(crate) struct ConsoleReport {
    pub verdicts: String,
    /// The rows of `summary.csv`.
    pub summary: Vec<Record>,
}

/// Writes everything that is made from the trials. The folder must be locked. `title` is for a
/// page of several sweeps.
pub(crate) fn write(
    folder: &Path,
    title: Option<&str>,
    sweeps: &mut [AnnotatedSweep],
) -> Result<ConsoleReport> {
    let charts = folder.join("charts");
    std::fs::create_dir_all(&charts).map_err(|cause| Error::io("write", &charts, &cause))?;
    let mut sections = Vec::new();
    let mut verdicts = String::new();
    let is_alone = sweeps.len() == 1;
    for (index, annotated) in sweeps.iter_mut().enumerate() {
        let name = annotated.sweep.name.chars();
        let safe: String =
            name.filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
        let prefix = if is_alone { String::new() } else { format!("{}-{safe}-", index + 1) };
        let body = draw(annotated, &charts, &prefix, &mut verdicts)?;
        sections.push(page::section(annotated, is_alone, &body));
    }
    let summary = joined(sweeps, summary_rows);
    write_whole(&folder.join("summary.csv"), &records::csv(&summary))?;
    write_whole(&folder.join(PAGE), &page::document(title, sweeps, &sections))?;
    Ok(ConsoleReport { verdicts, summary })
}

/// Writes one sweep's charts, adds its verdicts to `console_text`, and returns its panels as HTML.
fn draw(
    annotated: &mut AnnotatedSweep,
    folder: &Path,
    prefix: &str,
    console_text: &mut String,
) -> Result<String> {
    let heading = annotated.heading();
    let AnnotatedSweep { sweep, notes, .. } = annotated;
    let design = &sweep.design;
    let mut plotted = Vec::new();
    for name in &sweep.plot {
        match Field::named(name, "") {
            Ok(field) => plotted.extend(Some(field).filter(|&field| field != TIME)),
            Err(error) => {
                notes.push(format!("{} in this version, so it is not plotted.", error.message()))
            }
        }
    }
    let scale = Scale::of(design);
    let summaries = summary::summaries(sweep);
    let mut panels = panels::panels(design, &scale, &summaries);
    if panels.len() > MAX_PANELS {
        notes.push(format!(
            "The page shows {MAX_PANELS} of {} panels. summary.csv has every point.",
            panels.len()
        ));
        panels.truncate(MAX_PANELS);
    }
    let measured = sweep.trials.iter().filter_map(Trial::measurement);
    let provenance =
        Vec::from_iter(BTreeSet::from_iter(measured.flat_map(Measurement::provenance)));

    let figures = panels.iter().map(|panel| Figures { design, scale: &scale, panel });
    let charts: Vec<_> = figures.map(|it| [it.comparisons(&plotted), it.breakdowns()]).collect();
    let y_range = |chart: &Chart| {
        let family = charts.iter().flatten().flatten().filter(|other| other.family == chart.family);
        Range::along_y(&family.collect::<Vec<_>>())
    };
    let mut body = String::new();
    for (index, (panel, groups)) in panels.iter().zip(&charts).enumerate() {
        let suffix = if panels.len() > 1 { format!("-panel-{}", index + 1) } else { String::new() };
        let save = |chart: &Chart| {
            let id = format!("{prefix}{}{suffix}", chart.name);
            let svg = chart.svg(&id, y_range(chart));
            write_whole(&folder.join(id + ".svg"), &svg).map(|()| svg)
        };
        let [comparisons, breakdowns] =
            groups.each_ref().map(|it| it.iter().map(save).collect::<Result<_>>());
        let verdicts = verdict::verdicts(panel, &scale, &plotted);
        body += &page::panel(panel, &scale, &provenance, &verdicts, &[comparisons?, breakdowns?]);

        let comma = if panel.title.is_empty() { "" } else { ", " };
        *console_text += &format!("{heading}{comma}{}\n", printable(&panel.title));
        let sentences = provenance.iter().chain(verdicts.iter().flat_map(|it| &it.sentences));
        console_text.extend(sentences.map(|sentence| format!("  {}\n", printable(sentence))));
    }
    Ok(body)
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
pub(crate) fn write_merged(folder: &Path, sweeps: &[AnnotatedSweep]) -> Result<()> {
    // The sections keep their headings, which may be the names of the folders that they came from.
    let titled = |it: &AnnotatedSweep| Sweep { title: Some(it.heading()), ..it.sweep.clone() };
    Manifest::new(true, sweeps.iter().map(titled).collect()).write(folder)?;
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
