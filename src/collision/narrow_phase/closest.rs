//! The closest points of two triangles, or of a triangle and a point, in f64.

use fearless_simd::f64x4;

use crate::base::Vec3;
use crate::base::simd::{self, *};
use crate::collision::mesh::Triangle;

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

/// Four points, one per lane. Its arithmetic is not fused, so every instruction set rounds alike.
#[derive(Clone, Copy)]
struct Quad<S: Simd>([f64x4<S>; 3]);

impl<S: Simd> Quad<S> {
    #[inline(always)]
    fn new(simd: S, [a, b, c, d]: [&Vec3; 4]) -> Self {
        Self([
            f64x4::load_array(simd, [a.x, b.x, c.x, d.x]),
            f64x4::load_array(simd, [a.y, b.y, c.y, d.y]),
            f64x4::load_array(simd, [a.z, b.z, c.z, d.z]),
        ])
    }

    /// Where a triangle's edges begin, and their vectors. The last lane repeats the first.
    #[inline(always)]
    fn edges(simd: S, [a, b, c]: &Triangle) -> [Self; 2] {
        let starts = Self::new(simd, [a, b, c, a]);
        [starts, Self::new(simd, [b, c, a, b]).minus(starts)]
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0][lane], self.0[1][lane], self.0[2][lane])
    }

    #[inline(always)]
    fn minus(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }

    #[inline(always)]
    fn plus_times(self, Self([x, y, z]): Self, factor: f64x4<S>) -> Self {
        Self([self.0[0] + x * factor, self.0[1] + y * factor, self.0[2] + z * factor])
    }

    #[inline(always)]
    fn dot(self, Self([x, y, z]): Self) -> f64x4<S> {
        self.0[0] * x + self.0[1] * y + self.0[2] * z
    }

    #[inline(always)]
    fn cross(self, Self([x, y, z]): Self) -> Self {
        let [a, b, c] = self.0;
        Self([b * z - c * y, c * x - a * z, a * y - b * x])
    }

    /// How far along a vector this one's projection is, from 0 to 1.
    #[inline(always)]
    fn fraction_of(self, whole: Self) -> f64x4<S> {
        (self.dot(whole) / whole.dot(whole).max(f64::MIN_POSITIVE)).max(0.0).min(1.0)
    }
}

#[inline(always)]
fn lane_of<S: Simd>(values: f64x4<S>, value: f64) -> usize {
    values.simd_eq(value).to_bitmask().trailing_zeros() as usize % 4
}

/// For triangles that do not cross: the nearest is an edge and an edge, or a corner and a face.
pub(super) fn of_triangles(a: &Triangle, b: &Triangle) -> ClosestPoints {
    let mut best = dispatch!(simd::level(), simd => of_edges(simd, a, b));
    let [p, q] = best;
    // They are the nearest if neither triangle reaches past its own point towards the other.
    let (between, mut gap) = (q - p, gap_squared(&best));
    let past =
        (0..3).map(|k| (a[k] - p).dot(&between).max((q - b[k]).dot(&between))).fold(0.0, f64::max);
    if past * past <= 1e-31 * gap * p.norm_squared().max(q.norm_squared()) {
        return best;
    }
    let faces = [Face::of(a), Face::of(b)];
    for i in 0..3 {
        let feet = [
            faces[1].projection(&a[i]).map(|foot| [a[i], foot]),
            faces[0].projection(&b[i]).map(|foot| [foot, b[i]]),
        ];
        for points in feet.into_iter().flatten() {
            if gap_squared(&points) < gap {
                (best, gap) = (points, gap_squared(&points));
            }
        }
    }
    best
}

