//! Bounds on how far a body can move while `q` goes along a straight line, from time 0 to time 1.
//!
//! Let joint i change at the rate wᵢ, and let no point of the body ever be farther than lᵢ from its axis.
//! A point's speed is then at most Σ wᵢ lᵢ. Each revolute joint also rotates the velocity that the joints
//! beyond it give, so the acceleration is at most Σ wᵢ (wᵢ lᵢ + 2 Σ wⱼ lⱼ), where j is beyond i. A prismatic
//! joint has l = 1 in the speed, and rotates nothing.

use geometry::math::Vec3;

use super::bodies::Body;
use crate::robot::kinematics::{Joint, Transform, Twist, chain};

/// Over the whole motion, for any point of a body, as seen from one of the frames that carry it.
#[derive(Clone, Copy, Default)]
pub(super) struct Rates {
    pub speed: f64,
    acceleration: f64,
}

/// Every body's rates, as seen from its own frame and then from each frame towards the root.
pub(super) struct RateTable {
    rates: Vec<Rates>,
    /// Where each body's begin, and where the last one's end.
    starts: Vec<usize>,
}

/// How a body moves at one time, as seen from a frame that carries it.
#[derive(Clone, Copy, Default)]
pub(super) struct Travel {
    /// The velocity of its sphere's centre, and its angular velocity times that sphere's radius.
    velocity: Vec3,
    spin: Vec3,
    rates: Rates,
}

impl RateTable {
    pub fn new(joints: &[Joint], bodies: &[Body], [start, end]: [&[f64]; 2]) -> Self {
        let mut table = Self { rates: Vec::with_capacity(8 * bodies.len()), starts: vec![0] };
        for body in bodies {
            // A sphere that holds the body in the current frame, wherever the joints beyond it are.
            let (mut center, mut radius, mut rates) = (body.center, body.radius, Rates::default());
            table.rates.push(rates);
            for (depth, joint) in chain(joints, body.frame).map(|it| &joints[it]).enumerate() {
                let [from, to] = [joint.value(start), joint.value(end)];
                let (rate, middle) = ((to - from).abs(), from.midpoint(to));
                if joint.is_prismatic {
                    rates.speed += rate;
                    (center.z, radius) = (center.z + middle, radius + rate / 2.0);
                } else {
                    let off_axis = center.xy().norm();
                    let lever = if depth == 0 { body.lever } else { off_axis + radius };
                    rates.acceleration += rate * (rate * lever + 2.0 * rates.speed);
                    rates.speed += rate * lever;
                    (center, radius) = (Vec3::new(0.0, 0.0, center.z), off_axis + radius);
                }
                center = joint.origin.apply(&center);
                table.rates.push(rates);
            }
            table.starts.push(table.rates.len());
        }
        table
    }

    /// As seen from the frame that is `depth` joints towards the root.
    #[inline]
    pub fn get(&self, body: usize, depth: usize) -> Rates {
        self.rates[self.starts[body] + depth]
    }

    #[inline]
    pub fn in_world(&self, body: usize) -> Rates {
        self.rates[self.starts[body + 1] - 1]
    }
}

impl Travel {
    /// `center` is the body's in the world, and `reference` is the frame that it is seen from.
    #[inline]
    pub fn new(
        body: &Body,
        center: &Vec3,
        reference: usize,
        rates: Rates,
        frames: &[Transform],
        twists: &[Twist],
    ) -> Self {
        let at_center = |frame: usize| {
            twists[frame].linear + twists[frame].angular.cross(&(center - frames[frame].position))
        };
        let spin = (twists[body.frame].angular - twists[reference].angular) * body.radius;
        Self { velocity: at_center(body.frame) - at_center(reference), spin, rates }
    }

    /// How far any point can move within this time, forwards or backwards.
    #[inline]
    pub fn within(&self, duration: f64) -> f64 {
        self.bound(self.velocity.norm() + self.spin.norm(), duration)
    }

    /// The same along a unit direction that is fixed in the reference frame.
    #[inline]
    pub fn along(&self, direction: &Vec3, duration: f64) -> f64 {
        self.bound(self.velocity.dot(direction).abs() + self.spin.cross(direction).norm(), duration)
    }

    #[inline(always)]
    fn bound(&self, speed_now: f64, duration: f64) -> f64 {
        duration
            * (speed_now + self.rates.acceleration * duration / 2.0).min(self.rates.speed)
            * (1.0 + 1e-9)
    }
}
