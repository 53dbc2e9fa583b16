//! Means and least-squares fits, each with its 95% confidence interval from Student's t.

pub(crate) mod paired;
pub(crate) mod trend;

use nalgebra::{DMatrix, DVector};
use statrs::distribution::{ContinuousCDF, StudentsT};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub value: f64,
    /// Half the width of the interval. There is none without a degree of freedom.
    pub margin: Option<f64>,
    /// The least value that the quantity can have.
    floor: f64,
}

impl Estimate {
    fn new(value: f64, variance: f64, degrees_of_freedom: usize) -> Self {
        let t = StudentsT::new(0.0, 1.0, degrees_of_freedom as f64).ok();
        Self::with_margin(value, t.map(|t| t.inverse_cdf(0.975) * variance.max(0.0).sqrt()))
    }

    pub fn with_margin(value: f64, margin: Option<f64>) -> Self {
        Self { value, margin, floor: f64::NEG_INFINITY }
    }

    /// Cuts the interval off at zero. The quantity is never negative, so coverage is unchanged.
    pub fn non_negative(self) -> Self {
        Self { floor: 0.0, ..self }
    }

    pub fn low(self) -> f64 {
        (self.value - self.margin.unwrap_or(0.0)).max(self.floor)
    }

    pub fn high(self) -> f64 {
        self.value + self.margin.unwrap_or(0.0)
    }
}

pub(crate) fn mean(samples: &[f64]) -> Option<Estimate> {
    let count = samples.len() as f64;
    let degrees_of_freedom = samples.len().checked_sub(1)?;
    let mean = samples.iter().sum::<f64>() / count;
    let squares: f64 = samples.iter().map(|sample| (sample - mean).powi(2)).sum();
    Some(Estimate::new(mean, squares / degrees_of_freedom as f64 / count, degrees_of_freedom))
}

pub(crate) struct Fit {
    /// The constant first.
    pub coefficients: Vec<Estimate>,
    pub r_squared: f64,
}

impl Fit {
    pub fn at(&self, x: f64) -> f64 {
        self.coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient.value)
    }
}

/// Needs more points than coefficients, since a curve through every point says nothing.
pub(crate) fn polynomial(points: &[(f64, f64)], degree: usize) -> Option<Fit> {
    let degrees_of_freedom = points
        .len()
        .checked_sub(degree + 1)
        .filter(|&degrees_of_freedom| degrees_of_freedom > 0)?;
    // With x scaled to 1, its powers are of one size and the system is well conditioned.
    let unit = points.iter().map(|point| point.0.abs()).fold(f64::MIN_POSITIVE, f64::max);
    let powers = DMatrix::from_fn(points.len(), degree + 1, |row, power| {
        (points[row].0 / unit).powi(power as i32)
    });
    let ys = DVector::from_iterator(points.len(), points.iter().map(|point| point.1));
    let (q, r) = powers.clone().qr().unpack();
    let inverse = r.try_inverse().filter(|inverse| inverse.amax() < 1e10)?;
    let solution = &inverse * q.tr_mul(&ys);
    let unexplained = (&ys - powers * &solution).norm_squared();
    let coefficient = |power: usize| {
        let scale = unit.powi(power as i32);
        let variance = unexplained / degrees_of_freedom as f64 * inverse.row(power).norm_squared();
        Estimate::new(solution[power] / scale, variance / (scale * scale), degrees_of_freedom)
    };
    let total = ys.add_scalar(-ys.mean()).norm_squared();
    let r_squared = if total > 0.0 { 1.0 - unexplained / total } else { 1.0 };
    Some(Fit { coefficients: (0..=degree).map(coefficient).collect(), r_squared })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::testing::rng;

    fn exponent(points: &[(f64, f64)]) -> Option<Estimate> {
        let positive = points.iter().filter(|(x, _)| *x > 0.0);
        let logarithms: Vec<_> = positive.map(|(x, y)| (x.ln(), y.ln())).collect();
        Some(polynomial(&logarithms, 1)?.coefficients[1])
    }

    fn near(found: f64, expected: f64, within: f64) {
        assert!((found - expected).abs() <= within, "{found} is not {expected}");
    }

    #[test]
    fn a_mean_has_the_interval_of_the_t_table() {
        let five = mean(&[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
        near(five.value, 3.0, 0.0);
        near(five.margin.unwrap(), 2.776_445 * 0.5f64.sqrt(), 1e-5);
        near(mean(&[0.0, 2.0]).unwrap().margin.unwrap(), 12.706_205, 1e-5);
        assert!(mean(&[]).is_none() && mean(&[7.0]).unwrap().margin.is_none());
    }

    /// The first of the four data sets in Anscombe (1973): y = 3 + 0.5x, the slope's error 0.118.
    #[test]
    fn a_line_matches_anscombes_figures() {
        let xs = [10.0, 8.0, 13.0, 9.0, 11.0, 14.0, 6.0, 4.0, 12.0, 7.0, 5.0];
        let ys = [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68];
        let fit = polynomial(&xs.into_iter().zip(ys).collect::<Vec<_>>(), 1).unwrap();
        near(fit.coefficients[0].value, 3.0, 1e-3);
        near(fit.coefficients[1].value, 0.5, 1e-3);
        near(fit.coefficients[1].margin.unwrap(), 2.262 * 0.118, 1e-3);
        near(fit.r_squared, 0.667, 1e-3);
    }

    #[test]
    fn exact_curves_come_back_exactly_even_at_a_million() {
        let xs = [0.0, 1e3, 1e4, 1e5, 1e6];
        let fit = polynomial(&xs.map(|x| (x, 3e-9 * x * x + 7e-4 * x + 0.31)), 2).unwrap();
        for (found, expected) in fit.coefficients.iter().zip([0.31, 7e-4, 3e-9]) {
            near(found.value / expected, 1.0, 1e-9);
        }
        near(exponent(&xs.map(|x| (x, 5.0 * x.powf(1.5)))).unwrap().value, 1.5, 1e-12);
        assert!(polynomial(&[(1.0, 1.0), (2.0, 4.0), (3.0, 9.0)], 2).is_none());
        assert!(exponent(&[(2.0, 1.0), (2.0, 4.0), (2.0, 9.0)]).is_none());
    }

    #[test]
    fn intervals_hold_the_truth_95_times_in_100() {
        let (rng, mut held) = (&mut rng(1), [0.0; 3]);
        let mut noise = || (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
        for _ in 0..3000 {
            let xs = [1.0, 2.0, 4.0, 6.0, 9.0, 12.0];
            let estimates = [
                mean(&xs.map(|_| 2.0 + noise())).unwrap(),
                polynomial(&xs.map(|x| (x, 2.0 * x * x - x + 5.0 * noise())), 2)
                    .unwrap()
                    .coefficients[2],
                exponent(&xs.map(|x| (x, x * x * (0.2 * noise()).exp()))).unwrap(),
            ];
            for (held, estimate) in held.iter_mut().zip(estimates) {
                *held += f64::from((estimate.low()..estimate.high()).contains(&2.0)) / 3000.0;
            }
        }
        held.into_iter().for_each(|fraction| near(fraction, 0.95, 0.013));
    }
}
