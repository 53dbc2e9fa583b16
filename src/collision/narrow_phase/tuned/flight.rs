//! Simultaneous descent of both BVHs while both meshes translate and turn, earliest pairs first.
//!
//! Each pair of volumes carries the times between which it may be near. There the smaller one's motion
//! is taken as linear, and a volume is enlarged by how far it may stray. The times narrow as the volumes
//! shrink, and so that error falls.

use super::descent::Slot;
use super::lens::Lens;
use super::linear::{Blocks, Flight, Visit};
use super::view::{Overlap, Views};
use crate::base::Vec3;
use crate::base::simd::*;
use crate::collision::mesh::tree::LEAF;
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::continuous::{Course, Instant};
use crate::collision::narrow_phase::traversal::Unwatched;

/// The motion is made linear about a new time once the meshes turn by this much from the old.
const REFRESH_ANGLE: f64 = 0.01;

#[derive(Clone, Copy)]
pub(super) struct Pending {
    slots: [u32; 2],
    span: [f64; 2],
}

/// A short motion needs only the triangles in the lens, widened by that motion. Returns `None`, and
/// visits nothing, if that does not suit.
#[inline(always)]
fn search_lens<S: Simd>(
    simd: S,
    (course, now, views): (&Course, &Instant, &Views),
    span: [f64; 2],
    lens: &mut Lens,
    counts: &mut TestCounts,
    visit: Visit,
) -> Option<()> {
    let (pair, small) = (&now.pair, usize::from(views.from_a.scale < 1.0));
    let flight = Flight::of_sphere(course, now, (small, (Vec3::zeros(), 1.0)), span);
    let (mut wide, travel) = (views.clone(), (flight.travel() / views.unit) as f32);
    wide.from_a.margin += travel;
    wide.from_b.margin += travel * views.from_b.scale;
    match wide.overlap(pair) {
        Overlap::None => return Some(()),
        Overlap::Shallow(caps) if pair.a.is_round && pair.b.is_round => {
            lens.gather(simd, pair, &caps, (counts, Unwatched))?;
        }
        _ => return None,
    }
    let (linear, mut limit) = (flight.seen_from(0, now, views), span[1]);
    for second in (0..lens.b.count).step_by(LANES) {
        for first in (0..lens.a.count).step_by(LANES) {
            let (a, b) = (lens.a.block(simd, first), lens.b.block(simd, second));
            let faces = [&lens.a.faces[first..], &lens.b.faces[second..]];
            let blocks = Blocks { corners: [a.0, b.0], faces, lanes: [a.1, b.1] };
            blocks.visit(simd, (&flight, &linear, now, views), &mut limit, counts, visit);
        }
    }
    Some(())
}

#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    course: &Course,
    span: [f64; 2],
    (stack, lens): (&mut Vec<Pending>, &mut Lens),
    counts: &mut TestCounts,
    visit: Visit,
) {
    let (mut now, mut limit) = (course.at((span[0] + span[1]) / 2.0), span[1]);
    let (trees, mut views) =
        ([&now.pair.a.tree, &now.pair.b.tree], Views::at_any_distance(&now.pair));
    counts.volumes += 1;
    if search_lens(simd, (course, &now, &views), span, lens, counts, visit).is_some() {
        return;
    }
    stack.clear();
    stack.push(Pending { slots: [0, 0], span });
    while let Some(Pending { slots: numbers, span: [from, to] }) = stack.pop() {
        if from > limit {
            continue;
        }
        let span = [from, to.min(limit)];
        let offset = ((span[0] + span[1]) / 2.0 - now.time).abs();
        if offset * course.total_angle() > REFRESH_ANGLE && offset > (span[1] - span[0]) / 4.0 {
            now = course.at((span[0] + span[1]) / 2.0);
            views = Views::at_any_distance(&now.pair);
        }
        let slots = [Slot::new(trees[0], numbers[0]), Slot::new(trees[1], numbers[1])];
        let flight = Flight::of(course, &now, &slots, span);
        counts.volumes += LANES as u64;
        if let Some(open) = Slot::to_descend(&slots, &views.from_a) {
            let (number, linear) = (slots[open].child(), flight.seen_from(open, &now, &views));
            let other = slots[1 - open].transformed(simd, [&views.from_a, &views.from_b][open]);
            let (node, motion) =
                (&trees[open].nodes[number as usize], Wide::splat(simd, linear.motion));
            let [first, last] = linear.start(simd, other).meeting_times(simd, node, motion);
            let before = stack.len();
            for lane in set_bits(first.max(0.0).simd_le(last.min(1.0)).to_bitmask()) {
                let mut slots = numbers;
                slots[open] = number * LANES as u32 + lane as u32;
                stack.push(Pending {
                    slots,
                    span: [flight.time(first[lane]), flight.time(last[lane])],
                });
            }
            stack[before..].sort_unstable_by(|a, b| b.span[0].total_cmp(&a.span[0]));
            continue;
        }

        let [a, b] = [0, 1].map(|side| &trees[side].leaves[(slots[side].child() ^ LEAF) as usize]);
        let linear = flight.seen_from(0, &now, &views);
        let (view, motion) = (&views.from_a, Wide::splat(simd, linear.motion));
        let lanes_a = linear
            .start(simd, slots[1].transformed(simd, view))
            .triangles_met(simd, a, motion, 1.0);
        if lanes_a == 0 {
            continue;
        }
        let reverse = flight.seen_from(1, &now, &views);
        let lanes_b = reverse.start(simd, slots[0].transformed(simd, &views.from_b)).triangles_met(
            simd,
            b,
            Wide::splat(simd, reverse.motion),
            1.0,
        );
        if lanes_b == 0 {
            continue;
        }
        let corners = [Wide::load_three(simd, &a.corners), Wide::load_three(simd, &b.corners)];
        let blocks = Blocks { corners, faces: [&a.faces, &b.faces], lanes: [lanes_a, lanes_b] };
        blocks.visit(simd, (&flight, &linear, &now, &views), &mut limit, counts, visit);
    }
}
