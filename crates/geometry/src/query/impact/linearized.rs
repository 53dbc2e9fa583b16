//! A rigid motion linearised over a time interval, with an error bound, and the swept triangle
//! filter that uses it.

use super::relative_motion::{ErrorBound, MotionState, RelativeMotion};
use crate::bvh::counts::TestCounts;
use crate::bvh::slot::{Slot, TransformedObb};
use crate::bvh::transform::RelativeTransforms;
use crate::math::Vec3;
use crate::math::simd::*;
use crate::triangle::sweep_filter::entry_times;

/// Takes two faces and the time interval in which they may collide. Returns the latest time that is
/// still of interest.
pub(crate) type SpanVisitor<'a> = &'a mut dyn FnMut([u32; 2], [f64; 2]) -> f64;

/// The second mesh's motion relative to the first, near one sphere, in the first mesh's coordinates.
pub(super) struct LinearizedMotion {
    /// Which mesh's points the sphere bounds.
    small: usize,
    center: Vec3,
    radius: f64,
    velocity: Vec3,
    error_bound: ErrorBound,
    span: [f64; 2],
}

/// The other mesh's motion, in one mesh's unit frame.
#[derive(Clone, Copy)]
pub(super) struct UnitFrameMotion {
    /// The translation from where the relative transforms put it to where it starts the span.
    back: [f32; 3],
    /// The translation from the start of the span to its end.
    pub motion: [f32; 3],
    /// The error bound's disc, as its axis times its radius, and the radius of its ball.
    disc: [f32; 3],
    ball: f32,
}

/// A linearised motion, that motion in the first mesh's unit frame, and the state about which it is
/// linearised.
pub(super) struct LinearizedSpan<'a> {
    pub linearized: &'a LinearizedMotion,
    pub unit_motion: &'a UnitFrameMotion,
    pub now: &'a MotionState<'a>,
    pub transforms: &'a RelativeTransforms,
}

/// Eight triangles of each mesh, in their own unit frames, with their faces and the lanes to test.
pub(super) struct TriangleBlocks<'a, S: Simd> {
    pub corners: [[Vec3x8<S>; 3]; 2],
    pub faces: [&'a [u32]; 2],
    pub lanes: [u64; 2],
}

#[inline(always)]
fn narrow(vector: Vec3) -> [f32; 3] {
    vector.cast::<f32>().into()
}

impl LinearizedMotion {
    /// For the points in the smaller of two slots.
    #[inline(always)]
    pub fn of(
        relative: &RelativeMotion,
        now: &MotionState,
        slots: &[Slot; 2],
        span: [f64; 2],
    ) -> Self {
        let pair = &now.pair;
        let sizes = [slots[0].size(), slots[1].size()].map(f64::from);
        let small = usize::from(sizes[1] * pair.b.radius * pair.scale < sizes[0] * pair.a.radius);
        Self::of_sphere(relative, now, small, slots[small].sphere(), span)
    }

    /// For the points in a sphere, which is in the unit frame of the mesh on the side `small`.
    #[inline(always)]
    pub fn of_sphere(
        relative: &RelativeMotion,
        now: &MotionState,
        small: usize,
        (center, radius): (Vec3, f64),
        span: [f64; 2],
    ) -> Self {
        let pair = &now.pair;
        let mesh = [now.pair.a, now.pair.b][small];
        let center = mesh.center + center * mesh.radius;
        let (center, radius) = match small {
            0 => (center, radius * mesh.radius),
            _ => (pair.to_a(&center), radius * mesh.radius * pair.scale),
        };
        let duration = (span[1] - now.time).max(now.time - span[0]);
        let mut error_bound = relative.error_bound(now, 1 - small, (&center, radius), duration);
        let velocity = now.velocity_at(&center);
        let moved = velocity.amax() * duration
            + error_bound.disc
            + error_bound.sweep * radius
            + relative.reach();
        error_bound.ball += relative.reach() + 4e-6 * moved;
        Self { small, center, radius, velocity, error_bound, span }
    }

    #[inline(always)]
    fn disc(&self) -> f64 {
        self.error_bound.disc + self.error_bound.sweep * self.radius
    }

    /// Two points that collide are within this distance in the middle of the span.
    #[inline(always)]
    pub fn travel(&self) -> f64 {
        self.velocity.norm() * (self.span[1] - self.span[0]) / 2.0
            + self.disc()
            + self.error_bound.ball
    }

