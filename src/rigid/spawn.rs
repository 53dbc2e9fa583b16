//! Draws a scene's shapes and bodies from its seed.
//!
//! Each property of each group has a random stream of its own. So a change of degree leaves the
//! radii and velocities as they were, and a higher count only adds bodies.

use nalgebra::{Quaternion, SVector, UnitQuaternion};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::body::Body;
use super::shape::Shape;
use crate::error::Result;
use crate::mesh::torus::torus;
use crate::mesh::{MAX_TRIANGLES, Mesh, Point, jagged};
use crate::narrow_phase::NarrowPhase;
use crate::scene::Scene;
use crate::scene::spec::{Group, Response, Span, Spec};

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Shape,
    Radius,
    Position,
    Orientation,
    Velocity,
    Spin,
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

pub(super) fn shapes(scene: &Scene) -> Result<Vec<Shape>> {
    let (spec, mut shapes, mut triangles) = (&scene.spec, Vec::new(), 0);
    let tumbles = spec.response == Response::Impulse;
    for (index, group) in spec.bodies.iter().enumerate().filter(|(_, group)| group.count > 0) {
        if group.is_balls() {
            shapes.par_extend((0..group.distinct_shapes()).into_par_iter().map(|shape| {
                let mesh = jagged::sphere(
                    group.degree,
                    group.jaggedness,
                    &mut Stream::Shape.of(spec, index, shape),
                );
                if tumbles { Shape::of(mesh, true, true) } else { Shape::ideal_ball(mesh) }
            }));
            continue;
        }
        let mesh = group
            .mesh
            .as_ref()
            .map_or_else(|| Ok(torus(2 * group.degree, group.degree)), Mesh::load)?;
        let copies = if spec.narrow_phase == NarrowPhase::Parry { group.count } else { 1 };
        triangles += (mesh.faces.len() * copies) as u64;
        let shape = Shape::of(mesh, false, tumbles);
        let width = 2.0 * shape.reach * sizes(group).0[1];
        let error = |key, cause: &str| scene.group_error(index, key, cause);
        if triangles > MAX_TRIANGLES {
            return Err(error(
                "mesh",
                "the scene's meshes would have more than 20,000,000 triangles, which is the limit",
            ));
        } else if !group.fixed && shape.mass(1.0, 1.0) <= 0.0 {
            return Err(error("mesh", "the mesh has no area, and so no mass to move with")
                .with_help("set fixed = true"));
        } else if !group.fixed
            && group.mesh.is_some()
            && spec.sides.iter().any(|&side| width > side)
        {
            let cause = format!(
                "a body may be {} wide as it turns, and the box is {:?}",
                crate::text::rounded(width),
                spec.sides
            );
            return Err(
                error("scale", &cause).with_help("lower scale, enlarge box, or set fixed = true")
            );
        }
        shapes.push(shape);
    }
    Ok(shapes)
}

fn sizes(group: &Group) -> Span {
    if group.mesh.is_some() { group.scale.unwrap_or(Span([1.0; 2])) } else { group.radius }
}

/// The bodies, each wholly inside the box unless it was given a position, but not yet apart.
pub(super) fn bodies(spec: &Spec, shapes: &[Shape]) -> Vec<Body> {
    let mut bodies = Vec::with_capacity(spec.body_count());
    let mut first_shape = 0;
    for (index, group) in spec.bodies.iter().enumerate() {
        use Stream::{Cluster, Orientation, Position, Radius, Spin, Velocity};
        let [radii, positions, orientations, velocities, spins] =
            &mut [Radius, Position, Orientation, Velocity, Spin]
                .map(|stream| stream.of(spec, index, 0));
        let region = group
            .region
            .map_or(spec.sides, |region| [0, 1, 2].map(|k| region[k].min(spec.sides[k])));
        let mut places = Cluster.of(spec, index, 0);
        let middles: Vec<Point> = match group.clusters {
            None => vec![Point::zeros()],
            Some(count) => (0..count.min(group.count))
                .map(|_| within(Point::from(spec.sides) - Point::from(region), &mut places))
                .collect(),
        };
        // A flat region keeps its bodies: none moves across it.
        let free = Point::from(region.map(|side| f64::from(side > 0.0)));
        for number in 0..group.count {
            let shape = first_shape + number % group.distinct_shapes();
            let scale = draw(sizes(group), radii);
            let reach = scale * shapes[shape].reach;
            let scenery = group.is_scenery();
            let orientation = group.orientation.or(scenery.then_some([0.0, 0.0, 0.0, 1.0]));
            let orientation = UnitQuaternion::new_normalize(Quaternion::from(
                orientation.map_or_else(|| direction(orientations), Into::into),
            ));
            // A given position is for the mesh's own origin.
            let at_origin =
                |origin| Point::from(origin) + orientation * shapes[shape].pivot * scale;
            let mut body = Body {
                fixed: group.fixed,
                is_ball: shapes[shape].is_ball,
                position: group.position.or(scenery.then_some([0.0; 3])).map_or_else(
                    || {
                        let room =
                            Point::from(spec.sides).add_scalar(-2.0 * reach).sup(&Point::zeros());
                        let place = middles[number % middles.len()]
                            + within(room.inf(&region.into()), positions);
                        place.inf(&(room / 2.0)).sup(&(-room / 2.0))
                    },
                    at_origin,
                ),
                orientation,
                scale,
                reach,
                velocity: group.velocity.map_or_else(
                    || {
                        direction::<3>(velocities)
                            .component_mul(&free)
                            .try_normalize(0.0)
                            .unwrap_or_default()
                            * draw(group.speed, velocities)
                    },
                    Point::from,
                ),
                spin: group
                    .angular_velocity
                    .map_or_else(|| direction(spins) * draw(group.spin, spins), Point::from),
                shape: shape as u32,
                group: index as u32,
            };
            if body.fixed {
                (body.velocity, body.spin) = Default::default();
            }
            bodies.push(body);
        }
        first_shape += group.distinct_shapes();
    }
    bodies
}

/// Never the lower end itself, so a radius from a range that starts at 0 is positive.
fn draw(Span([low, high]): Span, rng: &mut ChaCha8Rng) -> f64 {
    low + (high - low) * (1.0 - rng.random::<f64>())
}

/// A point in a box of these sides about the origin.
pub(super) fn within(sides: Point, rng: &mut ChaCha8Rng) -> Point {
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
