//! The primitives by their textbook formulas, which share no code with the library.

use nalgebra::Vector3;

use super::*;

pub type V = Vector3<f64>;

#[derive(Clone, Copy, Debug)]
pub enum Body {
    Ball(f64),
    Box(V),
    /// A radius and half a length.
    Cylinder(f64, f64),
    Capsule(f64, f64),
    Below(V),
}

pub fn turned(pose: &Pose, direction: V) -> V {
    V::from(pose.transform_point(direction.into())) - V::from(pose.position())
}

pub fn direction(rng: &mut ChaCha8Rng) -> V {
    V::from(random_pose(rng, 1.0).position()).normalize()
}

pub fn shifted(pose: &Pose, by: V) -> Pose {
    Pose::new((V::from(pose.position()) + by).into(), pose.rotation()).unwrap()
}

/// One of the 24 rotations of a cube, at a point of a lattice, so that faces and edges line up.
pub fn aligned_pose(rng: &mut ChaCha8Rng) -> Pose {
    let turns = [
        [0.0, 0.0, 0.0, 1.0],
        [1.0, 0.0, 0.0, 1.0],
        [0.0, 1.0, 0.0, 1.0],
        [1.0; 4],
        [1.0, 0.0, 0.0, 0.0],
    ];
    let position = [(); 3].map(|()| f64::from(rng.random_range(-4..=4)) / 4.0);
    Pose::new(position, turns[rng.random_range(0..turns.len())]).unwrap()
}

impl Body {
    pub const KINDS: usize = 5;
    pub const BOUNDED: usize = 4;

    /// Lengths are from 1 down to `thinnest`, or else are quarters.
    pub fn random(kind: usize, thinnest: Option<f64>, rng: &mut ChaCha8Rng) -> Self {
        let [a, b, c] = [(); 3].map(|()| match thinnest {
            Some(thinnest) => thinnest.powf(rng.random::<f64>().powi(2)),
            None => f64::from(rng.random_range(1..=4)) / 4.0,
        });
        let normal = if thinnest.is_some() { direction(rng) } else { V::y() };
        [
            Self::Ball(a),
            Self::Box(V::new(a, b, c)),
            Self::Cylinder(a, b),
            Self::Capsule(a, b),
            Self::Below(normal),
        ][kind]
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Ball(radius) => Shape::sphere(radius),
            Self::Box(half) => Shape::cuboid((half * 2.0).into()),
            Self::Cylinder(radius, half) => Shape::cylinder(radius, 2.0 * half),
            Self::Capsule(radius, half) => Shape::capsule(radius, 2.0 * half),
            Self::Below(normal) => Shape::half_space((normal * 3.0).into()),
        }
        .unwrap()
    }

    /// With its vertices on the surface. A half-space is a large box.
    pub fn mesh(self, facets: u32) -> Mesh {
        let upright = |mesh: Mesh| mesh.mapped(|it| V::new(it.x, -it.z, it.y));
        match self {
            Self::Ball(radius) => Self::Capsule(radius, 0.0).mesh(facets),
            Self::Box(half) => primitives::cuboid(half * 2.0),
            Self::Cylinder(radius, half) => {
                upright(primitives::cylinder(V::new(radius, half, radius) * 2.0, facets))
            }
            Self::Capsule(radius, half) => upright(primitives::capsule(
                V::new(radius, half + radius, radius) * 2.0,
                facets,
                facets / 4,
            )),
            Self::Below(z) => {
                let x = z.cross(&V::new(0.3, 0.5, 0.7)).normalize();
                primitives::cuboid(V::repeat(60.0))
                    .mapped(|it| x * it.x + z.cross(&x) * it.y + z * (it.z - 30.0))
            }
        }
    }

    pub fn signed_distance(self, point: V) -> f64 {
        let of_box = |beyond: V| beyond.sup(&V::zeros()).norm() + beyond.max().min(0.0);
        match self {
            Self::Ball(radius) => point.norm() - radius,
            Self::Box(half) => of_box(point.abs() - half),
            Self::Cylinder(radius, half) => {
                of_box(V::new(point.xy().norm() - radius, point.z.abs() - half, -1e9))
            }
            Self::Capsule(radius, half) => {
                point.xy().norm().hypot((point.z.abs() - half).max(0.0)) - radius
            }
            Self::Below(normal) => normal.dot(&point),
        }
    }

    /// How far it reaches along a unit direction.
    pub fn extent(self, along: V) -> f64 {
        match self {
            Self::Ball(radius) => radius,
            Self::Box(half) => half.dot(&along.abs()),
            Self::Cylinder(radius, half) => radius * along.xy().norm() + half * along.z.abs(),
            Self::Capsule(radius, half) => radius + half * along.z.abs(),
            Self::Below(normal) if (normal - along).norm() < 1e-6 => 0.0,
            Self::Below(_) => f64::INFINITY,
        }
    }

    /// How far another body at a pose must move along a unit direction to be past this one.
    pub fn overlap(self, other: Self, pose: &Pose, along: V) -> f64 {
        self.extent(along) + other.extent(turned(&pose.inverse(), -along))
            - along.dot(&V::from(pose.position()))
    }
}
