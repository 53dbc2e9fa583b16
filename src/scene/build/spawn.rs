//! Generates a scene's shapes and bodies from its seed.
//!
//! Each property of each group has a random stream of its own. So a change of degree leaves the
//! radii and velocities as they were, and a higher count only adds bodies.

use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::shape::any::Shape;
use geometry::shape::collider::Collider;
use geometry::shape::mesh::soup::MAX_TRIANGLES;
use geometry::shape::mesh::{Mesh, jagged, primitives};
use nalgebra::{Quaternion, SVector, UnitQuaternion};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::contenders::kind::NarrowPhaseKind;
use crate::scene::bodies::{Group, ShapeKind};
use crate::scene::checked::Scene;
use crate::scene::keys::types::UniformRange;
use crate::scene::spec::Spec;
use crate::sim::rigid::{Body, BodyShape, Material};
use crate::sim::settings::Response;

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Shape,
    Radius,
    Position,
    Orientation,
    Velocity,
    AngularVelocity,
    Placement,
    Cluster,
}

impl Stream {
    pub fn of(self, spec: &Spec, group: usize, item: usize) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(spec.seed);
        rng.set_stream((group as u64) << 32 | (item as u64) << 8 | self as u64);
        rng
    }
}

pub(super) fn shapes(scene: &Scene) -> Result<Vec<BodyShape>> {
    let spec = &scene.spec;
    let mut shapes = Vec::new();
    let mut triangles = 0;
    let needs_inertia = spec.response == Response::Impulse;
    for (index, group) in spec.bodies.iter().enumerate().filter(|(_, group)| group.count > 0) {
        let is_exact = group.is_exact(spec.response);
        if group.is_jagged_spheres() && !is_exact {
            shapes.par_extend((0..group.distinct_shapes()).into_par_iter().map(|shape| {
                let mesh = jagged::sphere(
                    group.degree(),
                    group.jaggedness,
                    &mut Stream::Shape.of(spec, index, shape),
                );
                if needs_inertia {
                    BodyShape::of(mesh.into(), true, true)
                } else {
                    BodyShape::ideal_ball(mesh.into())
                }
            }));
            continue;
        }
        let shape = match &group.mesh {
            Some(name) => BodyShape::of(scene.mesh(name)?, false, needs_inertia),
            None if is_exact => BodyShape::exact(exact(group)?),
            None => BodyShape::of(generated(group).into(), false, needs_inertia),
        };
        let copies = if spec.narrow_phase == NarrowPhaseKind::Parry { group.count } else { 1 };
        triangles += (shape.geometry.mesh().faces.len() * copies) as u64;
        let width = 2.0 * shape.geometry.bounding_radius * scale_range(group).0[1];
        let error = |key, cause: &str| scene.group_error(index, key, cause);
        if triangles > MAX_TRIANGLES {
            return Err(error(
                "mesh",
                "the scene's meshes would have more than 20,000,000 triangles, which is the limit",
            )
            .past_limit());
        } else if !group.fixed && shape.mass(1.0, 1.0) <= 0.0 {
            return Err(error(
                "mesh",
                "the mesh has zero area and therefore no mass, so it cannot move",
            )
            .with_help("set fixed = true"));
        } else if !group.fixed && group.is_scaled() && spec.sides.iter().any(|&side| width > side) {
            let cause = format!(
                "a body may be {} wide as it rotates, and the arena is {:?}",
                crate::base::text::rounded(width),
                spec.sides
            );
            let key = if group.size.is_some() && group.scale.is_none() { "size" } else { "scale" };
            let help = format_args!("lower {key}, enlarge box, or set fixed = true");
            return Err(error(key, &cause).with_help(help));
        }
        shapes.push(shape);
    }
    Ok(shapes)
}

/// For a group that [`is_exact`](Group::is_exact).
fn exact(group: &Group) -> Result<Shape> {
    let size @ [width, height, _] = group.size.unwrap_or_default();
    match group.shape {
        ShapeKind::Box => Shape::cuboid(size),
        ShapeKind::Cylinder => Shape::cylinder(width / 2.0, height).map(Shape::along_y),
        ShapeKind::Capsule => Shape::capsule(width / 2.0, height - width).map(Shape::along_y),
        ShapeKind::Sphere | ShapeKind::Torus => Shape::sphere(1.0),
    }
}

/// The mesh of any generated shape except the jagged sphere.
fn generated(group: &Group) -> Mesh {
    let sides = group.size.unwrap_or_default().into();
    let [around, bands] = group.segments();
    match group.shape {
        ShapeKind::Box => primitives::cuboid(sides),
        ShapeKind::Cylinder => primitives::cylinder(sides, around),
        ShapeKind::Capsule => primitives::capsule(sides, around, bands),
        ShapeKind::Torus if group.size.is_some() => primitives::ring(sides, around, group.degree()),
        ShapeKind::Sphere | ShapeKind::Torus => primitives::torus(around, group.degree()),
    }
}

/// The range of the factor that the group's meshes are scaled by.
fn scale_range(group: &Group) -> UniformRange {
    if group.is_scaled() { group.scale.unwrap_or(UniformRange([1.0; 2])) } else { group.radius }
}

/// The sides of the space that a group's centres start in.
pub(super) fn region(spec: &Spec, group: &Group) -> Vec3 {
    Vec3::from(spec.sides).inf(&group.region.unwrap_or(spec.sides).into())
}

