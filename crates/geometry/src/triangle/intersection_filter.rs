//! A conservative f32 filter: tests one triangle against eight, and discards the pairs that are
//! certainly separated.
//!
//! It reads the same determinants as the exact test, but trusts a sign only beyond a bound on its
//! error. With coordinates off by a sixth of the rounding margin and differences up to `size`, a
//! determinant is off by at most 6 · margin · size² from its inputs and 7 · margin · size² from its
//! arithmetic.

use crate::math::simd::*;

const ERROR_FACTOR: f32 = 16.0;

/// Eight triangles with what every test on them needs.
#[derive(Clone, Copy)]
pub(crate) struct IntersectionFilter<S: Simd> {
    corners: [Vec3x8<S>; 3],
    normal: Vec3x8<S>,
    low: Vec3x8<S>,
    high: Vec3x8<S>,
    size: f32x8<S>,
}

impl<S: Simd> IntersectionFilter<S> {
    #[inline(always)]
    pub fn new(simd: S, corners: [Vec3x8<S>; 3], margin: f32) -> Self {
        let [a, b, c] = corners;
        let (low, high) = (a.min(b).min(c), a.max(b).max(c) + Vec3x8::splat(simd, [margin; 3]));
        let normal = (b - a).cross(c - a);
        Self { corners, normal, low, high, size: (high - low).max_element() }
    }

    /// Calls `visit` with the lanes, ours then theirs, of each pair that may intersect, until it
    /// says to stop. Only the triangles in `lanes` take part.
    #[inline(always)]
    pub fn any_pair(
        &self,
        simd: S,
        other: &Self,
        lanes: [u64; 2],
        margin: f32,
        mut visit: impl FnMut(usize, usize) -> bool,
    ) -> bool {
        // All 64 pairs of AABBs first, with no branch: most rows come out empty.
        let mut rows = [0; LANES];
        let mut filled = 0;
        for (i, row) in rows.iter_mut().enumerate() {
            let (low, high) = (self.low.lane(simd, i), self.high.lane(simd, i));
            *row = (low.all_le(other.high) & other.low.all_le(high)).to_bitmask() & lanes[1];
            filled |= u64::from(*row != 0) << i;
        }
        for i in set_bits(filled & lanes[0]) {
            if set_bits(self.may_intersect(simd, i, other, rows[i], margin)).any(|j| visit(i, j)) {
                return true;
            }
        }
        false
    }

    /// Those of `lanes` that triangle `i` may intersect, given that their AABBs overlap.
    #[inline(always)]
    fn may_intersect(&self, simd: S, i: usize, other: &Self, lanes: u64, margin: f32) -> u64 {
        let size = other.size + self.size[i];
        let error_bound = size * size * (ERROR_FACTOR * margin);

        let [a0, a1, a2] = &self.corners;
        let normal = self.normal.lane(simd, i);
        let [a0, a1, a2] = [a0.lane(simd, i), a1.lane(simd, i), a2.lane(simd, i)];
        let [b0, b1, b2] = other.corners;
        let [p0, p1, p2] = [b0 - a0, b1 - a0, b2 - a0];
        let (e1, e2) = (a1 - a0, a2 - a0);
        // Which side of each triangle's plane the other one's corners are on.
        let b_sides = [normal.dot(p0), normal.dot(p1), normal.dot(p2)];
        let base = -other.normal.dot(p0);
        let a_sides = [base, base + other.normal.dot(e1), base + other.normal.dot(e2)];
        let one_side = agreement(&a_sides).max(agreement(&b_sides));
        let lanes = lanes & one_side.simd_le(error_bound).to_bitmask();
        if lanes == 0 {
            return 0;
        }

        // How each edge of this triangle passes each edge of the other: Plücker products about a0.
        let moments = [p0.cross(p1), p1.cross(p2), p2.cross(p0)];
        let first = e1.along(&moments).0;
        let third = (-e2).along(&moments).0;
        let mut second = first;
        for j in 0..3 {
            second[j] = b_sides[(j + 1) % 3] - b_sides[j] - first[j] - third[j];
        }
        // An edge misses if its ends are on one side, or it passes two edges in opposite senses.
        let mut misses = f32x8::splat(simd, f32::MAX);
        for (i, passes) in [first, second, third].iter().enumerate() {
            let next = (i + 1) % 3;
            let of_a = agreement(&[a_sides[i], a_sides[next]]).max(disagreement(passes));
            let passed_by = [first[i], second[i], third[i]];
            let of_b = agreement(&[b_sides[i], b_sides[next]]).max(disagreement(&passed_by));
            misses = misses.min(of_a).min(of_b);
        }
        lanes & misses.simd_le(error_bound).to_bitmask()
    }
}

#[inline(always)]
fn range<S: Simd, const N: usize>(values: &[f32x8<S>; N]) -> (f32x8<S>, f32x8<S>) {
    let (mut low, mut high) = (values[0], values[0]);
    for &value in &values[1..] {
        (low, high) = (low.min(value), high.max(value));
    }
    (low, high)
}

/// By how much all the values have one sign.
#[inline(always)]
fn agreement<S: Simd, const N: usize>(values: &[f32x8<S>; N]) -> f32x8<S> {
    let (low, high) = range(values);
    low.max(-high)
}

/// By how much the values have both signs.
#[inline(always)]
fn disagreement<S: Simd>(values: &[f32x8<S>; 3]) -> f32x8<S> {
    let (low, high) = range(values);
    high.min(-low)
}
