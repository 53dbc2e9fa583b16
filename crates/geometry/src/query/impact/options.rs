//! The options and the result of continuous collision detection.

use crate::error::Result;
use crate::math::limits::check_length;
use crate::math::motion::Motion;
use crate::math::pose::Pose;

/// The default tolerance, as a fraction of the diameter of the smaller shape's bounding sphere.
const TOLERANCE: f64 = 1e-6;

/// The least tolerance, as a fraction of the coordinates. It is thousands of times their rounding.
pub(super) const MIN_TOLERANCE: f64 = 1e-12;

/// How near two moving shapes must come to hit. By default they must touch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Continuous {
    margin: f64,
    tolerance: Option<f64>,
    is_screw: bool,
}

/// The first time that two moving shapes hit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// From 0 to 1. It is never later than the true time, and the gap then exceeds the margin by at
    /// most the tolerance.
    pub time: f64,
    /// The nearest point of each shape at that time, in world coordinates.
    pub points: [[f64; 3]; 2],
    /// From the first shape towards the second. There is none if they share a point at the start.
    pub normal: Option<[f64; 3]>,
    /// False if the search ran out of work. The motion is then clear before `time`, and unknown
    /// after.
    pub is_resolved: bool,
}

impl Continuous {
    /// Coming within this distance is a hit. It fails unless that is from 0 to 1e30.
    pub fn with_margin(self, margin: f64) -> Result<Self> {
        Ok(Self { margin: check_length("margin", margin)?, ..self })
    }

    /// How much farther apart than the margin they may be at a reported hit. The default is a
    /// millionth of the smaller shape's size. Less than 1e-12 of their extent and travel counts as
    /// that much.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self> {
        Ok(Self { tolerance: Some(check_length("tolerance", tolerance)?), ..self })
    }

    /// Whether a world's objects go from pose to pose by [`Motion::screw`], in place of
    /// [`Motion::between`]. A [`Query`](crate::Query) is given its motions, and ignores this.
    pub fn with_screw_motion(self, is_screw: bool) -> Self {
        Self { is_screw, ..self }
    }

    #[doc(hidden)]
    pub fn motion(&self, start: &Pose, end: &Pose) -> Motion {
        if self.is_screw { Motion::screw(start, end) } else { Motion::between(start, end) }
    }

    pub(crate) fn tolerances(&self, smaller_radius: f64) -> ImpactTolerances {
        let size = 2.0 * smaller_radius;
        let tolerance = self.tolerance.unwrap_or(TOLERANCE * size);
        ImpactTolerances { margin: self.margin, tolerance, inset: 0.0 }
    }

    /// No hit is reported for a pair that stays farther apart than this, if either shape has this
    /// radius.
    pub(crate) fn reach(&self, radius: f64) -> f64 {
        self.margin + self.tolerance.unwrap_or(2.0 * TOLERANCE * radius)
    }
}

/// What counts as an impact, in world units.
#[derive(Clone, Copy)]
pub struct ImpactTolerances {
    pub margin: f64,
    pub tolerance: f64,
    /// How far each solid's surface is first moved inwards.
    pub inset: f64,
}
