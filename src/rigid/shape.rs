//! A mesh that bodies share, with what moving it needs.

use nalgebra::{Matrix3, UnitQuaternion};

use crate::aabb::Aabb;
use crate::mesh::{Mesh, Point};

pub(crate) struct Shape {
    pub mesh: Mesh,
    /// The centre of mass in the mesh's own coordinates. A body's position is this point's.
    pub pivot: Point,
    /// How far the farthest vertex is from the pivot.
    pub reach: f64,
    /// A jagged sphere: its box is a cube, and its centre says which way a hit came from.
    pub is_ball: bool,
    /// 1 if the triangles face outwards, -1 if inwards, and 0 for a shell, which has no outside.
    pub facing: f64,
    /// The mass at scale 1 and density 1.
    mass: f64,
    /// Inertia over mass at scale 1, and its inverse.
    pub gyration: Matrix3<f64>,
    pub inverse_gyration: Matrix3<f64>,
}

impl Shape {
    /// A sphere that `reflect` treats as a perfect ball of radius 1.
    pub fn ideal_ball(mesh: Mesh) -> Self {
        let (gyration, inverse_gyration) = (Matrix3::identity() * 0.4, Matrix3::identity() * 2.5);
        let (reach, mass) = (mesh.reach, super::body::ball_volume(1.0));
        Self {
            mesh,
            pivot: Point::zeros(),
            reach,
            is_ball: true,
            facing: 1.0,
            mass,
            gyration,
            inverse_gyration,
        }
    }

    /// With its true mass and centre. Unless it `tumbles` it has a ball's inertia.
    pub fn of(mesh: Mesh, is_ball: bool, tumbles: bool) -> Self {
        let found = mesh.mass();
        let reach =
            mesh.vertices.iter().map(|vertex| (vertex - found.center).norm()).fold(0.0, f64::max);
        let ball = Matrix3::identity() * (0.4 * reach * reach);
        // A needle has no inertia about its length, and would spin without limit.
        let gyration = if tumbles && found.mass() > 0.0 {
            found.inertia / found.mass() + ball * 1e-9
        } else {
            ball
        };
        let inverse_gyration = gyration.try_inverse().unwrap_or_default();
        let facing = found.signed_volume.map_or(0.0, f64::signum);
        Self {
            mesh,
            pivot: found.center,
            reach,
            is_ball,
            facing,
            mass: found.mass(),
            gyration,
            inverse_gyration,
        }
    }

    /// A solid's density is by volume, and a shell's by area.
    pub fn mass(&self, scale: f64, density: f64) -> f64 {
        density * self.mass * scale * scale * if self.facing == 0.0 { 1.0 } else { scale }
    }

    /// A tight box around the mesh, with its own origin at `origin`.
    pub fn aabb(&self, origin: Point, rotation: &UnitQuaternion<f64>, scale: f64) -> Aabb {
        let rows = rotation.to_rotation_matrix().into_inner();
        let reach = |k: usize, sign: f64| {
            origin[k] + sign * scale * self.mesh.reach_along(&(rows.row(k).transpose() * sign))
        };
        Aabb::new([0, 1, 2].map(|k| reach(k, -1.0)), [0, 1, 2].map(|k| reach(k, 1.0)))
    }
}
