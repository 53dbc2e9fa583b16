//! Conservative advancement for one pair of triangles, in f64.
//!
//! Along any axis, the gap between two corners is at least a quadratic in time: its value, its
//! velocity, and a bound on its acceleration. So the triangles stay apart until the first of nine
//! quadratics reaches the margin. Each step goes that far, along the best of several axes.

use super::relative_motion::{MotionState, RelativeMotion, TriangleImpact};
use crate::math::{Triangle, Vec3};
use crate::triangle::distance::of_triangles;
use crate::triangle::frame::normal;
use crate::triangle::intersection::triangles_intersect;

/// A pair that takes more steps than this is reported as an unresolved impact.
pub(super) const MAX_STEPS: usize = 10_000;
/// The line between the closest points is the only axis for this many steps.
const PLAIN_STEPS: usize = 3;

/// Two triangles at one instant.
struct Advancement<'a> {
    relative: &'a RelativeMotion<'a>,
    now: &'a MotionState<'a>,
    triangles: [Triangle; 2],
    /// The gap that no step may go below, and the longest step that the bounds must hold for.
    floor: f64,
    horizon: f64,
}

impl RelativeMotion<'_> {
    /// Two faces' first impact from `time` to `until`, in a time slice that ends at `end`. With
    /// `is_widened` the gaps are larger, so that it reports an impact whenever a run from any earlier
    /// time could.
    pub(super) fn advance(
        &self,
        faces: [u32; 2],
        [mut time, until]: [f64; 2],
        end: f64,
        is_widened: bool,
    ) -> Option<TriangleImpact> {
        let [floor, goal] = if is_widened { [1.1, 2.0] } else { [0.25, 0.99] }
            .map(|share| self.margin + share * self.tolerance);
        let (ours, theirs) = (self.triangle(0, faces[0]), self.triangle(1, faces[1]));
        for steps in 0.. {
            if time > until {
                break;
            }
            let now = self.at(time);
            let triangles = [ours, theirs.map(|corner| now.pair.to_a(&corner))];
            if time == 0.0 && triangles_intersect(&triangles[0], &triangles[1]) {
                return Some(TriangleImpact::default());
            }
            let points = of_triangles(&triangles[0], &triangles[1]);
            let distance = (points[1] - points[0]).norm();
            if distance <= goal || steps == MAX_STEPS {
                return Some(TriangleImpact { time, points, is_resolved: distance <= goal });
            }
            let advancement =
                Advancement { relative: self, now: &now, triangles, floor, horizon: end - time };
            let axis = (points[1] - points[0]) / distance;
            let mut step = advancement.plain_step(&axis);
            if step <= advancement.horizon && (steps >= PLAIN_STEPS || step == 0.0) {
                step = step.max(advancement.best_step(&axis, distance));
            }
            time += step;
        }
        None
    }
}

