//! A report's tables, as text.

use super::fields::{CANDIDATES, CONTACTS, Field, TIME};
use super::growth::{Growth, exponent};
use super::panels::Panel;
use super::scale::Scale;
use super::words::{capitalised, without_article};
use crate::base::text::grouped;
use crate::lab::statistics::Estimate;
use crate::lab::statistics::trend::Trend;

/// The most that a compact table has, besides its headings.
const MAX_COLUMNS: usize = 9;
const MAX_ROWS: usize = 20;

#[derive(Default)]
pub(super) struct Table {
    pub caption: String,
    /// Rows of headings, each with the number of columns that it spans.
    pub header: Vec<Vec<(String, usize)>>,
    pub rows: Vec<Vec<String>>,
}

fn headings(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<(String, usize)> {
    names.into_iter().map(|name| (capitalised(name.as_ref()), 1)).collect()
}

impl Table {
    pub fn plain(caption: String, header: &[&str], rows: Vec<Vec<String>>) -> Self {
        Self { caption, header: vec![headings(header)], rows }
    }

    /// A row for each x, and a column for each algorithm under each field. `twins` differ only in
    /// their pipeline, which changes the times and not the pairs.
    pub fn compact(twins: &[Panel], scale: &Scale, fields: &[Field]) -> Self {
        let first = &twins[0];
        let pairs = if first.compares_candidates() { CANDIDATES } else { CONTACTS };
        let mut groups: Vec<(&Panel, Field)> = Vec::new();
        for &field in fields {
            groups.extend(twins.iter().map(|panel| (panel, field)));
        }
        groups.extend((!fields.contains(&pairs)).then_some((first, pairs)));
        groups.retain(|(panel, field)| *field == TIME || !panel.is_zero(*field));
        groups.truncate((MAX_COLUMNS / first.series.len()).max(twins.len()));

        let count = first.series[0].cells.len();
        let kept = count.min(MAX_ROWS);
        let shown = || (0..kept).map(|row| row * (count - 1) / (kept - 1).max(1));
        let mut rows: Vec<_> =
            shown().map(|at| vec![first.series[0].cells[at].label.clone()]).collect();
        let mut header = vec![headings([scale.column()]), headings([""])];
        for (panel, field) in groups {
            let (quantity, factor) = field.in_table();
            let is_twin = twins.len() > 1 && fields.contains(&field);
            let pipeline = panel.pipeline_name().filter(|_| is_twin);
            let heading = [Some(quantity.label()), pipeline.map(String::from)];
            let heading = Vec::from_iter(heading.into_iter().flatten()).join(", ");
            header[0].push((capitalised(&heading), panel.series.len()));
            header[1].extend(panel.series.iter().map(|series| (without_article(&series.name), 1)));
            for (row, at) in rows.iter_mut().zip(shown()) {
                row.extend(panel.series.iter().map(|series| {
                    let summary = series.cells[at].summary;
                    match summary.mean(field).filter(|_| summary.is_unbiased()) {
                        Some(mean) if summary.is_rounding(field, mean.value) => "0".into(),
                        Some(mean) => with_margin(mean, factor),
                        None => summary.status().replace("ok", ""),
                    }
                }));
            }
        }
        header.truncate(if first.series.len() > 1 { 2 } else { 1 });
        let mut caption = "Means over the trials, with 95% confidence intervals".to_owned();
        if kept < count {
            caption += &format!(", at {kept} of the {count} values in summary.csv");
        }
        if !first.title.is_empty() {
            caption = format!("{}. {caption}", capitalised(&first.title));
        }
        Self { caption, header, rows }
    }

    /// How each algorithm's field grows, if there is a fit to show.
    pub fn fits(panel: &Panel, scale: &Scale, field: Field) -> Option<Self> {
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
            vec![without_article(&series.name), shape.into(), exponents, formula, r_squared]
        });
        let mut rows: Vec<_> = rows.collect();
        if rows.iter().all(|row| row[2..].iter().all(String::is_empty)) {
            return None;
        }
        // A quadratic through values that span decades would fit only the largest.
        let columns = if scale.is_logarithmic { 3 } else { 5 };
        rows.iter_mut().for_each(|row| row.truncate(columns));
        let header = ["algorithm", "shape", "exponent", "quadratic fit", "R²"];
        let [y, x] = [field.quantity().label(), scale.quantity.label()];
        Some(Self::plain(format!("Fits of the {y} to x, the {x}"), &header[..columns], rows))
    }
}

/// "12.3 ± 0.4", with both numbers to the same decimal place.
fn with_margin(mean: Estimate, factor: f64) -> String {
    let value = mean.value * factor;
    let margin = mean.margin.unwrap_or(0.0) * factor;
    let is_whole = margin == 0.0 && value.fract() == 0.0;
    let show = |number: f64| match value.abs() {
        _ if value < 1e15 && (value >= 100.0 || (is_whole && value >= 0.0)) => {
            grouped(number.round() as u64)
        }
        size @ 1e-3..1e9 => format!("{number:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{number:.2e}"),
    };
    // A margin that is too small for the mean's last digit is left out.
    match margin > 1e-9 * value.abs() && show(margin) != show(0.0) {
        true => format!("{} ± {}", show(value), show(margin)),
        false => show(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_and_its_margin_have_the_same_decimals() {
        let shown = |(value, margin)| with_margin(Estimate::with_margin(value, margin), 1.0);
        assert_eq!(
            [(12.34, Some(0.412)), (4321.4, Some(20.2)), (45.0, Some(0.0)), (-2.5, None)]
                .map(shown),
            ["12.3 ± 0.4", "4,321 ± 20", "45", "-2.50"]
        );
    }
}
