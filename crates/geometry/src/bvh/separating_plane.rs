//! Looks for a plane between two small meshes, by Chung and Wang's separating vector algorithm.
//!
//! If a direction does not separate the convex hulls, it is mirrored in the plane across the line between
//! its two support points. Most hulls that are apart are shown to be so within a few such steps, which
//! together cost less than the first levels of a search of the BVHs.

use nalgebra::Vector3;

use super::counts::TestCounts;
use super::pair::SurfacePair;
use super::transform::RelativeTransform;
use super::vertex_lanes::VertexLanes;
use crate::math::simd::*;

/// With more vertices than this in the two meshes, the steps cost more than they save.
const MAX_VERTICES: usize = 256;
const MAX_STEPS: usize = 10;
/// Hulls that overlap by more than this fraction of the smaller radius along a direction are seldom apart.
const MAX_DEPTH: f32 = 0.1;

/// False also if the meshes are not small.
#[inline(always)]
pub(super) fn is_found<S: Simd>(
    simd: S,
    pair: &SurfacePair,
    from_a: &RelativeTransform,
    counts: &mut TestCounts,
) -> bool {
    let (Some(a), Some(b)) = (&pair.a.lanes, &pair.b.lanes) else { return false };
    if a.len() + b.len() > MAX_VERTICES {
        return false;
    }
    let &RelativeTransform { rows, scale, shift, margin } = from_a;
    let [x, y, z] = rows.map(Vector3::from);
    let shift = Vector3::from(shift);
    // Mirroring keeps the direction's length.
    let room = (margin + VertexLanes::ERROR * (1.0 + scale)) * shift.norm() * 1.001;
    let futile = -MAX_DEPTH * scale.min(1.0) * shift.norm();
    let mut direction = shift;
    for _ in 0..MAX_STEPS {
        counts.volumes += 1;
        let backwards = -(x * direction.x + y * direction.y + z * direction.z);
        let on_a = a.farthest(simd, direction.into());
        let on_b = b.farthest(simd, backwards.into());
        let gap = direction.dot(&shift) - on_a.extent - on_b.extent * scale - room;
        if gap > 0.0 {
            // An underflow could otherwise pass for a gap.
            return room > 1e-20;
        } else if gap < futile {
            break;
        }
        let on_b = Vector3::from(b.vertex(on_b.lane));
        let turned = Vector3::new(x.dot(&on_b), y.dot(&on_b), z.dot(&on_b));
        let between = turned * scale + shift - Vector3::from(a.vertex(on_a.lane));
        let share = 2.0 * direction.dot(&between) / between.norm_squared().max(1e-12);
        direction -= between * share;
    }
    false
}
