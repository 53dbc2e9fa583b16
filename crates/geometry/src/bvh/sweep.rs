//! Simultaneous descent of both BVHs while one mesh is translated, earliest pairs first.

use super::counts::TestCounts;
use super::pair::SurfacePair;
use super::slot::Slot;
use super::transform::RelativeTransforms;
use super::tree::LEAF;
use crate::math::Vec3;
use crate::math::simd::*;
use crate::triangle::sweep_filter::entry_times;

#[inline(always)]
pub(crate) fn search<S: Simd>(
    simd: S,
    pair: &SurfacePair,
    motion: &Vec3,
    stack: &mut Vec<(f32, [u32; 2])>,
    counts: &mut TestCounts,
    visit: &mut dyn FnMut([u32; 2]) -> f64,
) {
    let transforms = RelativeTransforms::at_any_distance(pair);
    let trees = [&pair.a.tree, &pair.b.tree];
    let seen_from = [&transforms.from_a, &transforms.from_b];
    let transform = &transforms.from_a;
    // The other mesh's translation, in each mesh's unit frame.
    let forwards = Vec3x8::splat(simd, (motion / transforms.unit).cast::<f32>().into());
    let backwards = transforms.from_b.direction(simd, forwards) * -transforms.from_b.scale;
    let motions = [forwards, backwards];
    let mut limit = 1f32;
    stack.clear();
    stack.push((0.0, [0, 0]));
    while let Some((time, numbers)) = stack.pop() {
        if time > limit {
            continue;
        }
        let slots = [Slot::new(trees[0], numbers[0]), Slot::new(trees[1], numbers[1])];
        counts.volumes += LANES as u64;
        if let Some(open) = Slot::to_descend(&slots, transform) {
            let number = slots[open].child();
            let other = slots[1 - open].transformed(simd, seen_from[open]);
            let [first, last] =
                other.overlap_times(simd, &trees[open].nodes[number as usize], motions[open]);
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
        let lanes_a =
            slots[1].transformed(simd, transform).triangles_swept(simd, a, forwards, limit);
        if lanes_a == 0 {
            continue;
        }
        let lanes_b = slots[0]
            .transformed(simd, &transforms.from_b)
            .triangles_swept(simd, b, backwards, limit);
        if lanes_b == 0 {
            continue;
        }
        let moving = transform.triangles(simd, Vec3x8::load_three(simd, &b.corners));
        for i in set_bits(lanes_a) {
            counts.triangles += u64::from(lanes_b.count_ones());
            let fixed = Vec3x8::pick_three(simd, &a.corners, i);
            let (times, lanes) = entry_times(
                simd,
                &fixed,
                &moving,
                forwards,
                None,
                [transform.margin, limit],
                lanes_b,
            );
            for j in set_bits(lanes) {
                if times[j] <= limit {
                    limit = (visit([a.faces[i], b.faces[j]]) as f32).next_up();
                }
            }
        }
    }
}

/// A pair of slots, and the time interval in which their OBBs may be near each other.
#[derive(Clone, Copy)]
pub(crate) struct TimedPair {
    pub slots: [u32; 2],
    pub span: [f64; 2],
}
