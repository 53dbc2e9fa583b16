//! A scene's `[particles]` table.

use std::f64::consts::PI;
use std::path::Path;

use serde::Serialize;

use super::fields::Fields;
use super::read::{MAX_BODIES, POSITIVE, UNSIGNED, file_path};
use super::spec::Spec;
use crate::error::Result;
use crate::text::{grouped, rounded};

/// The name of the picture that the lab draws itself.
pub(crate) const OWN_PICTURE: &str = "sunset";
/// Positions are f32, which across this many diameters is still good to a two-thousandth of one.
const MOST_DIAMETERS: f64 = 16_384.0;
/// The share of the box that the particles fill if they are given no radius.
const USUAL_FILL: f64 = 0.25;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ParticleSpec {
    pub count: usize,
    pub radius: f64,
    pub dimensions: u32,
    /// The rate at which velocity dies away, for each second.
    pub damping: f64,
    /// Particles a second.
    pub emit_rate: Option<f64>,
    /// An absolute path, or [`OWN_PICTURE`].
    pub picture: Option<String>,
}

impl ParticleSpec {
    /// The share of the box that the particles fill.
    pub fn fill(&self, sides: &[f64; 3]) -> f64 {
        let each = PI
            * self.radius
            * self.radius
            * if self.dimensions == 2 { 1.0 } else { 4.0 / 3.0 * self.radius };
        self.count as f64 * each / self.own_sides(sides).iter().product::<f64>()
    }

    /// The share that equal discs or balls fill at their closest.
    pub fn densest(&self) -> f64 {
        PI / if self.dimensions == 2 { 12_f64 } else { 18.0 }.sqrt()
    }

    pub fn own_sides<'a>(&self, sides: &'a [f64; 3]) -> &'a [f64] {
        &sides[..self.dimensions as usize]
    }
}

pub(super) fn read(fields: &Fields, spec: &Spec, folder: &Path) -> Result<ParticleSpec> {
    let named = fields.text("picture", "a file name in quotes")?;
    let is_own = named.is_some_and(|name| name == OWN_PICTURE && !folder.join(name).is_file());
    let mut own = ParticleSpec {
        count: fields.whole("count", 0..=MAX_BODIES)?.unwrap_or(1000) as usize,
        radius: 1.0,
        dimensions: fields.whole("dimensions", 2..=3)?.unwrap_or(3) as u32,
        damping: fields.number("damping", UNSIGNED)?.unwrap_or(1.0),
        emit_rate: fields.number("emit_rate", POSITIVE)?,
        picture: if is_own {
            Some(OWN_PICTURE.into())
        } else {
            file_path(fields, "picture", folder)?
        },
    };
    let sides = own.own_sides(&spec.sides);
    let [narrowest, widest] =
        [f64::min, f64::max].map(|pick| sides.iter().copied().fold(sides[0], pick));
    let usual = libm::pow(USUAL_FILL / own.fill(&spec.sides), 1.0 / f64::from(own.dimensions));
    own.radius =
        fields.number("radius", POSITIVE)?.unwrap_or(usual.min(narrowest / 20.0).max(1e-9));

    let (diameter, fill) = (2.0 * own.radius, own.fill(&spec.sides));
    if diameter > narrowest {
        let cause = format_args!("a particle is {diameter} wide, and the box is only {narrowest}");
        return Err(fields.error("radius", cause).with_help("lower radius or enlarge box"));
    }
    if widest > MOST_DIAMETERS * diameter {
        let cause = format_args!(
            "the box is {} particles wide, and the limit is 16,384",
            rounded(widest / diameter)
        );
        return Err(fields.error("radius", cause).with_help("raise radius or shrink box"));
    }
    let count = grouped(own.count as u64);
    if fill > own.densest() {
        let cause = format_args!(
            "{count} particles would fill {:.0}% of the box, and cannot fit",
            100.0 * fill
        );
        return Err(fields
            .error("count", cause)
            .with_help("lower count or radius, or enlarge box"));
    }
    let places: f64 = sides.iter().map(|side| (side / diameter + 1e-9).floor()).product();
    if own.emit_rate.is_none() && own.count as f64 > places {
        let cause = format_args!(
            "{count} particles cannot start apart: the box has places for {}",
            grouped(places as u64)
        );
        return Err(fields
            .error("count", cause)
            .with_help("lower count or radius, enlarge box, or pour them in with emit_rate"));
    }
    Ok(own)
}
