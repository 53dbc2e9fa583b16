//! The time interval in which two triangles intersect, as one is translated along a line.

use super::frame::normal;
use crate::math::{Triangle, Vec3};

/// When two triangles intersect, in multiples of the translation.
pub(crate) struct TimeInterval {
    pub enter: f64,
    pub leave: f64,
    /// The last axis to separate them, from the fixed triangle towards the moving one.
    pub axis: Vec3,
}

/// The swept separating axis test. Returns `None` if the triangles do not intersect at any time
/// between 0 and `limit`.
pub(crate) fn contact_interval(
    [fixed, moving]: &[Triangle; 2],
    motion: &Vec3,
    limit: f64,
) -> Option<TimeInterval> {
    let edges = |[a, b, c]: &Triangle| [b - a, c - b, a - c];
    let ours = edges(fixed);
    let theirs = edges(moving);
    let normals = [normal(fixed), normal(moving)];
    let corners = moving.map(|corner| corner - fixed[0]);
    let mut found = TimeInterval { enter: f64::NEG_INFINITY, leave: f64::INFINITY, axis: -motion };
    let mut separates = |axis: Vec3| {
        let [a, b, c] = corners.map(|it| it.dot(&axis));
        let d = ours[0].dot(&axis);
        let e = -ours[2].dot(&axis);
        // They overlap on this axis while the moving one is displaced along it from `low` to `high`.
        let low = d.min(e).min(0.0) - a.max(b).max(c);
        let high = d.max(e).max(0.0) - a.min(b).min(c);
        let speed = motion.dot(&axis);
        if speed == 0.0 {
            return low > 0.0 || high < 0.0;
        }
        let (enter, leave) =
            if speed > 0.0 { (low / speed, high / speed) } else { (high / speed, low / speed) };
        if enter > found.enter {
            (found.enter, found.axis) = (enter, if speed > 0.0 { -axis } else { axis });
        }
        found.leave = found.leave.min(leave);
        found.enter > limit || found.leave < 0.0
    };
    // The last six axes are for parallel triangles, whose other axes are all their normal.
    let larger = normals[usize::from(normals[1].norm_squared() > normals[0].norm_squared())];
    let is_separated = normals.into_iter().any(&mut separates)
        || ours.iter().any(|edge| theirs.iter().any(|other| separates(edge.cross(other))))
        || ours.iter().chain(&theirs).any(|edge| separates(larger.cross(edge)));
    // Parallel triangles touch for only an instant, which rounding must not lose.
    let slack = 1e-12 * (found.enter.abs() + found.leave.abs());
    (!is_separated && found.enter <= found.leave + slack).then_some(found)
}