/// The centre of the region of each body of a group.
pub(super) fn region_centers(spec: &Spec, index: usize) -> impl Iterator<Item = Vec3> + use<> {
    let group = &spec.bodies[index];
    let rng = &mut Stream::Cluster.of(spec, index, 0);
    let room = Vec3::from(spec.sides) - region(spec, group);
    let centers: Vec<Vec3> = match group.clusters {
        None => vec![Vec3::zeros()],
        Some(count) => (0..count.min(group.count)).map(|_| random_point(room, rng)).collect(),
    };
    centers.into_iter().cycle().take(group.count)
}

/// Each group with its index, and each of its bodies' shapes.
fn groups(spec: &Spec) -> impl Iterator<Item = (usize, &Group, impl Iterator<Item = usize>)> {
    spec.bodies.iter().enumerate().scan(0, |next_shape, (index, group)| {
        let first = std::mem::replace(next_shape, *next_shape + group.distinct_shapes());
        Some((index, group, (first..*next_shape).cycle().take(group.count)))
    })
}

/// Each body's collider, wholly inside the arena unless it was given a position, but not yet apart
/// from the others.
pub(super) fn colliders(spec: &Spec, shapes: &[BodyShape]) -> Vec<Collider> {
    let mut colliders = Vec::with_capacity(spec.body_count());
    let sides = Vec3::from(spec.sides);
    for (index, group, shape_indices) in groups(spec) {
        use Stream::{Orientation, Position, Radius};
        let [radii, positions, orientations] =
            &mut [Radius, Position, Orientation].map(|stream| stream.of(spec, index, 0));
        let region = region(spec, group);
        let keeps_pose = group.keeps_modelled_pose();
        for (shape, center) in shape_indices.zip(region_centers(spec, index)) {
            let shape = shapes[shape].geometry.clone();
            let scale = sample(scale_range(group), radii);
            let rotation =
                group.orientation.or((keeps_pose || group.at_rest).then_some([0.0, 0.0, 0.0, 1.0]));
            let rotation = UnitQuaternion::new_normalize(Quaternion::from(
                rotation.map_or_else(|| direction(orientations), Into::into),
            ));
            let position = match group.position.or(keeps_pose.then_some([0.0; 3])) {
                // A given position is for the mesh's own origin.
                Some(origin) => Vec3::from(origin) + rotation * shape.pivot * scale,
                None => {
                    let room = sides
                        .add_scalar(-2.0 * (scale * shape.bounding_radius))
                        .sup(&Vec3::zeros());
                    let place = center + random_point(room.inf(&region), positions);
                    place.inf(&(room / 2.0)).sup(&(-room / 2.0))
                }
            };
            let pose = Pose { position, rotation };
            let slot = colliders.len() as u32;
            colliders.push(Collider { pose, scale, shape, slot, is_static: group.fixed });
        }
    }
    colliders
}

/// Each collider's body: its velocity and mass.
pub(super) fn bodies(spec: &Spec, shapes: &[BodyShape], colliders: &[Collider]) -> Vec<Body> {
    let mut bodies = Vec::with_capacity(colliders.len());
    for (index, group, shape_indices) in groups(spec) {
        let [linear, angular] = &mut [Stream::Velocity, Stream::AngularVelocity]
            .map(|stream| stream.of(spec, index, 0));
        // In a flat region, random velocities stay in the plane.
        let free = region(spec, group).map(|side| f64::from(side > 0.0));
        for shape in shape_indices {
            let velocity = group.velocity.map(Vec3::from).unwrap_or_else(|| {
                let heading = direction::<3>(linear).component_mul(&free).try_normalize(0.0);
                heading.unwrap_or_default() * sample(group.speed, linear)
            });
            let angular_velocity = group.angular_velocity.map(Vec3::from);
            let angular_velocity = angular_velocity
                .unwrap_or_else(|| direction(angular) * sample(group.spin, angular));
            // A fixed body has only the velocities that it is given.
            let given =
                [group.velocity, group.angular_velocity].map(|it| it.unwrap_or_default().into());
            let [velocity, angular_velocity] =
                if group.fixed { given } else { [velocity, angular_velocity] };
            bodies.push(Body {
                velocity,
                angular_velocity,
                mass: group.mass_of(&shapes[shape], colliders[bodies.len()].scale),
                shape: shape as u32,
            });
        }
    }
    bodies
}

/// Each body's.
pub(super) fn materials(spec: &Spec, bodies: &[Body]) -> Vec<Material> {
    let groups = spec.shape_groups();
    let material = |body: &Body| {
        let Group { friction, restitution, rolling_resistance, .. } =
            spec.bodies[groups[body.shape as usize]];
        Material { friction, restitution, rolling_resistance }
    };
    bodies.iter().filter(|_| spec.response == Response::Impulse).map(material).collect()
}

/// A uniform sample that excludes the lower end, so a radius from a range that starts at 0 is positive.
fn sample(UniformRange([low, high]): UniformRange, rng: &mut ChaCha8Rng) -> f64 {
    low + (high - low) * (1.0 - rng.random::<f64>())
}

/// A uniformly random point in a box with these sides, centred on the origin.
pub(super) fn random_point(sides: Vec3, rng: &mut ChaCha8Rng) -> Vec3 {
    sides.map(|side| side * (rng.random::<f64>() - 0.5))
}

/// A uniformly random unit vector. Rejection sampling avoids trigonometric functions, whose results
/// differ between platforms.
fn direction<const N: usize>(rng: &mut ChaCha8Rng) -> SVector<f64, N> {
    loop {
        let vector = SVector::<f64, N>::from_fn(|_, _| 2.0 * rng.random::<f64>() - 1.0);
        if (1e-4..=1.0).contains(&vector.norm_squared()) {
            return vector.normalize();
        }
    }
}
