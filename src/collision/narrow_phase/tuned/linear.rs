//! A rigid motion taken as linear over a span of time, with bounds on the error, and the test on
//! triangles that it allows.

use super::descent::{Slot, TransformedObb};
use super::sweep::meetings;
use super::view::Views;
use crate::base::Vec3;
use crate::base::simd::*;
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::continuous::{Course, Instant, Stray};

/// Takes two faces and the times between which they may meet. Returns the last time still of interest.
pub(in super::super) type Visit<'a> = &'a mut dyn FnMut([u32; 2], [f64; 2]) -> f64;

/// The second mesh's motion relative to the first, near one sphere, in the first mesh's coordinates.
pub(super) struct Flight {
    /// The side whose points the sphere holds.
    small: usize,
    center: Vec3,
    radius: f64,
    rate: Vec3,
    stray: Stray,
    span: [f64; 2],
}

/// The other mesh's motion, in one mesh's unit frame.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    /// From where it is in the views to where it starts, and from there to where it ends.
    back: [f32; 3],
    pub motion: [f32; 3],
    /// The disc's axis times its radius.
    disc: [f32; 3],
    ball: f32,
}

/// Eight triangles of each mesh, in their own unit frames, with their faces and the lanes to test.
pub(super) struct Blocks<'a, S: Simd> {
    pub corners: [[Wide<S>; 3]; 2],
    pub faces: [&'a [u32]; 2],
    pub lanes: [u64; 2],
}

#[inline(always)]
fn narrow(vector: Vec3) -> [f32; 3] {
    vector.cast::<f32>().into()
}

impl Flight {
    /// For the points in the smaller of two slots.
    #[inline(always)]
    pub fn of(course: &Course, now: &Instant, slots: &[Slot; 2], span: [f64; 2]) -> Self {
        let (pair, sizes) = (&now.pair, [slots[0].size(), slots[1].size()].map(f64::from));
        let small = usize::from(sizes[1] * pair.b.radius * pair.scale < sizes[0] * pair.a.radius);
        Self::of_sphere(course, now, (small, slots[small].sphere()), span)
    }

    /// For the points in a sphere, which is in the unit frame of the mesh on the side `small`.
    #[inline(always)]
    pub fn of_sphere(
        course: &Course,
        now: &Instant,
        (small, (center, radius)): (usize, (Vec3, f64)),
        span: [f64; 2],
    ) -> Self {
        let (pair, mesh) = (&now.pair, [now.pair.a, now.pair.b][small]);
        let center = mesh.center + center * mesh.radius;
        let (center, radius) = match small {
            0 => (center, radius * mesh.radius),
            _ => (pair.to_a(&center), radius * mesh.radius * pair.scale),
        };
        let duration = (span[1] - now.time).max(now.time - span[0]);
        let mut stray = course.stray(now, 1 - small, (&center, radius), duration);
        let rate = now.rate_at(&center);
        let moved = rate.amax() * duration + stray.disc + stray.sweep * radius + course.reach();
        stray.ball += course.reach() + 4e-6 * moved;
        Self { small, center, radius, rate, stray, span }
    }

    #[inline(always)]
    fn disc(&self) -> f64 {
        self.stray.disc + self.stray.sweep * self.radius
    }

    /// Two points that meet are within this distance in the middle of the span.
    #[inline(always)]
    pub fn travel(&self) -> f64 {
        self.rate.norm() * (self.span[1] - self.span[0]) / 2.0 + self.disc() + self.stray.ball
    }

    #[inline(always)]
    pub fn seen_from(&self, side: usize, now: &Instant, views: &Views) -> Linear {
        let (rate, axis, unit) = match side {
            0 => (self.rate, now.axis, views.unit),
            _ => (
                -now.pair.rotation.tr_mul(&self.rate),
                now.pair.rotation.tr_mul(&now.axis),
                views.unit * f64::from(views.from_a.scale),
            ),
        };
        let per_unit = 1.0 / unit;
        Linear {
            back: narrow(rate * ((self.span[0] - now.time) * per_unit)),
            motion: narrow(rate * ((self.span[1] - self.span[0]) * per_unit)),
            disc: narrow(axis * (self.disc() * per_unit)),
            ball: (self.stray.ball * per_unit) as f32,
        }
    }

    #[inline(always)]
    pub fn time(&self, fraction: f32) -> f64 {
        match fraction < 1.0 {
            true => self.span[0] + (self.span[1] - self.span[0]) * f64::from(fraction.max(0.0)),
            false => self.span[1],
        }
    }
}

