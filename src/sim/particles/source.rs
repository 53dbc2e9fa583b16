//! Where particles come from: spread through the arena at the start, or poured in.

use std::array::from_fn;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::settings::ParticleSettings;
use crate::sim::settings::Settings;

/// Diameters between the particles of a stream.
const SPACING: f64 = 1.2;
/// Diameters per sub-step, well short of tunnelling.
const MAX_EMIT_SPEED: f64 = 0.3;

/// A lattice that fills the arena from the floor up, with each particle anywhere in its own cell.
pub(super) fn spread<const D: usize>(
    settings: &Settings,
    own: &ParticleSettings,
) -> impl Iterator<Item = [f32; D]> {
    let sides: [f64; D] = from_fn(|k| settings.sides[k] / (2.0 * own.radius));
    let mut counts = [1; D];
    while counts.iter().product::<usize>() < own.count {
        let room = |k: usize| sides[k] / (counts[k] + 1) as f64;
        counts[(1..D).fold(0, |best, k| if room(k) > room(best) { k } else { best })] += 1;
    }
    let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
    (0..own.count).map(move |mut index| {
        let mut at = [0.0; D];
        for k in (2..D).chain([0, 1]) {
            let width = sides[k] / counts[k] as f64;
            let jitter = (width - 1.0).max(0.0) * (rng.random::<f64>() - 0.5);
            at[k] = (((index % counts[k]) as f64 + 0.5) * width + jitter - sides[k] / 2.0) as f32;
            index /= counts[k];
        }
        at
    })
}

/// How many streams the ceiling has room for, along x and along z.
fn max_streams(settings: &Settings, own: &ParticleSettings) -> [usize; 2] {
    let along = |side: &f64| ((side / (2.0 * own.radius) - 1.0) / SPACING) as usize + 1;
    [0, 2].map(|k| own.active_sides(&settings.sides).get(k).map_or(1, along))
}

/// Particles per second, when every stream moves a diameter in each sub-step.
pub(crate) fn max_emit_rate(settings: &Settings, own: &ParticleSettings) -> f64 {
    max_streams(settings, own).iter().product::<usize>() as f64 / SPACING / settings.substep()
}

/// A nozzle in the ceiling, as wide as the rate needs, that sways from side to side.
#[derive(Clone)]
pub(super) struct Emitter<const D: usize> {
    seed: u64,
    limits: [f32; D],
    /// The streams along x and along z.
    lanes: [usize; 2],
    speed: f64,
    per_substep: f64,
    total: usize,
    emitted: usize,
    substeps: u64,
}

impl<const D: usize> Emitter<D> {
    pub fn new(settings: &Settings, own: &ParticleSettings, rate: f64, limits: [f32; D]) -> Self {
        let per_substep = rate.min(max_emit_rate(settings, own)) * settings.substep();
        // The sum of the streams' speeds must be at least this, to clear the nozzle in time.
        let flow = per_substep * SPACING;
        let preferred_speed =
            (f64::from(limits[1]) * settings.substep() * 1.5).clamp(1e-6, MAX_EMIT_SPEED);
        let max = max_streams(settings, own);
        let wanted = (flow / preferred_speed).ceil().max(1.0);
        let deep = (wanted.sqrt() as usize).clamp(1, max[1]);
        let wide = ((wanted / deep as f64).ceil() as usize).min(max[0]);
        let lanes = [wide, ((wanted / wide as f64).ceil() as usize).min(max[1])];
        let speed = preferred_speed.max(flow / (lanes[0] * lanes[1]) as f64);
        Self {
            seed: settings.seed,
            limits,
            lanes,
            speed,
            per_substep,
            total: own.count,
            emitted: 0,
            substeps: 0,
        }
    }

    /// The position and step of each particle whose time comes in the next sub-step.
    pub fn due(&mut self) -> Vec<([f32; D], [f32; D])> {
        self.substeps += 1;
        let now = self.substeps as f64;
        let due = ((now * self.per_substep + 1e-6) as usize).min(self.total);
        let sway = 0.5 * libm::sin(2.0 * now * self.speed / f64::from(self.limits[1] + 1.0));
        let ([wide, deep], mut rng) = (self.lanes, ChaCha8Rng::seed_from_u64(self.seed));
        rng.set_stream(self.substeps);
        let particle = |index: usize| {
            let age = now - (index + 1) as f64 / self.per_substep;
            let mut across = |lane: usize, lanes: usize| {
                let jitter = (SPACING - 1.0) * (rng.random::<f64>() - 0.5);
                (lane as f64 - (lanes - 1) as f64 / 2.0) * SPACING + jitter
            };
            let at = [
                across(index % wide, wide),
                self.limits[1].into(),
                across(index / wide % deep, deep),
            ];
            let step = [sway * self.speed, -self.speed, 0.0];
            (from_fn(|k| (at[k] + step[k] * age) as f32), from_fn(|k| step[k] as f32))
        };
        (std::mem::replace(&mut self.emitted, due)..due).map(particle).collect()
    }
}
