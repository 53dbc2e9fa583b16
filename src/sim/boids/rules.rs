//! A boid, and the three rules that steer it.
//!
//! The state is whole numbers. A position is a share of the box in 32 bits, so it wraps by itself,
//! and a difference is the short way round. Sums over neighbours are whole numbers too, so they do
//! not depend on the order in which a search finds them.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::settings::BoidSettings;
use crate::base::simd::*;
use crate::sim::settings::Settings;

/// The box's side, in a position's units.
pub(super) const SIDE: f64 = 4_294_967_296.0;
/// The speed limit, in a velocity's units.
pub(super) const TOP_SPEED: f32 = 536_870_912.0;
/// In a sum, the longest distance and twice the speed limit each count as this much.
const FINENESS: f32 = 524_288.0;
/// So that a sum of this many neighbours fits in 32 bits.
pub(super) const SAFE_TERMS: usize = 2048;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Boid {
    pub at: [u32; 3],
    pub id: u32,
    pub velocity: [i32; 3],
    pub spare: u32,
}

/// Lengths are in the longest of the rules' distances, and speeds in the speed limit. The shader
/// has the same fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Rules {
    /// Along each axis, the length of one unit of a position.
    pub unit: [f32; 3],
    pub least_speed: f32,
    /// The squares of the distances, for cohesion, separation and alignment.
    pub reaches: [f32; 3],
    pub fineness: f32,
    /// What one unit of each rule's sum or mean adds to the velocity in a sub-step.
    pub gains: [f32; 3],
    pub top_speed: f32,
    /// Along each axis, the units of position that the speed limit covers in a sub-step.
    pub stride: [f32; 3],
    pub spare: f32,
}

impl Rules {
    pub fn new(settings: &Settings, own: &BoidSettings) -> Self {
        let (reach, dt, fine) = (own.reach(), settings.substep(), f64::from(FINENESS));
        let pull = dt * reach / own.max_speed / fine;
        Self {
            unit: settings.sides.map(|side| (side / SIDE / reach) as f32),
            least_speed: (own.min_speed / own.max_speed) as f32,
            reaches: own.distances().map(|distance| (distance / reach).powi(2) as f32),
            fineness: FINENESS,
            gains: [
                own.cohesion_weight * pull,
                -own.separation_weight * pull,
                own.alignment_weight * dt * 2.0 / fine,
            ]
            .map(|gain| gain.clamp(-1e6, 1e6) as f32),
            top_speed: TOP_SPEED,
            stride: settings.sides.map(|side| (own.max_speed * dt / side * SIDE) as f32),
            spare: 0.0,
        }
    }

    /// The boid a sub-step later. `near` are places in `flock`, its own among them, and `squares`
    /// their squared distances.
    #[inline(always)]
    pub fn steer<S: Simd>(
        &self,
        simd: S,
        boid: &Boid,
        flock: &[Boid],
        near: &[u32],
        squares: &[f32],
    ) -> Boid {
        let ([x, y, z], speed) =
            (self.unit.map(|unit| unit * FINENESS), FINENESS / 2.0 / TOP_SPEED);
        let scale = f32x8::load_array(simd, [x, y, z, 0.0, speed, speed, speed, 0.0]);
        let counter = i32x8::load_array(simd, [0, 0, 0, 1, 0, 0, 0, 1]);
        let [cohesion, separation, alignment] = self.reaches;
        let reaches = f32x4::splat(simd, cohesion).combine(f32x4::splat(simd, alignment));
        let own = i32x8::load_array_ref(simd, bytemuck::cast_ref(boid));
        let (mut means, mut crowding) = ([0_i64; 8], [0_i64; 3]);
        for (near, squares) in near.chunks(SAFE_TERMS).zip(squares.chunks(SAFE_TERMS)) {
            let (mut wide, mut close) = (i32x8::splat(simd, 0), i32x8::splat(simd, 0));
            for (&other, &squared) in near.iter().zip(squares) {
                let other = i32x8::load_array_ref(simd, bytemuck::cast_ref(&flock[other as usize]));
                let term =
                    ((other - own).to_float::<f32x8<S>>() * scale).to_int::<i32x8<S>>() | counter;
                let squared = f32x8::splat(simd, squared);
                wide += term & squared.simd_lt(reaches).to_vector();
                close += term & squared.simd_lt(separation).to_vector();
            }
            (means, crowding) = (
                from_fn(|k| means[k] + i64::from(wide[k])),
                from_fn(|k| crowding[k] + i64::from(close[k])),
            );
        }
        // The boid found itself too, which added nothing but one to each count.
        let [pull, turn] = [(0, 3), (2, 7)]
            .map(|(rule, count)| self.gains[rule] / (means[count] - 1).max(1) as f32);
        let velocity: [f32; 3] = from_fn(|k| {
            let change = pull * means[k] as f32
                + self.gains[1] * crowding[k] as f32
                + turn * means[4 + k] as f32;
            boid.velocity[k] as f32 / TOP_SPEED + change
        });
        let speed =
            (velocity[0] * velocity[0] + velocity[1] * velocity[1] + velocity[2] * velocity[2])
                .sqrt();
        let factor = speed.max(self.least_speed).min(1.0) / speed.max(1e-18);
        Boid {
            at: from_fn(|k| {
                boid.at[k].wrapping_add_signed((velocity[k] * factor * self.stride[k]) as i32)
            }),
            velocity: velocity.map(|part| (part * factor * TOP_SPEED) as i32),
            ..*boid
        }
    }
}
