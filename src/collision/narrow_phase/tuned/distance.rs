//! The distance between two meshes that do not intersect: a branch-and-bound descent of both BVHs,
//! nearest OBBs first, which prunes whatever cannot be nearer than the best pair of triangles so
//! far.

use super::descent::Slot;
use super::view::Views;
use crate::base::simd::*;
use crate::collision::mesh::tree::{LEAF, Leaf};
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::closest::{self, ClosestPoints};
use crate::collision::narrow_phase::pair::MeshPair;

/// The closest points, if they are within `limit`. With `any`, the first points found that are.
#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    pair: &MeshPair,
    limit: f64,
    any: bool,
    stack: &mut Vec<(f32, [u32; 2])>,
    counts: &mut TestCounts,
) -> Option<ClosestPoints> {
    let views = Views::at_any_distance(pair);
    let (trees, seen_from) = ([&pair.a.tree, &pair.b.tree], [&views.from_a, &views.from_b]);
    let view = &views.from_a;
    // Bounds are in the first mesh's unit frame. One at or below `cutoff` may hide a nearer pair.
    let cutoff_for = |distance: f64| (distance / views.unit) as f32 + 4.0 * view.margin;
    let (mut best, mut min_distance, mut cutoff) = (None, limit, cutoff_for(limit));
    // Near the answer, the line between the best points so far is the best separating axis.
    let mut best_axis = [0.0; 3];
    stack.clear();
    stack.push((0.0, [0, 0]));
    while let Some((bound, numbers)) = stack.pop() {
        if bound > cutoff {
            continue;
        }
        let slots = [Slot::new(trees[0], numbers[0]), Slot::new(trees[1], numbers[1])];
        if let Some(open) = Slot::to_descend(&slots, view) {
            let number = slots[open].child();
            let node = &trees[open].nodes[number as usize];
            let bounds = slots[1 - open].transformed(simd, seen_from[open]).distances(simd, node)
                * [1.0, view.scale][open];
            counts.volumes += LANES as u64;
            let (first, used) = (stack.len(), load(simd, &node.half[0]).simd_ge(0.0));
            for lane in set_bits((bounds.simd_le(cutoff) & used).to_bitmask()) {
                let mut next = numbers;
                next[open] = number * LANES as u32 + lane as u32;
                stack.push((bounds[lane], next));
            }
            stack[first..].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            continue;
        }

        let [a, b] = [0, 1].map(|side| &trees[side].leaves[(slots[side].child() ^ LEAF) as usize]);
        let (moved, lanes_b) =
            (view.triangles(simd, Wide::load_three(simd, &b.corners)), b.used(simd));
        let lanes_a = slots[1]
            .transformed(simd, view)
            .triangle_distances(simd, a)
            .simd_le(cutoff)
            .to_bitmask()
            & a.used(simd);
        counts.volumes += LANES as u64;
        let (mut bounds, mut open) = ([f32::MAX; LANES * LANES], 0);
        for i in set_bits(lanes_a) {
            let row = bounds_between(simd, a, i, &moved, best_axis);
            row.store_slice(&mut bounds[i * LANES..][..LANES]);
            open |= (row.simd_le(cutoff).to_bitmask() & lanes_b) << (i * LANES);
            counts.triangles += u64::from(lanes_b.count_ones());
        }
        // The most promising pair first, as it may close the rest.
        while let Some(at) = set_bits(open)
            .min_by(|&p, &q| bounds[p].total_cmp(&bounds[q]))
            .filter(|&at| bounds[at] <= cutoff)
        {
            open &= !(1 << at);
            let triangles =
                (pair.a.triangle(a.faces[at / LANES]), pair.triangle_of_b(b.faces[at % LANES]));
            let points = closest::of_triangles(&triangles.0, &triangles.1);
            let distance = closest::gap_squared(&points).sqrt();
            if distance > min_distance {
                continue;
            }
            (best, min_distance, cutoff) = (Some(points), distance, cutoff_for(distance));
            best_axis =
                (points[1] - points[0]).try_normalize(0.0).unwrap_or_default().cast::<f32>().into();
            if any {
                return best;
            }
            for i in 0..LANES {
                if open >> (i * LANES) & 0xFF != 0 {
                    let closed = bounds_between(simd, a, i, &moved, best_axis).simd_gt(cutoff);
                    open &= !(closed.to_bitmask() << (i * LANES));
                }
            }
        }
    }
    best
}

/// Lower bounds on the distance from triangle `i` of a leaf to eight others: the widest of their
/// gaps along the line between their centroids, their two normals, and `best_axis`.
#[inline(always)]
fn bounds_between<S: Simd>(
    simd: S,
    leaf: &Leaf,
    i: usize,
    others: &[Wide<S>; 3],
    best_axis: [f32; 3],
) -> f32x8<S> {
    let [origin, second, third] = Wide::pick_three(simd, &leaf.corners, i);
    let (u, v) = (second.minus(origin), third.minus(origin));
    let theirs = [others[0].minus(origin), others[1].minus(origin), others[2].minus(origin)];
    let between = theirs[0].plus(theirs[1]).plus(theirs[2]).minus(u).minus(v);
    let their_normal = theirs[1].minus(theirs[0]).cross(theirs[2].minus(theirs[0]));
    let mut bound = f32x8::splat(simd, 0.0);
    for axis in [between, u.cross(v), their_normal, Wide::splat(simd, best_axis)] {
        let axis = axis.normalized();
        let ([a, b, c], d, e) = (axis.along(&theirs).0, axis.dot(u), axis.dot(v));
        bound =
            bound.max(a.min(b).min(c) - d.max(e).max(0.0)).max(d.min(e).min(0.0) - a.max(b).max(c));
    }
    bound
}