impl Advancement<'_> {
    /// The safe step along an axis that rotates with the larger triangle.
    fn plain_step(&self, axis: &Vec3) -> f64 {
        let size = |[a, b, c]: &Triangle| (b - a).norm_squared() + (c - a).norm_squared();
        let reference = usize::from(size(&self.triangles[1]) > size(&self.triangles[0]));
        self.step(reference, axis, &Vec3::zeros())
    }

    /// The direction of a tiny gap is inexact, and long triangles soon rotate through a fixed
    /// plane. So this takes its axes from the triangles' own faces and nearest edges.
    fn best_step(&self, axis: &Vec3, distance: f64) -> f64 {
        let edges = [0, 1].map(|side| {
            let corners = &self.triangles[side];
            let heights = Vec3::from(corners.map(|it| it.dot(axis) * [-1.0, 1.0][side]));
            let farthest = heights.imax();
            corners[(farthest + 2) % 3] - corners[(farthest + 1) % 3]
        });
        let along = |vector: Vec3| vector.try_normalize(0.0).map(|it| it * it.dot(axis).signum());
        let mut best = 0f64;
        for (side, edge) in edges.iter().enumerate() {
            let axes = [*axis, normal(&self.triangles[side]), edge.cross(&axis.cross(edge))];
            for axis in axes.into_iter().filter_map(along) {
                best = best.max(self.step(side, &axis, &Vec3::zeros()));
            }
            if let Some(across) = along(edges[0].cross(&edges[1])) {
                // This axis rotates about the reference's edge, to stay perpendicular to the other
                // edge.
                let other = &edges[1 - side];
                let sideways = across.cross(edge);
                let relative_angular_velocity =
                    self.now.angular_velocities[1 - side] - self.now.angular_velocities[side];
                let change = sideways
                    * (-across.dot(&relative_angular_velocity.cross(other)) / sideways.dot(other));
                if change.norm_squared().is_finite() {
                    best = best.max(self.step(side, &across, &change));
                }
            }
            let speed = |corner: &Vec3| {
                self.now.velocity_at(corner).norm()
                    + self.acceleration(side, corner, None) * self.horizon
            };
            let fastest = self.triangles[1 - side].iter().map(speed).fold(0.0, f64::max);
            best = best.max((distance - self.floor) / fastest);
        }
        best
    }

    /// A bound on the acceleration of the other mesh's point, seen from the reference. `shares` are
    /// bounds on w × n and u × n, for the component along a unit vector n.
    #[inline(always)]
    fn acceleration(&self, reference: usize, point: &Vec3, shares: Option<[f64; 2]>) -> f64 {
        let RelativeMotion { speed, angular_speeds, relative_angular_speed, distance, .. } =
            *self.relative;
        let [of_own, of_relative] =
            shares.unwrap_or([angular_speeds[reference], relative_angular_speed]);
        let arm = point - self.now.pivots[1 - reference];
        of_own
            * (2.0 * speed
                + angular_speeds[reference] * distance
                + relative_angular_speed * arm.norm())
            + of_relative * self.now.angular_velocities[1 - reference].cross(&arm).norm()
    }

    /// How long the gap stays above the floor along `axis + change · t`, which is fixed to the
    /// reference. `axis` is a unit vector from the first triangle towards the second, and `change`
    /// is perpendicular to it.
    fn step(&self, reference: usize, axis: &Vec3, change: &Vec3) -> f64 {
        let Self { relative, now, floor, horizon, .. } = self;
        let sign = [1.0, -1.0][reference];
        let of_own = now.angular_velocities[reference].cross(axis).norm();
        let of_relative =
            (now.angular_velocities[1] - now.angular_velocities[0]).cross(axis).norm();
        let shares = [
            of_own,
            relative
                .relative_angular_speed
                .min(of_relative + relative.relative_angular_speed * of_own * horizon),
        ];
        let axis_speed = change.norm();
        let mut least = f64::INFINITY;
        for corner in &self.triangles[1 - reference] {
            let velocity = now.velocity_at(corner);
            let mut bend = self.acceleration(reference, corner, Some(shares)) / 2.0;
            if axis_speed > 0.0 {
                let whole = self.acceleration(reference, corner, None);
                bend += axis_speed * (whole * horizon + floor * axis_speed) / 2.0
                    - change.dot(&velocity);
            }
            for fixed in &self.triangles[reference] {
                let between = (corner - fixed) * sign;
                let gap = axis.dot(&between) - floor;
                let slope = axis.dot(&velocity) + change.dot(&between);
                // Only a quadratic that is negative by the best time so far needs its root.
                if gap <= 0.0 {
                    return 0.0;
                } else if !least.is_finite() || gap + least * (slope - bend.max(0.0) * least) < 0.0
                {
                    least = least.min(first_root(gap, slope, bend.max(0.0)));
                }
            }
        }
        least
    }
}

/// The positive root of `gap + slope · t - bend · t²`, or infinity.
pub(super) fn first_root(gap: f64, slope: f64, bend: f64) -> f64 {
    let root = (slope * slope + 4.0 * bend * gap).sqrt();
    if slope > 0.0 { (root + slope) / (2.0 * bend) } else { 2.0 * gap / (root - slope) }
}
