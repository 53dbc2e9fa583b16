//! Where a body's mesh reaches the walls of the arena.

use crate::base::Vec3;
use crate::collision::collider::Collider;
use crate::collision::narrow_phase::ScratchLease;
use crate::collision::narrow_phase::manifold::{self, Manifold};

/// Tests the nearer of the two walls across `axis`. A moving body is never wide enough to reach
/// both. The manifold's first point is its deepest.
#[inline(always)]
pub(super) fn contact(
    collider: &Collider,
    sides: &[f64; 3],
    axis: usize,
    scratch: &mut ScratchLease,
) -> Option<Manifold> {
    let along = collider.pose.position[axis];
    let offset = sides[axis] / 2.0 - along.abs();
    if collider.bounding_radius() < offset || collider.is_static {
        return None;
    }
    manifold::with_plane(collider, Vec3::ith(axis, along.signum()), offset, scratch.get())
}
