//! The core of a sphere, and of each ball of a point cloud.

use std::f64::consts::PI;

use super::contract::{ConvexCore, Measures, Projection, along_z};
use super::feature::{Feature, Outline};
use crate::bvh::swept_box::SweptBox;
use crate::math::Vec3;
use crate::shape::mesh::{Mesh, primitives};

/// The origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point;

impl ConvexCore for Point {
    fn is_axisymmetric(&self) -> bool {
        true
    }

    fn support(&self, _: &Vec3) -> Vec3 {
        Vec3::zeros()
    }

    #[inline(always)]
    fn project(&self, point: &Vec3) -> Projection {
        let distance = point.norm();
        Projection { distance, normal: if distance > 0.0 { point / distance } else { Vec3::x() } }
    }

    fn feature(&self, _: &Vec3) -> Feature {
        Feature::new(0, Outline::None, [Vec3::zeros()])
    }

    fn edges(&self) -> [Vec3; 3] {
        Default::default()
    }

    fn maximize(&self, _: &dyn Fn(&Vec3) -> f64) -> Vec3 {
        Vec3::zeros()
    }

    #[inline]
    fn bounds(&self) -> SweptBox {
        SweptBox::centered(Vec3::zeros(), 0.0)
    }

    #[inline]
    fn resized(&self, _: f64, _: f64) -> Self {
        Self
    }

    fn solid(&self, radius: f64, segments: u32) -> Option<(Measures, Mesh)> {
        Some(capsule(radius, 0.0, segments))
    }
}

/// A ball whose halves are moved apart along z, with a cylinder between them.
pub(super) fn capsule(radius: f64, half_length: f64, segments: u32) -> (Measures, Mesh) {
    let square = radius * radius;
    let (ball, tube) = (4.0 / 3.0 * PI * square * radius, 2.0 * PI * square * half_length);
    let across = ball * square / 5.0 + tube * square / 4.0;
    let along = ball * (square / 5.0 + half_length * (half_length + 0.75 * radius))
        + tube * half_length * half_length / 3.0;
    let measures = Measures {
        volume: ball + tube,
        area: 4.0 * PI * radius * (radius + half_length),
        spread: Vec3::new(across, across, along) / (ball + tube),
    };
    let sides = Vec3::new(radius, half_length + radius, radius) * 2.0;
    (measures, along_z(primitives::capsule(sides, segments, segments / 4)))
}
