//! What the particle solver is told, beyond the common settings.

use std::f64::consts::PI;

#[derive(Clone, Debug)]
pub(crate) struct ParticleSettings {
    pub count: usize,
    pub radius: f64,
    pub dimensions: u32,
    /// The decay rate of velocity, per second.
    pub damping: f64,
    /// Particles per second.
    pub emit_rate: Option<f64>,
    /// The picture that colours the particles: an absolute path, or the built-in picture's name.
    pub picture: Option<String>,
}

impl ParticleSettings {
    /// The fraction of the arena that the particles fill.
    pub fn fill(&self, sides: &[f64; 3]) -> f64 {
        let each = PI
            * self.radius
            * self.radius
            * if self.dimensions == 2 { 1.0 } else { 4.0 / 3.0 * self.radius };
        self.count as f64 * each / self.active_sides(sides).iter().product::<f64>()
    }

    /// The fraction that equal discs or balls fill at their closest.
    pub fn densest(&self) -> f64 {
        PI / if self.dimensions == 2 { 12_f64 } else { 18.0 }.sqrt()
    }

    pub fn active_sides<'a>(&self, sides: &'a [f64; 3]) -> &'a [f64] {
        &sides[..self.dimensions as usize]
    }
}
