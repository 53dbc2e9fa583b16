//! A conservative f32 filter: when one triangle may hit each of eight that move linearly.

use crate::math::simd::*;

/// The earliest time at which each of eight moving triangles may hit a fixed one, and which of
/// `lanes` may do so by `limit`. It is the swept separating axis test, valid however the axes round.
/// Their motion may have an error within a disc, which is given as its axis times its radius.
#[inline(always)]
pub(crate) fn entry_times<S: Simd>(
    simd: S,
    fixed: &[Vec3x8<S>; 3],
    moving: &[Vec3x8<S>; 3],
    motion: Vec3x8<S>,
    disc: Vec3x8<S>,
    [margin, limit]: [f32; 2],
    mut lanes: u64,
) -> (f32x8<S>, u64) {
    let (u, v) = (fixed[1] - fixed[0], fixed[2] - fixed[0]);
    let theirs = [moving[0] - fixed[0], moving[1] - fixed[0], moving[2] - fixed[0]];
    let edges = [theirs[1] - theirs[0], theirs[2] - theirs[1], theirs[0] - theirs[2]];
    let between = theirs[0] + theirs[1] + theirs[2] - u - v;
    let (mut first, mut last) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, limit));
    for stage in 0..4 {
        let edge = [u, u, v, v - u][stage];
        let axes = match stage {
            0 => [u.cross(v), edges[0].cross(edges[1]), between],
            _ => [edge.cross(edges[0]), edge.cross(edges[1]), edge.cross(edges[2])],
        };
        for axis in axes {
            let [a, b, c] = axis.along(&theirs).0;
            let d = axis.dot(u);
            let e = axis.dot(v);
            let [x, y, z] = axis.abs().0;
            let low = d.min(e).min(0.0) - a.max(b).max(c);
            let high = d.max(e).max(0.0) - a.min(b).min(c);
            // The constant keeps an axis too short for `slab` from ruling anything out.
            let mut half = (high - low) * 0.5 + (x + y + z) * margin + 1e-19;
            let [x, y, z] = axis.cross(disc).abs().0;
            half += x + y + z;
            let [enter, leave] = slab((low + high) * 0.5, half, axis.dot(motion));
            (first, last) = (first.max(enter), last.min(leave));
        }
        lanes &= first.simd_le(last).to_bitmask();
        if lanes == 0 {
            break;
        }
    }
    (first, lanes)
}
