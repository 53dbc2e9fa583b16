//! The keys of a `[boids]` table, and the checks that involve more than one of them.

use geometry::error::Result;

use super::keys::key::ValueType;
use super::keys::reader::TableReader;
use super::keys::table::scene_table;
use super::keys::types::{Number, choice, integer};
use super::limits::{MAX_BODIES, POSITIVE, UNSIGNED};
use crate::base::text::rounded;
use crate::sim::boids::settings::{BoidSettings, Device};
use crate::sim::settings::Settings;

scene_table! {
    impl BoidSettings {
        /// The number of boids. They start with random positions and headings.
        count: usize = integer(0..=MAX_BODIES).or(1000),
        /// Where the flock is simulated: `"cpu"` or `"gpu"`.
        device: Device = choice().or(Device::Cpu),
        /// Threads per GPU workgroup, up to the adapter's limit.
        workgroup_size: u32 = integer(1..=65_536).or(128),
        /// The perception radius for cohesion.
        cohesion_distance: f64 = Number(POSITIVE).or(1.0),
        /// The acceleration from cohesion is this weight times the mean offset to the neighbours
        /// within `cohesion_distance`.
        cohesion_weight: f64 = Number(UNSIGNED).or(2.0),
        /// The perception radius for separation.
        separation_distance: f64 = Number(POSITIVE).or(0.6),
        /// The acceleration from separation is this weight times the sum of the offsets from the
        /// neighbours within `separation_distance`.
        separation_weight: f64 = Number(UNSIGNED).or(2.0),
        /// The perception radius for alignment.
        alignment_distance: f64 = Number(POSITIVE).or(1.0),
        /// The acceleration from alignment is this weight times the mean velocity of the neighbours
        /// within `alignment_distance`, relative to the boid's own.
        alignment_weight: f64 = Number(UNSIGNED).or(4.0),
        /// The lower limit on speed.
        min_speed: f64 = Number(UNSIGNED)
            .or_described("half of `max_speed`")
            .derived(|boids: &BoidSettings| boids.max_speed / 2.0),
        /// The upper limit on speed. A boid may cross at most a quarter of the arena per sub-step.
        max_speed: f64 = Number(POSITIVE).or(2.0),
    }
}

pub(super) fn check(table: &TableReader, boids: &BoidSettings, settings: &Settings) -> Result<()> {
    let BoidSettings { min_speed, max_speed, .. } = *boids;
    if min_speed > max_speed {
        let cause = format_args!("{min_speed} is more than max_speed, {max_speed}");
        return Err(table.error("min_speed", cause));
    }
    let travel = max_speed * settings.substep();
    if settings.sides.iter().any(|side| travel > side / 4.0) {
        let cause = format_args!(
            "a boid could travel {} in one sub-step, more than a quarter of the arena",
            rounded(travel)
        );
        return Err(table
            .error("max_speed", cause)
            .with_help("lower max_speed or dt, or enlarge box"));
    }
    Ok(())
}
