//! Any shape: a mesh, a primitive or a point cloud.

use std::sync::Arc;

use nalgebra::{Matrix3, Rotation3};

use super::convex::cuboid::Cuboid;
use super::convex::cylinder::Cylinder;
use super::convex::half_space::HalfSpace;
use super::convex::piece::Piece;
use super::convex::point::Point;
use super::convex::segment::Segment;
use super::convex::table::Convex;
use super::mesh::Mesh;
use crate::error::{Error, Result};
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::math::limits::{check_length, check_points};
use crate::math::pose::check_range;

/// The most points in a cloud.
const MAX_POINTS: usize = 50_000_000;

/// A mesh, an exact primitive or a point cloud, in its own coordinates. It is cheap to clone.
///
/// A primitive is a solid that is centred on its origin. Making one fails unless its radius or
/// sides are from 1e-30 to 1e30.
///
/// ```
/// use collision_lab_geometry::{Pose, Query, Shape};
///
/// let (table, ball) = (Shape::cuboid([2.0, 2.0, 0.5])?, Shape::sphere(0.5)?);
/// let mut query = Query::of_shapes(table, ball, &Pose::from_position([0.0, 0.0, 0.5])?);
/// assert_eq!(query.signed_distance()?, -0.25);
/// # Ok::<(), collision_lab_geometry::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shape {
    core: OwnedCore,
    /// Every shape is the set of points within this distance of its core.
    radius: f64,
}

#[derive(Clone, Debug)]
enum OwnedCore {
    Mesh(Arc<Mesh>),
    Convex(Arc<Primitive>),
}

/// A convex core, in the coordinates of its shape.
#[derive(Debug, PartialEq)]
pub struct Primitive {
    pub core: Convex,
    /// From the core's axes to the shape's, unless they are the same.
    pub axes: Option<Matrix3<f64>>,
}

