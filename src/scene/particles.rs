//! A scene's `[particles]` table.

use std::path::Path;

use serde::Serialize;

use super::fields::Fields;
use super::limits::{MAX_BODIES, POSITIVE, UNSIGNED};
use super::picture::BUILT_IN_PICTURE;
use crate::base::error::Result;
use crate::base::text::{grouped, rounded};
use crate::sim::particles::settings::ParticleSettings;

/// Positions are f32, which across this many diameters is still good to a two-thousandth of one.
const MAX_DIAMETERS: f64 = 16_384.0;
/// The fraction of the arena that the particles fill if they are given no radius.
const DEFAULT_FILL: f64 = 0.25;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ParticleSpec {
    #[serde(flatten)]
    pub settings: ParticleSettings,
    /// An absolute path, or [`BUILT_IN_PICTURE`].
    pub picture: Option<String>,
}

pub(super) fn read(fields: &Fields, arena: &[f64; 3], folder: &Path) -> Result<ParticleSpec> {
    let named = fields.text("picture", "a file name in quotes")?;
    let is_own = named.is_some_and(|name| name == BUILT_IN_PICTURE && !folder.join(name).is_file());
    let mut own = ParticleSettings {
        count: fields.whole("count", 0..=MAX_BODIES)?.unwrap_or(1000) as usize,
        radius: 1.0,
        dimensions: fields.whole("dimensions", 2..=3)?.unwrap_or(3) as u32,
        damping: fields.number("damping", UNSIGNED)?.unwrap_or(1.0),
        emit_rate: fields.number("emit_rate", POSITIVE)?,
    };
    let picture =
        if is_own { Some(BUILT_IN_PICTURE.into()) } else { fields.file_path("picture", folder)? };
    let sides = own.active_sides(arena);
    let [narrowest, widest] =
        [f64::min, f64::max].map(|pick| sides.iter().copied().fold(sides[0], pick));
    let usual = libm::pow(DEFAULT_FILL / own.fill(arena), 1.0 / f64::from(own.dimensions));
    own.radius =
        fields.number("radius", POSITIVE)?.unwrap_or(usual.min(narrowest / 20.0).max(1e-9));

    let (diameter, fill) = (2.0 * own.radius, own.fill(arena));
    if diameter > narrowest {
        let cause =
            format_args!("a particle is {diameter} wide, and the arena is only {narrowest}");
        return Err(fields.error("radius", cause).with_help("lower radius or enlarge box"));
    }
    if widest > MAX_DIAMETERS * diameter {
        let cause = format_args!(
            "the arena is {} particle diameters wide, and the limit is 16,384",
            rounded(widest / diameter)
        );
        return Err(fields
            .error("radius", cause)
            .with_help("raise radius or shrink box")
            .past_limit());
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
            "{count} particles cannot start apart: the arena has room for {}",
            grouped(places as u64)
        );
        return Err(fields.error("count", cause).with_help(
            "lower count or radius, enlarge box, or emit them over time with emit_rate",
        ));
    }
    Ok(ParticleSpec { settings: own, picture })
}
