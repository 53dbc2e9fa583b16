//! The closest points of two triangles, or of a triangle and a point, in f64.

use crate::base::Vec3;
use crate::collision::mesh::Triangle;
use crate::collision::predicates::{sign, volume_3d};

/// A point on each of two things.
pub(crate) type ClosestPoints = [Vec3; 2];

pub(super) fn gap_squared([a, b]: &ClosestPoints) -> f64 {
    (a - b).norm_squared()
}

fn nearest(candidates: impl Iterator<Item = ClosestPoints>) -> ClosestPoints {
    let scored = candidates.map(|points| (points, gap_squared(&points)));
    scored
        .reduce(|best, next| if next.1 < best.1 { next } else { best })
        .expect("there is a candidate")
        .0
}

fn edges(&[a, b, c]: &Triangle) -> [[Vec3; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// For triangles that do not cross: the nearest is an edge and an edge, or a corner and a face.
pub(super) fn of_triangles(a: &Triangle, b: &Triangle) -> ClosestPoints {
    let (mut best, faces) = (([a[0], b[0]], f64::INFINITY), [Face::of(a), Face::of(b)]);
    let mut offer = |points: ClosestPoints| {
        let gap = gap_squared(&points);
        if gap < best.1 {
            best = (points, gap);
        }
    };
    for ours in edges(a) {
        edges(b).into_iter().for_each(|theirs| offer(of_segments(ours, theirs)));
    }
    for i in 0..3 {
        faces[1].projection(&a[i]).into_iter().for_each(|foot| offer([a[i], foot]));
        faces[0].projection(&b[i]).into_iter().for_each(|foot| offer([foot, b[i]]));
    }
    best.0
}

/// The point of a triangle that is closest to `point`.
pub(super) fn on_triangle(point: &Vec3, triangle: &Triangle) -> Vec3 {
    let on_edge = |[from, to]: [Vec3; 2]| {
        [
            *point,
            from + (to - from)
                * fraction((point - from).dot(&(to - from)), (to - from).norm_squared()),
        ]
    };
    let foot = Face::of(triangle).projection(point);
    foot.unwrap_or_else(|| nearest(edges(triangle).into_iter().map(on_edge))[1])
}

/// For triangles that intersect: a point that is on both, up to rounding.
///
/// Where they are nearly flush, rounding can slide the point at which an edge pierces the other's
/// plane far outside the triangle. But the edge then passes as near to one of its edges or lies as
/// near to its face, so the best of all the candidates is always a good one.
pub(super) fn shared_point(a: &Triangle, b: &Triangle) -> Vec3 {
    let piercings = |outline: &Triangle, face: &Triangle| {
        edges(outline).map(|[from, to]| {
            let [start, end] =
                [from, to].map(|corner| volume_3d(&face[0], &face[1], &face[2], &corner));
            let point = (sign(start) != sign(end) && start * end <= 0.0)
                .then(|| from + (to - from) * (start / (start - end)))?;
            Some([point, on_triangle(&point, face)])
        })
    };
    let pierced = piercings(a, b).into_iter().chain(piercings(b, a)).flatten();
    let best = nearest(pierced.chain([[a[0], b[0]]]));
    let size = a.iter().chain(b).map(Vec3::amax).fold(0.0, f64::max);
    if gap_squared(&best) <= (1e-15 * size).powi(2) {
        best[0]
    } else {
        nearest([best, of_triangles(a, b)].into_iter())[0]
    }
}

/// A triangle in its own plane, with its longest edge along the first axis. A normal would lose
/// half its digits on a sliver; these axes are exact for a triangle within rounding of the real one.
struct Face {
    origin: Vec3,
    /// Orthogonal. The first spans the longest edge, and the second reaches the apex's height.
    axes: [Vec3; 2],
    squares: [f64; 2],
    /// How far along the longest edge the apex is, from 0 to 1.
    apex: f64,
}

impl Face {
    fn of(triangle: &Triangle) -> Self {
        let lengths = Vec3::from(edges(triangle).map(|[from, to]| (to - from).norm_squared()));
        let first = lengths.imax();
        let [origin, end, apex] = [0, 1, 2].map(|k| triangle[(first + k) % 3]);
        let (base, square) = (end - origin, lengths[first]);
        let along = (apex - origin).dot(&base) / square;
        let height = apex - origin - base * along;
        let height = height - base * (height.dot(&base) / square);
        Self { origin, axes: [base, height], squares: [square, height.norm_squared()], apex: along }
    }

    /// The orthogonal projection of `point` onto the face, if it has an area and that falls inside.
    fn projection(&self, point: &Vec3) -> Option<Vec3> {
        let [x, y] = [0, 1].map(|k| (point - self.origin).dot(&self.axes[k]) / self.squares[k]);
        let is_inside =
            (0.0..=1.0).contains(&y) && x >= y * self.apex && 1.0 - x >= y * (1.0 - self.apex);
        is_inside.then(|| self.origin + self.axes[0] * x + self.axes[1] * y)
    }
}

fn fraction(along: f64, whole: f64) -> f64 {
    if whole > 0.0 { (along / whole).clamp(0.0, 1.0) } else { 0.0 }
}

fn of_segments([p, p_end]: [Vec3; 2], [q, q_end]: [Vec3; 2]) -> ClosestPoints {
    let (u, v, between) = (p_end - p, q_end - q, q - p);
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
