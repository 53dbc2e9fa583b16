//! Where a body's mesh reaches the walls of the box.

use super::body::Body;
use crate::mesh::{Mesh, Point};
use crate::narrow_phase::Tuned;

pub(super) struct WallHit {
    pub axis: usize,
    /// 1 for the wall on the positive side, -1 for the other.
    pub outwards: f64,
    /// How far the deepest vertex is past the wall.
    pub depth: f64,
}

/// Tests the nearer of the two walls across `axis`. A body is never wide enough to reach both.
#[inline]
pub(super) fn hit(body: &Body, shapes: &[Mesh], sides: &[f64; 3], axis: usize) -> Option<WallHit> {
    let room = sides[axis] / 2.0 - body.position[axis].abs();
    if body.reach < room {
        return None;
    }
    let outwards = body.position[axis].signum();
    let direction = body.orientation.inverse() * Point::ith(axis, outwards);
    let mesh = &shapes[body.shape as usize];
    let vertex = Tuned::with(|tuned| tuned.farthest_past(mesh, &direction, room / body.scale))?;
    Some(WallHit { axis, outwards, depth: (vertex.dot(&direction) * body.scale - room).max(0.0) })
}
