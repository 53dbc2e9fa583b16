//! A scene's `[boids]` table.

use super::fields::Fields;
use super::limits::{MAX_BODIES, POSITIVE, UNSIGNED};
use crate::base::error::Result;
use crate::base::text::rounded;
use crate::sim::boids::settings::{BoidSettings, Device};
use crate::sim::settings::Settings;

pub(super) fn read(fields: &Fields, settings: &Settings) -> Result<BoidSettings> {
    let max_speed = fields.number("max_speed", POSITIVE)?.unwrap_or(2.0);
    let own = BoidSettings {
        count: fields.whole("count", 0..=MAX_BODIES)?.unwrap_or(1000) as usize,
        device: fields.choice("device")?.unwrap_or(Device::Cpu),
        workgroup_size: fields.whole("workgroup_size", 1..=65_536)?.unwrap_or(128) as u32,
        cohesion_distance: fields.number("cohesion_distance", POSITIVE)?.unwrap_or(1.0),
        cohesion_weight: fields.number("cohesion_weight", UNSIGNED)?.unwrap_or(2.0),
        separation_distance: fields.number("separation_distance", POSITIVE)?.unwrap_or(0.6),
        separation_weight: fields.number("separation_weight", UNSIGNED)?.unwrap_or(2.0),
        alignment_distance: fields.number("alignment_distance", POSITIVE)?.unwrap_or(1.0),
        alignment_weight: fields.number("alignment_weight", UNSIGNED)?.unwrap_or(4.0),
        min_speed: fields.number("min_speed", UNSIGNED)?.unwrap_or(max_speed / 2.0),
        max_speed,
    };
    if own.min_speed > max_speed {
        return Err(fields.error(
            "min_speed",
            format_args!("{} is more than max_speed, {max_speed}", own.min_speed),
        ));
    }
    let travel = max_speed * settings.substep();
    if settings.sides.iter().any(|side| travel > side / 4.0) {
        let cause = format_args!(
            "a boid could travel {} in one sub-step, more than a quarter of the arena",
            rounded(travel)
        );
        return Err(fields
            .error("max_speed", cause)
            .with_help("lower max_speed or dt, or enlarge box"));
    }
    Ok(own)
}
