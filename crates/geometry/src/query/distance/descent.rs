//! The distance between two surfaces: a branch-and-bound descent of both BVHs, nearest OBBs first,
//! which prunes whatever cannot be nearer than the best pair of triangles so far.

use std::hint::select_unpredictable;

use super::best::ClosestSoFar;
use crate::bvh::axis_extents::{AxisExtents, nearest_face};
use crate::bvh::counts::TestCounts;
use crate::bvh::front::{FrontCache, FrontNode};
use crate::bvh::slot::Slot;
use crate::bvh::transform::RelativeTransforms;
use crate::bvh::tree::LEAF;
use crate::math::simd::*;
use crate::query::context::Context;
use crate::query::convex::gap::DistanceGoal;
use crate::query::pair::MeshPair;
use crate::triangle::distance::ClosestPoints;
use crate::triangle::distance_filter::DistanceFilter;

const ALL: u8 = u8::MAX;
/// The most nodes that are opened at once.
const BATCH: usize = 6;

/// The closest points, if they are within the goal's limit. `cache` is for the same two meshes and
/// has been advanced to this pose. Its front is updated only if `is_near`, after a small motion.
#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    pair: &MeshPair,
    transforms: &RelativeTransforms,
    goal: DistanceGoal,
    cache: &mut FrontCache,
    is_near: bool,
    context: &mut Context,
) -> Option<ClosestPoints> {
    let Context { front_stack: stack, extents, counts, .. } = context;
    let trees = [pair.a.tree(), pair.b.tree()];
    let seen_from = [&transforms.from_a, &transforms.from_b];
    let per_unit = 1.0 / transforms.unit;
    let margin = 4.0 * transforms.from_a.margin;
    let mut best = ClosestSoFar::new(pair, goal, per_unit, margin);
    best.start_from(cache, counts);
    let front = &mut cache.front;
    stack.clear();
    stack.extend(front.is_empty().then_some(FrontNode {
        bound: f32::MIN,
        slots: [0, 0],
        lanes: ALL,
    }));
    stack.extend(front.extract_if(.., |pending| pending.bound <= best.cutoff));
    let extents_cost = AxisExtents::cost(pair);
    let mut measures = 0;
    let mut batch = [FrontNode { bound: 0.0, slots: [0, 0], lanes: ALL }; BATCH];
    while !best.is_final && !stack.is_empty() {
        // The near-ties may be with the best pair or with others, so the axis for the extents comes
        // alternately from the best pair and from the latest.
        if best.work > extents_cost
            && let Some(([a, b], points)) = [best.found.or(best.latest), best.latest][measures % 2]
        {
            // The extents prune nothing until the best pair is one of those that tie.
            if measures % 4 == 0 {
                best.offer([a, nearest_face(pair, &points[0])], 0.0);
            }
            extents.measure(
                pair,
                &points,
                &[pair.a.triangle(a), pair.triangle_of_b(b)],
                measures % 4 != 2,
            );
            (measures, best.work) = (measures + 1, 0);
        }
        // Once there is a distance to prune by, nodes are opened in batches, as in `bvh::descent`.
        let mut size = 0;
        let wanted = if best.cutoff < f32::MAX { BATCH } else { 1 };
        while size < wanted
            && !best.is_final
            && let Some(mut pending) = stack.pop()
        {
            if measures > 0
                && let Some(gap) = extents.bound(pending.slots, best.distance, best.found.is_some())
            {
                pending.bound = (gap * per_unit) as f32;
            } else if pending.bound <= best.cutoff {
                best.work += 1;
                counts.volumes += LANES as u64;
                let slots =
                    [Slot::new(trees[0], pending.slots[0]), Slot::new(trees[1], pending.slots[1])];
                if slots[0].child() & slots[1].child() & LEAF == 0 {
                    (batch[size % BATCH], size) = (pending, size + 1);
                    continue;
                }
                pending.bound = between_leaves(simd, &slots, transforms, &mut best, counts);
            }
            if is_near {
                front.push(pending);
            }
        }
        let mut top = stack.len();
        stack.resize(top + size * LANES + 1, batch[0]);
        for pending in batch[..size].iter().rev() {
            let slots =
                [Slot::new(trees[0], pending.slots[0]), Slot::new(trees[1], pending.slots[1])];
            let open = Slot::to_descend(&slots, &transforms.from_a).unwrap_or(0);
            let number = slots[open].child();
            let node = &trees[open].nodes[number as usize];
            let bounds = slots[1 - open].transformed(simd, seen_from[open]).distances(simd, node)
                * [1.0, transforms.from_a.scale][open];
            let lanes =
                load(simd, &node.half[0]).simd_ge(0.0).to_bitmask() & u64::from(pending.lanes);
            let near = bounds.simd_le(best.cutoff).to_bitmask() & lanes;
            let count = near.count_ones() as usize;
            let places = &mut stack[top..top + LANES + 1];
            for lane in 0..LANES {
                let child = number * LANES as u32 + lane as u32;
                let slots = select_unpredictable(
                    open == 0,
                    [child, pending.slots[1]],
                    [pending.slots[0], child],
                );
                // Its place is the number of others that are farther, so the nearest ends up on top.
                let farther = bounds.simd_gt(bounds[lane]).to_bitmask()
                    | bounds.simd_ge(bounds[lane]).to_bitmask() & ((1 << lane) - 1);
                let place = select_unpredictable(
                    near >> lane & 1 == 1,
                    ((farther & near) as u8).count_ones() as usize,
                    LANES,
                );
                places[place] = FrontNode { bound: bounds[lane], slots, lanes: ALL };
            }
            top += count;
            if is_near {
                let lanes = lanes & !near;
                front.push(FrontNode {
                    bound: least(simd, bounds, lanes),
                    lanes: lanes as u8,
                    ..*pending
                });
                front.truncate(front.len() - usize::from(lanes == 0));
            }
        }
        stack.truncate(top);
    }
    if is_near {
        front.append(stack);
    }
    best.finish(cache)
}

