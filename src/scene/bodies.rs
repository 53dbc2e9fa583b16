//! The keys of a `[[bodies]]` table.

use geometry::error::Result;
use geometry::named::named_enum;

use super::keys::key::ValueType;
use super::keys::reader::Input;
use super::keys::table::scene_table;
use super::keys::types::{
    Boolean, FilePath, Number, Range, ScalarOrVector, Text, UniformRange, Vector, choice, integer,
};
use super::limits::{MAX_BODIES, MAX_SHAPES, POSITIVE, SIGNED, UNSIGNED};
use crate::sim::rigid::BodyShape;
use crate::sim::settings::Response;

pub(super) const DEFAULT_RADIUS: UniformRange = UniformRange([0.5, 1.0]);
pub(super) const DEFAULT_DEGREE: u32 = 10;
const ZERO: UniformRange = UniformRange([0.0; 2]);

scene_table! {
    /// One group of bodies. Its `mesh` is an absolute path, or the name of a mesh in memory.
    #[derive(Clone, Debug)]
    pub(crate) struct Group {
        /// The number of bodies, which may be 0.
        count: usize = integer(0..=MAX_BODIES)
            .or_described("30, or 1 if `fixed` or with a `position`")
            .derived(|group: &Group| if group.fixed || group.position.is_some() { 1 } else { 30 }),
        /// A jagged `sphere`; a `torus` whose tube radius is 0.3 of its radius; or a `box`,
        /// `cylinder` or `capsule`. The round ones have y as their axis.
        shape: ShapeKind = choice().or(ShapeKind::Sphere),
        /// The path of a mesh file, relative to the scene file. It replaces `shape`, `degree`,
        /// `jaggedness`, `shapes` and `radius`.
        mesh: Option<String> =
            FilePath { is_in_memory: |name, context| context.meshes.contains_key(name) }
                .optional("none"),
        /// A range for the scale factor applied to a `mesh` or a `size`.
        scale: Option<UniformRange> = Range(POSITIVE).optional("1"),
        /// The width, height and depth of a `box`, `cylinder` or `capsule`, or one number for all
        /// three. It replaces `radius`. A capsule's height includes both ends. A `torus` may have
        /// one too, and its height is then the tube's diameter.
        size: Option<[f64; 3]> = ScalarOrVector(POSITIVE)
            .optional("1, or `[1, 2, 1]` for a capsule")
            .derived(default_size),
        /// Nothing moves a fixed body but its own `velocity` and `angular_velocity`, which make it
        /// kinematic. It may extend outside the arena. Fixed bodies are not tested against each
        /// other. A single fixed `mesh`, box, cylinder or capsule keeps the
        /// pose it was modelled in, unless it is given a `position` or `orientation`.
        fixed: bool = Boolean.or(false),
        /// Whether bodies start unrotated and motionless by default, instead of with a random
        /// orientation, velocity and angular velocity.
        at_rest: bool = Boolean.or(false),
        /// The coefficient of restitution, from 0 to 1, for `response = "impulse"`.
        restitution: f64 = Number(0.0..=1.0).or(0.5),
        /// The Coulomb friction coefficient, for `response = "impulse"`. For both friction and
        /// restitution, two bodies use the geometric mean of their values, and a body at a wall
        /// uses its own.
        friction: f64 = Number(0.0..=100.0).or(0.5),
        /// The force against rolling, as a fraction of the normal force, for `response = "impulse"`.
        /// Two bodies use the greater of their values.
        rolling_resistance: f64 = Number(0.0..=100.0).or(0.0),
        /// The tessellation level d, at least 3. A sphere has d meridians and d latitude bands,
        /// giving 2·d·(d−1) triangles. A torus, cylinder or capsule has 2·d segments around its
        /// axis, and a torus has 4·d² triangles. Under `impulse`, a group with no `degree` is
        /// exact if it is a box, a round cylinder or capsule, or a sphere with `jaggedness = 0`.
        degree: Option<u32> = integer(3..=1000).optional("exact, or else 10"),
        /// Each vertex is displaced outwards by a random amount, from 0 to this fraction of the
        /// radius. At most 1.
        jaggedness: f64 = Number(0.0..=1.0).or(0.1),
        /// The number of distinct meshes generated for the group's bodies to share.
        shapes: usize = integer(1..=MAX_SHAPES)
            .or_described("`count`, at most 1,024")
            .derived(|group: &Group| group.count.clamp(1, MAX_SHAPES as usize)),
        /// A range for the radius, which may start at 0.
        radius: UniformRange = Range(UNSIGNED).or(DEFAULT_RADIUS),
        /// A range for the initial speed. The direction is random.
        speed: UniformRange = Range(UNSIGNED)
            .or(UniformRange([1.0, 3.0]))
            .derived(|group: &Group| if group.at_rest { ZERO } else { group.speed }),
        /// A range for the initial angular speed, in radians per second. The axis is random.
        spin: UniformRange = Range(UNSIGNED)
            .or(UniformRange([0.0, 2.0]))
            .derived(|group: &Group| if group.at_rest { ZERO } else { group.spin }),
        /// Mass per unit volume, or per unit area for an open mesh.
        density: Option<f64> = Number(POSITIVE)
            .optional("1")
            .derived(|group: &Group| group.mass.is_none().then_some(1.0)),
        /// The mass of each body, in place of `density`.
        mass: Option<f64> = Number(POSITIVE).optional("none"),
        /// The side lengths of the region in which the centres start, or one number for a cube. A
        /// side of 0 makes the region flat, and random velocities then stay in its plane.
        region: Option<[f64; 3]> = ScalarOrVector(UNSIGNED).optional("the arena"),
        /// Distributes the bodies among this many regions at random positions. Without it, there is
        /// one region at the origin.
        clusters: Option<usize> = integer(1..=MAX_BODIES).optional("none"),
        /// `[x, y, z]` of the body's centre, or of a mesh file's origin. Placement never moves such
        /// a body, even if it overlaps another that has a `position`.
        position: Option<[f64; 3]> = Vector(SIGNED).optional("random"),
        /// `[x, y, z]`, used instead of `speed`.
        velocity: Option<[f64; 3]> = Vector(SIGNED).optional("random"),
        /// A quaternion `[x, y, z, w]`, which is normalised.
        orientation: Option<[f64; 4]> = Vector(SIGNED).optional("random"),
        /// `[x, y, z]` in world axes, used instead of `spin`.
        angular_velocity: Option<[f64; 3]> = Vector(SIGNED).optional("random"),
        /// The colour in the viewer, as `"#rrggbb"`.
        color: Option<String> = Text(read_color).optional("from a palette"),
    }
}

