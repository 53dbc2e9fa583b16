//! One rigid body's state.

use nalgebra::UnitQuaternion;

use crate::aabb::Aabb;
use crate::mesh::{Mesh, Point};
use crate::narrow_phase::Placed;

#[derive(Clone, Debug)]
pub(crate) struct Body {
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
}

impl Body {
    /// The cube around the bounding sphere, which turning does not change.
    #[inline]
    pub fn aabb(&self) -> Aabb {
        Aabb::cube(self.position.into(), self.reach)
    }

    #[inline]
    pub fn spheres_overlap(&self, other: &Self) -> bool {
        (self.position - other.position).norm_squared() <= (self.reach + other.reach).powi(2)
    }

    #[inline]
    pub fn placed<'a>(&self, shapes: &'a [Mesh]) -> Placed<'a> {
        let mesh = &shapes[self.shape as usize];
        Placed { mesh, scale: self.scale, rotation: self.orientation, position: self.position }
    }

    /// The energy of a solid ball of this radius. Potential energy is zero at the origin.
    pub fn energy(&self, density: f64, gravity: &Point) -> f64 {
        let turning = 0.4 * self.scale * self.scale * self.spin.norm_squared();
        let per_mass = 0.5 * (self.velocity.norm_squared() + turning) - gravity.dot(&self.position);
        density * ball_volume(self.scale) * per_mass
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
