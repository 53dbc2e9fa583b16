//! Cuts one triangle into convex polygons along the segments where others cross it.

use crate::math::{Triangle, Vec3};
use crate::triangle::frame::normal;
use crate::triangle::piercing::{pierce, piercings};

pub(super) type Segment = [Vec3; 2];

/// Where another shell's face crosses a triangle.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub shell: u32,
    /// The whole segment gives the line most exactly.
    pub whole: Segment,
    /// The part of it that is in the polygon at hand.
    pub part: Segment,
}

/// Visits the segments in a triangle at which another one begins to cover it or passes through it.
pub(super) fn for_each_cut(
    triangle: &Triangle,
    other: &Triangle,
    flush: f64,
    mut visit: impl FnMut(Segment),
) {
    let heights = |corners: &Triangle, plane: &Triangle| {
        let up = normal(plane).try_normalize(0.0)?;
        let heights = corners.map(|corner| (corner - plane[0]).dot(&up));
        Some(heights.map(|height| if height.abs() <= flush { 0.0 } else { height }))
    };
    let (Some(ours), Some(theirs)) = (heights(triangle, other), heights(other, triangle)) else {
        return;
    };
    let up = normal(triangle).normalize();
    let mut clip = |segment: Segment| {
        let inside = (0..3).try_fold(segment, |segment, k| {
            let inwards = up.cross(&(triangle[(k + 1) % 3] - triangle[k])).normalize();
            let [kept, _] = halves(&segment, |point| (point - triangle[k]).dot(&inwards) + flush);
            kept
        });
        // The direction of the whole segment is the more exact.
        if inside.is_some_and(|[from, to]| (to - from).norm() > 4.0 * flush) {
            visit(segment);
        }
    };
    let is_one_sided = |heights: [f64; 3]| heights.iter().all(|it| it * heights[0] > 0.0);
    if ours == [0.0; 3] || theirs == [0.0; 3] {
        (0..3).for_each(|k| clip([other[k], other[(k + 1) % 3]]));
    } else if !is_one_sided(ours) {
        let mut points = piercings(other, theirs);
        if let Some(from) = points.next()
            && let Some(to) = points.find(|to| *to != from)
        {
            clip([from, to]);
        }
    }
}

/// The parts of a segment at which `height` is positive, and negative.
fn halves(&[from, to]: &Segment, height: impl Fn(&Vec3) -> f64) -> [Option<Segment>; 2] {
    let heights = [height(&from), height(&to)];
    let point = pierce([&from, &to], heights).map(|it| it.point);
    [1.0, -1.0].map(|sign| match heights.map(|height| height * sign > 0.0) {
        [true, true] => Some([from, to]),
        [true, false] => point.map(|point| [from, point]),
        [false, true] => point.map(|point| [point, to]),
        [false, false] => None,
    })
}

/// A binary space partition of a triangle by the lines of some segments.
pub(super) fn split(
    triangle: &Triangle,
    cuts: Vec<Cut>,
    mut is_skipped: impl FnMut(&[Vec3], &[Cut]) -> bool,
) -> Vec<Vec<Vec3>> {
    let up = normal(triangle).normalize();
    let rounding = 1e-14 * triangle.iter().map(Vec3::amax).fold(0.0, f64::max);
    let mut polygons = Vec::new();

    let mut stack = vec![(triangle.to_vec(), cuts)];
    while let Some((polygon, mut cuts)) = stack.pop() {
        let Some(Cut { whole: [from, to], .. }) = cuts.pop() else {
            polygons.push(polygon);
            continue;
        };
        let across = up.cross(&(to - from)).try_normalize(0.0).unwrap_or_default();
        let height = |point: &Vec3| {
            Some((point - from).dot(&across)).filter(|it| it.abs() > rounding).unwrap_or(0.0)
        };
        let has_side = |sign: f64| polygon.iter().any(|corner| height(corner) * sign > 0.0);
        if !has_side(1.0) || !has_side(-1.0) {
            stack.push((polygon, cuts));
            continue;
        }
        for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
            let mut half = Vec::with_capacity(polygon.len() + 1);
            for (corner, next) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                let heights = [height(corner), height(next)];
                half.extend((heights[0] * sign >= 0.0).then_some(corner));
                if heights[0] * heights[1] < 0.0 {
                    half.extend(pierce([corner, next], heights).map(|it| it.point));
                }
            }
            let part = |cut: &Cut| Some(Cut { part: halves(&cut.part, height)[side]?, ..*cut });
            let rest: Vec<Cut> = cuts.iter().filter_map(part).collect();
            if !is_skipped(&half, &rest) {
                stack.push((half, rest));
            }
        }
    }
    polygons
}

/// Twice a convex polygon's area over its perimeter, which for a triangle is its inradius.
pub(super) fn width(polygon: &[Vec3]) -> f64 {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let area: Vec3 = edges.clone().map(|(a, b)| (a - polygon[0]).cross(&(b - a))).sum();
    area.norm() / edges.map(|(a, b)| (b - a).norm()).sum::<f64>().max(f64::MIN_POSITIVE)
}

/// The corners have unequal weights, to stay off the lines of symmetry on which other faces tend to lie.
pub(super) fn middle(polygon: &[Vec3]) -> Vec3 {
    let weights = (0..polygon.len()).map(|k| (7.0 + k as f64).sqrt());
    let sum: Vec3 =
        polygon.iter().zip(weights.clone()).map(|(it, by)| (it - polygon[0]) * by).sum();
    polygon[0] + sum / weights.sum::<f64>()
}
