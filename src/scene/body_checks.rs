//! The checks on groups of bodies that involve more than one key.

use geometry::error::{Error, Result};
use geometry::math::aabb::Aabb;
use geometry::named::Named;
use geometry::shape::mesh::jagged;
use geometry::shape::mesh::soup::MAX_TRIANGLES;

use super::bodies::{DEFAULT_RADIUS, Group, ShapeKind};
use super::keys::reader::TableReader;
use super::limits::{MAX_ALL_SHAPES, MAX_BODIES, POSITIVE};
use super::spec::{Placement, Spec};
use crate::base::text::{grouped, rounded};
use crate::contenders::kind::NarrowPhaseKind;

pub(super) fn check(top: &TableReader, spec: &Spec) -> Result<()> {
    if spec.bodies.is_empty() {
        return Err(Error::at(&top.node.place, "bodies: the scene has no group of bodies")
            .with_help(
                "add a line `[[bodies]]`, `[particles]` or `[boids]`, and below it `count = 30`",
            ));
    }
    let mut totals = Totals::default();
    for (table, group) in top.numbered_children("bodies").iter().zip(&spec.bodies) {
        check_size(table, group)?;
        check_consistency(table, group)?;
        check_fit(table, group, spec)?;
        totals.add(table, group, spec.narrow_phase)?;
    }
    Ok(())
}

fn check_size(table: &TableReader, group: &Group) -> Result<()> {
    let Some([x, y, z]) = group.size else { return Ok(()) };
    match group.shape {
        shape if shape == ShapeKind::Sphere || group.mesh.is_some() => Err(table
            .error("size", "a sphere or a mesh file has no size")
            .with_help("set shape, or use radius for a sphere and scale for a mesh file")),
        ShapeKind::Capsule if y < x.max(z) => Err(table
            .error("size", "a capsule must be at least as high as it is wide")
            .with_help("size is [width, height, depth], and the height includes both ends")),
        ShapeKind::Torus if 2.0 * y >= x.min(z) => Err(table
            .error("size", "a torus must be more than twice as wide as it is high")
            .with_help("size is [width, height, depth], and the height is the tube's diameter")),
        _ => Ok(()),
    }
}

fn check_consistency(table: &TableReader, group: &Group) -> Result<()> {
    if group.radius.0[1] < *POSITIVE.start() {
        return Err(table
            .error("radius", "a range may start at 0, but its upper end must be at least 1e-9"));
    }
    if group.scale.is_some() && !group.is_scaled() {
        return Err(table
            .error("scale", "only a mesh file, or a shape with a size, has a scale")
            .with_help("use radius"));
    }
    if group.size.is_some() && group.radius.0 != DEFAULT_RADIUS.0 {
        return Err(table
            .error("radius", format_args!("a {} with a size has no radius", group.shape.name()))
            .with_help("use size = [width, height, depth]"));
    }
    if group.mass.is_some() && group.density.is_some() {
        return Err(table
            .error("mass", "a group cannot have both mass and density")
            .with_help("remove one of the two"));
    }
    if group.clusters.is_some() && group.region.is_none() {
        return Err(table
            .error("clusters", "the clusters have no size")
            .with_help("add one, such as region = 3"));
    }
    if group.orientation.is_some_and(|q| q.iter().all(|part| part.abs() < 1e-9)) {
        return Err(table
            .error("orientation", "a quaternion of zero is not a valid rotation")
            .with_help("the identity rotation is [0, 0, 0, 1]"));
    }
    Ok(())
}

/// A fixed body may be anywhere and any size. A scaled mesh's size is checked once it is built.
fn check_fit(table: &TableReader, group: &Group, spec: &Spec) -> Result<()> {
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
        return Err(table.error("radius", cause).with_help("lower radius or enlarge box"));
    }
    let Some(position) = group.position else { return Ok(()) };
    if group.mesh.is_none() && (0..3).any(|k| position[k].abs() > spec.sides[k] / 2.0) {
        let Aabb { min, max, .. } = spec.arena();
        return Err(table.error(
            "position",
            format_args!(
                "{position:?} is outside the arena, which extends from {min:?} to {max:?}"
            ),
        ));
    }
    if group.count > 1 && spec.placement == Placement::Apart {
        return Err(table
            .error("count", format_args!("{} bodies cannot be placed apart at one position", group.count))
            .with_help("give each its own [[bodies]] table, leave out position, or set placement = \"random\""));
    }
    Ok(())
}

/// Sums over the groups so far, for the limits on a whole scene.
#[derive(Default)]
struct Totals {
    bodies: u64,
    shapes: u64,
    triangles: u64,
}

impl Totals {
    fn add(
        &mut self,
        table: &TableReader,
        group: &Group,
        narrow_phase: NarrowPhaseKind,
    ) -> Result<()> {
        let is_parry = narrow_phase == NarrowPhaseKind::Parry;
        let meshes = if is_parry { group.count } else { group.distinct_shapes() } as u64;
        self.bodies += group.count as u64;
        self.shapes += group.distinct_shapes() as u64;
        self.triangles += meshes
            * match group.shape {
                _ if group.mesh.is_some() => 0,
                ShapeKind::Sphere => jagged::triangle_count(group.degree()),
                ShapeKind::Torus => 4 * u64::from(group.degree()).pow(2),
                ShapeKind::Box => 12,
                ShapeKind::Cylinder => 4 * u64::from(group.segments()[0]),
                ShapeKind::Capsule => 4 * u64::from(group.segments()[0] * group.segments()[1]),
            };
        let fewer_triangles = match is_parry {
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
        Err(table.error(key, cause).with_help(help).past_limit())
    }
}
