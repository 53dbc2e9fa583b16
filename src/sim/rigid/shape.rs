//! A shape that bodies share, with the distribution of its mass.

use std::sync::{Arc, OnceLock};

use geometry::math::Vec3;
use geometry::shape::any::{Core, Shape};
use geometry::shape::collider::SharedShape;
use geometry::shape::convex::contract::Measures;
use geometry::shape::mesh::{Mesh, primitives};
use nalgebra::{Matrix3, UnitQuaternion};

/// The segments around the axis of the mesh that stands for an exact shape.
const SEGMENTS: u32 = 48;

pub(crate) struct BodyShape {
    /// Its pivot is the centre of mass.
    pub geometry: Arc<SharedShape>,
    /// The mass at scale 1 and density 1.
    mass: f64,
    /// The inertia tensor per unit mass at scale 1.
    pub unit_inertia: Matrix3<f64>,
    /// Present only for a shape that tumbles.
    principal: Option<Box<Principal>>,
    bounding_sphere: OnceLock<Arc<SharedShape>>,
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
                thickness: 1.0,
                size: 1.0,
                ..SharedShape::of(mesh)
            }
            .into(),
            mass: ball_volume(1.0),
            unit_inertia: Matrix3::identity() * 0.4,
            principal: None,
            bounding_sphere: OnceLock::new(),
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
        let thickness = found.signed_volume.map_or(0.0, |it| 3.0 * it.abs() / found.area);
        let size =
            if thickness > 1e-9 * bounding_radius { thickness } else { found.area.sqrt() / 4.0 };
        Self {
            geometry: SharedShape {
                thickness,
                size: size.max(1e-9 * bounding_radius),
                pivot: found.center,
                bounding_radius,
                is_sphere,
                facing,
                ..SharedShape::of(mesh)
            }
            .into(),
            mass: found.mass(),
            unit_inertia,
            principal,
            bounding_sphere: OnceLock::new(),
        }
    }

    /// Any shape, under `impulse`. A half-space or a point cloud has no mass, and must be fixed.
    pub fn exact(shape: Shape) -> Self {
        if let Some(mesh) = shape.as_mesh() {
            return Self::of(mesh.clone(), false, true);
        }
        let solid = match shape.core() {
            Core::Convex(it) => it.core.solid(shape.radius(), SEGMENTS).map(|solid| (it, solid)),
            Core::Mesh(_) => None,
        };
        let Some((primitive, (Measures { volume, area, spread }, mesh))) = solid else {
            return Self::massless(shape);
        };
        let axes = primitive.own_piece().rotation;
        let mesh = Arc::new(mesh.mapped(|vertex| axes * vertex));
        let unit_inertia =
            axes * Matrix3::from_diagonal(&(spread.yzx() + spread.zxy())) * axes.transpose();
        let (thickness, is_sphere) = (3.0 * volume / area, Self::is_ball(&shape));
        Self {
            principal: Some(Principal::of(&unit_inertia, mesh.vertices.iter().copied()).into()),
            geometry: SharedShape {
                is_sphere,
                facing: 1.0,
                thickness,
                size: thickness,
                stand_in: Some(mesh),
                ..SharedShape::of(shape)
            }
            .into(),
            mass: volume,
            unit_inertia,
            bounding_sphere: OnceLock::new(),
        }
    }

    pub fn is_ball(shape: &Shape) -> bool {
        matches!(shape.core(), Core::Convex(_)) && shape.core().radius_about_origin() == 0.0
    }

    /// It is drawn as its AABB, and sets no tolerance.
    fn massless(shape: Shape) -> Self {
        let bounds = shape.bounds();
        let [low, high] =
            [bounds.min, bounds.max].map(|it| Vec3::from(it.map(|it| it.clamp(-1e6, 1e6))));
        let mesh = primitives::cuboid(high - low).mapped(|vertex| vertex + (low + high) / 2.0);
        let unit_inertia = Matrix3::identity();
        let [thickness, size] = [f64::INFINITY; 2];
        Self {
            principal: Some(Principal::of(&unit_inertia, mesh.vertices.iter().copied()).into()),
            geometry: SharedShape {
                thickness,
                size,
                stand_in: Some(mesh.into()),
                ..SharedShape::of(shape)
            }
            .into(),
            mass: 0.0,
            unit_inertia,
            bounding_sphere: OnceLock::new(),
        }
    }

    /// The sphere about its centre of mass, for `narrow_phase = "sphere"`.
    pub(super) fn bounding_sphere(&self) -> Arc<SharedShape> {
        let make = || {
            let SharedShape { bounding_radius, thickness, size, .. } = *self.geometry;
            let sphere =
                Shape::sphere(bounding_radius.clamp(1e-30, 1e30)).expect("the radius is in range");
            SharedShape { thickness, size, ..SharedShape::of(sphere) }.into()
        };
        self.bounding_sphere.get_or_init(make).clone()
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
