//! Forward kinematics of a tree of joints.
//!
//! Every movable joint has a *frame*, whose z axis is the joint's axis. Frame 0 is the world's. The links
//! that are joined rigidly all lie in one frame.

use geometry::math::Vec3;
use geometry::math::pose::Pose;
use nalgebra::{Matrix3, Rotation3};

use super::trigonometry::sin_cos;

/// A pose with its rotation as a matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct Transform {
    pub rotation: Matrix3<f64>,
    pub position: Vec3,
}

/// A joint with one degree of freedom. Joint `k` moves frame `k + 1`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Joint {
    /// An earlier frame, and this joint's frame within it at a value of 0.
    pub parent: usize,
    pub origin: Transform,
    pub is_prismatic: bool,
    /// Its value is `multiplier * q[coordinate] + offset`.
    pub coordinate: usize,
    pub multiplier: f64,
    pub offset: f64,
}

/// A frame's velocity in world axes. `linear` is that of its origin.
#[derive(Clone, Copy, Default)]
pub(super) struct Twist {
    pub angular: Vec3,
    pub linear: Vec3,
}

impl Transform {
    pub const IDENTITY: Self = Self {
        rotation: Matrix3::new(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0),
        position: Vec3::new(0.0, 0.0, 0.0),
    };

    #[inline(always)]
    pub fn apply(&self, point: &Vec3) -> Vec3 {
        self.position + self.rotation * point
    }

    #[inline(always)]
    pub fn then(&self, inner: &Self) -> Self {
        Self { rotation: self.rotation * inner.rotation, position: self.apply(&inner.position) }
    }

    #[inline(always)]
    pub fn axis(&self) -> Vec3 {
        self.rotation.column(2).into()
    }

    #[inline]
    pub fn pose(&self) -> Pose {
        Pose {
            position: self.position,
            rotation: Rotation3::from_matrix_unchecked(self.rotation).into(),
        }
    }
}

impl From<&Pose> for Transform {
    #[inline]
    fn from(pose: &Pose) -> Self {
        Self { rotation: pose.rotation.to_rotation_matrix().into_inner(), position: pose.position }
    }
}

impl Joint {
    #[inline(always)]
    pub fn value(&self, q: &[f64]) -> f64 {
        self.multiplier * q[self.coordinate] + self.offset
    }

    /// The velocity that it gives a point, per unit of its own value, when its frame is at `frame`.
    #[inline]
    pub fn velocity_at(&self, frame: &Transform, point: &Vec3) -> Vec3 {
        if self.is_prismatic { frame.axis() } else { frame.axis().cross(&(point - frame.position)) }
    }
}

/// Leaves every frame's transform in `frames`.
#[inline]
pub(super) fn place(joints: &[Joint], q: &[f64], frames: &mut Vec<Transform>) {
    frames.clear();
    frames.push(Transform::IDENTITY);
    for joint in joints {
        let mut frame = frames[joint.parent].then(&joint.origin);
        if joint.is_prismatic {
            frame.position += frame.axis() * joint.value(q);
        } else {
            let (sine, cosine) = sin_cos(joint.value(q));
            let [x, y] = [0, 1].map(|k| Vec3::from(frame.rotation.column(k)));
            frame.rotation.set_column(0, &(x * cosine + y * sine));
            frame.rotation.set_column(1, &(y * cosine - x * sine));
        }
        frames.push(frame);
    }
}

/// Leaves every frame's twist in `twists`, for these rates of change of q.
#[inline]
pub(super) fn differentiate(
    joints: &[Joint],
    frames: &[Transform],
    rates: &[f64],
    twists: &mut Vec<Twist>,
) {
    twists.clear();
    twists.push(Twist::default());
    for (joint, frame) in joints.iter().zip(&frames[1..]) {
        let Twist { angular, linear } = twists[joint.parent];
        let linear = linear + angular.cross(&(frame.position - frames[joint.parent].position));
        let own = frame.axis() * (joint.multiplier * rates[joint.coordinate]);
        twists.push(match joint.is_prismatic {
            true => Twist { angular, linear: linear + own },
            false => Twist { angular: angular + own, linear },
        });
    }
}

/// The nearest frame that carries both, and how many joints lie between it and each.
pub(super) fn common_frame(joints: &[Joint], mut frames: [usize; 2]) -> (usize, [usize; 2]) {
    let mut depths = [0; 2];
    while frames[0] != frames[1] {
        let later = usize::from(frames[1] > frames[0]);
        frames[later] = joints[frames[later] - 1].parent;
        depths[later] += 1;
    }
    (frames[0], depths)
}

/// The joints that move a frame, from its own to the root's.
#[inline]
pub(super) fn chain(joints: &[Joint], frame: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(frame.checked_sub(1), |&joint| joints[joint].parent.checked_sub(1))
}