/// What a shape is without its radius. A point cloud is a mesh whose triangles are points.
#[derive(Clone, Copy)]
pub enum Core<'a> {
    Mesh(&'a Mesh),
    Convex(&'a Primitive),
}

fn check_size(name: &str, size: f64) -> Result<f64> {
    match (1e-30..=1e30).contains(&size) {
        true => Ok(size),
        false => {
            Err(Error::new(format_args!("expected a {name} from 1e-30 to 1e30, found {size:?}")))
        }
    }
}

impl Shape {
    fn primitive(core: impl Into<Convex>, axes: Option<Matrix3<f64>>, radius: f64) -> Self {
        Self { core: OwnedCore::Convex(Primitive { core: core.into(), axes }.into()), radius }
    }

    /// A ball.
    pub fn sphere(radius: f64) -> Result<Self> {
        Ok(Self::primitive(Point, None, check_size("radius", radius)?))
    }

    /// A box with these full sides.
    pub fn cuboid(size: [f64; 3]) -> Result<Self> {
        size.into_iter().try_for_each(|side| check_size("side", side).map(drop))?;
        Ok(Self::primitive(Cuboid { half_sides: Vec3::from(size) / 2.0 }, None, 0.0))
    }

    /// A cylinder along the z axis.
    pub fn cylinder(radius: f64, length: f64) -> Result<Self> {
        let radius = check_size("radius", radius)?;
        let half_length = check_size("length", length)? / 2.0;
        Ok(Self::primitive(Cylinder { radius, half_length }, None, 0.0))
    }

    /// A capsule along the z axis. `length` leaves out its caps, and may be 0.
    pub fn capsule(radius: f64, length: f64) -> Result<Self> {
        let half_length = check_length("length", length)? / 2.0;
        Ok(Self::primitive(Segment { half_length }, None, check_size("radius", radius)?))
    }

    /// The solid behind the plane through the origin. Its outward `normal` may have any length but 0.
    pub fn half_space(normal: [f64; 3]) -> Result<Self> {
        check_range(&normal)?;
        let z = Vec3::from(normal).try_normalize(1e-100);
        let z = z.ok_or_else(|| Error::new("a half-space's normal cannot be zero"))?;
        let x = Vec3::ith(z.iamin(), 1.0).cross(&z).normalize();
        Ok(Self::primitive(HalfSpace, Some(Matrix3::from_columns(&[x, z.cross(&x), z])), 0.0))
    }

    /// The union of balls of one radius, which may be 0. It takes from 1 to 50,000,000 points. Where
    /// an answer about a mesh names a triangle, one about a cloud names a point.
    pub fn point_cloud(points: &[[f64; 3]], radius: f64) -> Result<Self> {
        let radius = check_length("radius", radius)?;
        if points.is_empty() {
            return Err(Error::new("a point cloud needs at least one point"));
        } else if points.len() > MAX_POINTS {
            let cause =
                format!("a point cloud may have {MAX_POINTS} points, but has {}", points.len());
            return Err(Error::new(cause).past_limit());
        }
        check_points(points)
            .map_err(|error| error.with_help("leave out the points that were not measured"))?;
        let points = points.iter().map(|&point| point.into()).collect();
        Ok(Self { core: OwnedCore::Mesh(Mesh::of_points(points).into()), radius })
    }

    /// Its mesh, if it is one.
    #[inline]
    pub fn as_mesh(&self) -> Option<&Arc<Mesh>> {
        match &self.core {
            OwnedCore::Mesh(mesh) if !mesh.is_points => Some(mesh),
            _ => None,
        }
    }

    /// Its AABB. An unbounded face is at ±1e100.
    pub fn bounds(&self) -> Aabb {
        let Aabb { min, max, .. } = match self.core() {
            Core::Mesh(mesh) => mesh.bounds(),
            Core::Convex(primitive) => primitive.own_piece().aabb(),
        };
        Aabb::new(min.map(|it| it - self.radius), max.map(|it| it + self.radius))
    }

    /// Whether they are equal primitives, or share one mesh.
    #[doc(hidden)]
    pub fn is_same(&self, other: &Self) -> bool {
        self.radius == other.radius
            && match (self.core(), other.core()) {
                (Core::Mesh(a), Core::Mesh(b)) => std::ptr::eq(a, b),
                (Core::Convex(a), Core::Convex(b)) => a == b,
                _ => false,
            }
    }

    /// The same primitive with its axis along y, as a scene's shapes have it.
    #[doc(hidden)]
    pub fn along_y(self) -> Self {
        let Core::Convex(primitive) = self.core() else { return self };
        let axes = Matrix3::from_columns(&[Vec3::x(), -Vec3::z(), Vec3::y()]);
        Self::primitive(primitive.core, Some(axes), self.radius)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn core(&self) -> Core<'_> {
        match &self.core {
            OwnedCore::Mesh(mesh) => Core::Mesh(mesh),
            OwnedCore::Convex(primitive) => Core::Convex(primitive),
        }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn radius(&self) -> f64 {
        self.radius
    }
}

impl From<Arc<Mesh>> for Shape {
    fn from(mesh: Arc<Mesh>) -> Self {
        Self { core: OwnedCore::Mesh(mesh), radius: 0.0 }
    }
}

impl From<Mesh> for Shape {
    fn from(mesh: Mesh) -> Self {
        Arc::new(mesh).into()
    }
}

impl From<Box<Mesh>> for Shape {
    fn from(mesh: Box<Mesh>) -> Self {
        Arc::<Mesh>::from(mesh).into()
    }
}

impl Primitive {
    /// In its shape's own coordinates.
    #[inline(always)]
    pub fn own_piece(&self) -> Piece {
        Piece {
            core: self.core,
            rotation: self.axes.unwrap_or(Matrix3::identity()),
            position: Vec3::zeros(),
        }
    }

    #[inline(always)]
    pub fn piece(&self, scale: f64, rotation: &Rotation3<f64>, position: Vec3) -> Piece {
        let rotation = self.axes.map_or(*rotation.matrix(), |axes| rotation * axes);
        Piece { core: self.core.resized(scale, 0.0), rotation, position }
    }
}

impl Core<'_> {
    /// How far it reaches from its origin.
    #[inline]
    pub fn radius_about_origin(self) -> f64 {
        match self {
            Self::Mesh(mesh) => mesh.radius_about_origin,
            Self::Convex(primitive) => primitive.core.bounds().radius(),
        }
    }

    /// The centre and the radius of a sphere around it.
    #[inline]
    pub fn bounding_sphere(self) -> (Vec3, f64) {
        match self {
            Self::Mesh(mesh) => (mesh.center, mesh.radius),
            Self::Convex(_) => (Vec3::zeros(), self.radius_about_origin()),
        }
    }

    #[inline]
    pub fn is_half_space(self) -> bool {
        matches!(self, Self::Convex(primitive) if primitive.core.is_half_space())
    }
}
