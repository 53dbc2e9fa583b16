//! What the boid solver is told, beyond the common settings.

use geometry::error::Error;
use geometry::named::named_enum;

#[derive(Clone, Debug)]
pub(crate) struct BoidSettings {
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

impl BoidSettings {
    pub fn distances(&self) -> [f64; 3] {
        [self.cohesion_distance, self.separation_distance, self.alignment_distance]
    }

    /// The largest perception radius of the three rules.
    pub fn perception_radius(&self) -> f64 {
        self.distances().into_iter().fold(0.0, f64::max)
    }
}

/// Makes an error that points at where one of the settings was given.
pub(crate) type AtKey<'a> = &'a dyn Fn(&str, &dyn std::fmt::Display) -> Error;
