//! How short a pile's sub-steps must be.

use super::settings::ParticleSettings;
use super::source::max_emit_rate;
use crate::sim::settings::Settings;

/// The penetration that the lowest particles may have, in diameters.
const PENETRATION: f64 = 0.03;
/// A shallower pile counts as this fraction of the arena. A particle that falls across the arena then
/// moves at most half a diameter per sub-step.
const LEAST_DEPTH: f64 = 0.25;

/// An estimate for the lowest particles at these settings, in diameters. Each stops the fall of every
/// one above it, in every sub-step.
pub(crate) fn lowest_penetration(settings: &Settings, own: &ParticleSettings) -> f64 {
    let depth = (own.fill(&settings.sides) / own.densest()).max(LEAST_DEPTH);
    let head: f64 =
        (0..own.dimensions as usize).map(|k| settings.gravity[k].abs() * settings.sides[k]).sum();
    head * depth * (settings.substep() / (2.0 * own.radius)).powi(2)
}

/// Enough for the pile to hold, and for the emitter to keep its rate.
pub(crate) fn needed_substeps(settings: &Settings, own: &ParticleSettings) -> u32 {
    let for_pile = (lowest_penetration(settings, own) / PENETRATION).sqrt();
    let for_emitter = own.emit_rate.map_or(0.0, |rate| rate / max_emit_rate(settings, own));
    (f64::from(settings.substeps) * for_pile.max(for_emitter)).ceil().max(1.0) as u32
}
