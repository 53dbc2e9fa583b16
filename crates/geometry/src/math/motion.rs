//! A rigid motion between two poses.

use std::f64::consts::TAU;

use super::Vec3;
use super::pose::{Pose, check_range};
use crate::error::{Error, Result};

/// The most that one motion may rotate, in radians. The cost of a query grows with the angle.
const MAX_ANGLE: f64 = 1e4;

/// A screw motion that turns less than this, in radians, is made about the origin. Its true axis is too
/// far away to compute with, and the two paths differ by under a millionth of the travel.
const MIN_SCREW_ANGLE: f64 = 3e-6;

/// How a shape moves from time 0 to time 1. One point goes along a straight line, while the shape rotates
/// at a constant angular velocity about one axis through it. That point is the shape's origin, except in
/// a [`screw`](Self::screw) motion.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    #[doc(hidden)]
    pub start: Pose,
    #[doc(hidden)]
    pub translation: Vec3,
    /// An axis in world coordinates, times an angle.
    #[doc(hidden)]
    pub rotation: Vec3,
    /// The point that `translation` moves, in the axes of the moving pose.
    #[doc(hidden)]
    pub pivot: Vec3,
}

impl Motion {
    /// From one pose to another, rotating the shorter way round.
    pub fn between(start: &Pose, end: &Pose) -> Self {
        let turn = end.rotation * start.rotation.inverse();
        let axis = turn.imag() * turn.w.signum();
        let sine = turn.imag().norm();
        let rotation = match sine > 0.0 && end.rotation != start.rotation {
            true => axis * (2.0 * libm::atan2(sine, turn.w.abs()) / sine),
            false => Vec3::zeros(),
        };
        Self {
            start: *start,
            translation: end.position - start.position,
            rotation,
            pivot: Vec3::zeros(),
        }
    }

    /// From one pose to another, by rotating the shorter way round about one fixed axis while sliding
    /// along it. A hinge, a slide and a thread all move so, wherever the shape's origin is.
    ///
    /// ```
    /// use collision_lab_geometry::{Motion, Pose};
    ///
    /// // A quarter turn about the z axis through (1, 0, 0).
    /// let end = Pose::new([1.0, -1.0, 0.0], [0.0, 0.0, 1.0, 1.0])?;
    /// let hinge = Motion::screw(&Pose::default(), &end).at(0.5).transform_point([1.0, 0.0, 0.0]);
    /// assert!((hinge[0] - 1.0).hypot(hinge[1]) < 1e-12);
    /// # Ok::<(), collision_lab_geometry::Error>(())
    /// ```
    pub fn screw(start: &Pose, end: &Pose) -> Self {
        let straight = Self::between(start, end);
        let angle = straight.rotation.norm();
        if angle < MIN_SCREW_ANGLE {
            return straight;
        }
        let axis = straight.rotation / angle;
        let translation = axis * axis.dot(&straight.translation);
        let chord = straight.translation - translation;
        let to_axis = (chord + axis.cross(&chord) / libm::tan(angle / 2.0)) / 2.0;
        Self { translation, pivot: start.rotation.inverse() * to_axis, ..straight }
    }

    /// The same motion, of a frame whose origin is the pivot.
    #[inline]
    pub(crate) fn of_pivot(&self) -> Self {
        if self.pivot == Vec3::zeros() {
            return *self;
        }
        let position = self.start.position + self.start.rotation * self.pivot;
        Self { start: Pose { position, ..self.start }, pivot: Vec3::zeros(), ..*self }
    }

    /// No motion at all.
    pub fn still(pose: &Pose) -> Self {
        Self { start: *pose, ..Self::default() }
    }

    /// By a translation and a rotation, both in world axes. `rotation` is an axis times an angle in
    /// radians, which may be many turns. It fails if that angle is over 10,000, or if a number is not
    /// from -1e30 to 1e30.
    pub fn new(start: &Pose, translation: [f64; 3], rotation: [f64; 3]) -> Result<Self> {
        check_range(translation.iter().chain(&rotation))?;
        match Vec3::from(rotation).norm() {
            angle if angle > MAX_ANGLE => Err(Error::new(format_args!(
                "expected a rotation of at most {MAX_ANGLE} radians, found {angle}"
            ))),
            _ => Ok(Self {
                start: *start,
                translation: translation.into(),
                rotation: rotation.into(),
                pivot: Vec3::zeros(),
            }),
        }
    }

    /// The pose at a time.
    #[inline]
    pub fn at(&self, time: f64) -> Pose {
        match self.rotation == Vec3::zeros() || time == 0.0 {
            true => Pose { position: self.start.position + self.translation * time, ..self.start },
            false => {
                let mut pose = self.start.moved(self.translation * time, self.rotation * time);
                if self.pivot != Vec3::zeros() {
                    pose.position += self.start.rotation * self.pivot - pose.rotation * self.pivot;
                }
                pose
            }
        }
    }

    /// The same ends, with as many whole turns added as bring its rotation nearest to `rotation`.
    #[doc(hidden)]
    pub fn wound_like(mut self, rotation: &Vec3) -> Self {
        if let Some(axis) = self.rotation.try_normalize(1e-9).or(rotation.try_normalize(0.0)) {
            let excess = (rotation - self.rotation).dot(&axis).clamp(-MAX_ANGLE, MAX_ANGLE);
            self.rotation += axis * (TAU * (excess / TAU).round());
        }
        self
    }

    /// The part between two times, as a motion of its own.
    #[inline]
    #[doc(hidden)]
    pub fn part(&self, from: f64, to: f64) -> Self {
        Self {
            start: self.at(from),
            translation: self.translation * (to - from),
            rotation: self.rotation * (to - from),
            pivot: self.pivot,
        }
    }

    #[doc(hidden)]
    pub fn is_still(&self) -> bool {
        self.translation == Vec3::zeros() && self.rotation == Vec3::zeros()
    }
}
