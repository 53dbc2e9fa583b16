//! A half-space. It has no support point in most directions, so a query on a pair asks the other
//! shape for its own.

use super::contract::{ConvexCore, Projection, UNBOUNDED, best_of};
use super::feature::{Feature, Outline};
use crate::bvh::swept_box::SweptBox;
use crate::math::Vec3;

/// The points with z ≤ 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HalfSpace;

impl ConvexCore for HalfSpace {
    fn is_axisymmetric(&self) -> bool {
        true
    }

    /// This is right only along its normal.
    fn support(&self, _: &Vec3) -> Vec3 {
        Vec3::zeros()
    }

    #[inline(always)]
    fn project(&self, point: &Vec3) -> Projection {
        Projection { distance: point.z, normal: Vec3::z() }
    }

    fn feature(&self, _: &Vec3) -> Feature {
        Feature::new(0, Outline::Unbounded, [Vec3::zeros(), Vec3::x(), Vec3::y()])
    }

    fn edges(&self) -> [Vec3; 3] {
        Default::default()
    }

    fn maximize(&self, function: &dyn Fn(&Vec3) -> f64) -> Vec3 {
        let far = [Vec3::x(), -Vec3::x(), Vec3::y(), -Vec3::y(), -Vec3::z()];
        best_of(far.map(|it| it * UNBOUNDED), function)
    }

    #[inline]
    fn bounds(&self) -> SweptBox {
        let high = Vec3::new(UNBOUNDED, UNBOUNDED, 0.0);
        SweptBox { low: Vec3::repeat(-UNBOUNDED), high, disc: 0.0 }
    }

    #[inline]
    fn resized(&self, _: f64, _: f64) -> Self {
        Self
    }
}
