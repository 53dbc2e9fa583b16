//! A convex core in place: an exact shape, one triangle of a mesh, or one point of a cloud.

use nalgebra::Matrix3;

use super::contract::{Projection, UNBOUNDED};
use super::feature::Feature;
use super::point::Point;
use super::table::Convex;
use super::triangle::Facet;
use crate::math::aabb::Aabb;
use crate::math::{Triangle, Vec3};

/// A ray stops after this many steps. Only a grazing one takes more than a few.
const MAX_RAY_STEPS: usize = 100;

#[derive(Clone, Copy)]
pub struct Piece {
    pub core: Convex,
    pub rotation: Matrix3<f64>,
    pub position: Vec3,
}

impl Piece {
    #[inline]
    pub fn of_triangle(&[a, b, c]: &Triangle) -> Self {
        let core = if a == b && a == c { Point.into() } else { Facet([b - a, c - a]).into() };
        Self { core, rotation: Matrix3::identity(), position: a }
    }

    /// Its z axis, which is the outward normal of a half-space.
    #[inline]
    pub fn axis(&self) -> Vec3 {
        self.rotation.column(2).into()
    }

    /// How far it reaches from its position. It is 0 for a half-space, whose size adds no rounding.
    #[inline(always)]
    pub fn size(&self) -> f64 {
        if self.core.is_half_space() { 0.0 } else { self.core.bounds().radius() }
    }

    #[inline(always)]
    pub fn support(&self, direction: &Vec3) -> Vec3 {
        self.position + self.rotation * self.core.support(&self.rotation.tr_mul(direction))
    }

    /// Its least and greatest extent along a direction.
    #[inline(always)]
    pub fn extents(&self, direction: &Vec3) -> [f64; 2] {
        let (local, base) = (self.rotation.tr_mul(direction), self.position.dot(direction));
        [-local, local].map(|way| base + self.core.support(&way).dot(&local))
    }

    #[inline(always)]
    pub fn project(&self, point: &Vec3) -> Projection {
        let found = self.core.project(&self.rotation.tr_mul(&(point - self.position)));
        Projection { normal: self.rotation * found.normal, ..found }
    }

    pub fn feature(&self, direction: &Vec3) -> Feature {
        let feature = self.core.feature(&self.rotation.tr_mul(direction));
        feature.placed(&self.rotation, &self.position)
    }

    pub fn maximize(&self, function: impl Fn(&Vec3) -> f64) -> Vec3 {
        let placed = |point: &Vec3| self.position + self.rotation * point;
        placed(&self.core.maximize(&|point| function(&placed(point))))
    }

    pub fn aabb(&self) -> Aabb {
        let (mut low, mut high) = ([0.0; 3], [0.0; 3]);
        for k in 0..3 {
            let (axis, local) = (Vec3::ith(k, 1.0), self.rotation.row(k).transpose());
            let face = |sign: f64| match self.core.is_half_space() && self.axis() != axis * sign {
                true => sign * UNBOUNDED,
                false => self.position[k] + self.core.support(&(local * sign)).dot(&local),
            };
            (low[k], high[k]) = (face(-1.0), face(1.0));
        }
        Aabb::new(low, high)
    }

    /// How far a ray with a unit direction goes before it is within `radius`, if it ever is.
    ///
    /// The signed distance is convex along the ray, so Newton's method never passes its first root.
    pub fn entry(&self, radius: f64, origin: &Vec3, direction: &Vec3) -> Option<f64> {
        let origin = self.rotation.tr_mul(&(origin - self.position));
        let direction = self.rotation.tr_mul(direction);
        let mut length = 0.0;
        for _ in 0..MAX_RAY_STEPS {
            let Projection { distance, normal } = self.core.project(&(origin + direction * length));
            let approach = -normal.dot(&direction);
            if distance - radius <= 4.0 * f64::EPSILON * (origin.amax() + length) {
                break;
            } else if approach <= 0.0 {
                return None;
            }
            length += (distance - radius) / approach;
        }
        Some(length)
    }

    /// How far a ray that starts within `radius` goes before it leaves, if it ever does.
    pub fn exit(&self, radius: f64, origin: &Vec3, direction: &Vec3) -> Option<f64> {
        if self.core.is_half_space() {
            let Projection { distance, normal } = self.project(origin);
            return Some(normal.dot(direction))
                .filter(|&it| it > 0.0)
                .map(|it| (radius - distance) / it);
        }
        let far = 3.0 * (self.size() + radius);
        let back = self.entry(radius, &(origin + direction * far), &-direction);
        Some(back.map_or(0.0, |back| (far - back).max(0.0)))
    }
}
