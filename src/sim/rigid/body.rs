//! One rigid body's velocity, mass and material. Its pose and geometry are its collider's.

use nalgebra::{Matrix3, Quaternion, UnitQuaternion};

use super::shape::BodyShape;
use crate::base::Vec3;
use crate::collision::collider::Collider;

#[derive(Clone, Debug)]
pub(crate) struct Body {
    /// Of the centre of mass.
    pub velocity: Vec3,
    /// In world axes, in radians per second.
    pub angular_velocity: Vec3,
    pub mass: f64,
    pub material: Material,
    /// An index into the solver's shapes.
    pub shape: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Material {
    pub friction: f64,
    pub restitution: f64,
}

/// The inverses of a body's mass and of its inertia in world axes: zero for what cannot move.
#[derive(Default)]
pub(super) struct InverseMass {
    pub linear: f64,
    pub angular: Matrix3<f64>,
}

impl Material {
    /// For a contact between two materials: the geometric mean of each value.
    pub(super) fn combined(self, other: Self) -> Self {
        Self {
            friction: (self.friction * other.friction).sqrt(),
            restitution: (self.restitution * other.restitution).sqrt(),
        }
    }
}

impl Body {
    pub(super) fn inverse_mass(&self, collider: &Collider, shapes: &[BodyShape]) -> InverseMass {
        if collider.is_static {
            return InverseMass::default();
        }
        let rotation = collider.pose.rotation.to_rotation_matrix().into_inner();
        let (linear, scale) = (1.0 / self.mass, collider.scale);
        let per_mass =
            rotation * shapes[self.shape as usize].inverse_unit_inertia * rotation.transpose();
        InverseMass { linear, angular: per_mass * (linear / (scale * scale)) }
    }

    /// Per unit mass.
    fn kinetic_energy(&self, collider: &Collider, shapes: &[BodyShape]) -> f64 {
        let local = collider.pose.rotation.inverse() * self.angular_velocity;
        let rotational = local.dot(&(shapes[self.shape as usize].unit_inertia * local));
        0.5 * (self.velocity.norm_squared() + collider.scale * collider.scale * rotational)
    }

    /// Potential energy is zero at the origin, and a fixed body has none.
    pub(super) fn energy(&self, collider: &Collider, shapes: &[BodyShape], gravity: &Vec3) -> f64 {
        let per_mass = self.kinetic_energy(collider, shapes) - gravity.dot(&collider.pose.position);
        if collider.is_static { 0.0 } else { self.mass * per_mass }
    }

    /// Position correction: a small translation and rotation. Any energy that it would add is taken
    /// from the body's kinetic energy, as far as there is any.
    pub(super) fn correct_position(
        &mut self,
        collider: &mut Collider,
        shapes: &[BodyShape],
        [translation, rotation]: [Vec3; 2],
        gravity: &Vec3,
    ) {
        let left = self.kinetic_energy(collider, shapes) + gravity.dot(&translation).min(0.0);
        collider.pose.position += translation;
        collider.pose.rotation = UnitQuaternion::new_normalize(
            Quaternion::from_parts(1.0, rotation / 2.0) * collider.pose.rotation.into_inner(),
        );
        let kinetic = self.kinetic_energy(collider, shapes);
        if kinetic > left.max(0.0) {
            let slower = (left.max(0.0) / kinetic).sqrt();
            self.velocity *= slower;
            self.angular_velocity *= slower;
        }
    }

    /// Every number that changes as the body moves.
    pub fn state<'a>(&'a self, collider: &'a Collider) -> impl Iterator<Item = f64> {
        let parts = [
            collider.pose.position.as_slice(),
            collider.pose.rotation.coords.as_slice(),
            self.velocity.as_slice(),
            self.angular_velocity.as_slice(),
        ];
        parts.into_iter().flatten().copied()
    }
}
