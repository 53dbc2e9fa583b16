//! `response = "reflect"`: a hit mirrors each body's velocity, so no body's speed ever changes.

use super::body::Body;
use super::manifold::Patch;
use super::shape::Shape;
use crate::mesh::Point;

/// A fixed or open mesh has no useful centre, so a hit on one goes by the contact's normal.
pub(super) fn needs_normal(body: &Body, shapes: &[Shape]) -> bool {
    let shape = &shapes[body.shape as usize];
    !shape.is_ball && (body.fixed || !shape.mesh.is_closed())
}

/// `direction` leads from `a` to `b`.
pub(super) fn off_each_other(a: &mut Body, b: &mut Body, direction: Point, reverse_spin: bool) {
    // Bodies that are parting already would be turned back into each other, and stick.
    if (b.velocity - a.velocity).dot(&direction) >= 0.0 {
        return;
    }
    let Some(normal) = direction.try_normalize(0.0) else { return };
    for body in [a, b].into_iter().filter(|body| !body.fixed) {
        body.velocity -= normal * (2.0 * body.velocity.dot(&normal));
        if reverse_spin {
            body.spin = -body.spin;
        }
    }
}

/// Mirrors the velocity if it leads into the wall, and moves the body back out of the wall.
pub(super) fn off_wall(body: &mut Body, wall: &Patch, gravity: &Point, reverse_spin: bool) {
    let axis = wall.normal.iamax();
    let (outwards, mut speed) = (wall.normal[axis], body.velocity[axis].abs());
    if reverse_spin && body.velocity[axis] * outwards > 0.0 {
        body.spin = -body.spin;
    }
    // A move against gravity is paid for out of the speed, and goes no farther than that allows.
    let (pull, mut lift) = (gravity[axis] * outwards, wall.points[0].1);
    if pull != 0.0 {
        if pull > 0.0 {
            lift = lift.min(speed * speed / (2.0 * pull));
        }
        speed = (speed * speed - 2.0 * pull * lift).max(0.0).sqrt();
    }
    body.position[axis] -= outwards * lift;
    body.velocity[axis] = -outwards * speed;
}
