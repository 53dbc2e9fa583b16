//! Support queries: a shape's farthest vertices in a direction, in its own coordinates.

use super::context::Context;
use crate::math::Vec3;
use crate::shape::mesh::Mesh;

/// A vertex that is farthest along a unit direction. The lowest index breaks a tie.
#[inline]
pub fn support_vertex(mesh: &Mesh, direction: &Vec3, context: &mut Context) -> u32 {
    context.traverser.support_vertex(mesh, direction)
}

/// The indices, ascending, of the vertices that lie at least `limit` along a unit direction.
#[inline]
pub fn vertices_past<'a>(
    mesh: &Mesh,
    direction: &Vec3,
    limit: f64,
    context: &'a mut Context,
) -> &'a [u32] {
    context.traverser.vertices_past(mesh, direction, limit)
}
