//! How far a file's way of storing numbers may have moved a point, judged from the numbers themselves.
//!
//! Short numbers such as 1.85 are taken to be exact. Digits were rounded off if there are many, or if
//! the last one takes many values, as noise does.

use std::io::Write;

use crate::math::Vec3;

/// The rounding of a unit vector that is stored as f32, or with six decimals.
pub const DIRECTION_ROUNDING: f64 = 1e-6;
/// At most about this many points are looked at, evenly spread through the list.
const SAMPLES: usize = 512;

/// A number as its shortest decimal form has it.
struct Decimal {
    size: f64,
    digits: i32,
    /// The power of ten of its last digit.
    place: i32,
    last_digit: u8,
}

impl Decimal {
    fn of(size: f64) -> Self {
        let mut buffer = [0; 32];
        let mut rest = &mut buffer[..];
        write!(rest, "{size:e}").expect("an f64 takes at most 24 characters");
        let length = 32 - rest.len();
        let text = std::str::from_utf8(&buffer[..length]).unwrap_or_default();
        let (mantissa, exponent) = text.split_once('e').unwrap_or(("0", "0"));
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
        let place = exponent.parse().unwrap_or(0) - digits + 1;
        Self { size, digits, place, last_digit: mantissa.as_bytes()[mantissa.len() - 1] - b'0' }
    }

    /// Whether it could be an f32 that was printed with this many digits.
    fn is_printed_f32(&self) -> bool {
        let unit = 10_f64.powi(self.place);
        (self.size - f64::from(self.size as f32)).abs() <= 0.501 * unit
    }
}

/// The rounding of points that are stored as f32. It allows for a little arithmetic in f32 too.
pub(super) fn f32_rounding(points: &[Vec3]) -> f64 {
    f64::from(f32::EPSILON) * points.iter().map(Vec3::norm).fold(0.0, f64::max)
}

/// How a list of numbers was rounded: to a count of decimals or of significant digits, or to f32.
pub(super) struct Digits {
    /// The power of ten of the finest last digit.
    finest_place: i32,
    significant: i32,
    is_f32: bool,
}

impl Digits {
    /// There are none if the numbers look exact.
    pub fn of(points: &[Vec3]) -> Option<Self> {
        let sampled = points.iter().step_by(points.len() / SAMPLES + 1).flatten();
        let sizes = sampled.map(|it| it.abs()).filter(|size| size.is_normal());
        let numbers = Vec::from_iter(sizes.map(Decimal::of));
        let digits = numbers.iter().map(|it| it.digits).max()?;
        let finest = numbers.iter().map(|it| it.place).min()?;
        let are_full = numbers.iter().filter(|it| it.place == finest || it.digits == digits);
        let variety = are_full.fold(0_u16, |set, it| set | 1 << it.last_digit).count_ones();
        let is_rounded = (finest <= -6 && digits >= 4)
            || (variety >= 3 && digits >= 5)
            || (variety >= 7 && digits >= 3 && finest < 0)
            || (points.len() == 1 && digits >= 6 && finest <= -3);
        let is_f32 = numbers.iter().all(Decimal::is_printed_f32);
        is_rounded.then_some(Self { finest_place: finest, significant: digits, is_f32 })
    }

    /// How far that may have moved one of these points.
    pub fn rounding(&self, points: &[Vec3]) -> f64 {
        let greatest = points.iter().map(Vec3::amax).fold(f64::MIN_POSITIVE, f64::max);
        let first_place = libm::log10(greatest).floor() as i32;
        let place = self.finest_place.max(first_place - self.significant + 1);
        let of_binary = if self.is_f32 { f32_rounding(points) } else { f64::EPSILON * greatest };
        of_binary.max(3_f64.sqrt() / 2.0 * 10_f64.powi(place))
    }
}

/// The rounding of points that are stored as text or f64. It is 0 if they look exact.
pub fn decimal_rounding(points: &[Vec3]) -> f64 {
    Digits::of(points).map_or(0.0, |digits| digits.rounding(points))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(offset: f64, print: impl Fn(f64) -> String) -> Vec<Vec3> {
        let number = |k: usize| print(offset + libm::sin(k as f64)).parse().unwrap();
        (0..40).map(|k| Vec3::from_fn(|axis, _| number(3 * k + axis))).collect()
    }

    #[test]
    fn the_rounding_follows_the_digits_and_not_the_distance_from_the_origin() {
        for (found, expected) in [
            (points(0.0, |it| format!("{it:.6}")), 0.87e-6),
            (points(5e6, |it| format!("{it:.3}")), 0.87e-3),
            (points(5e6, |it| format!("{it}")), 1e-9),
            (points(300.0, |it| format!("{it:.5e}")), 0.87e-3),
            (points(300.0, |it| format!("{:.9}", it as f32)), 6.2e-5),
            (points(300.0, |it| format!("{}", f64::from(it as f32))), 6.2e-5),
        ] {
            let rounding = decimal_rounding(&found);
            assert!((0.7..1.3).contains(&(rounding / expected)), "{rounding} for {expected}");
        }
    }

    #[test]
    fn short_numbers_are_exact() {
        let corners = [[0.0, 1.85, -4.0], [500_001.85, 0.1, 5_400_000.5], [5.01, 2.0, 0.25]];
        assert_eq!(decimal_rounding(&corners.map(Vec3::from)), 0.0);
    }
}