#[inline(always)]
fn of_edges<S: Simd>(simd: S, a: &Triangle, b: &Triangle) -> ClosestPoints {
    let [q, v] = Quad::edges(simd, b);
    let (mut on_a, mut on_b, mut least) = (q, q, f64x4::splat(simd, f64::INFINITY));
    for i in 0..3 {
        let (p, u) = (Quad::new(simd, [&a[i]; 4]), Quad::new(simd, [&(a[(i + 1) % 3] - a[i]); 4]));
        // The lines' nearest point, then each segment's nearest to the other's in turn.
        let s = q.minus(p).cross(v).fraction_of(u.cross(v));
        let theirs = q.plus_times(v, p.minus(q).plus_times(u, s).fraction_of(v));
        let ours = p.plus_times(u, theirs.minus(p).fraction_of(u));
        let gap = ours.minus(theirs).dot(ours.minus(theirs));
        let is_nearer = gap.simd_lt(least);
        least = least.min(gap);
        for k in 0..3 {
            (on_a.0[k], on_b.0[k]) =
                (is_nearer.select(ours.0[k], on_a.0[k]), is_nearer.select(theirs.0[k], on_b.0[k]));
        }
    }
    let lane = lane_of(least, least.reduce_min());
    [on_a.lane(lane), on_b.lane(lane)]
}

/// The point of a triangle that is closest to `point`.
pub(super) fn on_triangle(point: &Vec3, triangle: &Triangle) -> Vec3 {
    dispatch!(simd::level(), simd => on_face(simd, point, triangle, &Face::of(triangle)))
}

/// The same, with the triangle's [`Face`] at hand.
#[inline(always)]
pub(super) fn on_face<S: Simd>(simd: S, point: &Vec3, triangle: &Triangle, face: &Face) -> Vec3 {
    let ([starts, edges], to) = (Quad::edges(simd, triangle), Quad::new(simd, [point; 4]));
    let on_edges = starts.plus_times(edges, to.minus(starts).fraction_of(edges));
    let gaps = on_edges.minus(to).dot(on_edges.minus(to));
    face.projection(point).unwrap_or(on_edges.lane(lane_of(gaps, gaps.reduce_min())))
}

/// For triangles that intersect: a point that is on both, up to rounding.
///
/// Where they are nearly flush, rounding can slide the point at which an edge pierces the other's
/// plane far outside the triangle. But the edge then passes as near to one of its edges or lies as
/// near to its face, so the best of all the candidates is always a good one.
pub(crate) fn shared_point(a: &Triangle, b: &Triangle) -> Vec3 {
    let piercings = |outline: &Triangle, face: &Triangle| {
        let Face { origin, axes: [base, height], .. } = Face::of(face);
        edges(outline).map(|[from, to]| {
            let [start, end] = [from, to].map(|corner| (corner - origin).dot(&base.cross(&height)));
            let along = Some(start / (start - end)).filter(|along| (0.0..=1.0).contains(along))?;
            let point = from + (to - from) * along;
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
pub(super) struct Face {
    pub origin: Vec3,
    /// Orthogonal. The first spans the longest edge, and the second reaches the apex's height.
    pub axes: [Vec3; 2],
    inverse_squares: [f64; 2],
    /// How far along the longest edge the apex is, from 0 to 1.
    pub apex: f64,
}

impl Face {
    #[inline(always)]
    pub fn of(&[a, b, c]: &Triangle) -> Self {
        let (ab, bc, ca) = ((b - a).norm_squared(), (c - b).norm_squared(), (a - c).norm_squared());
        let (square, first) = std::hint::select_unpredictable(bc > ab, (bc, 1), (ab, 0));
        let (square, first) =
            std::hint::select_unpredictable(ca > square, (ca, 2), (square, first));
        let corners = [&a, &b, &c, &a, &b];
        let (origin, per_square) = (*corners[first], 1.0 / square);
        let (base, apex) = (corners[first + 1] - origin, corners[first + 2] - origin);
        let along = apex.dot(&base) * per_square;
        let height = apex - base * along;
        let height = height - base * (height.dot(&base) * per_square);
        Self {
            origin,
            axes: [base, height],
            inverse_squares: [per_square, 1.0 / height.norm_squared()],
            apex: along,
        }
    }

    /// The orthogonal projection of `point` onto the face, if it has an area and that falls inside.
    #[inline(always)]
    fn projection(&self, point: &Vec3) -> Option<Vec3> {
        let x = (point - self.origin).dot(&self.axes[0]) * self.inverse_squares[0];
        let y = (point - self.origin).dot(&self.axes[1]) * self.inverse_squares[1];
        let is_inside =
            (0.0..=1.0).contains(&y) & (x >= y * self.apex) & (1.0 - x >= y * (1.0 - self.apex));
        is_inside.then(|| self.origin + self.axes[0] * x + self.axes[1] * y)
    }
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
