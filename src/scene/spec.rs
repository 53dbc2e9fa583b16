//! A scene with every default filled in and every value checked. It serialises to a scene file.

use serde::Serialize;

use super::fields::Span;
use super::particles::ParticleSpec;
use crate::base::aabb::Aabb;
use crate::base::named::{Named, named_enum};
use crate::collision::broad_phase::{self, BroadPhaseKind, GridOptions};
use crate::collision::narrow_phase::NarrowPhaseKind;
use crate::sim::boids::settings::BoidSettings;
use crate::sim::particles::settings::ParticleSettings;
use crate::sim::settings::{Integrator, Response, Settings};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Spec {
    pub version: u64,
    pub seed: u64,
    #[serde(flatten)]
    pub length: RunLength,
    #[serde(skip)]
    pub steps: u64,
    pub dt: f64,
    pub substeps: u32,
    #[serde(rename = "box")]
    pub sides: [f64; 3],
    pub gravity: [f64; 3],
    pub broad_phase: BroadPhaseKind,
    /// Written only if it is off, so that a sweep folder from before the key has the same scene.
    #[serde(skip_serializing_if = "Clone::clone")]
    pub aabb_test: bool,
    pub narrow_phase: NarrowPhaseKind,
    pub integrator: Integrator,
    pub response: Response,
    pub reverse_spin: bool,
    #[serde(skip_serializing_if = "Clone::clone")]
    pub sleep: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub continuous: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub audit_tunnelling: bool,
    pub placement: Placement,
    pub octree: Octree,
    pub grid: GridOptions,
    /// A scene has only one of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bodies: Vec<Group>,
    pub particles: Option<ParticleSpec>,
    pub boids: Option<BoidSettings>,
}

/// The key that says how long a run is.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RunLength {
    Steps(u64),
    Duration(f64),
}

