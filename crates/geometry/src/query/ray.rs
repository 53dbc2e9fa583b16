//! Where a ray first hits a shape.

use super::context::Context;
use super::on_face::{OnFace, keep_nearer};
use super::point::nearest::closest_point;
use super::point::placed::is_in_core;
use crate::bvh::ray::RayCull;
use crate::error::{Error, Result};
use crate::math::Vec3;
use crate::math::pose::check_range;
use crate::shape::any::Core;
use crate::shape::convex::piece::Piece;
use crate::shape::mesh::Mesh;
use crate::shape::placed::Placed;
use crate::triangle::ray::ray_hit;

/// A half-line, or its first part up to a maximum distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub(crate) origin: Vec3,
    /// Of length 1.
    pub(crate) direction: Vec3,
    pub(crate) max_distance: f64,
}

impl Ray {
    /// `direction` may have any length but zero. It fails if a number is not from -1e30 to 1e30.
    pub fn new(origin: [f64; 3], direction: [f64; 3]) -> Result<Self> {
        check_range(origin.iter().chain(&direction))?;
        let direction = Vec3::from(direction).try_normalize(1e-100);
        let direction = direction.ok_or_else(|| Error::new("a ray's direction cannot be zero"))?;
        Ok(Self { origin: origin.into(), direction, max_distance: f64::INFINITY })
    }

    /// The same ray, which hits nothing farther than this from its origin.
    pub fn with_max_distance(self, max_distance: f64) -> Self {
        Self { max_distance, ..self }
    }
}

/// Where a ray with a unit direction first hits the surface, if that is within `limit`.
pub(crate) fn first_hit(
    mesh: &Mesh,
    origin: &Vec3,
    direction: &Vec3,
    mut limit: f64,
    context: &mut Context,
) -> Option<OnFace> {
    let cull = RayCull::new(mesh, origin, direction, 0.0)?;
    let mut best = None;
    context.traverser.faces_ahead(mesh, &cull, limit, |face| {
        if let Some((point, distance)) = ray_hit(origin, direction, &mesh.triangle(face)) {
            keep_nearer(&mut best, &mut limit, OnFace { face, point, distance });
        }
        limit
    });
    best
}

/// Where a ray first hits a shape in place, from either side, if that is within `limit`.
pub(crate) fn cast(shape: &Placed, ray: &Ray, limit: f64, context: &mut Context) -> Option<OnFace> {
    let (origin, direction) =
        (shape.to_local(&ray.origin), shape.rotation.inverse() * ray.direction);
    // The search's limit allows for rounding in the change of units.
    let (radius, reach) = (shape.radius / shape.scale, limit / shape.scale * (1.0 + 1e-14));
    let along = |(face, distance)| OnFace { face, point: origin + direction * distance, distance };
    let found = match (shape.as_mesh(), shape.core) {
        (Some(placed), _) => first_hit(placed.mesh, &origin, &direction, reach, context)?,
        (_, Core::Mesh(mesh)) => {
            along(GrownMesh { mesh, radius }.hit(&origin, &direction, reach, context)?)
        }
        (_, Core::Convex(primitive)) => {
            let piece = primitive.own_piece();
            let distance = match piece.project(&origin).distance < radius {
                true => piece.exit(radius, &origin, &direction),
                false => piece.entry(radius, &origin, &direction),
            };
            along((0, distance?))
        }
    };
    let found = OnFace {
        point: shape.to_world(&found.point),
        distance: found.distance * shape.scale,
        ..found
    };
    Some(found).filter(|found| found.distance <= limit)
}

/// A point cloud, or a mesh with padding.
struct GrownMesh<'a> {
    mesh: &'a Mesh,
    radius: f64,
}

impl GrownMesh<'_> {
    /// The face and the distance at which a ray enters the solid, or leaves it if it starts inside.
    fn hit(
        &self,
        origin: &Vec3,
        direction: &Vec3,
        limit: f64,
        context: &mut Context,
    ) -> Option<(u32, f64)> {
        let epsilon = 1e-12 * (self.radius + self.mesh.radius_about_origin);
        let (mut left, mut length) = (None, 0.0);
        while length <= limit + epsilon {
            let point = origin + direction * length;
            let (face, travel) = match closest_point(self.mesh, &point, self.radius, context) {
                Some(OnFace { face, .. }) => {
                    (face, self.piece(face).exit(self.radius, &point, direction)?)
                }
                None if is_in_core(self.mesh, &point, context) => {
                    self.entry(&point, direction, f64::INFINITY, context)?
                }
                None => return left.or_else(|| self.entry(origin, direction, limit, context)),
            };
            left = Some((face, length + travel));
            length += travel + epsilon.max(1e-15 * length);
        }
        None
    }

    fn entry(
        &self,
        origin: &Vec3,
        direction: &Vec3,
        mut limit: f64,
        context: &mut Context,
    ) -> Option<(u32, f64)> {
        let cull = RayCull::new(self.mesh, origin, direction, self.radius)?;
        let mut best = None;
        context.traverser.faces_ahead(self.mesh, &cull, limit, |face| {
            if let Some(distance) = self.piece(face).entry(self.radius, origin, direction) {
                keep_nearer(&mut best, &mut limit, OnFace { face, distance, point: *origin });
            }
            limit
        });
        best.map(|it| (it.face, it.distance))
    }

    fn piece(&self, face: u32) -> Piece {
        Piece::of_triangle(&self.mesh.triangle(face))
    }
}
