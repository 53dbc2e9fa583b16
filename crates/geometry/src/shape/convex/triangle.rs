//! One triangle of a mesh, as a convex shape.

use super::contract::{ConvexCore, Projection, best_of};
use super::feature::{Feature, Outline};
use super::point::Point;
use crate::bvh::swept_box::SweptBox;
use crate::math::Vec3;
use crate::triangle::distance::on_triangle;
use crate::triangle::frame::TriangleFrame;

/// A triangle with one corner at the origin, and the other two given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facet(pub [Vec3; 2]);

impl Facet {
    fn corners(&self) -> [Vec3; 3] {
        [Vec3::zeros(), self.0[0], self.0[1]]
    }
}

impl ConvexCore for Facet {
    #[inline]
    fn support(&self, direction: &Vec3) -> Vec3 {
        let [a, b] = self.0.map(|corner| corner.dot(direction));
        let corner = self.0[usize::from(b > a)];
        std::hint::select_unpredictable(a.max(b) > 0.0, corner, Vec3::zeros())
    }

    fn project(&self, point: &Vec3) -> Projection {
        // Over the face its own normal is exact, however near the point is.
        let frame = TriangleFrame::of(&self.corners());
        let over = frame
            .projection(point)
            .and_then(|_| frame.axes[0].cross(&frame.axes[1]).try_normalize(0.0));
        match over.map(|normal| (normal, normal.dot(point))) {
            Some((normal, height)) => {
                Projection { distance: height.abs(), normal: normal * height.signum() }
            }
            None => Point.project(&(point - on_triangle(point, &self.corners()))),
        }
    }

    fn feature(&self, _: &Vec3) -> Feature {
        Feature::new(0, Outline::Polygon, self.corners())
    }

    fn edges(&self) -> [Vec3; 3] {
        [self.0[0], self.0[1], self.0[1] - self.0[0]]
    }

    fn each_edge(&self, visit: &mut dyn FnMut([Vec3; 2])) {
        let [a, b, c] = self.corners();
        [[a, b], [b, c], [c, a]].into_iter().for_each(visit);
    }

    fn maximize(&self, function: &dyn Fn(&Vec3) -> f64) -> Vec3 {
        best_of(self.corners(), function)
    }

    fn bounds(&self) -> SweptBox {
        let [origin, a, b] = self.corners();
        SweptBox { low: origin.inf(&a).inf(&b), high: origin.sup(&a).sup(&b), disc: 0.0 }
    }

    fn resized(&self, scale: f64, _: f64) -> Self {
        Self(self.0.map(|corner| corner * scale))
    }
}
