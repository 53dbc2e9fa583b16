//! Generated shapes: a torus, a box, a cylinder and a capsule.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::triangle_mesh::Mesh;
use crate::math::Vec3;

/// A ring of radius 0.7 about the y axis, with a tube of radius 0.3, in `around` × `across` quads.
pub fn torus(around: u32, across: u32) -> Mesh {
    ring(Vec3::new(2.0, 0.6, 2.0), around, across)
}

/// A torus about the y axis that fits a box with these sides, and so may be oval.
pub fn ring(sides: Vec3, around: u32, across: u32) -> Mesh {
    let tube = sides.y / 2.0;
    let [x, z] = [sides.x, sides.z].map(|side| side / 2.0 - tube);
    let (mut vertices, mut faces) = (Vec::new(), Vec::new());
    let at = |i: u32, j: u32| i % around * across + j % across;
    let turn = |step: u32, steps: u32| libm::sincos(TAU * f64::from(step) / f64::from(steps));
    for (i, j) in (0..around).flat_map(|i| (0..across).map(move |j| (i, j))) {
        let ((sin, cos), (up, out)) = (turn(i, around), turn(j, across));
        vertices.push(Vec3::new((x + tube * out) * cos, tube * up, (z + tube * out) * sin));
        faces.push([at(i, j), at(i, j + 1), at(i + 1, j)]);
        faces.push([at(i + 1, j), at(i, j + 1), at(i + 1, j + 1)]);
    }
    Mesh::build(vertices, faces)
}

/// A box with these sides, about the origin.
pub fn cuboid(sides: Vec3) -> Mesh {
    let corner = |bits: usize| Vec3::from_fn(|k, _| sides[k] * [-0.5, 0.5][bits >> k & 1]);
    let quads =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let faces = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    Mesh::build((0..8).map(corner).collect(), faces.collect())
}

/// A cylinder about the y axis that fits a box with these sides.
pub fn cylinder(sides: Vec3, around: u32) -> Mesh {
    lathe(sides, around, &[(1.0, -sides.y / 2.0), (1.0, sides.y / 2.0)])
}

/// The same with a hemisphere at each end, of `bands` bands. It is at least as long as it is wide.
pub fn capsule(sides: Vec3, around: u32, bands: u32) -> Mesh {
    let radius = sides.x.max(sides.z) / 2.0;
    let top = (0..bands).map(|band| {
        let (sine, cosine) = libm::sincos(FRAC_PI_2 * f64::from(band) / f64::from(bands));
        (cosine, sides.y / 2.0 - radius + radius * sine)
    });
    let bottom = top.clone().rev().map(|(width, height)| (width, -height));
    let mut rings: Vec<_> = bottom.chain(top).collect();
    rings.dedup();
    lathe(sides, around, &rings)
}

/// Rings from the bottom up, each with its share of the full width and its height, between two poles.
fn lathe(sides: Vec3, around: u32, rings: &[(f64, f64)]) -> Mesh {
    let mut vertices = vec![Vec3::y() * (-sides.y / 2.0), Vec3::y() * (sides.y / 2.0)];
    for &(width, height) in rings {
        vertices.extend((0..around).map(|step| {
            let (sine, cosine) = libm::sincos(TAU * f64::from(step) / f64::from(around));
            Vec3::new(width * cosine * sides.x / 2.0, height, width * sine * sides.z / 2.0)
        }));
    }
    let (last, mut faces) = (rings.len() as u32 - 1, Vec::new());
    let at = |ring: u32, step: u32| 2 + ring * around + step % around;
    for step in 0..around {
        faces.extend([[0, at(0, step), at(0, step + 1)], [1, at(last, step + 1), at(last, step)]]);
        for ring in 0..last {
            faces.push([at(ring, step), at(ring + 1, step), at(ring, step + 1)]);
            faces.push([at(ring, step + 1), at(ring + 1, step), at(ring + 1, step + 1)]);
        }
    }
    Mesh::build(vertices, faces)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn each_shape_is_closed_fills_its_box_and_has_the_closed_form_volume() {
        let (sides, flat) = (Vec3::new(1.0, 3.0, 1.0), Vec3::new(2.0, 0.2, 2.0));
        for (mesh, sides, expected) in [
            (cuboid(sides), sides, 3.0),
            (ring(flat, 200, 200), flat, 2.0 * PI * PI * 0.9 * 0.01),
            (cylinder(sides, 200), sides, 0.75 * PI),
            (capsule(sides, 200, 50), sides, 0.5 * PI + PI / 6.0),
            (capsule(Vec3::repeat(1.0), 200, 50), Vec3::repeat(1.0), PI / 6.0),
        ] {
            let volume: f64 = mesh.corners().map(|[a, b, c]| a.dot(&b.cross(&c)) / 6.0).sum();
            assert!((volume / expected - 1.0).abs() < 1e-3, "{volume} for {expected}");
            assert!(crate::shape::mesh::edges::is_balanced(&mesh.faces));
            assert!((Vec3::from(mesh.bounds().sides()) - sides).norm() < 1e-12);
        }
    }
}
