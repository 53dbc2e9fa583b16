//! Simultaneous descent of both BVHs while one mesh is translated, earliest pairs first.

use super::descent::Slot;
use super::view::Views;
use crate::base::Vec3;
use crate::base::simd::*;
use crate::collision::mesh::ray::slab;
use crate::collision::mesh::tree::LEAF;
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::pair::MeshPair;

#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    pair: &MeshPair,
    motion: &Vec3,
    stack: &mut Vec<(f32, [u32; 2])>,
    counts: &mut TestCounts,
    visit: &mut dyn FnMut([u32; 2]) -> f64,
) {
    let views = Views::at_any_distance(pair);
    let (trees, seen_from) = ([&pair.a.tree, &pair.b.tree], [&views.from_a, &views.from_b]);
    let view = &views.from_a;
    // Of the other mesh, in each one's unit frame.
    let forwards = Wide::splat(simd, (motion / views.unit).cast::<f32>().into());
    let backwards = views.from_b.direction(simd, forwards).times(-views.from_b.scale);
    let (motions, mut limit) = ([forwards, backwards], 1f32);
    stack.clear();
    stack.push((0.0, [0, 0]));
    while let Some((time, numbers)) = stack.pop() {
        if time > limit {
            continue;
        }
        let slots = [Slot::new(trees[0], numbers[0]), Slot::new(trees[1], numbers[1])];
        counts.volumes += LANES as u64;
        if let Some(open) = Slot::to_descend(&slots, view) {
            let number = slots[open].child();
            let other = slots[1 - open].transformed(simd, seen_from[open]);
            let [first, last] =
                other.meeting_times(simd, &trees[open].nodes[number as usize], motions[open]);
            let before = stack.len();
            for lane in set_bits(first.max(0.0).simd_le(last.min(limit)).to_bitmask()) {
                let mut next = numbers;
                next[open] = number * LANES as u32 + lane as u32;
                stack.push((first[lane], next));
            }
            stack[before..].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            continue;
        }

        let [a, b] = [0, 1].map(|side| &trees[side].leaves[(slots[side].child() ^ LEAF) as usize]);
        let lanes_a = slots[1].transformed(simd, view).triangles_met(simd, a, forwards, limit);
        if lanes_a == 0 {
            continue;
        }
        let lanes_b =
            slots[0].transformed(simd, &views.from_b).triangles_met(simd, b, backwards, limit);
        if lanes_b == 0 {
            continue;
        }
        let moving = view.triangles(simd, Wide::load_three(simd, &b.corners));
        for i in set_bits(lanes_a) {
            counts.triangles += u64::from(lanes_b.count_ones());
            let fixed = Wide::pick_three(simd, &a.corners, i);
            let (times, lanes) =
                meetings(simd, &fixed, &moving, (forwards, None), [view.margin, limit], lanes_b);
            for j in set_bits(lanes) {
                if times[j] <= limit {
                    limit = (visit([a.faces[i], b.faces[j]]) as f32).next_up();
                }
            }
        }
    }
}

/// The earliest time at which each of eight moving triangles may meet a fixed one, and which of
/// `lanes` may do so by `limit`. It is the separating axis test, on any axes that rounding gives.
/// They may also stray within a disc, which is given as its axis times its radius.
#[inline(always)]
pub(super) fn meetings<S: Simd>(
    simd: S,
    fixed: &[Wide<S>; 3],
    moving: &[Wide<S>; 3],
    (motion, disc): (Wide<S>, Option<Wide<S>>),
    [margin, limit]: [f32; 2],
    mut lanes: u64,
) -> (f32x8<S>, u64) {
    let (u, v) = (fixed[1].minus(fixed[0]), fixed[2].minus(fixed[0]));
    let theirs = [moving[0].minus(fixed[0]), moving[1].minus(fixed[0]), moving[2].minus(fixed[0])];
    let edges =
        [theirs[1].minus(theirs[0]), theirs[2].minus(theirs[1]), theirs[0].minus(theirs[2])];
    let between = theirs[0].plus(theirs[1]).plus(theirs[2]).minus(u).minus(v);
    let (mut first, mut last) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, limit));
    for stage in 0..4 {
        let edge = [u, u, v, v.minus(u)][stage];
        let axes = match stage {
            0 => [u.cross(v), edges[0].cross(edges[1]), between],
            _ => [edge.cross(edges[0]), edge.cross(edges[1]), edge.cross(edges[2])],
        };
        for axis in axes {
            let ([a, b, c], d, e, [x, y, z]) =
                (axis.along(&theirs).0, axis.dot(u), axis.dot(v), axis.abs().0);
            let low = d.min(e).min(0.0) - a.max(b).max(c);
            let high = d.max(e).max(0.0) - a.min(b).min(c);
            // The constant keeps an axis too short for `slab` from ruling anything out.
            let mut half = (high - low) * 0.5 + (x + y + z) * margin + 1e-19;
            if let Some(disc) = disc {
                let [x, y, z] = axis.cross(disc).abs().0;
                half += x + y + z;
            }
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