/// The least of some lanes, or a huge number if there are none.
#[inline(always)]
fn least<S: Simd>(simd: S, bounds: f32x8<S>, lanes: u64) -> f32 {
    mask32x8::from_bitmask(simd, lanes).select(bounds, f32x8::splat(simd, f32::MAX)).reduce_min()
}

/// Offers the pairs of triangles that may be nearest, and returns a lower bound on all of them.
#[inline(always)]
fn between_leaves<S: Simd>(
    simd: S,
    slots: &[Slot; 2],
    transforms: &RelativeTransforms,
    best: &mut ClosestSoFar,
    counts: &mut TestCounts,
) -> f32 {
    let a = &best.pair.a.tree().leaves[(slots[0].child() ^ LEAF) as usize];
    let b = &best.pair.b.tree().leaves[(slots[1].child() ^ LEAF) as usize];
    let transform = &transforms.from_a;
    let used_a = a.used(simd);
    let used_b = b.used(simd);
    let of_a = slots[1].transformed(simd, transform).triangle_distances(simd, a);
    let of_b = slots[0].transformed(simd, &transforms.from_b).triangle_distances(simd, b)
        * transform.scale;
    let lanes_a = of_a.simd_le(best.cutoff).to_bitmask() & used_a;
    let lanes_b = of_b.simd_le(best.cutoff).to_bitmask() & used_b;
    counts.volumes += LANES as u64;
    if lanes_a == 0 || lanes_b == 0 {
        return least(simd, of_a, used_a).max(least(simd, of_b, used_b));
    }
    let ours = DistanceFilter::new(Vec3x8::load_three(simd, &a.corners));
    let theirs =
        DistanceFilter::new(transform.triangles(simd, Vec3x8::load_three(simd, &b.corners)));
    let far = f32x8::splat(simd, f32::MAX);
    let of_b = mask32x8::from_bitmask(simd, used_b).select(of_b, far);
    let mut bounds = [[f32::MAX; LANES]; LANES];
    let mut open = 0;
    for i in set_bits(lanes_a) {
        let row = ours.bounds_to(simd, i, &theirs, best.axis).max(of_b);
        row.store_array(&mut bounds[i]);
        open |= (row.simd_le(best.cutoff).to_bitmask() & used_b) << (i * LANES);
        counts.triangles += u64::from(lanes_b.count_ones());
    }
    // The most promising pair first, as it may prune the rest.
    while open != 0 && !best.is_final {
        let flat = bounds.as_flattened();
        let at = set_bits(open).min_by(|&p, &q| flat[p].total_cmp(&flat[q])).unwrap_or(0);
        let i = at / LANES;
        let j = at % LANES;
        let before = best.distance;
        bounds[i][j] = best.offer([a.faces[i], b.faces[j]], bounds[i][j]);
        open &= !(1 << at);
        if best.distance < before {
            let axis = Vec3x8::splat(simd, best.axis);
            let highs = axis.along(&ours.corners).max_element();
            let lows = -(-axis).along(&theirs.corners).max_element();
            for (i, row) in bounds.iter_mut().enumerate() {
                let bound = load(simd, row).max(lows - highs[i]);
                bound.store_array(row);
                open &= !(bound.simd_gt(best.cutoff).to_bitmask() << (i * LANES));
            }
        }
    }
    let mut bound = mask32x8::from_bitmask(simd, used_a & !lanes_a).select(of_a, far);
    for row in &bounds {
        bound = bound.min(load(simd, row));
    }
    bound.reduce_min()
}
