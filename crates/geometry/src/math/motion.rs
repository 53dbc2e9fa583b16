//! A rigid motion between two poses.

use std::f64::consts::TAU;

use super::Vec3;
use super::pose::{Pose, check_range};
use crate::error::{Error, Result};

/// The most that one motion may rotate, in radians. The cost of a query grows with the angle.
const MAX_ANGLE: f64 = 1e4;

/// How a mesh moves from time 0 to time 1. Its origin goes along a straight line, while it rotates
/// at a constant angular velocity about one axis through that origin.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    #[doc(hidden)]
    pub start: Pose,
    #[doc(hidden)]
    pub translation: Vec3,
    /// An axis in world coordinates, times an angle.
    #[doc(hidden)]
    pub rotation: Vec3,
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
        Self { start: *start, translation: end.position - start.position, rotation }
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
            }),
        }
    }

    /// The pose at a time.
    #[inline]
    pub fn at(&self, time: f64) -> Pose {
        match self.rotation == Vec3::zeros() || time == 0.0 {
            true => Pose { position: self.start.position + self.translation * time, ..self.start },
            false => self.start.moved(self.translation * time, self.rotation * time),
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
        }
    }

    #[doc(hidden)]
    pub fn is_still(&self) -> bool {
        self.translation == Vec3::zeros() && self.rotation == Vec3::zeros()
    }
}
