//! A scene's `[boids]` table.

use serde::Serialize;

use super::fields::Fields;
use super::read::{MAX_BODIES, POSITIVE, UNSIGNED};
use super::spec::Spec;
use crate::error::Result;
use crate::named::named_enum;
use crate::text::rounded;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct BoidSpec {
    pub count: usize,
    pub device: Device,
    pub workgroup_size: u32,
    pub cohesion_distance: f64,
    pub cohesion_weight: f64,
    pub separation_distance: f64,
    pub separation_weight: f64,
    pub alignment_distance: f64,
    pub alignment_weight: f64,
    pub min_speed: f64,
    pub max_speed: f64,
}

named_enum! {
    pub(crate) enum Device {
        Cpu = "cpu",
        Gpu = "gpu",
    }
}

impl BoidSpec {
    pub fn distances(&self) -> [f64; 3] {
        [self.cohesion_distance, self.separation_distance, self.alignment_distance]
    }

    /// How far a boid sees.
    pub fn reach(&self) -> f64 {
        self.distances().into_iter().fold(0.0, f64::max)
    }
}

pub(super) fn read(fields: &Fields, spec: &Spec) -> Result<BoidSpec> {
    let max_speed = fields.number("max_speed", POSITIVE)?.unwrap_or(2.0);
    let own = BoidSpec {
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
    let travel = max_speed * spec.substep();
    if spec.sides.iter().any(|side| travel > side / 4.0) {
        let cause = format_args!(
            "a boid could fly {} in one sub-step, more than a quarter of the box",
            rounded(travel)
        );
        return Err(fields
            .error("max_speed", cause)
            .with_help("lower max_speed or dt, or enlarge box"));
    }
    Ok(own)
}
