//! One rigid body's state.

use nalgebra::{Matrix3, Quaternion, UnitQuaternion};

use super::shape::Shape;
use crate::scene::spec::Spec;

use crate::aabb::Aabb;
use crate::mesh::Point;
use crate::narrow_phase::Placed;

#[derive(Clone, Debug)]
pub(crate) struct Body {
    /// Of the centre of mass.
    pub position: Point,
    pub orientation: UnitQuaternion<f64>,
    /// The factor on the shape's mesh: a sphere's radius.
    pub scale: f64,
    /// The radius of the bounding sphere about `position`, jaggedness included.
    pub reach: f64,
    pub velocity: Point,
    /// In world axes, radians a second.
    pub spin: Point,
    pub shape: u32,
    pub group: u32,
    pub fixed: bool,
    /// A copy of the shape's, so that a sphere in free flight never has to fetch that.
    pub is_ball: bool,
}

/// The inverses of a body's mass and of its inertia in world axes: zero for what cannot move.
#[derive(Default)]
pub(super) struct Mobility {
    pub linear: f64,
    pub angular: Matrix3<f64>,
}

impl Body {
    /// For a sphere, the cube around its bounding sphere, which turning does not change.
    #[inline]
    pub fn aabb(&self, shapes: &[Shape]) -> Aabb {
        if self.is_ball {
            return Aabb::cube(self.position.into(), self.reach);
        }
        shapes[self.shape as usize].aabb(
            self.placed(shapes).position,
            &self.orientation,
            self.scale,
        )
    }

    #[inline]
    pub fn spheres_overlap(&self, other: &Self) -> bool {
        (self.position - other.position).norm_squared() <= (self.reach + other.reach).powi(2)
    }

    #[inline]
    pub fn placed<'a>(&self, shapes: &'a [Shape]) -> Placed<'a> {
        let Shape { mesh, pivot, .. } = &shapes[self.shape as usize];
        let position = if *pivot == Point::zeros() {
            self.position
        } else {
            self.position - self.orientation * pivot * self.scale
        };
        Placed { mesh, scale: self.scale, rotation: self.orientation, position }
    }

    fn mass(&self, spec: &Spec, shape: &Shape) -> f64 {
        shape.mass(self.scale, spec.bodies[self.group as usize].density)
    }

    pub(super) fn mobility(&self, spec: &Spec, shapes: &[Shape]) -> Mobility {
        let (shape, turn) =
            (&shapes[self.shape as usize], self.orientation.to_rotation_matrix().into_inner());
        let linear = 1.0 / self.mass(spec, shape);
        Mobility {
            linear,
            angular: turn
                * shape.inverse_gyration
                * turn.transpose()
                * (linear / (self.scale * self.scale)),
        }
    }

    /// For each unit of mass.
    fn kinetic_energy(&self, shape: &Shape) -> f64 {
        let own_spin = self.orientation.inverse() * self.spin;
        0.5 * (self.velocity.norm_squared()
            + self.scale * self.scale * own_spin.dot(&(shape.gyration * own_spin)))
    }

    /// Potential energy is zero at the origin, and a fixed body has none.
    pub fn energy(&self, spec: &Spec, shapes: &[Shape]) -> f64 {
        let shape = &shapes[self.shape as usize];
        let per_mass = self.kinetic_energy(shape) - Point::from(spec.gravity).dot(&self.position);
        if self.fixed { 0.0 } else { self.mass(spec, shape) * per_mass }
    }

    /// Shifts and turns the body by a little. Any energy that this would add is taken from its
    /// motion, as far as that goes.
    pub(super) fn nudge(&mut self, shape: &Shape, shift: Point, turn: Point, gravity: &Point) {
        let left = self.kinetic_energy(shape) + gravity.dot(&shift).min(0.0);
        self.position += shift;
        self.orientation = UnitQuaternion::new_normalize(
            Quaternion::from_parts(1.0, turn / 2.0) * self.orientation.into_inner(),
        );
        let kinetic = self.kinetic_energy(shape);
        if kinetic > left.max(0.0) {
            let slower = (left.max(0.0) / kinetic).sqrt();
            (self.velocity, self.spin) = (self.velocity * slower, self.spin * slower);
        }
    }

    /// Every number that changes as the body moves.
    pub fn state(&self) -> impl Iterator<Item = f64> {
        let parts = [
            self.position.as_slice(),
            self.orientation.coords.as_slice(),
            self.velocity.as_slice(),
            self.spin.as_slice(),
        ];
        parts.into_iter().flatten().copied()
    }
}

pub(super) fn ball_volume(radius: f64) -> f64 {
    4.0 / 3.0 * std::f64::consts::PI * radius * radius * radius
}
