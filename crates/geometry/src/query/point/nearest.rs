//! The closest point of a surface to one point, by a search of its BVH.

use crate::math::Vec3;
use crate::query::context::Context;
use crate::query::on_face::{OnFace, keep_nearer};
use crate::shape::mesh::Mesh;
use crate::triangle::distance::on_triangle;

/// The closest point of the surface, if it is within `limit`.
pub(crate) fn closest_point(
    mesh: &Mesh,
    to: &Vec3,
    mut limit: f64,
    context: &mut Context,
) -> Option<OnFace> {
    let mut best = None;
    context.traverser.faces_near(mesh, to, limit, |face| {
        let point = on_triangle(to, &mesh.triangle(face));
        keep_nearer(&mut best, &mut limit, OnFace { face, point, distance: (point - to).norm() });
        limit
    });
    best
}
