//! Whether a body moves, and how long it has been at rest.

use geometry::math::aabb::Aabb;
use geometry::math::pose::Pose;
use geometry::shape::collider::Collider;

use crate::sim::rigid::body::Body;

#[derive(Clone, Copy)]
pub(super) enum SleepState {
    Fixed,
    /// It is fixed, and has a velocity.
    Kinematic,
    Awake(Watch),
    /// `island` is a body of its island. `bound` is what the broad phase last saw.
    Asleep {
        island: u32,
        bound: Aabb,
    },
}

/// A body's speed over a window of time. The window doubles whenever the body fails it and yet stays in
/// place. So a body that only trembles passes in the end, and one that gains speed never does.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    pub anchor: Pose,
    /// The window's length, in first windows, and how much of it has passed, in seconds.
    pub windows: f64,
    pub seconds: f64,
    pub peak_speed: f64,
    pub has_passed: bool,
}

impl SleepState {
    pub fn of(collider: &Collider, body: &Body) -> Self {
        match (collider.is_static, body.is_still()) {
            (true, true) => Self::Fixed,
            (true, false) => Self::Kinematic,
            (false, _) => Self::Awake(Watch {
                anchor: collider.pose,
                windows: 1.0,
                seconds: 0.0,
                peak_speed: 0.0,
                has_passed: false,
            }),
        }
    }

    pub fn is_awake(&self) -> bool {
        matches!(self, Self::Awake(_))
    }

    /// Whether it moves.
    pub fn is_active(&self) -> bool {
        matches!(self, Self::Awake(_) | Self::Kinematic)
    }
}
