//! The top-level keys of a scene, and the checked values that they are read into.

use geometry::broad_phase::{self, BroadPhaseKind, GridLayout, GridOptions};
use geometry::math::aabb::Aabb;
use geometry::named::{Named, named_enum};

use super::bodies::Group;
use super::experiment::Experiment;
use super::keys::key::ValueType;
use super::keys::table::{deferred, scene_table, subtable, table_list};
use super::keys::types::{
    Boolean, IntegerChoice, Number, OrAuto, ScalarOrVector, Vector, choice, integer,
};
use super::limits::{MAX_SEED, MAX_STEPS, POSITIVE, SIGNED, UNSIGNED};
use crate::contenders::kind::NarrowPhaseKind;
use crate::sim::boids::settings::BoidSettings;
use crate::sim::particles::needed_substeps;
use crate::sim::particles::settings::ParticleSettings;
use crate::sim::settings::{Continuity, Integrator, Response, Settings};

/// The newest version of the file format.
pub(super) const VERSION: u64 = 1;
/// A scene has exactly one of these tables.
pub(super) const KINDS: [&str; 3] = ["bodies", "particles", "boids"];
const MAX_SUBSTEPS: u32 = 10_000;
const PARTICLES_AND_BOIDS: &[&str] = &["particles", "boids"];

scene_table! {
    /// A scene with every default filled in and every value checked. If it has a `duration`, then
    /// `steps` is computed from that.
    #[derive(Clone, Debug)]
    pub(crate) struct Spec {
        /// The version of the file format, which is 1. A newer version is rejected.
        version: u64 = integer(1..=VERSION).required(),
        /// The seed for all random numbers.
        seed: u64 = integer(0..=MAX_SEED).or(1),
        /// The number of steps in a run.
        steps: u64 = integer(0..=MAX_STEPS).or(1000),
        /// The simulated time in seconds, in place of `steps`. It is rounded to a whole number of
        /// steps. `--set` or `--steps` on either key replaces the other.
        duration: Option<f64> = Number(UNSIGNED).optional("none"),
        /// The time step, in seconds.
        dt: f64 = Number(POSITIVE).or(0.01),
        /// Sub-steps per step, each of which is a full pass of integration, collision detection and
        /// response. `"auto"` takes as many as the scene needs. Under `reflect`, and for boids, that
        /// is 1.
        substeps: Option<u32> = OrAuto(integer(1..=MAX_SUBSTEPS.into())).or(None),
        /// The side lengths of the arena (the world box), or one number for a cube. The arena is
        /// centred on the origin, and y is up.
        sides as "box": [f64; 3] = ScalarOrVector(POSITIVE).or([10.0; 3]),
        /// The gravitational acceleration.
        gravity: [f64; 3] = Vector(SIGNED).or([0.0; 3]).ignored_by(&["boids"]),
        /// `none`, `octree`, `cube-sap`, `sap`, `grid`, `bvh`, `auto`, or `adjacent-sap`, which is
        /// lossy (it has false negatives).
        broad_phase: BroadPhaseKind = choice().or(BroadPhaseKind::Auto),
        /// Whether a candidate pair must have overlapping AABBs to reach the narrow phase. With
        /// `false`, every candidate goes straight to it.
        aabb_test: bool = Boolean.or(true).ignored_by(PARTICLES_AND_BOIDS),
        /// `mesh`, `sphere-tree`, `aabb-tree`, `obb-tree` or `brute`, which are exact; `parry`; or
        /// `gjk` or `sphere`, which are conservative (they have false positives).
        narrow_phase: NarrowPhaseKind =
            choice().or(NarrowPhaseKind::Mesh).ignored_by(PARTICLES_AND_BOIDS),
        /// `euler`, `semi-implicit`, `midpoint` or `rk4`. `"auto"` is `euler` under `reflect` with no
        /// gravity, and otherwise `midpoint`.
        integrator: Option<Integrator> = OrAuto(choice()).or(None).ignored_by(PARTICLES_AND_BOIDS),
        /// The collision response: `reflect`, or `impulse` for rigid-body physics.
        response: Response = choice().or(Response::Reflect).ignored_by(PARTICLES_AND_BOIDS),
        /// Whether a collision also reverses the angular velocity, with `response = "reflect"`.
        reverse_spin: bool = Boolean.or(true).ignored_by(PARTICLES_AND_BOIDS),
        /// Whether islands of bodies at rest stop being simulated until something comes near, with
        /// `response = "impulse"`.
        sleep: bool = Boolean.or(true).ignored_by(PARTICLES_AND_BOIDS),
        /// Whether continuous collision detection keeps fast or thin bodies from passing through
        /// each other. `"auto"` uses it for the pairs that could do so in a sub-step.
        continuous: Option<bool> = OrAuto(Boolean).or(None).ignored_by(PARTICLES_AND_BOIDS),
        /// Whether to count the contacts that are missed between sub-steps, as `run
        /// --audit-tunnelling` does.
        audit_tunnelling: bool = Boolean.or(false).ignored_by(PARTICLES_AND_BOIDS),
        /// `apart` starts with no bounding spheres overlapping; `random` allows overlaps.
        placement: Placement = choice().or(Placement::Apart).ignored_by(PARTICLES_AND_BOIDS),
        /// The settings of the octree broad phase.
        octree: Octree = subtable().or(Octree::defaults()).ignored_by(PARTICLES_AND_BOIDS),
        /// The settings of the uniform grid.
        grid: GridOptions = subtable().or(GridOptions::defaults()).ignored_by(&["particles"]),
        /// Groups of rigid bodies.
        bodies: Vec<Group> = table_list().numbered().or_described("none"),
        /// Verlet particles, in place of `bodies`.
        particles: Option<ParticleSettings> = subtable().optional("none"),
        /// A flock of boids, in place of `bodies`.
        boids: Option<BoidSettings> = subtable().optional("none"),
        /// An experiment for the `sweep` command.
        sweep: () = deferred::<Experiment>().or_described("none"),
    }
}

