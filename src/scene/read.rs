//! Turns a scene's document into its [`Spec`], refusing whatever could not run.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::document::Node;
use super::fields::{Fields, Span};
use super::limits::*;
use super::spec::*;
use super::{boids, keys, particles};
use crate::base::aabb::Aabb;
use crate::base::error::{Error, Result};
use crate::base::named::Named;
use crate::base::text::{grouped, rounded};
use crate::collision::broad_phase::{BroadPhaseKind, GridOptions, Layout, Settings};
use crate::collision::mesh::{MAX_TRIANGLES, Mesh, jagged};
use crate::collision::narrow_phase::NarrowPhaseKind;
use crate::sim::settings::{Integrator, Response};

const VERSION: u64 = 1;
const MAX_STEPS: u64 = 1_000_000_000;
const DEFAULT_RADIUS: [f64; 2] = [0.5, 1.0];

/// Meshes in memory, by the names that `mesh` keys use.
pub(super) type Meshes = BTreeMap<String, Arc<Mesh>>;

/// `folder` is where the paths of files start from.
pub(super) fn spec(document: &Node, folder: &Path, meshes: &Meshes) -> Result<Spec> {
    check_version(document)?;
    let top = Fields::of(document, "", &keys::TOP)?;
    top.whole("version", 1..=VERSION)?.ok_or_else(|| {
        top.error("version", "the key is missing").with_help("start the file with `version = 1`")
    })?;
    let settings = broad_settings(&top)?;
    let dt = top.number("dt", POSITIVE)?.unwrap_or(0.01);
    let (length, steps) = run_length(&top, dt)?;
    let mut spec = Spec {
        version: VERSION,
        seed: top.whole("seed", 0..=MAX_SEED)?.unwrap_or(1),
        length,
        steps,
        dt,
        substeps: top.whole("substeps", 1..=10_000)?.unwrap_or(1) as u32,
        sides: top.one_or("box", POSITIVE)?.unwrap_or([10.0; 3]),
        gravity: top.numbers("gravity", SIGNED)?.unwrap_or([0.0; 3]),
        broad_phase: top.choice("broad_phase")?.unwrap_or(BroadPhaseKind::Auto),
        aabb_test: top.flag("aabb_test")?.unwrap_or(true),
        narrow_phase: top.choice("narrow_phase")?.unwrap_or(NarrowPhaseKind::Mesh),
        integrator: top.choice("integrator")?.unwrap_or(Integrator::Euler),
        response: top.choice("response")?.unwrap_or(Response::Reflect),
        reverse_spin: top.flag("reverse_spin")?.unwrap_or(true),
        continuous: top.flag("continuous")?.unwrap_or(false),
        audit_tunnelling: top.flag("audit_tunnelling")?.unwrap_or(false),
        sleep: top.flag("sleep")?.unwrap_or(true),
        placement: top.choice("placement")?.unwrap_or(Placement::Apart),
        octree: Octree { depth: settings.octree_depth },
        grid: settings.grid,
        bodies: Vec::new(),
        particles: None,
        boids: None,
    };
    let mut kinds = keys::KINDS.into_iter().filter(|kind| document.get(kind).is_some());
    match (kinds.next(), kinds.next()) {
        (Some(first), Some(second)) => {
            let cause = format_args!("a scene cannot have both {first} and {second}");
            return Err(top
                .error(second, cause)
                .with_help("keep one of the two tables, and set only its keys"));
        }
        (None | Some("bodies"), _) => {}
        (Some(kind), _) => {
            if kind == "boids" {
                spec.boids =
                    Some(top.table(&keys::BOIDS, |own| boids::read(own, &spec.settings()))?);
            } else {
                spec.particles =
                    Some(top.table(&keys::PARTICLES, |own| {
                        particles::read(own, &spec.sides, folder)
                    })?);
            }
            if !spec.broad_phases().contains(&spec.broad_phase) {
                let cause = format_args!("{} does not support {kind}", spec.broad_phase.name());
                return Err(top
                    .error("broad_phase", cause)
                    .with_help("choose from: none, grid, auto"));
            }
            return Ok(spec);
        }
    }
    let mut totals = Totals::default();
    for fields in groups(document)? {
        let group = group(&fields, folder, meshes)?;
        check_fit(&fields, &group, &spec)?;
        totals.add(&fields, &group, spec.narrow_phase)?;
        spec.bodies.push(group);
    }
    Ok(spec)
}

