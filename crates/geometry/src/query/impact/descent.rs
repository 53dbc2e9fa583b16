//! Simultaneous descent of both BVHs while both meshes translate and rotate, earliest pairs first.
//!
//! Each pair of volumes carries the time interval in which they may be near each other. Over that
//! interval the smaller volume's motion is linearised, and a volume is enlarged by the error bound.
//! The intervals narrow as the volumes shrink, so the error bound falls too.

use super::linearized::{LinearizedMotion, LinearizedSpan, SpanVisitor, TriangleBlocks};
use super::relative_motion::{MotionState, RelativeMotion};
use crate::bvh::buffers::Traverser;
use crate::bvh::counts::TestCounts;
use crate::bvh::lens::Lens;
use crate::bvh::recording::Unobserved;
use crate::bvh::slot::{Slot, TimedPair};
use crate::bvh::transform::{BoundsOverlap, RelativeTransforms};
use crate::bvh::tree::LEAF;
use crate::math::Vec3;
use crate::math::simd::*;
use crate::query::context::Context;

/// The motion is linearised about a new time once the meshes have rotated by this many radians.
const REFRESH_ANGLE: f64 = 0.01;

/// A short motion needs only the triangles in the lens, widened by that motion. Returns `None`, and
/// visits nothing, unless the meshes are round, the overlap is shallow and the lens is small.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they are unrelated")]
fn search_lens<S: Simd>(
    simd: S,
    relative: &RelativeMotion,
    now: &MotionState,
    transforms: &RelativeTransforms,
    span: [f64; 2],
    lens: &mut Lens,
    counts: &mut TestCounts,
    visit: SpanVisitor,
) -> Option<()> {
    let pair = &now.pair;
    let small = usize::from(transforms.from_a.scale < 1.0);
    let linearized = LinearizedMotion::of_sphere(relative, now, small, (Vec3::zeros(), 1.0), span);
    let mut wide = transforms.clone();
    let travel = (linearized.travel() / transforms.unit) as f32;
    wide.from_a.margin += travel;
    wide.from_b.margin += travel * transforms.from_b.scale;
    match wide.overlap(pair) {
        BoundsOverlap::None => return Some(()),
        BoundsOverlap::Shallow(caps) if pair.a.is_round && pair.b.is_round => {
            lens.gather(simd, &pair.trees(), &caps, counts, Unobserved)?;
        }
        _ => return None,
    }
    let unit_motion = linearized.seen_from(0, now, transforms);
    let mut limit = span[1];
    for second in (0..lens.b.count).step_by(LANES) {
        for first in (0..lens.a.count).step_by(LANES) {
            let (a, b) = (lens.a.block(simd, first), lens.b.block(simd, second));
            let faces = [&lens.a.faces[first..], &lens.b.faces[second..]];
            let blocks = TriangleBlocks { corners: [a.0, b.0], faces, lanes: [a.1, b.1] };
            blocks.visit(
                simd,
                &LinearizedSpan {
                    linearized: &linearized,
                    unit_motion: &unit_motion,
                    now,
                    transforms,
                },
                &mut limit,
                counts,
                visit,
            );
        }
    }
    Some(())
}

/// Once the context's count of volume tests passes `checkpoint`, it tries to rule out the whole motion at
/// once, and returns true if that succeeds. Otherwise it goes on, and clears the checkpoint.
#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    relative: &RelativeMotion,
    span: [f64; 2],
    checkpoint: &mut u64,
    context: &mut Context,
    visit: SpanVisitor,
) -> bool {
    let Context { traverser: Traverser { timed_pairs: stack, lens, .. }, counts, .. } = context;
    let lens = lens.get_or_insert_default();
    let mut now = relative.at((span[0] + span[1]) / 2.0);
    let mut limit = span[1];
    let trees = [now.pair.a.tree(), now.pair.b.tree()];
    let mut transforms = RelativeTransforms::at_any_distance(&now.pair);
    counts.volumes += 1;
    if search_lens(simd, relative, &now, &transforms, span, lens, counts, visit).is_some() {
        return false;
    }
    stack.clear();
    stack.push(TimedPair { slots: [0, 0], span });
    while let Some(TimedPair { slots: numbers, span: [from, to] }) = stack.pop() {
        if from > limit {
            continue;
        } else if counts.volumes > *checkpoint {
            *checkpoint = u64::MAX;
            if relative.are_profiles_apart() {
                return true;
            }
        }
        let span = [from, to.min(limit)];
        let offset = ((span[0] + span[1]) / 2.0 - now.time).abs();
        if offset * relative.total_angle() > REFRESH_ANGLE && offset > (span[1] - span[0]) / 4.0 {
            now = relative.at((span[0] + span[1]) / 2.0);
            transforms = RelativeTransforms::at_any_distance(&now.pair);
        }
        let slots = [Slot::new(trees[0], numbers[0]), Slot::new(trees[1], numbers[1])];
        let linearized = LinearizedMotion::of(relative, &now, &slots, span);
        counts.volumes += LANES as u64;
        if let Some(open) = Slot::to_descend(&slots, &transforms.from_a) {
            let number = slots[open].child();
            let unit_motion = linearized.seen_from(open, &now, &transforms);
            let other =
                slots[1 - open].transformed(simd, [&transforms.from_a, &transforms.from_b][open]);
            let node = &trees[open].nodes[number as usize];
            let motion = Vec3x8::splat(simd, unit_motion.motion);
            let [first, last] = unit_motion.start(simd, other).overlap_times(simd, node, motion);
            let before = stack.len();
            for lane in set_bits(first.max(0.0).simd_le(last.min(1.0)).to_bitmask()) {
                let mut slots = numbers;
                slots[open] = number * LANES as u32 + lane as u32;
                stack.push(TimedPair {
                    slots,
                    span: [linearized.time(first[lane]), linearized.time(last[lane])],
                });
            }
            stack[before..].sort_unstable_by(|a, b| b.span[0].total_cmp(&a.span[0]));
            continue;
        }

        let [a, b] = [0, 1].map(|side| &trees[side].leaves[(slots[side].child() ^ LEAF) as usize]);
        let unit_motion = linearized.seen_from(0, &now, &transforms);
        let transform = &transforms.from_a;
        let motion = Vec3x8::splat(simd, unit_motion.motion);
        let lanes_a = unit_motion
            .start(simd, slots[1].transformed(simd, transform))
            .triangles_swept(simd, a, motion, 1.0);
        if lanes_a == 0 {
            continue;
        }
        let reverse = linearized.seen_from(1, &now, &transforms);
        let lanes_b = reverse
            .start(simd, slots[0].transformed(simd, &transforms.from_b))
            .triangles_swept(simd, b, Vec3x8::splat(simd, reverse.motion), 1.0);
        if lanes_b == 0 {
            continue;
        }
        let corners = [Vec3x8::load_three(simd, &a.corners), Vec3x8::load_three(simd, &b.corners)];
        let blocks =
            TriangleBlocks { corners, faces: [&a.faces, &b.faces], lanes: [lanes_a, lanes_b] };
        blocks.visit(
            simd,
            &LinearizedSpan {
                linearized: &linearized,
                unit_motion: &unit_motion,
                now: &now,
                transforms: &transforms,
            },
            &mut limit,
            counts,
            visit,
        );
    }
    false
}
