//! Simultaneous descent of both BVHs while both meshes translate and turn, earliest pairs first.
//!
//! Each pair of volumes carries the times between which it may be near. There the smaller one's motion
//! is taken as linear, and a volume is enlarged by how far it may stray. The times narrow as the volumes
//! shrink, and so that error falls.

use super::descent::{Slot, TransformedObb};
use super::sweep::meetings;
use super::view::Views;
use crate::base::Vec3;
use crate::base::simd::*;
use crate::collision::mesh::tree::LEAF;
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::continuous::{Course, Instant, Stray};

/// The motion is made linear about a new time once the meshes turn by this much from the old.
const REFRESH_ANGLE: f64 = 0.01;

#[derive(Clone, Copy)]
pub(super) struct Pending {
    slots: [u32; 2],
    span: [f64; 2],
}

/// Takes two faces and the times between which they may meet. Returns the last time still of interest.
pub(in super::super) type Visit<'a> = &'a mut dyn FnMut([u32; 2], [f64; 2]) -> f64;

/// The other mesh's motion over a span of time, in one mesh's unit frame.
#[derive(Clone, Copy)]
struct Linear {
    /// From where it is in the views to where it starts, and from there to where it ends.
    back: [f32; 3],
    motion: [f32; 3],
    /// The disc's axis times its radius.
    disc: [f32; 3],
    ball: f32,
}

/// The same in the first mesh's coordinates.
struct Flight {
    rate: Vec3,
    stray: Stray,
    span: [f64; 2],
}

impl Flight {
    #[inline(always)]
    fn of(course: &Course, now: &Instant, slots: &[Slot; 2], span: [f64; 2]) -> Self {
        let pair = &now.pair;
        let sizes = [slots[0].size(), slots[1].size()].map(f64::from);
        let units = [pair.a.radius, pair.b.radius * pair.scale];
        let small = usize::from(sizes[1] * units[1] < sizes[0] * units[0]);
        let ((center, radius), mesh) = (slots[small].sphere(), [pair.a, pair.b][small]);
        let center = mesh.center + center * mesh.radius;
        let center = if small == 0 { center } else { pair.to_a(&center) };
        let duration = (span[1] - now.time).max(now.time - span[0]);
        let mut stray = course.stray(now, 1 - small, (&center, radius * units[small]), duration);
        let rate = now.rate_at(&center);
        stray.ball +=
            course.reach() + 4e-6 * (rate.amax() * duration + stray.disc + course.reach());
        Self { rate, stray, span }
    }

    #[inline(always)]
    fn seen_from(&self, side: usize, now: &Instant, views: &Views) -> Linear {
        let (rate, axis, unit) = match side {
            0 => (self.rate, now.axis, views.unit),
            _ => (
                -now.pair.rotation.tr_mul(&self.rate),
                now.pair.rotation.tr_mul(&now.axis),
                views.unit * f64::from(views.from_a.scale),
            ),
        };
        let per_unit = 1.0 / unit;
        let narrow = |vector: Vec3, by: f64| (vector * (by * per_unit)).cast::<f32>().into();
        Linear {
            back: narrow(rate, self.span[0] - now.time),
            motion: narrow(rate, self.span[1] - self.span[0]),
            disc: narrow(axis, self.stray.disc),
            ball: (self.stray.ball * per_unit) as f32,
        }
    }

    #[inline(always)]
    fn time(&self, fraction: f32) -> f64 {
        self.span[0] + (self.span[1] - self.span[0]) * f64::from(fraction.clamp(0.0, 1.0))
    }
}

impl Linear {
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, obb: TransformedObb<S>) -> TransformedObb<S> {
        obb.strayed(simd, Wide::splat(simd, self.back), Wide::splat(simd, self.disc), self.ball)
    }
}

/// Whether the support functions show a gap along the line of centres for the whole span.
fn stays_apart(course: &Course, now: &Instant, duration: f64) -> bool {
    let pair = &now.pair;
    let center = pair.to_a(&pair.b.center);
    let Some(axis) = (center - pair.a.center).try_normalize(0.0) else { return false };
    let supports = pair.a.support_bound(&axis)
        + pair.b.support_bound(&-pair.rotation.tr_mul(&axis)) * pair.scale;
    let Stray { disc, ball } =
        course.stray(now, 0, (&center, pair.b.radius * pair.scale), duration);
    let loss = now.rate_at(&center).dot(&axis).abs() * duration + disc + ball;
    pair.shift.dot(&axis) - supports > loss + course.reach()
}

#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    course: &Course,
    span: [f64; 2],
    stack: &mut Vec<Pending>,
    counts: &mut TestCounts,
    visit: Visit,
) {
    let (mut now, mut limit) = (course.at((span[0] + span[1]) / 2.0), span[1]);
    counts.volumes += 1;
    if stays_apart(course, &now, (span[1] - span[0]) / 2.0) {
        return;
    }
    let (trees, mut views) =
        ([&now.pair.a.tree, &now.pair.b.tree], Views::at_any_distance(&now.pair));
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
                let end = if last[lane] >= 1.0 { span[1] } else { flight.time(last[lane]) };
                stack.push(Pending { slots, span: [flight.time(first[lane]), end] });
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
        let ([p, q, r], back) = (
            view.triangles(simd, Wide::load_three(simd, &b.corners)),
            Wide::splat(simd, linear.back),
        );
        let (moving, disc) =
            ([p.plus(back), q.plus(back), r.plus(back)], Wide::splat(simd, linear.disc));
        let (mut starts, mut open) = ([[0.0; LANES]; LANES], 0);
        for i in set_bits(lanes_a) {
            counts.triangles += u64::from(lanes_b.count_ones());
            let fixed = Wide::pick_three(simd, &a.corners, i);
            let slack = [view.margin + linear.ball, 1.0];
            let (times, lanes) =
                meetings(simd, &fixed, &moving, (motion, Some(disc)), slack, lanes_b);
            times.store_array(&mut starts[i]);
            open |= lanes << (i * LANES);
        }
        let starts = starts.as_flattened();
        while let Some(at) = set_bits(open).min_by(|&p, &q| starts[p].total_cmp(&starts[q]))
            && flight.time(starts[at]) <= limit
        {
            let faces = [a.faces[at / LANES], b.faces[at % LANES]];
            limit = limit.min(visit(faces, [flight.time(starts[at]), span[1]]));
            open &= !(1 << at);
        }
    }
}
