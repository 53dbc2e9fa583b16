//! Decides what one sweep's part of a report says, and in which order.

use std::collections::BTreeSet;

use geometry::error::Result;

use super::axes::Range;
use super::chart::Chart;
use super::conclusion::{conclusion, fast_path};
use super::fields::{Field, RATE, TIME};
use super::figures::Figures;
use super::merge::AnnotatedSweep;
use super::panels::{self, Panel};
use super::scale::Scale;
use super::tables::Table;
use super::words::capitalised;
use super::{summary, verdict};
use crate::lab::measure::Measurement;
use crate::lab::sweep::trial::Trial;

/// Past this many panels, one sweep's page would be too long to read.
const MAX_PANELS: usize = 16;

pub(super) struct Section {
    /// Which adapter and clock the times are from.
    pub provenance: Vec<String>,
    pub findings: Vec<Finding>,
    pub details: Vec<Details>,
}

/// What is shown of a panel, or of twins that differ only in their pipeline.
pub(super) struct Finding {
    pub title: String,
    /// The leading field's chart for each twin, as SVG.
    pub charts: Vec<String>,
    pub conclusion: String,
    /// The conclusions on the other fields, for the terminal.
    pub further: Vec<String>,
    pub fast_path: Option<String>,
    pub remarks: Vec<String>,
    pub table: Table,
}

/// What is folded away of a panel.
pub(super) struct Details {
    pub title: String,
    /// The sentences on each field, under a heading.
    pub verdicts: Vec<(String, Vec<String>)>,
    pub charts: Vec<String>,
    pub fits: Vec<Table>,
}

/// `draw` is given each chart with its name and its y range, and returns it as SVG.
pub(super) fn section(
    annotated: &mut AnnotatedSweep,
    draws_published: bool,
    mut draw: impl FnMut(&Chart, &str, Range) -> Result<String>,
) -> Result<Section> {
    let plotted = plotted(annotated);
    let AnnotatedSweep { sweep, notes, .. } = annotated;
    let design = &sweep.design;
    let scale = &Scale::of(design);
    let summaries = summary::summaries(sweep);
    let panels = panels::panels(design, scale, &summaries);
    let mut groups: Vec<&[Panel]> = panels.chunk_by(|a, b| a.number == b.number).collect();
    if groups.len() > MAX_PANELS {
        let all = groups.len();
        notes.push(format!(
            "The page shows {MAX_PANELS} of {all} panels. summary.csv has every point."
        ));
        groups.truncate(MAX_PANELS);
    }
    let charts_of = |panel| Figures { design, scale, panel, draws_published }.charts(&plotted);
    let charts: Vec<Vec<_>> =
        groups.iter().map(|twins| twins.iter().map(charts_of).collect()).collect();
    let y_range = |chart: &Chart| {
        let family = charts.iter().flatten().flatten().filter(|other| other.family == chart.family);
        Range::along_y(&family.collect::<Vec<_>>())
    };

    let measured = sweep.trials.iter().filter_map(Trial::measurement);
    let provenance = BTreeSet::from_iter(measured.flat_map(Measurement::provenance));
    let mut section =
        Section { provenance: Vec::from_iter(provenance), findings: vec![], details: vec![] };
    for (index, (twins, charts)) in groups.iter().zip(&charts).enumerate() {
        let fields = fields(&twins[0], &plotted);
        let mut finding = finding(twins, scale, &fields, &plotted);
        for (twin, (panel, charts)) in twins.iter().zip(charts).enumerate() {
            let number =
                if groups.len() > 1 { format!("-panel-{}", index + 1) } else { String::new() };
            let pipeline = if twin > 0 { "-fast" } else { "" };
            let mut details = details(panel, scale, &plotted);
            let leading = charts.iter().position(|chart| chart.field == Some(fields[0]));
            for (at, chart) in charts.iter().enumerate() {
                let name = format!("{}{number}{pipeline}", chart.name);
                let svg = draw(chart, &name, y_range(chart))?;
                if leading == Some(at) {
                    finding.charts.push(svg);
                } else if !chart.is_blank() {
                    details.charts.push(svg);
                }
            }
            section.details.push(details);
        }
        section.findings.push(finding);
    }
    Ok(section)
}

/// The fields that were asked for, apart from any that this version lacks.
fn plotted(AnnotatedSweep { sweep, notes, .. }: &mut AnnotatedSweep) -> Vec<Field> {
    let mut plotted = Vec::new();
    for name in &sweep.plot {
        match Field::named(name, "") {
            Ok(field) => plotted.push(field),
            Err(error) => {
                notes.push(format!("{} in this version, so it is not plotted.", error.message()))
            }
        }
    }
    plotted
}

/// The fields that have something to show. The first leads the panel.
fn fields(panel: &Panel, plotted: &[Field]) -> Vec<Field> {
    let mut fields: Vec<_> = plotted.iter().copied().filter(|&it| !panel.is_zero(it)).collect();
    for field in panel.shows_rate().then_some(RATE).into_iter().chain([TIME]) {
        fields.extend((!fields.contains(&field)).then_some(field));
    }
    fields
}

fn finding(twins: &[Panel], scale: &Scale, fields: &[Field], plotted: &[Field]) -> Finding {
    let first = &twins[0];
    let mut remarks = verdict::remarks(first);
    let blank = plotted.iter().filter(|field| !fields.contains(field));
    remarks.extend(blank.filter_map(|&field| verdict::obstacle(first, field)));
    let fast = twins.get(1);
    let mut further: Vec<_> = fields.iter().map(|&it| conclusion(first, scale, it)).collect();
    further.dedup();
    Finding {
        title: if fast.is_some() { first.title.clone() } else { first.full_title() },
        charts: Vec::new(),
        conclusion: further.remove(0),
        further,
        fast_path: fast.map(|fast| fast_path(first, fast, scale)),
        remarks,
        table: Table::compact(twins, scale, fields),
    }
}

fn details(panel: &Panel, scale: &Scale, plotted: &[Field]) -> Details {
    let verdicts = verdict::verdicts(panel, scale, plotted);
    let fits = verdicts.iter().filter_map(|it| Table::fits(panel, scale, it.field)).collect();
    let verdicts = verdicts.into_iter();
    Details {
        title: panel.full_title(),
        verdicts: verdicts
            .map(|it| (capitalised(&it.field.quantity().name), it.sentences))
            .collect(),
        charts: Vec::new(),
        fits,
    }
}

impl Section {
    /// What the terminal shows.
    pub fn paragraphs(&self) -> impl Iterator<Item = (&str, Vec<&String>)> {
        self.findings.iter().map(|it| {
            let conclusions = [&it.conclusion].into_iter().chain(&it.further);
            (
                it.title.as_str(),
                conclusions
                    .chain(&it.remarks)
                    .chain(&it.fast_path)
                    .chain(&self.provenance)
                    .collect(),
            )
        })
    }
}