    /// The other mesh's motion, in the unit frame of the mesh on this side.
    #[inline(always)]
    pub fn seen_from(
        &self,
        side: usize,
        now: &MotionState,
        transforms: &RelativeTransforms,
    ) -> UnitFrameMotion {
        let (velocity, axis, unit) = match side {
            0 => (self.velocity, now.axis, transforms.unit),
            _ => (
                -now.pair.rotation.tr_mul(&self.velocity),
                now.pair.rotation.tr_mul(&now.axis),
                transforms.unit * f64::from(transforms.from_a.scale),
            ),
        };
        let per_unit = 1.0 / unit;
        UnitFrameMotion {
            back: narrow(velocity * ((self.span[0] - now.time) * per_unit)),
            motion: narrow(velocity * ((self.span[1] - self.span[0]) * per_unit)),
            disc: narrow(axis * (self.disc() * per_unit)),
            ball: (self.error_bound.ball * per_unit) as f32,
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

impl UnitFrameMotion {
    /// The OBB at the start, enlarged by the error bound.
    #[inline(always)]
    pub fn start<S: Simd>(&self, simd: S, obb: TransformedObb<S>) -> TransformedObb<S> {
        obb.inflated(
            simd,
            Vec3x8::splat(simd, self.back),
            Vec3x8::splat(simd, self.disc),
            self.ball,
        )
    }

    /// For each fixed triangle, the moving ones whose swept AABBs reach its own.
    #[inline(always)]
    fn rows<S: Simd>(
        &self,
        simd: S,
        [[a, b, c], [p, q, r]]: [[Vec3x8<S>; 3]; 2],
        margin: f32,
    ) -> u64 {
        let [x, y, z] = self.disc.map(f32::abs);
        let nil = Vec3x8::splat(simd, [0.0; 3]);
        let slack = Vec3x8::splat(simd, [y + z + margin, z + x + margin, x + y + margin]);
        let motion = Vec3x8::splat(simd, self.motion);
        let back = Vec3x8::splat(simd, self.back);
        let low = p.min(q).min(r) + back + motion.min(nil) - slack;
        let high = p.max(q).max(r) + back + motion.max(nil) + slack;
        let lows = a.min(b).min(c);
        let highs = a.max(b).max(c);
        let mut rows = 0;
        for i in 0..LANES {
            let near = lows.lane(simd, i).all_le(high) & low.all_le(highs.lane(simd, i));
            rows |= near.to_bitmask() << (i * LANES);
        }
        rows
    }
}

impl<S: Simd> TriangleBlocks<'_, S> {
    /// Visits the pairs that may collide by `limit`, the earliest first, and lowers `limit` to what
    /// `visit` returns.
    #[inline(always)]
    pub fn visit(
        &self,
        simd: S,
        &LinearizedSpan { linearized, unit_motion, now, transforms }: &LinearizedSpan,
        limit: &mut f64,
        counts: &mut TestCounts,
        visit: SpanVisitor,
    ) {
        let corners = [self.corners[0], transforms.from_a.triangles(simd, self.corners[1])];
        let margin = transforms.from_a.margin + unit_motion.ball;
        let rows =
            unit_motion.rows(simd, corners, margin) & (self.lanes[1] * 0x0101_0101_0101_0101);
        if rows == 0 {
            return;
        }
        // Each triangle of the smaller side is linearised on its own, which tightens its error bound.
        let [a, b, c] = corners[linearized.small];
        let middle = (a + b + c) * (1.0 / 3.0);
        let (a, b, c) = (a - middle, b - middle, c - middle);
        let radius = a.dot(a).max(b.dot(b)).max(c.dot(c)).sqrt();
        let center = narrow((linearized.center - now.pair.a.center) / transforms.unit);
        let angular_velocity =
            Vec3x8::splat(simd, narrow(now.angular_velocities[1] - now.angular_velocities[0]));
        let velocity = angular_velocity.cross(middle - Vec3x8::splat(simd, center));
        let [start, end] = linearized.span;
        let back = velocity * ((start - now.time) as f32) + Vec3x8::splat(simd, unit_motion.back);
        let motion = velocity * ((end - start) as f32) + Vec3x8::splat(simd, unit_motion.motion);
        let width = radius * linearized.error_bound.sweep as f32
            + (linearized.error_bound.disc / transforms.unit) as f32;
        let [x, y, z] = narrow(now.axis);
        let own = [back, motion, Vec3x8([width * x, width * y, width * z])];

        let mut starts = [[0.0; LANES]; LANES];
        let mut open = 0;
        for i in set_bits(self.lanes[0]) {
            let row = rows >> (i * LANES) & 0xff;
            if row == 0 {
                continue;
            }
            counts.triangles += u64::from(row.count_ones());
            let ([[a, b, c], [p, q, r]], [back, motion, disc]) = match linearized.small {
                0 => (corners, [own[0].lane(simd, i), own[1].lane(simd, i), own[2].lane(simd, i)]),
                _ => (corners, own),
            };
            let fixed = [a.lane(simd, i), b.lane(simd, i), c.lane(simd, i)];
            let moving = [p + back, q + back, r + back];
            let (times, lanes) =
                entry_times(simd, &fixed, &moving, motion, disc, [margin, 1.0], row);
            times.store_array(&mut starts[i]);
            open |= lanes << (i * LANES);
        }
        let starts = starts.as_flattened();
        while let Some(at) = set_bits(open).min_by(|&p, &q| starts[p].total_cmp(&starts[q]))
            && linearized.time(starts[at]) <= *limit
        {
            let faces = [self.faces[0][at / LANES], self.faces[1][at % LANES]];
            *limit = limit.min(visit(faces, [linearized.time(starts[at]), end]));
            open &= !(1 << at);
        }
    }
}
