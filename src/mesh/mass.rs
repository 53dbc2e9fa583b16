//! A mesh's area, volume, centre of mass and inertia.

use nalgebra::Matrix3;

use super::{Closure, Mesh, Point};

/// For a density of 1: by volume for a solid, and by area for a thin shell.
#[derive(Clone, Debug)]
pub(crate) struct MassProperties {
    pub area: f64,
    /// Negative if the mesh is inside out. Absent for a shell: a mesh that is open, whose triangles
    /// disagree about the outside, or that encloses nothing.
    pub signed_volume: Option<f64>,
    pub center: Point,
    /// About `center`.
    pub inertia: Matrix3<f64>,
}

/// The integrals of 1, x and x·xᵀ.
#[derive(Default)]
struct Moments(f64, Point, Matrix3<f64>);

impl Moments {
    /// Adds a simplex of `corners` corners. Any beyond the triangle's three are at the origin.
    fn add(&mut self, size: f64, corners: f64, triangle: &[Point; 3]) {
        let sum: Point = triangle.iter().sum();
        let squares: Matrix3<f64> =
            triangle.iter().chain([&sum]).map(|point| point * point.transpose()).sum();
        self.0 += size;
        self.1 += sum * (size / corners);
        self.2 += squares * (size / (corners * (corners + 1.0)));
    }
}

impl MassProperties {
    pub fn mass(&self) -> f64 {
        self.signed_volume.map_or(self.area, f64::abs)
    }
}

impl Mesh {
    pub(crate) fn mass(&self) -> MassProperties {
        let (mut shell, mut solid) = (Moments::default(), Moments::default());
        // About the mesh's own middle, so that one far from its origin loses no digits.
        for triangle @ [a, b, c] in
            self.triangles().map(|triangle| triangle.map(|corner| corner - self.center))
        {
            shell.add((b - a).cross(&(c - a)).norm() / 2.0, 3.0, &triangle);
            solid.add(a.dot(&b.cross(&c)) / 6.0, 4.0, &triangle);
        }
        let is_solid = self.topology.closure == Closure::Oriented
            && solid.0.abs() > 1e-12 * shell.0 * self.radius;
        let Moments(size, first, second) = if is_solid { &solid } else { &shell };
        let center = if *size == 0.0 { Point::zeros() } else { first / *size };
        let spread = (second - center * center.transpose() * *size) * size.signum();
        MassProperties {
            area: shell.0,
            signed_volume: is_solid.then_some(solid.0),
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
        let (mesh, shift) = (cuboid([0.5, 1.0, 1.5]), Point::new(1e6, -3.0, 2.0));
        for sign in [1.0, -1.0] {
            let faces = mesh
                .faces
                .iter()
                .map(|&[a, b, c]| if sign > 0.0 { [a, b, c] } else { [c, b, a] })
                .collect();
            let found =
                Mesh::build(mesh.vertices.iter().map(|vertex| vertex + shift).collect(), faces)
                    .mass();
            assert!(
                (found.signed_volume.unwrap() - 6.0 * sign).abs() < 1e-12
                    && (found.area - 22.0).abs() < 1e-12
            );
            assert!((found.center - shift).norm() < 1e-9);
            assert!(
                (found.inertia - Matrix3::from_diagonal(&Point::new(6.5, 5.0, 2.5))).norm() < 1e-12
            );
        }
    }

    #[test]
    fn an_open_square_is_a_thin_plate() {
        let found = sheet(3).mass();
        assert!(found.signed_volume.is_none() && (found.mass() - 4.0).abs() < 1e-12);
        assert!(
            (found.inertia - Matrix3::from_diagonal(&Point::new(4.0, 8.0, 4.0)) / 3.0).norm()
                < 1e-12
        );
    }
}
