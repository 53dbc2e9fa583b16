//! The closest points of a shape to given points, in its own coordinates.

mod clusters;
pub(crate) mod nearest;

use super::contains::contains_point;
use super::on_face::OnFace;
use crate::shape::mesh::Mesh;

pub(crate) fn closest_points(mesh: &Mesh, points: &[[f64; 3]]) -> Vec<OnFace> {
    clusters::closest_points(mesh, points, |_, _, found, answers| answers.copy_from_slice(found))
}

/// Each point has a ball around it that the surface stays out of. Two points whose balls overlap
/// are on the same side of the surface, so most points need no ray cast of their own.
pub(crate) fn signed_distances(mesh: &Mesh, points: &[[f64; 3]]) -> Vec<f64> {
    clusters::closest_points(mesh, points, |context, points, found, answers: &mut [f64]| {
        for (at, (point, &OnFace { distance, .. })) in points.iter().zip(found).enumerate() {
            let overlaps = |other: &usize| {
                let radii = (distance + found[*other].distance) * (1.0 - 1e-9) - mesh.margin();
                radii > 0.0 && (point - points[*other]).norm_squared() < radii * radii
            };
            let is_inside = match (0..at).rev().find(overlaps) {
                Some(other) => answers[other] < 0.0,
                None => contains_point(mesh, point, context),
            };
            answers[at] = if is_inside { 0.0 - distance } else { distance };
        }
    })
}
