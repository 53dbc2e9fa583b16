//! One rigid body's velocity and mass, and its material. Its pose and geometry are its collider's.

use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::shape::collider::Collider;

use super::shape::BodyShape;

/// It fills one cache line.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Body {
    /// Of the centre of mass.
    pub velocity: Vec3,
    /// In world axes, in radians per second.
    pub angular_velocity: Vec3,
    pub mass: f64,
    /// An index into the solver's shapes.
    pub shape: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Material {
    pub friction: f64,
    pub restitution: f64,
    pub rolling_resistance: f64,
}

impl Material {
    /// For a contact between two materials: the greater rolling resistance, and the geometric mean of
    /// each other value.
    pub(super) fn combined(self, other: Self) -> Self {
        Self {
            friction: (self.friction * other.friction).sqrt(),
            restitution: (self.restitution * other.restitution).sqrt(),
            rolling_resistance: self.rolling_resistance.max(other.rolling_resistance),
        }
    }
}

impl Body {
    pub fn is_still(&self) -> bool {
        self.velocity == Vec3::zeros() && self.angular_velocity == Vec3::zeros()
    }

    /// Where a fixed body's velocity takes it.
    pub(super) fn kinematic_pose(&self, pose: &Pose, dt: f64) -> Pose {
        let mut moved = pose.moved(self.velocity * dt, self.angular_velocity * dt);
        moved.rotation.renormalize_fast();
        moved
    }

    pub(super) fn add_angular_impulse(
        &mut self,
        collider: &Collider,
        shape: &BodyShape,
        impulse: &Vec3,
    ) {
        if *impulse != Vec3::zeros() {
            let inertia = shape.unit_inertia * (self.mass * collider.scale * collider.scale);
            let rotation = collider.pose.rotation;
            let local = inertia.lu().solve(&(rotation.inverse() * impulse));
            self.angular_velocity += rotation * local.unwrap_or_default();
        }
    }

    /// Linear, and angular about the origin.
    pub(super) fn momentum(&self, collider: &Collider, shapes: &[BodyShape]) -> [Vec3; 2] {
        let Pose { position, rotation } = collider.pose;
        let inertia = shapes[self.shape as usize].unit_inertia * (collider.scale * collider.scale);
        let own = rotation * (inertia * (rotation.inverse() * self.angular_velocity));
        let mass = if collider.is_static { 0.0 } else { self.mass };
        [self.velocity * mass, (position.cross(&self.velocity) + own) * mass]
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
