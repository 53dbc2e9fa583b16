//! A box.

use super::contract::{ConvexCore, Measures, Projection, best_of};
use super::feature::{Feature, Outline};
use crate::bvh::swept_box::SweptBox;
use crate::math::Vec3;
use crate::shape::mesh::{Mesh, primitives};

/// About the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cuboid {
    pub half_sides: Vec3,
}

impl ConvexCore for Cuboid {
    #[inline]
    fn support(&self, direction: &Vec3) -> Vec3 {
        self.half_sides.zip_map(direction, f64::copysign)
    }

    #[inline(always)]
    fn project(&self, point: &Vec3) -> Projection {
        let beyond = point.abs() - self.half_sides;
        let outside = beyond.sup(&Vec3::zeros());
        let (distance, normal) = match outside.norm() {
            0.0 => (beyond.max(), Vec3::ith(beyond.imax(), 1.0)),
            distance => (distance, outside / distance),
        };
        Projection { distance, normal: normal.zip_map(point, f64::copysign) }
    }

    fn feature(&self, direction: &Vec3) -> Feature {
        let axis = direction.iamax();
        let corner = |signs: [f64; 2]| {
            let signs = [direction[axis], signs[0], signs[1]];
            self.support(&Vec3::from_fn(|k, _| signs[(k + 3 - axis) % 3]))
        };
        let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]].map(corner);
        Feature::new(2 * axis + usize::from(direction[axis] > 0.0), Outline::Polygon, corners)
    }

    fn edges(&self) -> [Vec3; 3] {
        [Vec3::x(), Vec3::y(), Vec3::z()]
    }

    fn each_edge(&self, visit: &mut dyn FnMut([Vec3; 2])) {
        for [a, b] in [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]] {
            let edges = [
                [[-1.0, a, b], [1.0, a, b]],
                [[a, -1.0, b], [a, 1.0, b]],
                [[a, b, -1.0], [a, b, 1.0]],
            ];
            edges.iter().for_each(|ends| {
                visit(ends.map(|it| self.half_sides.component_mul(&Vec3::from(it))))
            });
        }
    }

    fn maximize(&self, function: &dyn Fn(&Vec3) -> f64) -> Vec3 {
        let corner = |bits: usize| self.support(&Vec3::from_fn(|k, _| [-1.0, 1.0][bits >> k & 1]));
        best_of((0..8).map(corner), function)
    }

    #[inline]
    fn bounds(&self) -> SweptBox {
        SweptBox::centered(self.half_sides, 0.0)
    }

    #[inline]
    fn resized(&self, scale: f64, inset: f64) -> Self {
        Self { half_sides: self.half_sides.map(|half| (half * scale - inset).max(0.0)) }
    }

    fn solid(&self, _: f64, _: u32) -> Option<(Measures, Mesh)> {
        let sides = self.half_sides * 2.0;
        let (volume, area) = (sides.product(), 2.0 * sides.dot(&sides.yzx()));
        let spread = sides.component_mul(&sides) / 12.0;
        Some((Measures { volume, area, spread }, primitives::cuboid(sides)))
    }
}
