//! A mesh's area, volume, centre of mass and inertia.

use nalgebra::Matrix3;

use super::topology::Role;
use super::triangle_mesh::Mesh;
use crate::math::Vec3;

/// A mesh's mass properties at a density of 1: per unit volume for a solid, and per unit area for a
/// mesh that encloses none, which is taken as a thin shell.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MassProperties {
    /// Of the surface.
    pub area: f64,
    /// Absent for a shell.
    pub volume: Option<f64>,
    /// In the mesh's own coordinates.
    pub center_of_mass: [f64; 3],
    /// The inertia tensor about the centre of mass.
    pub inertia: [[f64; 3]; 3],
}

/// For a density of 1: by volume for a solid, and by area for a thin shell.
#[derive(Clone, Debug)]
pub struct Moments {
    pub area: f64,
    /// Negative if the mesh is inside out. Absent for a shell: a mesh that is open, or
    /// that encloses nothing.
    pub signed_volume: Option<f64>,
    pub center: Vec3,
    /// About `center`.
    pub inertia: Matrix3<f64>,
}

/// The integrals of 1, x and x·xᵀ.
#[derive(Default)]
struct Integrals(f64, Vec3, Matrix3<f64>);

impl Integrals {
    /// Adds a simplex of `corners` corners. Any beyond the triangle's three are at the origin.
    fn add(&mut self, size: f64, corners: f64, triangle: &[Vec3; 3]) {
        let sum: Vec3 = triangle.iter().sum();
        let squares: Matrix3<f64> =
            triangle.iter().chain([&sum]).map(|point| point * point.transpose()).sum();
        self.0 += size;
        self.1 += sum * (size / corners);
        self.2 += squares * (size / (corners * (corners + 1.0)));
    }
}

impl Moments {
    pub fn mass(&self) -> f64 {
        self.signed_volume.map_or(self.area, f64::abs)
    }
}

impl Mesh {
    /// Its area, volume, centre of mass and inertia tensor, from a pass over its triangles.
    pub fn mass_properties(&self) -> MassProperties {
        let Moments { area, signed_volume, center, inertia } = self.moments();
        let volume = signed_volume.map(f64::abs);
        MassProperties { area, volume, center_of_mass: center.into(), inertia: inertia.into() }
    }

    #[doc(hidden)]
    pub fn moments(&self) -> Moments {
        let (mut shell, mut solid) = (Integrals::default(), Integrals::default());
        // About the mesh's own middle, so that one far from its origin loses no digits.
        for (face, triangle) in (0..).zip(self.corners()) {
            let triangle @ [a, b, c] = triangle.map(|corner| corner - self.center);
            let role = self.topology().role(face);
            if role != Role::Repeat || !self.is_closed() {
                shell.add((b - a).cross(&(c - a)).norm() / 2.0, 3.0, &triangle);
            }
        }
        if let Some(boundary) = self.is_closed().then(|| self.boundary()).flatten() {
            for face in 0..boundary.faces.len() as u32 {
                let corners = boundary.topology().consistent_corners(boundary, face);
                let triangle @ [a, b, c] =
                    corners.map(|at| boundary.vertices[at as usize] - self.center);
                solid.add(a.dot(&b.cross(&c)) / 6.0, 4.0, &triangle);
            }
        }
        let is_solid = solid.0.abs() > 1e-12 * shell.0 * self.radius;
        let Integrals(size, first, second) = if is_solid { &solid } else { &shell };
        let center = if *size == 0.0 { Vec3::zeros() } else { first / *size };
        let spread = (second - center * center.transpose() * *size) * size.signum();
        Moments {
            area: shell.0,
            signed_volume: is_solid.then(|| {
                if self.topology().is_inside_out { -solid.0.abs() } else { solid.0.abs() }
            }),
            center: center + self.center,
            inertia: Matrix3::identity() * spread.trace() - spread,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuboid, sheet};

    #[test]
    fn a_box_matches_the_closed_form_far_from_the_origin_and_inside_out() {
        let (mesh, shift) = (cuboid([0.5, 1.0, 1.5]), Vec3::new(1e6, -3.0, 2.0));
        for sign in [1.0, -1.0] {
            let faces = mesh
                .faces
                .iter()
                .map(|&[a, b, c]| if sign > 0.0 { [a, b, c] } else { [c, b, a] })
                .collect();
            let found =
                Mesh::build(mesh.vertices.iter().map(|vertex| vertex + shift).collect(), faces)
                    .moments();
            assert!(
                (found.signed_volume.unwrap() - 6.0 * sign).abs() < 1e-12
                    && (found.area - 22.0).abs() < 1e-12
            );
            assert!((found.center - shift).norm() < 1e-9);
            assert!(
                (found.inertia - Matrix3::from_diagonal(&Vec3::new(6.5, 5.0, 2.5))).norm() < 1e-12
            );
        }
    }

    #[test]
    fn an_open_square_is_a_thin_plate() {
        let found = sheet(3).moments();
        assert!(found.signed_volume.is_none() && (found.mass() - 4.0).abs() < 1e-12);
        assert!(
            (found.inertia - Matrix3::from_diagonal(&Vec3::new(4.0, 8.0, 4.0)) / 3.0).norm()
                < 1e-12
        );
    }
}
