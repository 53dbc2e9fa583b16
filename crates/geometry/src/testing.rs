//! Seeded shapes and values for the unit tests.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::math::Vec3;
use crate::math::pose::Pose;
use crate::shape::mesh::Mesh;

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn point(rng: &mut ChaCha8Rng, half: f64) -> Vec3 {
    Vec3::from_fn(|_, _| rng.random_range(-half..=half))
}

pub fn pose(rng: &mut ChaCha8Rng, half: f64) -> Pose {
    let rotation = nalgebra::UnitQuaternion::from_scaled_axis(point(rng, 3.0));
    Pose { position: point(rng, half), rotation }
}

pub fn cuboid(half: [f64; 3]) -> Mesh {
    let corner = |i: usize| Vec3::from_fn(|k, _| if i >> k & 1 == 1 { half[k] } else { -half[k] });
    let quads =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let faces = quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Mesh::build((0..8).map(corner).collect(), faces)
}

/// An open square sheet in the plane y = 0.
pub fn sheet(cells: u32) -> Mesh {
    let step = |i: u32| 2.0 * f64::from(i) / f64::from(cells) - 1.0;
    let side = cells + 1;
    let vertices = (0..side * side).map(|i| Vec3::new(step(i % side), 0.0, step(i / side)));
    let corners = (0..cells * cells).map(|i| i / cells * side + i % cells);
    let faces = corners.flat_map(|c| [[c, c + side, c + 1], [c + 1, c + side, c + side + 1]]);
    Mesh::build(vertices.collect(), faces.collect())
}
