//! Turns sweeps into `report.html`, `summary.csv` and charts.

mod chart;
mod figures;
pub(crate) mod merge;
mod page;
mod panels;
mod summary;
mod verdict;

use std::collections::BTreeSet;
use std::path::Path;

use super::measure::Measurement;
use super::output::write_whole;
use super::records::{self, Record};
use super::sweep::manifest::{Manifest, Sweep};
use super::sweep::results;
use super::sweep::trial::Trial;
use crate::base::error::{Error, Result};
use merge::AnnotatedSweep;
use panels::Scale;

pub(crate) const PAGE: &str = "report.html";
/// Past this many panels, one sweep's page would be too long to read.
const MAX_PANELS: usize = 16;

/// What the terminal is told.
pub(crate) struct Digest {
    pub verdicts: String,
    /// The rows of `summary.csv`.
    pub summary: Vec<Record>,
}

/// Writes everything that is made from the trials. The folder must be claimed.
pub(crate) fn write(folder: &Path, sweeps: &mut [AnnotatedSweep]) -> Result<Digest> {
    let charts = folder.join("charts");
    std::fs::create_dir_all(&charts).map_err(|cause| Error::io("write", &charts, &cause))?;
    let (mut sections, mut verdicts, several) = (Vec::new(), String::new(), sweeps.len() > 1);
    for (index, annotated) in sweeps.iter_mut().enumerate() {
        let Sweep { name, design, .. } = &annotated.sweep;
        let (scale, summaries) = (Scale::of(design), summary::summaries(&annotated.sweep));
        let panels = panels::panels(design, &scale, &summaries);
        if panels.len() > MAX_PANELS {
            annotated.notes.push(format!(
                "The page shows {MAX_PANELS} of {} panels. summary.csv has every point.",
                panels.len()
            ));
        }
        let measured = annotated.sweep.trials.iter().filter_map(Trial::measurement);
        let adapters: BTreeSet<String> = measured.flat_map(Measurement::provenance).collect();
        let safe: String =
            name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
        let prefix = if several { format!("{}-{safe}-", index + 1) } else { String::new() };
        let mut body = String::new();
        for (number, panel) in panels.iter().enumerate().take(MAX_PANELS) {
            let suffix =
                if panels.len() > 1 { format!("-panel-{}", number + 1) } else { String::new() };
            let mut drawn = Vec::new();
            for chart in figures::charts(design, &scale, panel) {
                let id = format!("{prefix}{}{suffix}", chart.name);
                drawn.push(chart.svg(&id));
                write_whole(&charts.join(id + ".svg"), &drawn[drawn.len() - 1])?;
            }
            let mut verdict = verdict::verdict(panel, &scale);
            verdict.splice(..0, adapters.iter().cloned());
            body += &page::panel(panel, &scale, &verdict, &drawn);
            verdicts += &format!(
                "{name}{}{}\n",
                if panel.title.is_empty() { "" } else { ", " },
                panel.title
            );
            verdicts.extend(verdict.iter().map(|sentence| format!("  {sentence}\n")));
        }
        sections.push(page::section(annotated, &body));
    }
    let summary = joined(sweeps, |sweep| {
        summary::summaries(sweep).iter().map(summary::Summary::record).collect()
    });
    write_whole(&folder.join("summary.csv"), &records::csv(&summary))?;
    write_whole(&folder.join(PAGE), &page::document(sweeps, &sections))?;
    Ok(Digest { verdicts, summary })
}

/// Writes the trials and the manifest of sweeps that were merged from other folders.
pub(crate) fn write_merged(folder: &Path, sweeps: &[AnnotatedSweep]) -> Result<()> {
    Manifest::new(true, sweeps.iter().map(|annotated| annotated.sweep.clone()).collect())
        .write(folder)?;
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
