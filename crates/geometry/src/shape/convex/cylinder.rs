//! A cylinder.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use super::contract::{ConvexCore, Measures, Projection, along_z, best_of};
use super::cuboid::Cuboid;
use super::feature::{Feature, Outline};
use crate::bvh::swept_box::SweptBox;
use crate::math::Vec3;
use crate::shape::mesh::{Mesh, primitives};

/// A search of the rims keeps this many arcs, and halves them this many times.
const ARCS: usize = 8;
const HALVINGS: usize = 24;

/// Along the z axis, about the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cylinder {
    pub radius: f64,
    pub half_length: f64,
}

/// A vector's distance from the z axis, and the unit vector from the axis towards it.
#[inline]
fn radial(vector: &Vec3) -> (f64, Vec3) {
    match vector.xy().norm() {
        length if length > 1e-150 => (length, Vec3::new(vector.x, vector.y, 0.0) * length.recip()),
        length => (length, Vec3::x()),
    }
}

impl ConvexCore for Cylinder {
    fn is_polytope(&self) -> bool {
        false
    }

    fn is_axisymmetric(&self) -> bool {
        true
    }

    #[inline]
    fn support(&self, direction: &Vec3) -> Vec3 {
        radial(direction).1 * self.radius + Vec3::z() * self.half_length.copysign(direction.z)
    }

    #[inline(always)]
    fn project(&self, point: &Vec3) -> Projection {
        let (length, outwards) = radial(point);
        let section = Cuboid { half_sides: Vec3::new(self.radius, f64::MAX, self.half_length) };
        let Projection { distance, normal } = section.project(&Vec3::new(length, 0.0, point.z));
        Projection { distance, normal: outwards * normal.x + Vec3::z() * normal.z }
    }

    fn feature(&self, direction: &Vec3) -> Feature {
        const S: f64 = FRAC_1_SQRT_2;
        let rim = self.support(direction);
        if direction.z.abs() < S {
            let ends = [-self.half_length, self.half_length].map(|z| Vec3::new(rim.x, rim.y, z));
            return Feature::new(2, Outline::None, ends);
        }
        let sines = [0.0, S, 1.0, S, 0.0, -S, -1.0, -S];
        let corner = |k: usize| Vec3::new(sines[(k + 2) % 8], sines[k], 0.0) * self.radius;
        let corners: [Vec3; 8] = std::array::from_fn(|k| corner(k) + Vec3::z() * rim.z);
        Feature::new(usize::from(rim.z > 0.0), Outline::Circle, corners)
    }

    fn edges(&self) -> [Vec3; 3] {
        [Vec3::z(), Vec3::zeros(), Vec3::zeros()]
    }

    /// An arc lies within its ends and the point where their tangents meet, so the function is
    /// bounded by its values there. The arcs with the greatest bounds are halved in turn.
    fn maximize(&self, function: &dyn Fn(&Vec3) -> f64) -> Vec3 {
        let on_rim = |z: f64| {
            let point = |angle: f64, radius: f64| {
                let (sine, cosine) = libm::sincos(angle);
                Vec3::new(cosine * radius, sine * radius, z)
            };
            let mut reach = TAU / (2 * ARCS) as f64;
            let mut arcs = Vec::from_iter((0..ARCS).map(|k| (0.0, 2.0 * reach * k as f64)));
            for _ in 0..HALVINGS {
                reach /= 2.0;
                let bounded = |middle: f64| {
                    let apex = point(middle, self.radius / libm::cos(reach));
                    let ends = [-reach, reach].map(|it| function(&point(middle + it, self.radius)));
                    (function(&apex).max(ends[0]).max(ends[1]), middle)
                };
                arcs =
                    arcs.iter().flat_map(|it| [it.1 - reach, it.1 + reach]).map(bounded).collect();
                arcs.sort_by(|a, b| b.0.total_cmp(&a.0));
                arcs.truncate(ARCS);
            }
            point(arcs[0].1, self.radius)
        };
        best_of([-self.half_length, self.half_length].map(on_rim), function)
    }

    #[inline]
    fn bounds(&self) -> SweptBox {
        SweptBox::centered(Vec3::z() * self.half_length, self.radius)
    }

    #[inline]
    fn resized(&self, scale: f64, inset: f64) -> Self {
        let [radius, half_length] =
            [self.radius, self.half_length].map(|length| (length * scale - inset).max(0.0));
        Self { radius, half_length }
    }

    fn solid(&self, _: f64, segments: u32) -> Option<(Measures, Mesh)> {
        let Self { radius, half_length } = *self;
        let across = radius * radius / 4.0;
        let measures = Measures {
            volume: TAU * radius * radius * half_length,
            area: TAU * radius * (radius + 2.0 * half_length),
            spread: Vec3::new(across, across, half_length * half_length / 3.0),
        };
        let sides = Vec3::new(radius, half_length, radius) * 2.0;
        Some((measures, along_z(primitives::cylinder(sides, segments))))
    }
}
