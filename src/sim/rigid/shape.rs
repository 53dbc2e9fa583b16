//! A shape that bodies share, with the distribution of its mass.

use std::sync::Arc;

use geometry::math::Vec3;
use geometry::shape::collider::SharedShape;
use geometry::shape::mesh::Mesh;
use nalgebra::{Matrix3, UnitQuaternion};

pub(crate) struct BodyShape {
    /// Its pivot is the centre of mass.
    pub geometry: Arc<SharedShape>,
    /// The mass at scale 1 and density 1.
    mass: f64,
    /// Three times the volume per area at scale 1, which is a ball's radius. It is 0 for a shell, and 1
    /// for an ideal ball. Otherwise it differs from the thickness of the mesh's contact features by
    /// rounding, and by the triangles that those leave out. State hashes depend on every bit of both:
    /// this one sets where continuous detection stops a body, and the other sets the contact margin.
    pub thickness: f64,
    /// The inertia tensor per unit mass at scale 1.
    pub unit_inertia: Matrix3<f64>,
    /// Present only for a shape that tumbles.
    principal: Option<Box<Principal>>,
}

/// The principal axes of inertia, in ascending order of moment.
pub(super) struct Principal {
    /// From these axes to the mesh's own.
    pub axes: UnitQuaternion<f64>,
    /// Per unit mass, at scale 1.
    pub moments: Vec3,
    /// How far the mesh reaches from each axis.
    pub radii: Vec3,
}

impl Principal {
    fn of(inertia: &Matrix3<f64>, arms: impl Iterator<Item = Vec3>) -> Self {
        let eigen = inertia.symmetric_eigen();
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
        let [x, y, _] = order.map(|k| Vec3::from(eigen.eigenvectors.column(k)));
        let axes = UnitQuaternion::from_basis_unchecked(&[x, y, x.cross(&y)]);
        let axes = UnitQuaternion::new_normalize(axes.into_inner());
        let squares = arms.map(|arm| (axes.inverse() * arm).map(|part| part * part));
        let radii = squares.fold(Vec3::zeros(), |most, it| most.sup(&(it.yzx() + it.zxy())));
        Self {
            axes,
            moments: order.map(|k| eigen.eigenvalues[k]).into(),
            radii: radii.map(f64::sqrt),
        }
    }
}

impl BodyShape {
    /// A jagged sphere that `reflect` treats as a perfect ball of radius 1.
    pub fn ideal_ball(mesh: Arc<Mesh>) -> Self {
        let bounding_radius = mesh.radius_about_origin;
        Self {
            geometry: SharedShape {
                bounding_radius,
                is_sphere: true,
                facing: 1.0,
                ..SharedShape::of(mesh)
            }
            .into(),
            mass: ball_volume(1.0),
            thickness: 1.0,
            unit_inertia: Matrix3::identity() * 0.4,
            principal: None,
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
        let arms = mesh.vertices.iter().map(|vertex| vertex - found.center);
        let principal = tumbles.then(|| Principal::of(&unit_inertia, arms).into());
        let facing = found.signed_volume.map_or(0.0, f64::signum);
        Self {
            geometry: SharedShape {
                pivot: found.center,
                bounding_radius,
                is_sphere,
                facing,
                ..SharedShape::of(mesh)
            }
            .into(),
            mass: found.mass(),
            thickness: found.signed_volume.map_or(0.0, |it| 3.0 * it.abs() / found.area),
            unit_inertia,
            principal,
        }
    }

    pub(super) fn principal(&self) -> &Principal {
        self.principal.as_ref().expect("every shape tumbles under `impulse`")
    }

    /// A solid's density is per unit volume, and a shell's per unit area.
    pub fn mass(&self, scale: f64, density: f64) -> f64 {
        density * self.mass * scale * scale * if self.geometry.facing == 0.0 { 1.0 } else { scale }
    }
}

pub(crate) fn ball_volume(radius: f64) -> f64 {
    4.0 / 3.0 * std::f64::consts::PI * radius * radius * radius
}
