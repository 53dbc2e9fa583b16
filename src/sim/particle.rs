//! A particle or a boid, as everything outside its solver sees it.

use geometry::math::Vec3;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Particle {
    /// From 0, and the same for a whole run.
    pub id: u32,
    pub position: Vec3,
    pub velocity: Vec3,
}

/// The particles in the order of their ids.
pub(crate) fn by_id(particles: impl Iterator<Item = Particle>) -> Vec<Particle> {
    let mut particles: Vec<_> = particles.collect();
    particles.sort_unstable_by_key(|particle| particle.id);
    particles
}