named_enum! {
    pub(crate) enum ShapeKind {
        Sphere = "sphere",
        Torus = "torus",
        Box = "box",
        Cylinder = "cylinder",
        Capsule = "capsule",
    }
}

impl Group {
    pub fn degree(&self) -> u32 {
        self.degree.unwrap_or(DEFAULT_DEGREE)
    }

    /// Whether its bodies are exact shapes, and not meshes.
    pub fn is_exact(&self, response: Response) -> bool {
        let is_round = self.size.is_some_and(|[x, _, z]| x == z);
        let has_exact_form = match self.shape {
            ShapeKind::Sphere => self.jaggedness == 0.0,
            ShapeKind::Box => true,
            ShapeKind::Cylinder | ShapeKind::Capsule => is_round,
            ShapeKind::Torus => false,
        };
        response == Response::Impulse
            && self.mesh.is_none()
            && self.degree.is_none()
            && has_exact_form
    }

    pub fn mass_of(&self, shape: &BodyShape, scale: f64) -> f64 {
        self.mass.unwrap_or_else(|| shape.mass(scale, self.density.unwrap_or(1.0)))
    }

    /// The number of distinct meshes that the group uses.
    pub fn distinct_shapes(&self) -> usize {
        self.count.min(if self.is_jagged_spheres() && self.jaggedness > 0.0 {
            self.shapes
        } else {
            1
        })
    }

    /// Whether its mesh has a size of its own, which `scale` multiplies, and not a `radius`.
    pub fn is_scaled(&self) -> bool {
        self.mesh.is_some() || self.size.is_some()
    }

    /// Whether the default pose is the identity and not random, as for a single fixed mesh.
    pub fn keeps_modelled_pose(&self) -> bool {
        self.fixed && self.is_scaled() && self.count == 1
    }

    /// How many segments a generated shape has around its axis, and how many bands a capsule's end has.
    pub fn segments(&self) -> [u32; 2] {
        [2 * self.degree(), self.degree().div_ceil(2)]
    }

    /// Whether the scene decides the position, so that placement must not move the bodies.
    pub fn is_placed(&self) -> bool {
        self.position.is_some() || self.keeps_modelled_pose()
    }

    pub fn is_jagged_spheres(&self) -> bool {
        self.mesh.is_none() && self.shape == ShapeKind::Sphere
    }
}

fn default_size(group: &Group) -> Option<[f64; 3]> {
    match group.shape {
        _ if group.mesh.is_some() => None,
        ShapeKind::Sphere | ShapeKind::Torus => None,
        ShapeKind::Box | ShapeKind::Cylinder => Some([1.0; 3]),
        ShapeKind::Capsule => Some([1.0, 2.0, 1.0]),
    }
}

fn read_color(input: &Input) -> Result<String> {
    const EXPECTED: &str = "a colour such as \"#e69f00\"";
    let color = input.text(EXPECTED)?;
    match rgb(color) {
        Some(_) => Ok(color.into()),
        None => Err(input.error(format_args!("expected {EXPECTED}, found {color:?}"))),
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