/// The key that was given, and the number of steps that it comes to.
fn run_length(top: &Fields, dt: f64) -> Result<(RunLength, u64)> {
    let steps = top.whole("steps", 0..=MAX_STEPS)?;
    let Some(duration) = top.number("duration", UNSIGNED)? else {
        let steps = steps.unwrap_or(1000);
        return Ok((RunLength::Steps(steps), steps));
    };
    let needed = (duration / dt).round();
    if steps.is_some() {
        Err(top
            .error("duration", "a scene cannot have both duration and steps")
            .with_help("remove one of the two"))
    } else if needed > MAX_STEPS as f64 {
        let cause = format_args!(
            "it would take {needed:e} steps of {dt:?} s, and the limit is {}",
            grouped(MAX_STEPS)
        );
        Err(top.error("duration", cause).with_help("lower duration or raise dt").past_limit())
    } else {
        Ok((RunLength::Duration(duration), needed as u64))
    }
}

pub(super) fn broad_settings(top: &Fields) -> Result<Settings> {
    let octree_depth =
        top.table(&keys::OCTREE, |octree| octree.whole("depth", 1..=20))?.unwrap_or(1) as u32;
    let grid = top.table(&keys::GRID, |grid| {
        grid.holds("neighbors", || serde_json::json!({"enum": [27, 8]}));
        let neighbors = match grid.node.get("neighbors") {
            None => 27,
            Some(node) => node.number().filter(|n| [8.0, 27.0].contains(n)).ok_or_else(|| {
                grid.error("neighbors", format_args!("expected 27 or 8, found {node}"))
            })? as u32,
        };
        Ok(GridOptions { layout: grid.choice("layout")?.unwrap_or(Layout::Coherent), neighbors })
    })?;
    Ok(Settings { arena: None, octree_depth, grid })
}

/// Comes before all else, since a newer file will have keys that are unknown here.
fn check_version(document: &Node) -> Result<()> {
    match document.get("version") {
        Some(node) if node.number().is_some_and(|version| version > VERSION as f64) => {
            let cause = format_args!(
                "version: the file is version {node}, and this program reads up to {VERSION}"
            );
            Err(Error::at(&node.place, cause).with_help("install a newer collision-lab"))
        }
        _ => Ok(()),
    }
}

pub(super) fn groups(document: &Node) -> Result<Vec<Fields<'_>>> {
    let nodes = document.tables("bodies");
    if nodes.is_empty() {
        return Err(Error::at(&document.place, "bodies: the scene has no group of bodies")
            .with_help(
                "add a line `[[bodies]]`, `[particles]` or `[boids]`, and below it `count = 30`",
            ));
    }
    let path = |index| if nodes.len() == 1 { "bodies".into() } else { format!("bodies.{index}") };
    nodes
        .iter()
        .enumerate()
        .map(|(index, node)| Fields::of(node, &path(index), &keys::BODIES))
        .collect()
}

