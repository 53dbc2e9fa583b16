//! The best pair of triangles so far in a search for the distance.

use crate::bvh::counts::TestCounts;
use crate::bvh::front::FrontCache;
use crate::bvh::pair::SurfacePair;
use crate::query::convex::gap::DistanceGoal;
use crate::triangle::distance::{ClosestPoints, gap_squared, of_triangles, shared_point};
use crate::triangle::intersection::triangles_intersect;

/// The best pair of triangles so far, and the exact test that finds a better one.
pub(super) struct ClosestSoFar<'a> {
    pub pair: &'a SurfacePair<'a>,
    goal: DistanceGoal,
    pub found: Option<([u32; 2], ClosestPoints)>,
    pub distance: f64,
    /// A lower bound above this is pruned. Like the bounds, it is in a mesh's unit frame.
    pub cutoff: f32,
    per_unit: f64,
    margin: f32,
    /// Near the answer, the line between the best points so far is the best separating axis.
    pub axis: [f32; 3],
    /// The last pair that was tested.
    pub latest: Option<([u32; 2], ClosestPoints)>,
    /// The work done since the axis extents were last measured.
    pub work: usize,
    pub is_final: bool,
}

impl<'a> ClosestSoFar<'a> {
    /// `per_unit` turns a distance into the unit frame of the bounds, and `margin` is their rounding.
    pub fn new(pair: &'a SurfacePair<'a>, goal: DistanceGoal, per_unit: f64, margin: f32) -> Self {
        let mut best = Self {
            pair,
            goal,
            found: None,
            distance: 0.0,
            cutoff: 0.0,
            per_unit,
            margin,
            axis: [0.0; 3],
            latest: None,
            work: 0,
            is_final: false,
        };
        best.lower_to(goal.limit);
        best
    }

    pub fn start_from(&mut self, cache: &FrontCache, counts: &mut TestCounts) {
        if let Some(faces) = cache.faces {
            self.offer(faces, 0.0);
            counts.triangles += 1;
        }
    }

    pub fn finish(&self, cache: &mut FrontCache) -> Option<ClosestPoints> {
        cache.faces = self.found.map(|found| found.0);
        self.found.map(|found| found.1)
    }

    fn lower_to(&mut self, distance: f64) {
        (self.distance, self.cutoff) = (distance, (distance * self.per_unit) as f32 + self.margin);
    }

    /// Returns the triangles' distance in the unit frame. `bound` is a lower bound on that.
    #[inline(never)]
    pub fn offer(&mut self, faces: [u32; 2], bound: f32) -> f32 {
        let (a, b) = (self.pair.a.triangle(faces[0]), self.pair.triangle_of_b(faces[1]));
        let is_crossing = bound <= self.margin && triangles_intersect(&a, &b);
        let points = if is_crossing { [shared_point(&a, &b); 2] } else { of_triangles(&a, &b) };
        let distance = gap_squared(&points).sqrt();
        (self.latest, self.work) = (Some((faces, points)), self.work + 2);
        // The lower face indices break a tie, so that the order of the search does not matter.
        if distance < self.distance
            || (distance == self.distance
                && (is_crossing || self.found.is_none_or(|it| faces < it.0)))
        {
            self.found = self.latest;
            self.lower_to(distance);
            self.axis =
                (points[1] - points[0]).try_normalize(0.0).unwrap_or_default().cast::<f32>().into();
            self.is_final = is_crossing || self.goal.any;
        }
        (distance * self.per_unit) as f32
    }
}