impl Linear {
    /// The OBB at the start, enlarged by how far its points may stray.
    #[inline(always)]
    pub fn start<S: Simd>(&self, simd: S, obb: TransformedObb<S>) -> TransformedObb<S> {
        obb.strayed(simd, Wide::splat(simd, self.back), Wide::splat(simd, self.disc), self.ball)
    }

    /// For each fixed triangle, the moving ones whose swept AABBs reach its own.
    #[inline(always)]
    fn rows<S: Simd>(
        &self,
        simd: S,
        [[a, b, c], [p, q, r]]: [[Wide<S>; 3]; 2],
        margin: f32,
    ) -> u64 {
        let ([x, y, z], nil) = (self.disc.map(f32::abs), Wide::splat(simd, [0.0; 3]));
        let slack = Wide::splat(simd, [y + z + margin, z + x + margin, x + y + margin]);
        let (motion, back) = (Wide::splat(simd, self.motion), Wide::splat(simd, self.back));
        let low = p.min(q).min(r).plus(back).plus(motion.min(nil)).minus(slack);
        let high = p.max(q).max(r).plus(back).plus(motion.max(nil)).plus(slack);
        let (lows, highs, mut rows) = (a.min(b).min(c), a.max(b).max(c), 0);
        for i in 0..LANES {
            let near = lows.lane(simd, i).all_le(high) & low.all_le(highs.lane(simd, i));
            rows |= near.to_bitmask() << (i * LANES);
        }
        rows
    }
}

impl<S: Simd> Blocks<'_, S> {
    /// Visits the pairs that may meet by `limit`, the earliest first, and lowers that. `linear` is seen
    /// from the first mesh.
    #[inline(always)]
    pub fn visit(
        &self,
        simd: S,
        (flight, linear, now, views): (&Flight, &Linear, &Instant, &Views),
        limit: &mut f64,
        counts: &mut TestCounts,
        visit: Visit,
    ) {
        let corners = [self.corners[0], views.from_a.triangles(simd, self.corners[1])];
        let margin = views.from_a.margin + linear.ball;
        let rows = linear.rows(simd, corners, margin) & (self.lanes[1] * 0x0101_0101_0101_0101);
        if rows == 0 {
            return;
        }
        // Each triangle of the smaller side has a linear motion of its own, and strays less from that.
        let [a, b, c] = corners[flight.small];
        let middle = a.plus(b).plus(c).times(1.0 / 3.0);
        let (a, b, c) = (a.minus(middle), b.minus(middle), c.minus(middle));
        let radius = a.dot(a).max(b.dot(b)).max(c.dot(c)).sqrt();
        let center = narrow((flight.center - now.pair.a.center) / views.unit);
        let spin = Wide::splat(simd, narrow(now.rotations[1] - now.rotations[0]));
        let rate = spin.cross(middle.minus(Wide::splat(simd, center)));
        let [start, end] = flight.span;
        let back = rate.times((start - now.time) as f32).plus(Wide::splat(simd, linear.back));
        let motion = rate.times((end - start) as f32).plus(Wide::splat(simd, linear.motion));
        let width = radius * flight.stray.sweep as f32 + (flight.stray.disc / views.unit) as f32;
        let [x, y, z] = narrow(now.axis);
        let own = [back, motion, Wide([width * x, width * y, width * z])];

        let (mut starts, mut open) = ([[0.0; LANES]; LANES], 0);
        for i in set_bits(self.lanes[0]) {
            let row = rows >> (i * LANES) & 0xff;
            if row == 0 {
                continue;
            }
            counts.triangles += u64::from(row.count_ones());
            let ([[a, b, c], [p, q, r]], [back, motion, disc]) = match flight.small {
                0 => (corners, [own[0].lane(simd, i), own[1].lane(simd, i), own[2].lane(simd, i)]),
                _ => (corners, own),
            };
            let fixed = [a.lane(simd, i), b.lane(simd, i), c.lane(simd, i)];
            let moving = [p.plus(back), q.plus(back), r.plus(back)];
            let (times, lanes) =
                meetings(simd, &fixed, &moving, (motion, Some(disc)), [margin, 1.0], row);
            times.store_array(&mut starts[i]);
            open |= lanes << (i * LANES);
        }
        let starts = starts.as_flattened();
        while let Some(at) = set_bits(open).min_by(|&p, &q| starts[p].total_cmp(&starts[q]))
            && flight.time(starts[at]) <= *limit
        {
            let faces = [self.faces[0][at / LANES], self.faces[1][at % LANES]];
            *limit = limit.min(visit(faces, [flight.time(starts[at]), end]));
            open &= !(1 << at);
        }
    }
}
