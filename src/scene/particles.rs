//! The keys of a `[particles]` table, and the checks that involve more than one of them.

use geometry::error::Result;

use super::keys::key::ValueType;
use super::keys::reader::{ReadContext, TableReader};
use super::keys::table::scene_table;
use super::keys::types::{FilePath, Number, integer};
use super::limits::{MAX_BODIES, POSITIVE, UNSIGNED};
use super::picture::BUILT_IN_PICTURE;
use crate::base::text::{grouped, rounded};
use crate::sim::particles::settings::ParticleSettings;

/// The widest arena, in particle diameters. At this width, f32 positions are still accurate to
/// 1/2000 of a diameter.
const MAX_DIAMETERS: f64 = 16_384.0;
/// The fraction of the arena that the particles fill if they are given no radius.
const DEFAULT_FILL: f64 = 0.25;

scene_table! {
    impl ParticleSettings {
        /// The total number of particles, including those not yet emitted.
        count: usize = integer(0..=MAX_BODIES).or(1000),
        /// The radius of every particle, as one number. The default is at most a twentieth of the
        /// arena's shortest side.
        radius: f64 = Number(POSITIVE).or_described("enough to fill a quarter of the arena"),
        /// 2 or 3. With 2, the particles stay at z = 0 and the last side length of `box` is
        /// ignored.
        dimensions: u32 = integer(2..=3).or(3),
        /// The decay rate of the velocity, per second.
        damping: f64 = Number(UNSIGNED).or(1.0),
        /// Particles emitted per second from a nozzle in the ceiling. The lab warns if the nozzle
        /// cannot sustain this rate. Without it, all particles start at rest, spread through the
        /// arena.
        emit_rate: Option<f64> = Number(POSITIVE).optional("none"),
        /// The path of a PNG or JPEG image, relative to the scene file, or `"sunset"` for an image
        /// that the lab generates.
        picture: Option<String> = FilePath { is_in_memory: is_built_in_picture }.optional("none"),
    }
}

fn is_built_in_picture(name: &str, context: &ReadContext) -> bool {
    name == BUILT_IN_PICTURE && !context.folder.join(name).is_file()
}

/// Fills in the default radius, which depends on the arena, and checks that the particles fit.
pub(super) fn resolve(
    table: &TableReader,
    particles: &mut ParticleSettings,
    arena: &[f64; 3],
) -> Result<()> {
    let sides = particles.active_sides(arena);
    let [narrowest, widest] =
        [f64::min, f64::max].map(|pick| sides.iter().copied().fold(sides[0], pick));
    if !table.has("radius") {
        let unit_fill = ParticleSettings { radius: 1.0, ..particles.clone() }.fill(arena);
        let radius = libm::pow(DEFAULT_FILL / unit_fill, 1.0 / f64::from(particles.dimensions));
        particles.radius = radius.min(narrowest / 20.0).max(1e-9);
    }

    let diameter = 2.0 * particles.radius;
    let fill = particles.fill(arena);
    if diameter > narrowest {
        let cause =
            format_args!("a particle is {diameter} wide, and the arena is only {narrowest}");
        return Err(table.error("radius", cause).with_help("lower radius or enlarge box"));
    }
    if widest > MAX_DIAMETERS * diameter {
        let cause = format_args!(
            "the arena is {} particle diameters wide, and the limit is 16,384",
            rounded(widest / diameter)
        );
        return Err(table
            .error("radius", cause)
            .with_help("raise radius or shrink box")
            .past_limit());
    }
    let count = grouped(particles.count as u64);
    if fill > particles.densest() {
        let cause = format_args!(
            "{count} particles would fill {:.0}% of the box, and cannot fit",
            100.0 * fill
        );
        return Err(table.error("count", cause).with_help("lower count or radius, or enlarge box"));
    }
    let lattice_sites: f64 = sides.iter().map(|side| (side / diameter + 1e-9).floor()).product();
    if particles.emit_rate.is_none() && particles.count as f64 > lattice_sites {
        let cause = format_args!(
            "{count} particles cannot start apart: the arena has room for {}",
            grouped(lattice_sites as u64)
        );
        return Err(table.error("count", cause).with_help(
            "lower count or radius, enlarge box, or emit them over time with emit_rate",
        ));
    }
    Ok(())
}
