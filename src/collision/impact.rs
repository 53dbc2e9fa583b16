//! The question and the answer of continuous collision detection.

use super::narrow_phase::continuous::{Course, Gap, Meeting, Mover};
use super::narrow_phase::{Memory, Relation, Scratch, TestCounts};
use crate::base::error::{Error, Result};

/// The default tolerance, as a fraction of the diameter of the smaller mesh's bounding sphere.
const TOLERANCE: f64 = 1e-6;

/// How near two moving meshes must come to hit. By default they must touch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Continuous {
    margin: f64,
    tolerance: Option<f64>,
}

/// The first time that two moving meshes hit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// From 0 to 1. It is never later than the true time, and the gap then exceeds the margin by at
    /// most the tolerance.
    pub time: f64,
    /// The nearest point of each mesh at that time, in world coordinates.
    pub points: [[f64; 3]; 2],
    /// From the first mesh towards the second. There is none if they share a point at the start.
    pub normal: Option<[f64; 3]>,
    /// False if the search ran out of work. The motion is then clear before `time`, and unknown after.
    pub is_resolved: bool,
}

fn check_length(name: &str, length: f64) -> Result<f64> {
    match (0.0..=1e30).contains(&length) {
        true => Ok(length),
        false => {
            Err(Error::new(format_args!("expected a {name} from 0 to 1e30, found {length:?}")))
        }
    }
}

impl Continuous {
    /// Coming within this distance is a hit. It fails unless that is from 0 to 1e30.
    pub fn with_margin(self, margin: f64) -> Result<Self> {
        Ok(Self { margin: check_length("margin", margin)?, ..self })
    }

    /// How much farther apart than the margin they may be at a reported hit. The default is a millionth
    /// of the smaller mesh's size. Less than 1e-12 of their extent and travel counts as that much.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self> {
        Ok(Self { tolerance: Some(check_length("tolerance", tolerance)?), ..self })
    }

    pub(crate) fn gap(&self, [a, b]: &[Mover; 2]) -> Gap {
        let size = 2.0 * (a.mesh.radius * a.scale).min(b.mesh.radius * b.scale);
        let tolerance = self.tolerance.unwrap_or(TOLERANCE * size);
        Gap { margin: self.margin, tolerance, inset: 0.0 }
    }

    /// No hit is reported for a pair that stays farther apart than this, if one has this radius.
    pub(crate) fn reach(&self, radius: f64) -> f64 {
        self.margin + self.tolerance.unwrap_or(2.0 * TOLERANCE * radius)
    }

    /// The first impact that is no later than `limit`.
    pub(crate) fn impact(
        &self,
        movers: [Mover; 2],
        limit: f64,
        scratch: &mut Scratch,
        counts: &mut TestCounts,
    ) -> Option<Impact> {
        let course = Course::new(&movers, self.gap(&movers))?;
        let start = (course.span[0] == 0.0).then(|| course.at(0.0).pair);
        let mut met = match start.is_some_and(|it| scratch.relation(&it, counts) != Relation::Apart)
        {
            true => Meeting::default(),
            false => scratch.first_meeting_on(&course, limit, false, counts)?,
        };
        if let Some(pair) = start.filter(|_| met.time == 0.0 && met.is_resolved) {
            let reach = course.margin + course.tolerance;
            let nearest = scratch.nearest_of_solids(&pair, reach, &mut Memory::default(), counts);
            met.points = nearest.unwrap_or(met.points);
        }
        Some(course.impact(&met))
    }
}
