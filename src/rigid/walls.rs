//! Where a body's mesh reaches the walls of the box.

use super::body::Body;
use super::manifold::{Patch, span};
use super::shape::Shape;
use crate::mesh::Point;
use crate::narrow_phase::Tuned;

/// Tests the nearer of the two walls across `axis`. A moving body is never wide enough to reach
/// both. The patch's first point is its deepest.
#[inline(always)]
pub(super) fn hit(
    index: usize,
    body: &Body,
    shapes: &[Shape],
    sides: &[f64; 3],
    axis: usize,
) -> Option<Patch> {
    let room = sides[axis] / 2.0 - body.position[axis].abs();
    if body.reach < room || body.fixed { None } else { mesh_hit(index, body, shapes, room, axis) }
}

/// Kept out of line, as nearly every body is nowhere near a wall.
#[inline(never)]
fn mesh_hit(index: usize, body: &Body, shapes: &[Shape], room: f64, axis: usize) -> Option<Patch> {
    let (Shape { mesh, pivot, .. }, normal) =
        (&shapes[body.shape as usize], Point::ith(axis, body.position[axis].signum()));
    let direction = body.orientation.inverse() * normal;
    let points = Tuned::with(|tuned| {
        let past = tuned.vertices_past(mesh, &direction, room / body.scale + pivot.dot(&direction));
        let arms = past.iter().map(|&vertex| {
            body.orientation * (mesh.vertices[vertex as usize] - pivot) * body.scale
        });
        span(arms.map(|arm| (arm, (arm.dot(&normal) - room).max(0.0))), &normal)
    })?;
    Some(Patch { a: index as u32, b: None, normal, points })
}
