//! How one series' field grows with x: its fits, as curves and in words.

use super::fields::Field;
use super::panels::Series;
use super::scale::Scale;
use crate::base::text::rounded;
use crate::lab::statistics::trend::{PowerLaw, Trend};
use crate::lab::statistics::{self, Fit};

/// A quadratic is drawn only if it explains this much of the variance.
const GOOD_FIT: f64 = 0.95;
const CURVE_SEGMENTS: u32 = 40;

pub(super) struct Growth {
    /// There is none from fewer than three points above rounding level.
    pub trend: Option<Trend>,
    pub quadratic: Option<Fit>,
    /// Whether there are values, and they are all zero up to rounding.
    pub is_zero: bool,
    /// The least and the greatest x with a value.
    span: [f64; 2],
}

fn two_decimals(value: f64) -> String {
    format!("{value:.2}").replace("-0.00", "0.00")
}

/// An exponent, with its interval if that has any width.
pub(super) fn exponent(law: &PowerLaw) -> String {
    let ends = [law.exponent.value, law.exponent.low(), law.exponent.high()];
    let [value, low, high] = ends.map(two_decimals);
    if low == high { value } else { format!("{value} ({low} to {high})") }
}

/// A trend's exponent, or the exponents of its two halves.
pub(super) fn power(trend: &Trend) -> String {
    match trend {
        Trend::Power(law) | Trend::Flat(law) | Trend::Uncertain(law) => exponent(law),
        Trend::Curved(halves) => {
            let [lower, upper] = halves.map(|law| law.exponent.value);
            let way = if upper < lower { "falling" } else { "rising" };
            format!("{} {way} to {}", two_decimals(lower), two_decimals(upper))
        }
    }
}

impl Growth {
    pub fn of(series: &Series, field: Field, scale: &Scale) -> Self {
        let cells = series.cells.iter().filter(|cell| cell.summary.is_unbiased());
        let all: Vec<_> =
            cells.filter_map(|cell| Some((cell, cell.summary.mean(field)?))).collect();
        let significant = all.iter().filter(|(cell, y)| !cell.summary.is_rounding(field, y.value));
        let mut points: Vec<_> = significant.map(|(cell, y)| (cell.x, *y)).collect();
        let mut means: Vec<_> = all.iter().map(|(cell, y)| (cell.x, y.value)).collect();
        let is_zero = points.is_empty() && !means.is_empty();
        if is_zero || scale.amounts.is_none() {
            points.clear();
            means.clear();
        }
        let is_positive = points.iter().all(|(_, y)| y.value >= 0.0);
        Self {
            trend: Trend::of(&points).filter(|_| is_positive),
            quadratic: statistics::polynomial(&means, 2),
            is_zero,
            span: [means.first(), means.last()].map(|end| end.map_or(0.0, |point| point.0)),
        }
    }

    /// The fitted curves to draw. One that is no power law gets the quadratic if that fits it on a
    /// linear axis, and otherwise a power law for each half.
    pub fn curves(&self, scale: &Scale) -> Vec<Vec<(f64, f64)>> {
        let curve = |[from, to]: [f64; 2], y: &dyn Fn(f64) -> f64| {
            let along =
                (0..=CURVE_SEGMENTS).map(|step| f64::from(step) / f64::from(CURVE_SEGMENTS));
            let xs = along.map(|t| match scale.is_logarithmic {
                true => from * (to / from).powf(t),
                false => from + (to - from) * t,
            });
            xs.map(|x| (x, y(x))).collect()
        };
        let power = |law: &PowerLaw| curve(law.span, &|x| law.at(x));
        let quadratic = self.quadratic.as_ref().filter(|fit| fit.r_squared >= GOOD_FIT);
        match (&self.trend, quadratic.filter(|_| !scale.is_logarithmic)) {
            (Some(Trend::Power(law) | Trend::Flat(law)), _) => vec![power(law)],
            (Some(Trend::Uncertain(_)), _) | (None, None) => Vec::new(),
            (_, Some(fit)) => vec![curve(self.span, &|x| fit.at(x))],
            (Some(Trend::Curved(halves)), None) => halves.iter().map(power).collect(),
        }
    }

    /// The quadratic and its R². A term that is only the fit's own rounding error reads 0.
    pub fn formula(&self) -> Option<[String; 2]> {
        let fit = self.quadratic.as_ref()?;
        let x = self.span[1];
        let term = |coefficient: f64, power| match (coefficient * x.powi(power) / fit.at(x)).abs() {
            ..1e-9 => "0".into(),
            _ => rounded(coefficient),
        };
        let [c, b, a] = [0, 1, 2].map(|power| term(fit.coefficients[power as usize].value, power));
        let margin = term(fit.coefficients[2].margin.unwrap_or(0.0), 2);
        let formula = format!("({a} ± {margin})·x² + {b}·x + {c}").replace("+ -", "− ");
        Some([formula, format!("{:.3}", fit.r_squared)])
    }

    /// How the field depends on x, if a fit says.
    pub fn sentence(&self, field: Field, scale: &Scale) -> Option<String> {
        let x = &scale.quantity.name;
        let trend = self.trend?;
        let power = power(&trend);
        let quadratic = self.quadratic.as_ref().filter(|fit| fit.r_squared >= GOOD_FIT);
        Some(match (trend, quadratic.filter(|_| !scale.is_logarithmic)) {
            (Trend::Power(law), _) if is_order(field, scale) && law.exponent.value > 0.0 => {
                format!("The measured order of accuracy is {power}.")
            }
            (Trend::Power(_), _) => format!("It scales as the {x} to the power {power}."),
            (Trend::Flat(_), _) => format!("It hardly depends on the {x}: the power is {power}."),
            (Trend::Uncertain(_), _) => {
                format!("The fit is too uncertain to show a trend: the power is {power}.")
            }
            (Trend::Curved(_), Some(fit)) => format!(
                "It scales as the {x} to the power {power}, and a parabola fits it (R² = {:.3}).",
                fit.r_squared
            ),
            (Trend::Curved(_), None) => {
                format!("It follows no single power of the {x}: the power is {power}.")
            }
        })
    }
}

/// Against the time step, the exponent of an error is the method's order of accuracy.
pub(super) fn is_order(field: Field, scale: &Scale) -> bool {
    scale.key() == Some("dt") && ["_error", "_drift"].iter().any(|end| field.name().ends_with(end))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_exponent_that_rounds_to_zero_has_no_sign() {
        assert_eq!([-0.004, -0.006].map(super::two_decimals), ["0.00", "-0.01"]);
    }
}
