//! A shape that bodies share, with the distribution of its mass.

use std::sync::Arc;

use nalgebra::Matrix3;

use crate::base::Vec3;
use crate::collision::collider::Shape;
use crate::collision::mesh::Mesh;

pub(crate) struct BodyShape {
    /// Its pivot is the centre of mass.
    pub geometry: Arc<Shape>,
    /// The mass at scale 1 and density 1.
    mass: f64,
    /// The inertia tensor per unit mass at scale 1, and its inverse.
    pub unit_inertia: Matrix3<f64>,
    pub inverse_unit_inertia: Matrix3<f64>,
}

impl BodyShape {
    /// A jagged sphere that `reflect` treats as a perfect ball of radius 1.
    pub fn ideal_ball(mesh: Arc<Mesh>) -> Self {
        let bounding_radius = mesh.radius_about_origin;
        Self {
            geometry: Shape {
                mesh,
                pivot: Vec3::zeros(),
                bounding_radius,
                is_sphere: true,
                facing: 1.0,
            }
            .into(),
            mass: ball_volume(1.0),
            unit_inertia: Matrix3::identity() * 0.4,
            inverse_unit_inertia: Matrix3::identity() * 2.5,
        }
    }

    /// With its true mass and centre of mass. Unless it `tumbles` it has a ball's inertia.
    pub fn of(mesh: Arc<Mesh>, is_sphere: bool, tumbles: bool) -> Self {
        let found = mesh.moments();
        let distances = mesh.vertices.iter().map(|vertex| (vertex - found.center).norm());
        let bounding_radius = distances.fold(0.0, f64::max);
        let ball = Matrix3::identity() * (0.4 * bounding_radius * bounding_radius);
        // A needle has no inertia about its length, and would spin without limit.
        let unit_inertia = if tumbles && found.mass() > 0.0 {
            found.inertia / found.mass() + ball * 1e-9
        } else {
            ball
        };
        let facing = found.signed_volume.map_or(0.0, f64::signum);
        Self {
            geometry: Shape { mesh, pivot: found.center, bounding_radius, is_sphere, facing }
                .into(),
            mass: found.mass(),
            unit_inertia,
            inverse_unit_inertia: unit_inertia.try_inverse().unwrap_or_default(),
        }
    }

    /// A solid's density is per unit volume, and a shell's per unit area.
    pub fn mass(&self, scale: f64, density: f64) -> f64 {
        density * self.mass * scale * scale * if self.geometry.facing == 0.0 { 1.0 } else { scale }
    }
}

pub(crate) fn ball_volume(radius: f64) -> f64 {
    4.0 / 3.0 * std::f64::consts::PI * radius * radius * radius
}
