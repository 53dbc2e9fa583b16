//! The axes that a cylinder's curved parts add to the separating axis test against a polytope.
//!
//! The cylinder's side meets a vertex along a radius. Its rim meets an edge along the normal of the
//! ellipse that the rim makes when it is seen along that edge. A rim and a vertex are both sharp, and so
//! never give the least overlap.

use crate::math::Vec3;
use crate::shape::convex::cylinder::Cylinder;
use crate::shape::convex::piece::Piece;

/// Pieces that only touch count as overlapping, so a point this fraction of the radius outside does too.
const TOUCHING: f64 = 1e-6;
const MAX_STEPS: usize = 60;

/// Gives `test` each axis whose overlap could be below `depth`. It returns the least overlap so far.
pub(super) fn each(
    Cylinder { radius, half_length }: Cylinder,
    own: &Piece,
    polytope: &Piece,
    mut depth: f64,
    test: &mut impl FnMut(Vec3) -> f64,
) {
    let rotation = own.rotation.tr_mul(&polytope.rotation);
    let position = own.rotation.tr_mul(&(polytope.position - own.position));
    polytope.core.each_edge(&mut |ends| {
        let [start, end] = ends.map(|it| position + rotation * it);
        for vertex in [start, end] {
            let from_axis = vertex.xy().norm();
            if from_axis < radius * (1.0 + TOUCHING) && radius - from_axis < depth * (1.0 - 1e-14) {
                depth = test(own.rotation * Vec3::new(vertex.x, vertex.y, 0.0));
            }
        }
        let Some(edge) = (end - start).try_normalize(0.0) else { return };
        let Some(major) = Vec3::z().cross(&edge).try_normalize(1e-150) else { return };
        let minor = edge.cross(&major);
        let (across, along, width) = (start.dot(&major), start.dot(&minor), radius * edge.z.abs());
        for side in [1.0, -1.0] {
            let point = [across.abs(), side * along - half_length * minor.z.abs()];
            if let Some(slope) = nearest_normal([radius, width], point, depth) {
                depth = test(own.rotation * (major * slope.copysign(across) + minor * side));
            }
        }
    });
}

/// The normal, as x over y, at which the upper half of an ellipse is locally nearest to a point under it
/// with x ≥ 0. There is none if that is surely farther than `limit`.
#[inline]
fn nearest_normal([a, b]: [f64; 2], [x, y]: [f64; 2], limit: f64) -> Option<f64> {
    let is_outside =
        x >= a || (y > 0.0 && (x * b).powi(2) + (y * a).powi(2) > (a * (b + TOUCHING * a)).powi(2));
    // The chord from the top of the ellipse to its end is nearer than the ellipse is.
    let to_chord = a * b - b * x - a * y;
    if is_outside
        || b == 0.0
        || (to_chord > 0.0 && to_chord * to_chord > limit * limit * (a * a + b * b))
    {
        return None;
    }
    // The derivative of the overlap is concave in the slope, so Newton's method rises to its first root.
    let (spread, mut slope) = (a * a - b * b, 0.0);
    for _ in 0..MAX_STEPS {
        let per_extent = (a * a * slope * slope + b * b).sqrt().recip();
        let rise = spread * b * b * per_extent.powi(3) + y;
        if rise <= 0.0 {
            return None;
        }
        let step = (x - (spread * per_extent + y) * slope) / rise;
        slope += step;
        if step <= 1e-7 * slope {
            break;
        }
    }
    Some(slope)
}