#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    Bodies,
    Particles(&'a ParticleSettings),
    Boids(&'a BoidSettings),
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Octree {
    pub depth: u32,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Group {
    pub count: usize,
    pub shape: Form,
    /// An absolute path, or the name of a mesh in memory. It takes the place of `shape`, and
    /// `scale` that of `radius`.
    pub mesh: Option<String>,
    pub scale: Option<Span>,
    /// The sides of the box that a generated shape fits, unless it goes by `radius`.
    pub size: Option<[f64; 3]>,
    pub fixed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub at_rest: bool,
    pub restitution: f64,
    pub friction: f64,
    pub degree: u32,
    pub jaggedness: f64,
    pub shapes: usize,
    pub radius: Span,
    pub speed: Span,
    pub spin: Span,
    pub density: f64,
    /// The sides of the space that the centres start in, and how many such spaces there are.
    pub region: Option<[f64; 3]>,
    pub clusters: Option<usize>,
    pub position: Option<[f64; 3]>,
    pub velocity: Option<[f64; 3]>,
    /// A quaternion of any length but zero: x, y, z, w.
    pub orientation: Option<[f64; 4]>,
    pub angular_velocity: Option<[f64; 3]>,
    /// `#rrggbb`.
    pub color: Option<String>,
}

named_enum! {
    pub(crate) enum Placement {
        Apart = "apart",
        Random = "random",
    }
}

named_enum! {
    pub(crate) enum Form {
        Sphere = "sphere",
        Torus = "torus",
        Box = "box",
        Cylinder = "cylinder",
        Capsule = "capsule",
    }
}

impl Spec {
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("checked values fit in TOML")
    }

    pub fn kind(&self) -> Kind<'_> {
        let boids = self.boids.as_ref().map(Kind::Boids);
        self.particles
            .as_ref()
            .map(|own| Kind::Particles(&own.settings))
            .or(boids)
            .unwrap_or(Kind::Bodies)
    }

    /// With any that are yet to be emitted.
    pub fn body_count(&self) -> usize {
        match self.kind() {
            Kind::Bodies => self.bodies.iter().map(|group| group.count).sum(),
            Kind::Particles(own) => own.count,
            Kind::Boids(own) => own.count,
        }
    }

    /// What one of its things is called, and what several are.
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

    /// Those that this kind of scene can use.
    pub fn broad_phases(&self) -> &'static [BroadPhaseKind] {
        match self.kind() {
            Kind::Bodies => BroadPhaseKind::ALL,
            _ => &[BroadPhaseKind::None, BroadPhaseKind::Grid, BroadPhaseKind::Auto],
        }
    }

    /// A warning for each key that was changed from its default, and means nothing here.
    pub fn ignored_key_warnings(&self) -> Vec<String> {
        let own = match self.kind() {
            Kind::Bodies => return self.response_warnings(),
            Kind::Particles(_) => ("grid", self.grid != GridOptions::default()),
            Kind::Boids(_) => ("gravity", self.gravity != [0.0; 3]),
        };
        let changed = [
            ("aabb_test", !self.aabb_test),
            ("narrow_phase", self.narrow_phase != NarrowPhaseKind::Mesh),
            ("integrator", self.integrator != Integrator::Euler),
            ("response", self.response != Response::Reflect),
            ("reverse_spin", !self.reverse_spin),
            ("sleep", !self.sleep),
            ("continuous", self.continuous),
            ("audit_tunnelling", self.audit_tunnelling),
            ("placement", self.placement != Placement::Apart),
            ("octree", self.octree.depth != 1),
            own,
        ];
        let idle = changed.into_iter().filter(|(_, changed)| *changed);
        idle.map(|(key, _)| format!("{key} has no effect on {}", self.nouns()[1])).collect()
    }

    fn response_warnings(&self) -> Vec<String> {
        let is_own = [NarrowPhaseKind::Mesh, NarrowPhaseKind::Sphere].contains(&self.narrow_phase);
        let changed = match self.response {
            Response::Reflect => vec![("sleep", !self.sleep)],
            Response::Impulse => vec![("aabb_test", !self.aabb_test), ("narrow_phase", !is_own)],
        };
        let idle = changed.into_iter().filter(|(_, changed)| *changed);
        let response = self.response.name();
        idle.map(|(key, _)| format!("this {key} has no effect under response = \"{response}\""))
            .collect()
    }

    pub fn settings(&self) -> Settings {
        let Self { seed, dt, substeps, sides, gravity, broad_phase, narrow_phase, .. } = *self;
        let Self { aabb_test, integrator, response, reverse_spin, sleep, .. } = *self;
        let broad_settings = self.broad_settings();
        Settings {
            seed,
            dt,
            substeps,
            sides,
            gravity,
            broad_phase,
            broad_settings,
            aabb_test,
            narrow_phase,
            integrator,
            response,
            reverse_spin,
            sleep,
            continuous: self.continuous,
            audit_tunnelling: self.audit_tunnelling,
        }
    }

    /// The index of each body's group.
    pub fn body_groups(&self) -> impl Iterator<Item = usize> + Clone {
        let groups = self.bodies.iter().enumerate();
        groups.flat_map(|(index, group)| std::iter::repeat_n(index, group.count))
    }

    /// Flat for particles in two dimensions.
    pub fn arena(&self) -> Aabb {
        let ([x, y, z], flat) =
            (self.sides, self.particles.as_ref().is_some_and(|own| own.settings.dimensions == 2));
        let half = [x / 2.0, y / 2.0, if flat { 0.0 } else { z / 2.0 }];
        Aabb::new(half.map(|end| 0.0 - end), half)
    }

    pub fn broad_settings(&self) -> broad_phase::Settings {
        broad_phase::Settings {
            arena: Some(self.arena()),
            octree_depth: self.octree.depth,
            grid: self.grid,
        }
    }
}

impl Group {
    /// How many meshes are really made.
    pub fn distinct_shapes(&self) -> usize {
        self.count.min(if self.is_jagged_spheres() { self.shapes } else { 1 })
    }

    /// Whether its mesh has a size of its own, which `scale` multiplies, and not a `radius`.
    pub fn is_scaled(&self) -> bool {
        self.mesh.is_some() || self.size.is_some()
    }

    /// One fixed body of that kind stands as it was modelled, unless it is told otherwise.
    pub fn is_scenery(&self) -> bool {
        self.fixed && self.is_scaled() && self.count == 1
    }

    /// How many segments a generated shape has around its axis, and how many bands a capsule's end has.
    pub fn segments(&self) -> [u32; 2] {
        [2 * self.degree, self.degree.div_ceil(2)]
    }

    pub fn is_placed(&self) -> bool {
        self.position.is_some() || self.is_scenery()
    }

    pub fn is_jagged_spheres(&self) -> bool {
        self.mesh.is_none() && self.shape == Form::Sphere
    }
}

/// Red, green and blue from `#rrggbb`.
pub(crate) fn rgb(color: &str) -> Option<[u8; 3]> {
    let digits = color
        .strip_prefix('#')
        .filter(|d| d.len() == 6 && d.bytes().all(|b| b.is_ascii_hexdigit()))?;
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}
