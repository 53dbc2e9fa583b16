//! The closest points of two triangles, in f64.

use crate::base::Vec3;
use crate::collision::mesh::Triangle;

/// A point on each of two things.
pub(crate) type ClosestPoints = [Vec3; 2];

pub(super) fn gap_squared([a, b]: &ClosestPoints) -> f64 {
    (a - b).norm_squared()
}

/// For triangles that do not cross: the nearest is an edge and an edge, or a corner and a face.
pub(super) fn of_triangles(a: &Triangle, b: &Triangle) -> ClosestPoints {
    let mut best = ([a[0], b[0]], f64::INFINITY);
    let mut offer = |points: ClosestPoints| {
        let gap = gap_squared(&points);
        if gap < best.1 {
            best = (points, gap);
        }
    };
    for i in 0..3 {
        (0..3).for_each(|j| offer(of_segments([a[i], a[(i + 1) % 3]], [b[j], b[(j + 1) % 3]])));
        projection(&a[i], b).into_iter().for_each(|projection| offer([a[i], projection]));
        projection(&b[i], a).into_iter().for_each(|projection| offer([projection, b[i]]));
    }
    best.0
}

/// The orthogonal projection of `point` onto the face, if it falls inside.
fn projection(point: &Vec3, [a, b, c]: &Triangle) -> Option<Vec3> {
    let (u, v, offset) = (b - a, c - a, point - a);
    let normal = u.cross(&v);
    let (s, t, denominator) =
        (offset.cross(&v).dot(&normal), u.cross(&offset).dot(&normal), normal.norm_squared());
    (denominator > 0.0 && s >= 0.0 && t >= 0.0 && s + t <= denominator)
        .then(|| a + u * (s / denominator) + v * (t / denominator))
}

fn of_segments([p, p_end]: [Vec3; 2], [q, q_end]: [Vec3; 2]) -> ClosestPoints {
    let (u, v, between) = (p_end - p, q_end - q, q - p);
    let fraction = |along: f64, denominator: f64| {
        if denominator > 0.0 { (along / denominator).clamp(0.0, 1.0) } else { 0.0 }
    };
    // The lines' nearest point, then each segment's nearest to the other's in turn.
    let normal = u.cross(&v);
    let s = fraction(between.cross(&v).dot(&normal), normal.norm_squared());
    let t = fraction((u * s - between).dot(&v), v.norm_squared());
    let s = fraction((between + v * t).dot(&u), u.norm_squared());
    [p + u * s, q + v * t]
}

/// The segment along which two triangles intersect, running along `a`'s normal crossed with `b`'s.
/// Triangles in one plane, or with no area, have none.
pub(crate) fn crossing_segment(a: &Triangle, b: &Triangle) -> Option<[Vec3; 2]> {
    let line = normal(a).cross(&normal(b)).try_normalize(0.0)?;
    let cut = |outline: &Triangle, face: &Triangle| {
        let heights = outline.map(|corner| (corner - face[0]).dot(&normal(face)));
        let cuts = (0..3)
            .map(|i| (i, (i + 1) % 3))
            .filter(|&(i, j)| heights[i] * heights[j] <= 0.0 && heights[i] != heights[j]);
        let points =
            cuts.map(|(i, j)| outline[i].lerp(&outline[j], heights[i] / (heights[i] - heights[j])));
        let order = |p: &Vec3, q: &Vec3| (p - q).dot(&line).total_cmp(&0.0);
        points.clone().min_by(order).zip(points.max_by(order))
    };
    let (on_a, on_b) = (cut(a, b)?, cut(b, a)?);
    let start = if (on_a.0 - on_b.0).dot(&line) > 0.0 { on_a.0 } else { on_b.0 };
    let end = if (on_a.1 - on_b.1).dot(&line) < 0.0 { on_a.1 } else { on_b.1 };
    Some([start, end])
}

/// The unnormalised normal, whose length is twice the triangle's area.
pub(crate) fn normal([a, b, c]: &Triangle) -> Vec3 {
    (b - a).cross(&(c - a))
}
