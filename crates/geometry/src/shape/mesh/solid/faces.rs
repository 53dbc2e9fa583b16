//! Measures of single triangles.

use crate::bvh::surface::Surface;
use crate::math::Vec3;

/// A triangle whose height is less than this fraction of its length has no area to speak of.
pub(super) const NEEDLE: f64 = 1e-6;

pub(super) fn is_needle(mesh: &Surface, face: u32) -> bool {
    let [a, b, c] = mesh.triangle(face);
    let longest =
        [b - a, c - b, a - c].map(|edge| edge.norm_squared()).into_iter().fold(0.0, f64::max);
    area_vector(mesh, face).norm() <= NEEDLE * longest
}

/// The normal, with twice the triangle's area as its length.
pub(super) fn area_vector(mesh: &Surface, face: u32) -> Vec3 {
    let [a, b, c] = mesh.triangle(face);
    (b - a).cross(&(c - a))
}

/// A point just in front of a triangle's centroid if `side` is 1, or just behind it if -1.
pub(super) fn beside(mesh: &Surface, face: u32, side: f64) -> Vec3 {
    let normal = area_vector(mesh, face);
    let offset = normal.try_normalize(0.0).unwrap_or_default() * (1e-5 * normal.norm().sqrt());
    mesh.triangle(face).iter().sum::<Vec3>() / 3.0 + offset * side
}
