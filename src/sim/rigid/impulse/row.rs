//! Equal and opposite impulses on two bodies, at one point and along one direction.

use crate::base::Vec3;
use crate::sim::rigid::body::InverseMass;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Motion {
    pub linear: Vec3,
    pub angular: Vec3,
}

pub(super) struct Row {
    bodies: [usize; 2],
    /// How each body's motion adds to the separating speed, and how a unit impulse changes that motion.
    jacobians: [Motion; 2],
    effects: [Motion; 2],
    /// The change of separating speed for a unit impulse.
    pub inverse_effective_mass: f64,
    /// The accumulated impulse.
    pub impulse: f64,
}

impl Motion {
    #[inline]
    fn dot(&self, other: &Self) -> f64 {
        self.linear.dot(&other.linear) + self.angular.dot(&other.angular)
    }
}

impl Row {
    /// `arms` lead from each body's centre of mass to the point.
    pub fn new(
        bodies: [usize; 2],
        sides: &[InverseMass; 2],
        arms: &[Vec3; 2],
        direction: Vec3,
    ) -> Self {
        let jacobian =
            |side: usize, linear: Vec3| Motion { linear, angular: arms[side].cross(&linear) };
        let jacobians = [jacobian(0, -direction), jacobian(1, direction)];
        let effects = [0, 1].map(|side| Motion {
            linear: jacobians[side].linear * sides[side].linear,
            angular: sides[side].angular * jacobians[side].angular,
        });
        Self {
            bodies,
            jacobians,
            effects,
            inverse_effective_mass: jacobians[0].dot(&effects[0]) + jacobians[1].dot(&effects[1]),
            impulse: 0.0,
        }
    }

    #[inline]
    pub fn speed(&self, motions: &[Motion]) -> f64 {
        self.jacobians[0].dot(&motions[self.bodies[0]])
            + self.jacobians[1].dot(&motions[self.bodies[1]])
    }

    /// Changes the accumulated impulse to `impulse`.
    #[inline]
    pub fn set(&mut self, impulse: f64, motions: &mut [Motion]) {
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        for (&body, effect) in self.bodies.iter().zip(&self.effects).filter(|_| change != 0.0) {
            motions[body].linear += effect.linear * change;
            motions[body].angular += effect.angular * change;
        }
    }

    /// Brings the separating speed to `target`, and clamps the accumulated impulse at zero.
    #[inline]
    pub fn solve_for(&mut self, target: f64, motions: &mut [Motion]) {
        self.set(
            (self.impulse + (target - self.speed(motions)) / self.inverse_effective_mass).max(0.0),
            motions,
        );
    }
}
