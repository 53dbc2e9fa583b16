//! The closest points of two triangles, or of a triangle and a point, in f64.

use fearless_simd::f64x4;

use super::frame::TriangleFrame;
use super::piercing::piercings;
use crate::math::simd::{self, *};
use crate::math::{Triangle, Vec3};

/// The closest point of each of two shapes.
pub type ClosestPoints = [Vec3; 2];

pub fn gap_squared([a, b]: &ClosestPoints) -> f64 {
    (a - b).norm_squared()
}

fn nearest(candidates: impl Iterator<Item = ClosestPoints>) -> ClosestPoints {
    let scored = candidates.map(|points| (points, gap_squared(&points)));
    scored
        .reduce(|best, next| if next.1 < best.1 { next } else { best })
        .expect("there is a candidate")
        .0
}

/// Four points, one per lane. Its arithmetic is not fused, so every instruction set rounds alike.
#[derive(Clone, Copy)]
struct Vec3x4<S: Simd>([f64x4<S>; 3]);

impl<S: Simd> Vec3x4<S> {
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
        [starts, Self::new(simd, [b, c, a, b]) - starts]
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0][lane], self.0[1][lane], self.0[2][lane])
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

impl<S: Simd> std::ops::Sub for Vec3x4<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

#[inline(always)]
fn lane_of<S: Simd>(values: f64x4<S>, value: f64) -> usize {
    values.simd_eq(value).to_bitmask().trailing_zeros() as usize % 4
}

/// For triangles that do not cross: the nearest is an edge and an edge, or a corner and a face.
pub fn of_triangles(a: &Triangle, b: &Triangle) -> ClosestPoints {
    let mut best = dispatch!(simd::level(), simd => of_edges(simd, a, b));
    let [p, q] = best;
    // These points are the closest if neither triangle reaches past its own point towards the other.
    let between = q - p;
    let mut gap = gap_squared(&best);
    let past =
        (0..3).map(|k| (a[k] - p).dot(&between).max((q - b[k]).dot(&between))).fold(0.0, f64::max);
    if past * past <= 1e-31 * gap * p.norm_squared().max(q.norm_squared()) {
        return best;
    }
    let faces = [TriangleFrame::of(a), TriangleFrame::of(b)];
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
    let [q, v] = Vec3x4::edges(simd, b);
    let mut on_a = q;
    let mut on_b = q;
    let mut least = f64x4::splat(simd, f64::INFINITY);
    for i in 0..3 {
        let p = Vec3x4::new(simd, [&a[i]; 4]);
        let u = Vec3x4::new(simd, [&(a[(i + 1) % 3] - a[i]); 4]);
        // The lines' nearest point, then each segment's nearest to the other's in turn.
        let s = (q - p).cross(v).fraction_of(u.cross(v));
        let theirs = q.plus_times(v, (p - q).plus_times(u, s).fraction_of(v));
        let ours = p.plus_times(u, (theirs - p).fraction_of(u));
        let gap = (ours - theirs).dot(ours - theirs);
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
pub(crate) fn on_triangle(point: &Vec3, triangle: &Triangle) -> Vec3 {
    dispatch!(simd::level(), simd => on_face(simd, point, triangle, &TriangleFrame::of(triangle)))
}

/// Like [`on_triangle`], with the triangle's [`TriangleFrame`] at hand.
#[inline(always)]
pub(crate) fn on_face<S: Simd>(
    simd: S,
    point: &Vec3,
    triangle: &Triangle,
    face: &TriangleFrame,
) -> Vec3 {
    let [starts, edges] = Vec3x4::edges(simd, triangle);
    let to = Vec3x4::new(simd, [point; 4]);
    let on_edges = starts.plus_times(edges, (to - starts).fraction_of(edges));
    let gaps = (on_edges - to).dot(on_edges - to);
    face.projection(point).unwrap_or(on_edges.lane(lane_of(gaps, gaps.reduce_min())))
}

/// For triangles that intersect: a point that is on both, up to rounding.
///
/// Where they are nearly flush, rounding can slide the point at which an edge pierces the other's
/// plane far outside the triangle. But the edge then passes as near to one of its edges or lies as
/// near to its face, so the best of all the candidates is always a good one.
pub(crate) fn shared_point<'a>(a: &'a Triangle, b: &'a Triangle) -> Vec3 {
    let candidates = |(outline, face): (&'a Triangle, &'a Triangle)| {
        let TriangleFrame { origin, axes: [base, height], .. } = TriangleFrame::of(face);
        let heights = outline.map(|corner| (corner - origin).dot(&base.cross(&height)));
        piercings(outline, heights).map(move |point| [point, on_triangle(&point, face)])
    };
    let pierced = [(a, b), (b, a)].into_iter().flat_map(candidates);
    let best = nearest(pierced.chain([[a[0], b[0]]]));
    let size = a.iter().chain(b).map(Vec3::amax).fold(0.0, f64::max);
    if gap_squared(&best) <= (1e-15 * size).powi(2) {
        best[0]
    } else {
        nearest([best, of_triangles(a, b)].into_iter())[0]
    }
}
