//! Where an edge passes through the plane of a face.

use crate::math::{Triangle, Vec3};

#[derive(Clone, Copy)]
pub(crate) struct Piercing {
    /// How far along the edge it is, from 0 to 1.
    pub fraction: f64,
    pub point: Vec3,
}

/// For an edge whose ends are at these heights above the plane, in any unit. An end in the plane
/// counts, but an edge that lies in the plane does not.
#[inline(always)]
pub(crate) fn pierce([from, to]: [&Vec3; 2], [start, end]: [f64; 2]) -> Option<Piercing> {
    (start.min(end) <= 0.0 && start.max(end) >= 0.0 && start != end).then(|| {
        let fraction = start / (start - end);
        Piercing { fraction, point: from.lerp(to, fraction) }
    })
}

/// The points at which a triangle's edges pass through a plane, given the heights of its corners.
#[inline(always)]
pub(crate) fn piercings(
    triangle: &Triangle,
    heights: [f64; 3],
) -> impl Iterator<Item = Vec3> + Clone {
    [(0, 1), (1, 2), (2, 0)].into_iter().filter_map(move |(i, j)| {
        Some(pierce([&triangle[i], &triangle[j]], [heights[i], heights[j]])?.point)
    })
}
