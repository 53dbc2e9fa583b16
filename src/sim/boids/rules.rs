//! A boid, and the three rules that steer it.
//!
//! The state is fixed-point integers. A position is a 32-bit fraction of the arena, so it wraps by
//! itself, and a difference gives the nearest periodic image. Sums over neighbours are integers
//! too, so they do not depend on the order in which a search finds them.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use geometry::math::simd::*;

use super::settings::BoidSettings;
use crate::sim::settings::Settings;

/// The arena's side, in a position's units.
pub(super) const SIDE: f64 = 4_294_967_296.0;
/// The speed limit, in a velocity's units.
pub(super) const SPEED_SCALE: f32 = 536_870_912.0;
/// In a sum, the largest perception radius and twice the speed limit each count as this much.
const SUM_SCALE: f32 = 524_288.0;
/// So that a sum of this many neighbours fits in 32 bits.
pub(super) const SAFE_TERMS: usize = 2048;

/// One boid's state, laid out as one SIMD vector.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Boid {
    /// Its position, as 32-bit fractions of the arena's sides.
    pub at: [u32; 3],
    pub(crate) id: u32,
    pub(crate) velocity: [i32; 3],
    pub(crate) spare: u32,
}

/// Lengths are in units of the largest perception radius, and speeds in units of the speed limit.
/// The shader has the same fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SteeringRules {
    /// Along each axis, the length of one unit of a position.
    pub unit: [f32; 3],
    pub(crate) min_speed: f32,
    /// The squared perception radii, for cohesion, separation and alignment.
    pub(crate) radii_squared: [f32; 3],
    pub(crate) sum_scale: f32,
    /// What one unit of each rule's sum or mean adds to the velocity in a sub-step.
    pub(crate) gains: [f32; 3],
    pub(crate) speed_scale: f32,
    /// Along each axis, the units of position that the speed limit covers in a sub-step.
    pub(crate) stride: [f32; 3],
    pub(crate) spare: f32,
}

impl SteeringRules {
    pub(crate) fn new(settings: &Settings, own: &BoidSettings) -> Self {
        let perception_radius = own.perception_radius();
        let dt = settings.substep();
        let fine = f64::from(SUM_SCALE);
        let pull = dt * perception_radius / own.max_speed / fine;
        Self {
            unit: settings.sides.map(|side| (side / SIDE / perception_radius) as f32),
            min_speed: (own.min_speed / own.max_speed) as f32,
            radii_squared: own
                .distances()
                .map(|distance| (distance / perception_radius).powi(2) as f32),
            sum_scale: SUM_SCALE,
            gains: [
                own.cohesion_weight * pull,
                -own.separation_weight * pull,
                own.alignment_weight * dt * 2.0 / fine,
            ]
            .map(|gain| gain.clamp(-1e6, 1e6) as f32),
            speed_scale: SPEED_SCALE,
            stride: settings.sides.map(|side| (own.max_speed * dt / side * SIDE) as f32),
            spare: 0.0,
        }
    }

    /// The boid a sub-step later. `near` are indices into `flock`, its own among them, and
    /// `distances_squared` their squared distances.
    #[inline(always)]
    pub fn steer<S: Simd>(
        &self,
        simd: S,
        boid: &Boid,
        flock: &[Boid],
        near: &[u32],
        distances_squared: &[f32],
    ) -> Boid {
        let [x, y, z] = self.unit.map(|unit| unit * SUM_SCALE);
        let speed = SUM_SCALE / 2.0 / SPEED_SCALE;
        let scale = f32x8::load_array(simd, [x, y, z, 0.0, speed, speed, speed, 0.0]);
        let counter = i32x8::load_array(simd, [0, 0, 0, 1, 0, 0, 0, 1]);
        let [cohesion, separation, alignment] = self.radii_squared;
        let radii_squared = f32x4::splat(simd, cohesion).combine(f32x4::splat(simd, alignment));
        let own = i32x8::load_array_ref(simd, bytemuck::cast_ref(boid));
        let (mut means, mut crowding) = ([0_i64; 8], [0_i64; 3]);
        for (near, distances_squared) in
            near.chunks(SAFE_TERMS).zip(distances_squared.chunks(SAFE_TERMS))
        {
            let (mut wide, mut close) = (i32x8::splat(simd, 0), i32x8::splat(simd, 0));
            for (&other, &squared) in near.iter().zip(distances_squared) {
                let other = i32x8::load_array_ref(simd, bytemuck::cast_ref(&flock[other as usize]));
                let term =
                    ((other - own).to_float::<f32x8<S>>() * scale).to_int::<i32x8<S>>() | counter;
                let squared = f32x8::splat(simd, squared);
                wide += term & squared.simd_lt(radii_squared).to_vector();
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
            boid.velocity[k] as f32 / SPEED_SCALE + change
        });
        let speed =
            (velocity[0] * velocity[0] + velocity[1] * velocity[1] + velocity[2] * velocity[2])
                .sqrt();
        let factor = speed.max(self.min_speed).min(1.0) / speed.max(1e-18);
        Boid {
            at: from_fn(|k| {
                boid.at[k].wrapping_add_signed((velocity[k] * factor * self.stride[k]) as i32)
            }),
            velocity: velocity.map(|part| (part * factor * SPEED_SCALE) as i32),
            ..*boid
        }
    }
}
