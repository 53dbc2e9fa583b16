//! What a search for a distance must find, and what it found.

use crate::math::Vec3;

/// What a distance search must find.
#[derive(Clone, Copy)]
pub struct DistanceGoal {
    /// Only points within this distance are of interest.
    pub limit: f64,
    /// Whether to stop at the first such points, which may not be the closest.
    pub any: bool,
}

impl DistanceGoal {
    pub const CLOSEST: Self = Self { limit: f64::INFINITY, any: false };
}

/// The distance between two convex pieces.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    pub distance: f64,
    /// A unit vector from the first towards the second.
    pub normal: Vec3,
    pub points: [Vec3; 2],
}

impl Gap {
    /// For the same pieces in the other order.
    #[inline]
    pub fn reversed(self) -> Self {
        Self { normal: -self.normal, points: [self.points[1], self.points[0]], ..self }
    }

    /// The signed gap once each piece has grown by a radius.
    #[inline]
    pub fn grown(self, [a, b]: [f64; 2]) -> Self {
        let points = [self.points[0] + self.normal * a, self.points[1] - self.normal * b];
        Self { distance: self.distance - (a + b), points, ..self }
    }

    /// Like [`grown`](Self::grown), but pieces that then overlap are at distance 0, at a point in both.
    #[inline]
    pub fn between_solids(self, radii @ [a, b]: [f64; 2]) -> Self {
        if self.distance > a + b {
            // On a curved pair the normal is less exact than the line through the points.
            let along = (self.points[1] - self.points[0]) / self.distance;
            return Self { normal: self.normal, ..Self { normal: along, ..self }.grown(radii) };
        }
        let along = ((self.distance - b).max(0.0) + self.distance.min(a)) / 2.0;
        let share = if along > 0.0 { along / self.distance } else { 0.0 };
        Self { distance: 0.0, points: [self.points[0].lerp(&self.points[1], share); 2], ..self }
    }
}
