//! A conservative f32 filter: lower bounds on the distance from one triangle to eight.

use crate::math::simd::*;

/// Eight triangles, with their normals and how far each reaches along and against its own.
pub(crate) struct DistanceFilter<S: Simd> {
    pub corners: [Vec3x8<S>; 3],
    normal: Vec3x8<S>,
    range: [f32x8<S>; 2],
}

impl<S: Simd> DistanceFilter<S> {
    #[inline(always)]
    pub fn new(corners @ [a, b, c]: [Vec3x8<S>; 3]) -> Self {
        let normal = (b - a).cross(c - a).normalized();
        Self { corners, normal, range: range(normal, &corners) }
    }

    /// Lower bounds on the distance from triangle `i` to eight others: the widest of their gaps
    /// along the line between their centroids, their two normals, and `best_axis`.
    #[inline(always)]
    pub fn bounds_to(&self, simd: S, i: usize, others: &Self, best_axis: [f32; 3]) -> f32x8<S> {
        let [a, b, c] = &self.corners;
        let [d, e, f] = others.corners;
        let ours = [a.lane(simd, i), b.lane(simd, i), c.lane(simd, i)];
        let own_range =
            [f32x8::splat(simd, self.range[0][i]), f32x8::splat(simd, self.range[1][i])];
        let mut bound = gap(own_range, range(self.normal.lane(simd, i), &others.corners))
            .max(gap(range(others.normal, &ours), others.range));
        let between = (d + e + f - (ours[0] + ours[1] + ours[2])).normalized();
        for axis in [between, Vec3x8::splat(simd, best_axis)] {
            bound = bound.max(range(axis, &others.corners)[0] - range(axis, &ours)[1]);
        }
        bound
    }
}

#[inline(always)]
fn range<S: Simd>(axis: Vec3x8<S>, corners: &[Vec3x8<S>; 3]) -> [f32x8<S>; 2] {
    let [a, b, c] = axis.along(corners).0;
    [a.min(b).min(c), a.max(b).max(c)]
}

#[inline(always)]
fn gap<S: Simd>(a: [f32x8<S>; 2], b: [f32x8<S>; 2]) -> f32x8<S> {
    (b[0] - a[1]).max(a[0] - b[1])
}
