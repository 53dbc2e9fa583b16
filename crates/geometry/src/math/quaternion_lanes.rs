//! Four quaternions in SIMD lanes. Each operation rounds exactly as nalgebra's does on one.

use std::ops::{Add, Div, Mul};

use fearless_simd::f64x4;
use nalgebra::Quaternion;

use super::Vec3;
use super::simd::*;

/// The components i, j, k and w.
#[derive(Clone, Copy)]
pub struct Quaternionx4<S: Simd>([f64x4<S>; 4]);

#[inline(always)]
fn transposed<S: Simd>([a, b, c, d]: [f64x4<S>; 4]) -> [f64x4<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) =
        (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [first, second, third, fourth]
}

impl<S: Simd> Quaternionx4<S> {
    #[inline(always)]
    pub fn new(simd: S, [a, b, c, d]: [&Quaternion<f64>; 4]) -> Self {
        Self(transposed([
            f64x4::from_slice(simd, a.coords.as_slice()),
            f64x4::from_slice(simd, b.coords.as_slice()),
            f64x4::from_slice(simd, c.coords.as_slice()),
            f64x4::from_slice(simd, d.coords.as_slice()),
        ]))
    }

    /// With real parts of zero.
    #[inline(always)]
    pub fn imaginary(simd: S, [a, b, c, d]: [&Vec3; 4]) -> Self {
        Self(transposed([
            f64x4::load_array(simd, [a.x, a.y, a.z, 0.0]),
            f64x4::load_array(simd, [b.x, b.y, b.z, 0.0]),
            f64x4::load_array(simd, [c.x, c.y, c.z, 0.0]),
            f64x4::load_array(simd, [d.x, d.y, d.z, 0.0]),
        ]))
    }

    #[inline(always)]
    pub fn to_array(self) -> [Quaternion<f64>; 4] {
        let [a, b, c, d] = transposed(self.0);
        [a.to_array().into(), b.to_array().into(), c.to_array().into(), d.to_array().into()]
    }

    #[inline(always)]
    pub fn norm_squared(self) -> f64x4<S> {
        let [i, j, k, w] = self.0;
        (i * i + k * k) + (j * j + w * w)
    }

    #[inline(always)]
    pub fn normalized(self) -> Self {
        let ([i, j, k, w], norm) = (self.0, self.norm_squared().sqrt());
        Self([i / norm, j / norm, k / norm, w / norm])
    }
}

impl<S: Simd> Add for Quaternionx4<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([i, j, k, w]): Self) -> Self {
        Self([self.0[0] + i, self.0[1] + j, self.0[2] + k, self.0[3] + w])
    }
}

impl<S: Simd> Mul for Quaternionx4<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, Self([i, j, k, w]): Self) -> Self {
        let [x, y, z, s] = self.0;
        Self([
            s * i + x * w + y * k - z * j,
            s * j - x * k + y * w + z * i,
            s * k + x * j - y * i + z * w,
            s * w - x * i - y * j - z * k,
        ])
    }
}

impl<S: Simd> Mul<f64> for Quaternionx4<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor, self.0[3] * factor])
    }
}

impl<S: Simd> Div<f64> for Quaternionx4<S> {
    type Output = Self;

    #[inline(always)]
    fn div(self, divisor: f64) -> Self {
        Self([self.0[0] / divisor, self.0[1] / divisor, self.0[2] / divisor, self.0[3] / divisor])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{point, rng};

    #[test]
    fn every_instruction_set_gives_nalgebras_bits() {
        let rng = &mut rng(1);
        for (_, level) in levels().into_iter().cycle().take(200) {
            let mut random = |()| Quaternion::from_parts(point(rng, 1.0).x, point(rng, 1.0));
            let [a, b] = [(); 2].map(|()| [(); 4].map(&mut random));
            let found = dispatch!(level, simd => {
                let (a, b) = (Quaternionx4::new(simd, a.each_ref()), Quaternionx4::new(simd, b.each_ref()));
                (a + a * b * 0.3 / 6.0).normalized().to_array()
            });
            assert_eq!(found, [0, 1, 2, 3].map(|k| (a[k] + a[k] * b[k] * 0.3 / 6.0).normalize()));
        }
    }
}
