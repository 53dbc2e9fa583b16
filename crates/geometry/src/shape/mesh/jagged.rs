//! The jagged sphere: a globe of `degree` meridians and `degree` bands, with bumpy vertices.

use std::f64::consts::PI;

use rand::{Rng, RngExt};

use super::triangle_mesh::Mesh;
use crate::math::Vec3;

pub fn triangle_count(degree: u32) -> u64 {
    2 * u64::from(degree) * (u64::from(degree) - 1)
}

/// A closed sphere of radius 1, each vertex pushed outwards by 0 to `jaggedness`.
pub fn sphere(degree: u32, jaggedness: f64, rng: &mut impl Rng) -> Mesh {
    // libm gives the same bits on every platform, which the state hash needs.
    let turn = |fraction: f64| libm::sincos(PI * fraction / f64::from(degree));
    let mut vertices = vec![Vec3::y(), -Vec3::y()];
    let meridians: Vec<_> = (0..degree).map(|meridian| turn((2 * meridian).into())).collect();
    for ring in 1..degree {
        let (width, height) = turn(ring.into());
        let on_ring = |&(sin, cos): &(f64, f64)| Vec3::new(width * cos, height, width * sin);
        vertices.extend(meridians.iter().map(on_ring));
    }
    for vertex in &mut vertices {
        *vertex *= 1.0 + jaggedness * rng.random::<f64>();
    }

    let at = |ring: u32, meridian: u32| 2 + (ring - 1) * degree + meridian % degree;
    let mut faces = Vec::with_capacity(triangle_count(degree) as usize);
    for m in 0..degree {
        faces.push([0, at(1, m + 1), at(1, m)]);
        for ring in 1..degree - 1 {
            faces.push([at(ring, m), at(ring, m + 1), at(ring + 1, m)]);
            faces.push([at(ring, m + 1), at(ring + 1, m + 1), at(ring + 1, m)]);
        }
        faces.push([1, at(degree - 1, m), at(degree - 1, m + 1)]);
    }
    Mesh::of_simple_solid(vertices, faces)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::rng;

    #[test]
    fn every_degree_is_closed_with_the_promised_triangles() {
        for (degree, triangles) in [(3, 12), (4, 24), (10, 180), (15, 420), (69, 9384)] {
            let mesh = sphere(degree, 0.1, &mut rng(1));
            assert_eq!(mesh.faces.len() as u64, triangles);
            assert_eq!(triangle_count(degree), triangles);
            assert!(crate::shape::mesh::edges::is_balanced(&mesh.faces));
            assert_eq!(mesh.components.list.len(), 1);
        }
    }

    #[test]
    fn vertices_move_outwards_by_up_to_the_jaggedness_and_stay_within_the_bounds() {
        let mesh = sphere(30, 0.1, &mut rng(2));
        let lengths: Vec<f64> = mesh.vertices.iter().map(Vec3::norm).collect();
        assert!(
            lengths
                .iter()
                .all(|&l| (1.0 - 1e-15..=1.1).contains(&l) && l <= mesh.radius_about_origin)
        );
        let mean = lengths.iter().sum::<f64>() / lengths.len() as f64;
        assert!((mean - 1.05).abs() < 0.005, "{mean}");
    }

    #[test]
    fn a_fine_smooth_sphere_faces_outwards_and_has_a_balls_volume() {
        let mesh = sphere(100, 0.0, &mut rng(3));
        let volume: f64 = mesh.corners().map(|[a, b, c]| a.dot(&b.cross(&c)) / 6.0).sum();
        assert!((volume / (4.0 / 3.0 * PI) - 1.0).abs() < 2e-3, "{volume}");
    }
}