scene_table! {
    #[derive(Clone, Debug)]
    pub(crate) struct Octree {
        /// The maximum depth of the octree, up to 20.
        depth: u32 = integer(1..=20).or(1),
    }
}

scene_table! {
    impl GridOptions {
        /// The grid's memory layout: `"coherent"` copies the AABBs into cell order, and
        /// `"scattered"` leaves them in place.
        layout: GridLayout = choice().or(GridOptions::DEFAULT.layout),
        /// The grid's search neighbourhood: 27 cells that are one AABB wide, or 8 cells that are
        /// two AABBs wide.
        neighbors: u32 = IntegerChoice(&[27, 8]).or(GridOptions::DEFAULT.neighbors),
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    Bodies,
    Particles(&'a ParticleSettings),
    Boids(&'a BoidSettings),
}

named_enum! {
    pub(crate) enum Placement {
        Apart = "apart",
        Random = "random",
    }
}

impl Spec {
    pub fn kind(&self) -> Kind<'_> {
        match (&self.particles, &self.boids) {
            (Some(particles), _) => Kind::Particles(particles),
            (_, Some(boids)) => Kind::Boids(boids),
            (None, None) => Kind::Bodies,
        }
    }

    /// The number of bodies, particles or boids, including particles not yet emitted.
    pub fn body_count(&self) -> usize {
        match self.kind() {
            Kind::Bodies => self.bodies.iter().map(|group| group.count).sum(),
            Kind::Particles(particles) => particles.count,
            Kind::Boids(boids) => boids.count,
        }
    }

    /// The singular and plural name of what the scene simulates.
    pub fn nouns(&self) -> [&'static str; 2] {
        match self.kind() {
            Kind::Bodies => ["body", "bodies"],
            Kind::Particles(_) => ["particle", "particles"],
            Kind::Boids(_) => ["boid", "boids"],
        }
    }

    pub fn picture(&self) -> Option<&str> {
        self.particles.as_ref()?.picture.as_deref()
    }

    /// The broad phases that this kind of scene can use.
    pub fn broad_phases(&self) -> &'static [BroadPhaseKind] {
        match self.kind() {
            Kind::Bodies => BroadPhaseKind::ALL,
            _ => &[BroadPhaseKind::None, BroadPhaseKind::Grid, BroadPhaseKind::Auto],
        }
    }

    /// With every `"auto"` resolved as far as the scene alone decides it.
    pub fn settings(&self) -> Settings {
        let is_published = self.response == Response::Reflect && self.gravity == [0.0; 3];
        let mut settings = Settings {
            seed: self.seed,
            dt: self.dt,
            substeps: self.substeps.unwrap_or(1),
            adapts_substeps: self.substeps.is_none(),
            sides: self.sides,
            gravity: self.gravity,
            broad_phase: self.broad_phase,
            broad_settings: self.broad_settings(),
            aabb_test: self.aabb_test,
            narrow_phase: self.narrow_phase,
            integrator: self.integrator.unwrap_or(if is_published {
                Integrator::Euler
            } else {
                Integrator::Midpoint
            }),
            response: self.response,
            reverse_spin: self.reverse_spin,
            sleep: self.sleep,
            continuous: match self.continuous {
                None => Continuity::Auto,
                Some(true) => Continuity::Always,
                Some(false) => Continuity::Never,
            },
            audit_tunnelling: self.audit_tunnelling,
        };
        if let (Some(particles), None) = (&self.particles, self.substeps) {
            settings.substeps = needed_substeps(&settings, particles).min(MAX_SUBSTEPS);
        }
        settings
    }

    /// The index of each body's group.
    pub fn body_groups(&self) -> impl Iterator<Item = usize> + Clone {
        let groups = self.bodies.iter().enumerate();
        groups.flat_map(|(index, group)| std::iter::repeat_n(index, group.count))
    }

    /// The index of the group of each of a world's shapes.
    pub fn shape_groups(&self) -> Vec<usize> {
        let groups = self.bodies.iter().enumerate();
        groups.flat_map(|(index, it)| std::iter::repeat_n(index, it.distinct_shapes())).collect()
    }

    /// The arena's bounds, which have no depth for particles in two dimensions.
    pub fn arena(&self) -> Aabb {
        let [x, y, z] = self.sides;
        let flat = self.particles.as_ref().is_some_and(|particles| particles.dimensions == 2);
        let half = [x / 2.0, y / 2.0, if flat { 0.0 } else { z / 2.0 }];
        Aabb::new(half.map(|end| 0.0 - end), half)
    }

    pub fn broad_settings(&self) -> broad_phase::BroadPhaseOptions {
        broad_phase::BroadPhaseOptions {
            arena: Some(self.arena()),
            octree_depth: self.octree.depth,
            grid: self.grid,
        }
    }
}
