//! Equal and opposite impulses on two bodies, at one point and along one direction.

use crate::mesh::Point;
use crate::rigid::body::Mobility;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Motion {
    pub linear: Point,
    pub angular: Point,
}

pub(super) struct Row {
    bodies: [usize; 2],
    /// How each body's motion adds to the parting speed, and how a unit impulse changes that motion.
    levers: [Motion; 2],
    effects: [Motion; 2],
    /// The change of parting speed for a unit impulse.
    pub softness: f64,
    /// The impulse given so far.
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
        sides: &[Mobility; 2],
        arms: &[Point; 2],
        direction: Point,
    ) -> Self {
        let lever =
            |side: usize, linear: Point| Motion { linear, angular: arms[side].cross(&linear) };
        let levers = [lever(0, -direction), lever(1, direction)];
        let effects = [0, 1].map(|side| Motion {
            linear: levers[side].linear * sides[side].linear,
            angular: sides[side].angular * levers[side].angular,
        });
        Self {
            bodies,
            levers,
            effects,
            softness: levers[0].dot(&effects[0]) + levers[1].dot(&effects[1]),
            impulse: 0.0,
        }
    }

    #[inline]
    pub fn speed(&self, motions: &[Motion]) -> f64 {
        self.levers[0].dot(&motions[self.bodies[0]]) + self.levers[1].dot(&motions[self.bodies[1]])
    }

    /// Changes the impulse given so far to `impulse`.
    #[inline]
    pub fn set(&mut self, impulse: f64, motions: &mut [Motion]) {
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        for (&body, effect) in self.bodies.iter().zip(&self.effects).filter(|_| change != 0.0) {
            motions[body].linear += effect.linear * change;
            motions[body].angular += effect.angular * change;
        }
    }

    /// Brings the parting speed to `target`, as far as that can be done without pulling.
    #[inline]
    pub fn push_to(&mut self, target: f64, motions: &mut [Motion]) {
        self.set((self.impulse + (target - self.speed(motions)) / self.softness).max(0.0), motions);
    }
}
