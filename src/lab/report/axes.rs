//! The ranges and tick labels of a chart's axes.

use super::chart::{Chart, Line};
use super::fields::ROUNDING;
use crate::base::text::rounded;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
    pub is_logarithmic: bool,
}

fn extent(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Range {
    pub fn along_x(chart: &Chart) -> Self {
        let points = chart.lines.iter().flat_map(|line| &line.points).map(|point| point.0);
        let failures = chart.lines.iter().flat_map(|line| &line.failures).map(|failure| failure.0);
        let (left, right) = extent(points.chain(failures)).unwrap_or((0.0, 1.0));
        let is_logarithmic =
            chart.x_names.is_none() && left > 0.0 && (chart.log_x || right / left >= 500.0);
        let pad = 0.04 * (right - left).max(1e-12);
        let (low, high) = match &chart.x_names {
            Some(names) => (0.5, names.len() as f64 + 0.5),
            None if is_logarithmic => (left / 1.3, right * 1.3),
            None if left >= 0.0 && left < 0.25 * right => (0.0, right + pad),
            None => (left - pad, right + pad),
        };
        Self { low, high, is_logarithmic }
    }

    /// One range for all of `charts`, so that they can be compared by eye.
    pub fn along_y(charts: &[&Chart]) -> Self {
        let lines = || charts.iter().flat_map(|chart| &chart.lines);
        let means = || lines().flat_map(|line| &line.points).map(|point| point.1);
        let (least, most) = extent(means().map(|y| y.value)).unwrap_or((0.0, 0.0));
        // The wide interval of two trials is cut off, rather than flatten everything else.
        let top = means().map(|y| y.high()).fold(0.0, f64::max).min(most + most.abs().max(-least));
        let bottom =
            means().map(|y| y.low()).fold(0.0, f64::min).max(least - least.abs().max(most));

        let peak = |line: &Line| line.points.iter().map(|point| point.1.value).fold(0.0, f64::max);
        let lowest_peak = lines().map(peak).filter(|&peak| peak > 0.0).fold(most, f64::min);
        let log_x = charts.iter().any(|chart| Self::along_x(chart).is_logarithmic);
        let positive = extent(means().map(|y| y.value).filter(|&y| y > 0.0));
        let wants_logarithm = |&(low, high): &(f64, f64)| {
            let is_wide = (log_x && high / low >= 4.0) || high / lowest_peak >= 50.0;
            least >= -ROUNDING && (charts[0].log_y || is_wide)
        };
        match positive.filter(wants_logarithm) {
            Some((low, _)) => {
                let pad = (top / low).powf(0.06).max(1.3).max((6.0 * low / top).sqrt());
                Self { low: low / pad, high: top * pad, is_logarithmic: true }
            }
            None if top <= bottom => Self { low: 0.0, high: 1.0, is_logarithmic: false },
            None => Self { low: 1.08 * bottom, high: 1.08 * top.max(0.0), is_logarithmic: false },
        }
    }

    /// The value at a fraction of the way along the axis.
    pub fn at(self, fraction: f64) -> f64 {
        match self.is_logarithmic {
            true => self.low * (self.high / self.low).powf(fraction),
            false => self.low + (self.high - self.low) * fraction,
        }
    }

    /// The inverse of [`at`](Self::at). A zero stands at the foot of a logarithmic axis.
    pub fn fraction(self, value: f64) -> f64 {
        match self.is_logarithmic {
            true => (value.max(self.low) / self.low).ln() / (self.high / self.low).ln(),
            false => (value - self.low) / (self.high - self.low),
        }
    }

    /// A power of ten that brings the range near 1, as the plotting crate has absolute tolerances.
    pub fn unit(self) -> f64 {
        let size = if self.is_logarithmic { self.low } else { self.high.max(-self.low) };
        10f64.powf(size.log10().floor().clamp(-300.0, 0.0))
    }

    pub fn tick(self, value: f64) -> String {
        let (unit, mark) = match value.abs() {
            size if !self.is_logarithmic && size < 1e-9 * (self.high - self.low) => {
                return "0".into();
            }
            1e9.. => (1e9, "G"),
            1e6.. => (1e6, "M"),
            1e3.. => (1e3, "k"),
            _ => (1.0, ""),
        };
        // Rounded first, so that 0.000999… and 0.001 read the same.
        let value: f64 = format!("{:.5e}", value / unit).parse().unwrap_or(value);
        let text = if value.abs() < 1e-4 { format!("{value:.2e}") } else { rounded(value) };
        let (digits, power) = text.split_at(text.find('e').unwrap_or(text.len()));
        let digits = match digits.contains('.') {
            true => digits.trim_end_matches('0').trim_end_matches('.'),
            false => digits,
        };
        format!("{digits}{power}{mark}")
    }
}
