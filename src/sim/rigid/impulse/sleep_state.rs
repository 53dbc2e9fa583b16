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

/// How long a body has stayed near its `anchor`, and below each of several speeds.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    pub anchor: Pose,
    pub calm_seconds: [f64; 3],
    pub has_passed: bool,
}

impl SleepState {
    pub fn of(collider: &Collider, body: &Body) -> Self {
        match (collider.is_static, body.is_still()) {
            (true, true) => Self::Fixed,
            (true, false) => Self::Kinematic,
            (false, _) => Self::Awake(Watch {
                anchor: collider.pose,
                calm_seconds: [0.0; 3],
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
