//! Where a ray hits a triangle.

use crate::math::predicates::area_2d;
use crate::math::{Triangle, Vec3};

/// The watertight test of Woop et al. (2013). Each vertex is projected along the ray in the same
/// way for every triangle, and the signs of the areas are exact, so no ray passes between two.
pub(crate) fn ray_hit(origin: &Vec3, direction: &Vec3, triangle: &Triangle) -> Option<(Vec3, f64)> {
    let k = direction.iamax();
    let i = (k + 1) % 3;
    let j = (k + 2) % 3;
    let slowness = 1.0 / direction[k];
    let times = Vec3::from(triangle.map(|corner| (corner[k] - origin[k]) * slowness));
    let [a, b, c] =
        [0, 1, 2].map(|n| [i, j].map(|m| triangle[n][m] - origin[m] - direction[m] * times[n]));
    let weights =
        Vec3::from([(b, c), (c, a), (a, b)].map(|(from, to)| area_2d(from, to, [0.0; 2])));
    if (weights.min() < 0.0) == (weights.max() > 0.0) {
        return None;
    }
    let weights = weights / weights.sum();
    let point = triangle[0]
        + (triangle[1] - triangle[0]) * weights.y
        + (triangle[2] - triangle[0]) * weights.z;
    let distance = weights.dot(&times);
    (distance >= 0.0).then_some((point, distance))
}
