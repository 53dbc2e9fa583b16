//! The core of a sphere, and of each ball of a point cloud.

use super::contract::{ConvexCore, Projection};
use super::feature::{Feature, Outline};
use crate::bvh::swept_box::SweptBox;
use crate::math::Vec3;

/// The origin.
#[derive(Clone, Copy, Debug)]
pub struct Point;

impl ConvexCore for Point {
    fn is_axisymmetric(&self) -> bool {
        true
    }

    fn support(&self, _: &Vec3) -> Vec3 {
        Vec3::zeros()
    }

    #[inline]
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

    fn bounds(&self) -> SweptBox {
        SweptBox::centered(Vec3::zeros(), 0.0)
    }

    fn resized(&self, _: f64, _: f64) -> Self {
        Self
    }
}