fn group(fields: &Fields, folder: &Path, meshes: &Meshes) -> Result<Group> {
    let position = fields.numbers("position", SIGNED)?;
    let fixed = fields.flag("fixed")?.unwrap_or(false);
    let mesh = match fields.text("mesh", "a file name in quotes")? {
        Some(name) if meshes.contains_key(&name) => Some(name),
        _ => fields.file_path("mesh", folder)?,
    };
    let count = fields.whole("count", 0..=MAX_BODIES)?.unwrap_or(if position.is_some() || fixed {
        1
    } else {
        30
    });
    let shape = fields.choice("shape")?.unwrap_or(Form::Sphere);
    let at_rest = fields.flag("at_rest")?.unwrap_or(false);
    let unless_at_rest = |range| Span(if at_rest { [0.0; 2] } else { range });
    let group = Group {
        count: count as usize,
        shape,
        size: size(fields, mesh.is_none().then_some(shape))?,
        at_rest,
        scale: fields.span("scale", POSITIVE)?,
        mesh,
        fixed,
        restitution: fields.number("restitution", 0.0..=1.0)?.unwrap_or(0.5),
        friction: fields.number("friction", 0.0..=100.0)?.unwrap_or(0.5),
        degree: fields.whole("degree", 3..=1000)?.unwrap_or(10) as u32,
        jaggedness: fields.number("jaggedness", 0.0..=1.0)?.unwrap_or(0.1),
        shapes: fields.whole("shapes", 1..=MAX_SHAPES)?.unwrap_or(count.clamp(1, MAX_SHAPES))
            as usize,
        radius: fields.span("radius", UNSIGNED)?.unwrap_or(Span(DEFAULT_RADIUS)),
        speed: fields.span("speed", UNSIGNED)?.unwrap_or(unless_at_rest([1.0, 3.0])),
        spin: fields.span("spin", UNSIGNED)?.unwrap_or(unless_at_rest([0.0, 2.0])),
        density: fields.number("density", POSITIVE)?.unwrap_or(1.0),
        region: fields.one_or("region", UNSIGNED)?,
        clusters: fields.whole("clusters", 1..=MAX_BODIES)?.map(|count| count as usize),
        position,
        velocity: fields.numbers("velocity", SIGNED)?,
        orientation: fields.numbers("orientation", SIGNED)?,
        angular_velocity: fields.numbers("angular_velocity", SIGNED)?,
        color: fields.text("color", "a colour such as \"#e69f00\"")?,
    };
    if group.radius.0[1] < *POSITIVE.start() {
        return Err(fields
            .error("radius", "a range may start at 0, but its upper end must be at least 1e-9"));
    }
    if group.scale.is_some() && !group.is_scaled() {
        return Err(fields
            .error("scale", "only a mesh file, or a shape with a size, has a scale")
            .with_help("use radius"));
    }
    if group.size.is_some() && group.radius.0 != DEFAULT_RADIUS {
        return Err(fields
            .error("radius", format_args!("a {} with a size has no radius", shape.name()))
            .with_help("use size = [width, height, depth]"));
    }
    if group.clusters.is_some() && group.region.is_none() {
        return Err(fields
            .error("clusters", "the clusters have no size")
            .with_help("add one, such as region = 3"));
    }
    if group.orientation.is_some_and(|q| q.iter().all(|part| part.abs() < 1e-9)) {
        return Err(fields
            .error("orientation", "a quaternion of zero is not a valid rotation")
            .with_help("the identity rotation is [0, 0, 0, 1]"));
    }
    if let Some(color) = group.color.as_ref().filter(|color| rgb(color).is_none()) {
        return Err(fields.error(
            "color",
            format_args!("expected a colour such as \"#e69f00\", found {color:?}"),
        ));
    }
    Ok(group)
}

