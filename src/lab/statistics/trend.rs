//! How a quantity depends on x: as a power law, not at all, or in some other way.

use super::{Estimate, polynomial};

/// An exponent whose interval lies within this of zero is flat.
const MAX_FLAT_EXPONENT: f64 = 0.15;
/// A curve is no power law if its local exponent changes by more than this, and by more than a
/// fifth of the fitted one.
const MAX_EXPONENT_CHANGE: f64 = 0.4;
/// A curve is also no power law if a point's whole interval is off the fit by more than this, in
/// natural logarithms, and by more than 3% of the curve's whole rise.
const MAX_RESIDUAL: f64 = 0.2;

/// y = factor · x^exponent, fitted on log-log axes over `span`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PowerLaw {
    pub exponent: Estimate,
    factor: f64,
    pub span: [f64; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Trend {
    Power(PowerLaw),
    Flat(PowerLaw),
    /// The exponent's interval includes zero, and is wide.
    Uncertain(PowerLaw),
    /// No one power law fits. These fit the lower and the upper half of the points.
    Curved([PowerLaw; 2]),
}

impl PowerLaw {
    /// `logarithms` has at least two points, in order of x. Two give no interval.
    fn through(logarithms: &[(f64, f64)]) -> Option<Self> {
        let first = logarithms.first()?;
        let last = logarithms.last()?;
        let (constant, exponent) = if logarithms.len() == 2 {
            let slope = (last.1 - first.1) / (last.0 - first.0);
            (first.1 - slope * first.0, Estimate::with_margin(slope, None))
        } else {
            let fit = polynomial(logarithms, 1)?;
            (fit.coefficients[0].value, fit.coefficients[1])
        };
        Some(Self { exponent, factor: constant.exp(), span: [first.0.exp(), last.0.exp()] })
    }

    pub fn at(&self, x: f64) -> f64 {
        self.factor * x.powf(self.exponent.value)
    }
}

impl Trend {
    /// From the points that have a place on log-log axes, in order of x. It needs three.
    pub fn of(points: &[(f64, Estimate)]) -> Option<Self> {
        let points: Vec<_> = points.iter().filter(|(x, y)| *x > 0.0 && y.value > 0.0).collect();
        let logarithms: Vec<_> = points.iter().map(|(x, y)| (x.ln(), y.value.ln())).collect();
        let law = PowerLaw::through(&logarithms).filter(|_| points.len() >= 3)?;
        let exponent = law.exponent;
        let width = (law.span[1] / law.span[0]).ln();

        let bends = polynomial(&logarithms, 2).is_some_and(|fit| {
            let curvature = fit.coefficients[2];
            (curvature.low() > 0.0 || curvature.high() < 0.0)
                && 2.0 * curvature.value.abs() * width
                    > MAX_EXPONENT_CHANGE.max(0.2 * exponent.value.abs())
        });
        let allowed = MAX_RESIDUAL.max(0.03 * exponent.value.abs() * width).exp();
        let has_outlier = points
            .iter()
            .any(|(x, y)| y.low() > law.at(*x) * allowed || y.high() < law.at(*x) / allowed);

        Some(if bends || has_outlier {
            let lower = ..points.len().div_ceil(2);
            let upper = points.len() / 2..;
            Self::Curved([
                PowerLaw::through(&logarithms[lower])?,
                PowerLaw::through(&logarithms[upper])?,
            ])
        } else if exponent.low() >= -MAX_FLAT_EXPONENT && exponent.high() <= MAX_FLAT_EXPONENT {
            Self::Flat(law)
        } else if exponent.low() <= 0.0 && exponent.high() >= 0.0 {
            Self::Uncertain(law)
        } else {
            Self::Power(law)
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::lab::statistics::mean;
    use crate::testing::rng;

    /// How many of 200 noisy sweeps of `curve`, from 1 to 128, have a trend that `is` accepts.
    fn count(curve: fn(f64) -> f64, noise: f64, is: fn(Trend) -> bool) -> usize {
        let rng = &mut rng(4);
        let mut sweep = || {
            let points = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0].map(|x| {
                let trials = [(); 5].map(|()| curve(x) * (1.0 + rng.random_range(-noise..=noise)));
                (x, mean(&trials).unwrap())
            });
            Trend::of(&points).unwrap()
        };
        (0..200).filter(|_| is(sweep())).count()
    }

    #[test]
    fn only_a_power_law_gets_one_exponent() {
        let square = |trend| matches!(trend, Trend::Power(law) if (law.exponent.value - 2.0).abs() < 0.1 && (law.at(10.0) / 300.0 - 1.0).abs() < 0.2);
        assert!(count(|x| 3.0 * x * x, 0.2, square) >= 196);
        assert_eq!(count(|x| 3.0 * x * x, 0.0, square), 200);
        assert!(count(|_| 7.0, 0.1, |trend| matches!(trend, Trend::Flat(_))) >= 196);

        let fixed_cost = |trend| matches!(trend, Trend::Curved([low, high]) if low.exponent.value < 0.5 && high.exponent.value > 1.6);
        assert_eq!(count(|x| 100.0 + x * x, 0.1, fixed_cost), 200);
        // A valley has an exponent near zero, and is not flat.
        let curved = |trend| matches!(trend, Trend::Curved(_));
        assert_eq!(count(|x| x + 128.0 / x, 0.1, curved), 200);
        assert_eq!(count(|x| if x < 10.0 { 1.0 } else { 9.0 }, 0.1, curved), 200);
    }

    #[test]
    fn a_wide_interval_is_no_trend_and_zeros_are_left_out() {
        let trend = |ys: &[f64]| {
            let points =
                ys.iter().zip(1..).map(|(&y, x)| (f64::from(x), Estimate::with_margin(y, None)));
            Trend::of(&points.collect::<Vec<_>>())
        };
        assert!(matches!(trend(&[1.0, 1.2, 1.05]), Some(Trend::Uncertain(_))));
        assert!(matches!(trend(&[1.0, 1.0, 9.0]), Some(Trend::Curved(_))));
        assert!(matches!(trend(&[0.0, 2.0, 3.0, 4.0]), Some(Trend::Power(_))));
        assert!(trend(&[0.0, 0.0, 3.0, 4.0]).is_none() && trend(&[]).is_none());
    }
}
