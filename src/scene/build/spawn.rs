//! Generates a scene's shapes and bodies from its seed.
//!
//! Each property of each group has a random stream of its own. So a change of degree leaves the
//! radii and velocities as they were, and a higher count only adds bodies.

use nalgebra::{Quaternion, SVector, UnitQuaternion};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::base::Vec3;
use crate::base::error::Result;
use crate::collision::collider::Collider;
use crate::collision::mesh::{MAX_TRIANGLES, Mesh, jagged, primitives};
use crate::collision::narrow_phase::NarrowPhaseKind;
use crate::collision::pose::Pose;
use crate::scene::checked::Scene;
use crate::scene::fields::Span;
use crate::scene::spec::{Form, Group, Spec};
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
    let (spec, mut shapes, mut triangles) = (&scene.spec, Vec::new(), 0);
    let tumbles = spec.response == Response::Impulse;
    for (index, group) in spec.bodies.iter().enumerate().filter(|(_, group)| group.count > 0) {
        if group.is_jagged_spheres() {
            shapes.par_extend((0..group.distinct_shapes()).into_par_iter().map(|shape| {
                let mesh = jagged::sphere(
                    group.degree,
                    group.jaggedness,
                    &mut Stream::Shape.of(spec, index, shape),
                );
                if tumbles {
                    BodyShape::of(mesh.into(), true, true)
                } else {
                    BodyShape::ideal_ball(mesh.into())
                }
            }));
            continue;
        }
        let mesh = group
            .mesh
            .as_ref()
            .map_or_else(|| Ok(generated(group).into()), |name| scene.mesh(name))?;
        let copies = if spec.narrow_phase == NarrowPhaseKind::Parry { group.count } else { 1 };
        triangles += (mesh.faces.len() * copies) as u64;
        let shape = BodyShape::of(mesh, false, tumbles);
        let width = 2.0 * shape.geometry.bounding_radius * sizes(group).0[1];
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

/// Any shape but the jagged sphere.
fn generated(group: &Group) -> Mesh {
    let (sides, [around, bands]) = (group.size.unwrap_or_default().into(), group.segments());
    match group.shape {
        Form::Box => primitives::cuboid(sides),
        Form::Cylinder => primitives::cylinder(sides, around),
        Form::Capsule => primitives::capsule(sides, around, bands),
        Form::Torus if group.size.is_some() => primitives::ring(sides, around, group.degree),
        Form::Sphere | Form::Torus => primitives::torus(around, group.degree),
    }
}

fn sizes(group: &Group) -> Span {
    if group.is_scaled() { group.scale.unwrap_or(Span([1.0; 2])) } else { group.radius }
}

/// The sides of the space that a group's centres start in.
pub(super) fn region(spec: &Spec, group: &Group) -> Vec3 {
    Vec3::from(spec.sides).inf(&group.region.unwrap_or(spec.sides).into())
}

/// The centre of the region of each body of a group.
pub(super) fn region_centers(spec: &Spec, index: usize) -> impl Iterator<Item = Vec3> + use<> {
    let (group, places) = (&spec.bodies[index], &mut Stream::Cluster.of(spec, index, 0));
    let room = Vec3::from(spec.sides) - region(spec, group);
    let centers: Vec<Vec3> = match group.clusters {
        None => vec![Vec3::zeros()],
        Some(count) => (0..count.min(group.count)).map(|_| within(room, places)).collect(),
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
    let (mut colliders, sides) = (Vec::with_capacity(spec.body_count()), Vec3::from(spec.sides));
    for (index, group, own_shapes) in groups(spec) {
        use Stream::{Orientation, Position, Radius};
        let [radii, positions, orientations] =
            &mut [Radius, Position, Orientation].map(|stream| stream.of(spec, index, 0));
        let (region, scenery) = (region(spec, group), group.is_scenery());
        for (shape, center) in own_shapes.zip(region_centers(spec, index)) {
            let (shape, scale) = (shapes[shape].geometry.clone(), sample(sizes(group), radii));
            let rotation =
                group.orientation.or((scenery || group.at_rest).then_some([0.0, 0.0, 0.0, 1.0]));
            let rotation = UnitQuaternion::new_normalize(Quaternion::from(
                rotation.map_or_else(|| direction(orientations), Into::into),
            ));
            let position = match group.position.or(scenery.then_some([0.0; 3])) {
                // A given position is for the mesh's own origin.
                Some(origin) => Vec3::from(origin) + rotation * shape.pivot * scale,
                None => {
                    let room = sides
                        .add_scalar(-2.0 * (scale * shape.bounding_radius))
                        .sup(&Vec3::zeros());
                    let place = center + within(room.inf(&region), positions);
                    place.inf(&(room / 2.0)).sup(&(-room / 2.0))
                }
            };
            let (pose, slot) = (Pose { position, rotation }, colliders.len() as u32);
            colliders.push(Collider { pose, scale, shape, slot, is_static: group.fixed });
        }
    }
    colliders
}

/// Each collider's body: its velocity, mass and material.
pub(super) fn bodies(spec: &Spec, shapes: &[BodyShape], colliders: &[Collider]) -> Vec<Body> {
    let mut bodies = Vec::with_capacity(colliders.len());
    for (index, group, own_shapes) in groups(spec) {
        let [linear, angular] = &mut [Stream::Velocity, Stream::AngularVelocity]
            .map(|stream| stream.of(spec, index, 0));
        // A flat region keeps its bodies: none moves across it.
        let free = region(spec, group).map(|side| f64::from(side > 0.0));
        for shape in own_shapes {
            let velocity = group.velocity.map(Vec3::from).unwrap_or_else(|| {
                let heading = direction::<3>(linear).component_mul(&free).try_normalize(0.0);
                heading.unwrap_or_default() * sample(group.speed, linear)
            });
            let angular_velocity = group.angular_velocity.map(Vec3::from);
            let angular_velocity = angular_velocity
                .unwrap_or_else(|| direction(angular) * sample(group.spin, angular));
            let [velocity, angular_velocity] =
                if group.fixed { [Vec3::zeros(); 2] } else { [velocity, angular_velocity] };
            bodies.push(Body {
                velocity,
                angular_velocity,
                mass: shapes[shape].mass(colliders[bodies.len()].scale, group.density),
                material: Material { friction: group.friction, restitution: group.restitution },
                shape: shape as u32,
            });
        }
    }
    bodies
}

/// Never the lower end itself, so a radius from a range that starts at 0 is positive.
fn sample(Span([low, high]): Span, rng: &mut ChaCha8Rng) -> f64 {
    low + (high - low) * (1.0 - rng.random::<f64>())
}

/// A point in a cuboid of these sides about the origin.
pub(super) fn within(sides: Vec3, rng: &mut ChaCha8Rng) -> Vec3 {
    sides.map(|side| side * (rng.random::<f64>() - 0.5))
}

/// A uniform unit vector, by rejection: unlike a sine, that is the same on every platform.
fn direction<const N: usize>(rng: &mut ChaCha8Rng) -> SVector<f64, N> {
    loop {
        let vector = SVector::<f64, N>::from_fn(|_, _| 2.0 * rng.random::<f64>() - 1.0);
        if (1e-4..=1.0).contains(&vector.norm_squared()) {
            return vector.normalize();
        }
    }
}
