//! Points against any shape in place, in world coordinates.

use super::nearest;
use crate::math::Vec3;
use crate::query::contains::contains_point;
use crate::query::context::Context;
use crate::query::on_face::OnFace;
use crate::shape::any::Core;
use crate::shape::convex::contract::Projection;
use crate::shape::convex::piece::Piece;
use crate::shape::mesh::Mesh;
use crate::shape::placed::Placed;

/// The closest point of the surface, if it is within `limit`.
pub(crate) fn closest_point(
    shape: &Placed,
    point: &Vec3,
    limit: f64,
    context: &mut Context,
) -> Option<OnFace> {
    let local = shape.to_local(point);
    // The search's limit allows for rounding in the change of units.
    let reach = (limit + shape.radius) / shape.scale * (1.0 + 1e-14);
    let found = match shape.as_mesh() {
        Some(placed) => nearest::closest_point(placed.mesh, &local, reach, context)?,
        None => {
            let (face, Projection { distance, normal }) = project(shape, &local, reach, context)?;
            OnFace { face, point: local - normal * distance, distance: distance.abs() }
        }
    };
    let found = OnFace {
        point: shape.to_world(&found.point),
        distance: found.distance * shape.scale,
        ..found
    };
    Some(found).filter(|found| found.distance <= limit)
}

/// It is negative inside the shape.
pub(crate) fn signed_distance(shape: &Placed, point: &Vec3, context: &mut Context) -> f64 {
    let found = project(shape, &shape.to_local(point), f64::INFINITY, context);
    found.map_or(f64::INFINITY, |it| it.1.distance * shape.scale + 0.0)
}

/// Whether a point is in the solid or on its boundary.
pub(crate) fn contains(shape: &Placed, point: &Vec3, context: &mut Context) -> bool {
    let (local, radius) = (shape.to_local(point), shape.radius / shape.scale);
    match shape.core {
        Core::Convex(primitive) => primitive.own_piece().project(&local).distance <= radius,
        Core::Mesh(mesh) => {
            let is_near = shape.as_mesh().is_none()
                && nearest::closest_point(mesh, &local, radius, context).is_some();
            is_near || is_in_core(mesh, &local, context)
        }
    }
}

pub(crate) fn is_in_core(mesh: &Mesh, point: &Vec3, context: &mut Context) -> bool {
    !mesh.is_points && contains_point(mesh, point, context)
}

/// Where a point in the shape's own coordinates lies relative to its grown surface, and the nearest
/// face, unless every face is farther than `reach`.
fn project(
    shape: &Placed,
    point: &Vec3,
    reach: f64,
    context: &mut Context,
) -> Option<(u32, Projection)> {
    let (face, of_core) = match shape.core {
        Core::Convex(primitive) => (0, primitive.own_piece().project(point)),
        Core::Mesh(mesh) => {
            let nearest = nearest::closest_point(mesh, point, reach, context)?;
            let is_inside = is_in_core(mesh, point, context);
            let surface = is_inside.then(|| mesh.boundary()).flatten().unwrap_or(mesh);
            let on_surface = match std::ptr::eq(surface, mesh) {
                true => nearest,
                false => nearest::closest_point(surface, point, f64::INFINITY, context)?,
            };
            let corners =
                surface.outward_corners(on_surface.face).map(|at| surface.vertices[at as usize]);
            let normal = Piece::of_triangle(&corners).project(point).normal;
            let sign = if is_inside && on_surface.distance > 0.0 { -1.0 } else { 1.0 };
            (
                nearest.face,
                Projection { distance: sign * on_surface.distance, normal: normal * sign },
            )
        }
    };
    Some((face, Projection { distance: of_core.distance - shape.radius / shape.scale, ..of_core }))
}
