//! The core of a capsule.

use super::contract::{ConvexCore, Measures, Projection, best_of};
use super::feature::{Feature, Outline};
use super::point::{Point, capsule};
use crate::bvh::swept_box::SweptBox;
use crate::math::Vec3;
use crate::shape::mesh::Mesh;

/// Along the z axis, about the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    pub half_length: f64,
}

impl Segment {
    fn ends(&self) -> [Vec3; 2] {
        [-self.half_length, self.half_length].map(|z| Vec3::z() * z)
    }
}

impl ConvexCore for Segment {
    fn is_axisymmetric(&self) -> bool {
        true
    }

    #[inline]
    fn support(&self, direction: &Vec3) -> Vec3 {
        Vec3::new(0.0, 0.0, self.half_length.copysign(direction.z))
    }

    #[inline(always)]
    fn project(&self, point: &Vec3) -> Projection {
        let beyond = point.z - point.z.clamp(-self.half_length, self.half_length);
        Point.project(&Vec3::new(point.x, point.y, beyond))
    }

    fn feature(&self, _: &Vec3) -> Feature {
        Feature::new(0, Outline::None, self.ends())
    }

    fn edges(&self) -> [Vec3; 3] {
        [Vec3::z(), Vec3::zeros(), Vec3::zeros()]
    }

    fn each_edge(&self, visit: &mut dyn FnMut([Vec3; 2])) {
        visit(self.ends());
    }

    fn maximize(&self, function: &dyn Fn(&Vec3) -> f64) -> Vec3 {
        best_of(self.ends(), function)
    }

    #[inline]
    fn bounds(&self) -> SweptBox {
        SweptBox::centered(Vec3::z() * self.half_length, 0.0)
    }

    #[inline]
    fn resized(&self, scale: f64, _: f64) -> Self {
        Self { half_length: self.half_length * scale }
    }

    fn solid(&self, radius: f64, segments: u32) -> Option<(Measures, Mesh)> {
        Some(capsule(radius, self.half_length, segments))
    }
}
