//! A sine and a cosine with no branch. Random joint angles defeat the branch prediction in `libm`'s.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// Past this angle, two terms no longer reduce it exactly.
const MAX_ANGLE: f64 = 1e5;
/// π/2 as the sum of a number with 33 significant bits and a remainder.
const HIGH: f64 = f64::from_bits(FRAC_PI_2.to_bits() & !0xF_FFFF);
const LOW: f64 = (FRAC_PI_2 - HIGH) + 6.123_233_995_736_766e-17;
/// Adding this leaves the nearest whole number in the low bits.
const SHIFT: f64 = 1.5 * (1_u64 << 52) as f64;

/// The Taylor coefficients of the cosine and of sin(x)/x, as polynomials in x².
const SERIES: [[f64; 2]; 9] = {
    let (mut series, mut k) = ([[1.0; 2]; 9], 1);
    while k < series.len() {
        let n = 2.0 * k as f64;
        series[k] = [-series[k - 1][0] / ((n - 1.0) * n), -series[k - 1][1] / (n * (n + 1.0))];
        k += 1;
    }
    series
};

#[inline(always)]
pub(super) fn sin_cos(angle: f64) -> (f64, f64) {
    if angle.abs() > MAX_ANGLE {
        return libm::sincos(angle);
    }
    let shifted = angle * FRAC_2_PI + SHIFT;
    let (quarters, quadrant) = (shifted - SHIFT, shifted.to_bits() as usize);
    let rest = (angle - quarters * HIGH) - quarters * LOW;
    let square = rest * rest;
    let [cosine, sinc] =
        SERIES.iter().rev().fold([0.0; 2], |sum, term| [0, 1].map(|k| sum[k] * square + term[k]));
    let cycle = [rest * sinc, cosine, -rest * sinc, -cosine];
    (cycle[quadrant % 4], cycle[(quadrant + 1) % 4])
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_libm() {
        for step in -20_000..20_000 {
            let angle = f64::from(step) * [1e-3, 7.3][step as usize % 2];
            let (found, expected) = (super::sin_cos(angle), libm::sincos(angle));
            assert!(
                (found.0 - expected.0).abs().max((found.1 - expected.1).abs()) < 4e-16,
                "{angle}"
            );
        }
    }
}