/// `shape` is absent for a mesh file.
fn size(fields: &Fields, shape: Option<Form>) -> Result<Option<[f64; 3]>> {
    match (shape, fields.one_or("size", POSITIVE)?) {
        (Some(Form::Capsule), Some([x, y, z])) if y < x.max(z) => Err(fields
            .error("size", "a capsule must be at least as high as it is wide")
            .with_help("size is [width, height, depth], and the height includes both ends")),
        (Some(Form::Torus), Some([x, y, z])) if 2.0 * y >= x.min(z) => Err(fields
            .error("size", "a torus must be more than twice as wide as it is high")
            .with_help("size is [width, height, depth], and the height is the tube's diameter")),
        (Some(Form::Torus), size) => Ok(size),
        (Some(Form::Capsule), size) => Ok(size.or(Some([1.0, 2.0, 1.0]))),
        (Some(Form::Box | Form::Cylinder), size) => Ok(size.or(Some([1.0; 3]))),
        (_, None) => Ok(None),
        (_, Some(_)) => Err(fields
            .error("size", "a sphere or a mesh file has no size")
            .with_help("set shape, or use radius for a sphere and scale for a mesh file")),
    }
}

/// A fixed body may be anywhere and any size. A scaled mesh's size is checked once it is made.
fn check_fit(fields: &Fields, group: &Group, spec: &Spec) -> Result<()> {
    if group.fixed {
        return Ok(());
    }
    let width = 2.0
        * group.radius.0[1]
        * if group.is_jagged_spheres() { 1.0 + group.jaggedness } else { 1.0 };
    let narrowest = spec.sides.into_iter().fold(f64::MAX, f64::min);
    if group.count > 0 && !group.is_scaled() && width > narrowest {
        let cause = format_args!(
            "a body may be {} wide with its jaggedness, and the arena is only {narrowest}",
            rounded(width)
        );
        return Err(fields.error("radius", cause).with_help("lower radius or enlarge box"));
    }
    let Some(position) = group.position else { return Ok(()) };
    if group.mesh.is_none() && (0..3).any(|k| position[k].abs() > spec.sides[k] / 2.0) {
        let Aabb { min, max, .. } = spec.arena();
        return Err(fields.error(
            "position",
            format_args!(
                "{position:?} is outside the arena, which extends from {min:?} to {max:?}"
            ),
        ));
    }
    if group.count > 1 && spec.placement == Placement::Apart {
        return Err(fields
            .error("count", format_args!("{} bodies cannot be placed apart at one position", group.count))
            .with_help("give each its own [[bodies]] table, leave out position, or set placement = \"random\""));
    }
    Ok(())
}

#[derive(Default)]
struct Totals {
    bodies: u64,
    shapes: u64,
    triangles: u64,
}

impl Totals {
    fn add(&mut self, fields: &Fields, group: &Group, narrow_phase: NarrowPhaseKind) -> Result<()> {
        let stock = narrow_phase == NarrowPhaseKind::Parry;
        let meshes = if stock { group.count } else { group.distinct_shapes() } as u64;
        self.bodies += group.count as u64;
        self.shapes += group.distinct_shapes() as u64;
        self.triangles += meshes
            * match group.shape {
                _ if group.mesh.is_some() => 0,
                Form::Sphere => jagged::triangle_count(group.degree),
                Form::Torus => 4 * u64::from(group.degree).pow(2),
                Form::Box => 12,
                Form::Cylinder => 4 * u64::from(group.segments()[0]),
                Form::Capsule => 4 * u64::from(group.segments()[0] * group.segments()[1]),
            };
        let fewer_triangles = match stock {
            true => "lower degree or count: narrow_phase = \"parry\" needs a mesh for every body",
            false => "lower degree, or set shapes so that the bodies share a few meshes",
        };
        let limits = [
            ("count", "bodies", self.bodies, MAX_BODIES, "lower count"),
            ("shapes", "distinct shapes", self.shapes, MAX_ALL_SHAPES, "lower shapes"),
            ("degree", "triangles to store", self.triangles, MAX_TRIANGLES, fewer_triangles),
        ];
        let Some((key, what, total, limit, help)) =
            limits.into_iter().find(|limit| limit.2 > limit.3)
        else {
            return Ok(());
        };
        let cause = format_args!(
            "the scene would have {} {what}, and the limit is {}",
            grouped(total),
            grouped(limit)
        );
        Err(fields.error(key, cause).with_help(help).past_limit())
    }
}
