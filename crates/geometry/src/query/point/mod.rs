//! The closest points of a shape to given points, in its own coordinates.

mod clusters;
pub(crate) mod nearest;
pub(crate) mod placed;

use rayon::prelude::*;

use super::contains::contains_point;
use super::context::Context;
use super::on_face::OnFace;
use crate::shape::mesh::Mesh;

pub(crate) fn closest_points(mesh: &Mesh, points: &[[f64; 3]]) -> Vec<OnFace> {
    clusters::closest_points(mesh, points, |_, _, found, answers| answers.copy_from_slice(found))
}

/// Outside the solid it is the distance from any triangle, and inside from the solid's boundary.
pub(crate) fn signed_distances(mesh: &Mesh, points: &[[f64; 3]]) -> Vec<f64> {
    let Some(boundary) = mesh.boundary().filter(|&boundary| !std::ptr::eq(boundary, mesh)) else {
        return signed_distances_from_surface(mesh, points);
    };
    let are_inside: Vec<bool> = (points.par_iter())
        .map_init(Context::default, |context, &point| contains_point(mesh, &point.into(), context))
        .collect();
    let mut found = [(mesh, false), (boundary, true)].map(|(surface, side)| {
        let own = points.iter().zip(&are_inside).filter(|it| *it.1 == side);
        closest_points(surface, &Vec::from_iter(own.map(|it| *it.0))).into_iter()
    });
    let signed = |&is_inside: &bool| {
        let distance = found[usize::from(is_inside)].next()?.distance;
        Some(if is_inside { 0.0 - distance } else { distance })
    };
    are_inside.iter().filter_map(signed).collect()
}

/// Each point has a ball around it that the surface stays out of. Two points whose balls overlap
/// are on the same side of the surface, so most points need no ray cast of their own.
fn signed_distances_from_surface(mesh: &Mesh, points: &[[f64; 3]]) -> Vec<f64> {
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
