//! `response = "reflect"`: a hit mirrors each body's velocity, so no body's speed ever changes.

use super::body::Body;
use super::walls::WallHit;
use crate::mesh::Point;

pub(super) fn off_each_other(a: &mut Body, b: &mut Body, reverse_spin: bool) {
    let between = b.position - a.position;
    // Bodies that are parting already would be turned back into each other, and stick.
    if (b.velocity - a.velocity).dot(&between) >= 0.0 {
        return;
    }
    let Some(normal) = between.try_normalize(0.0) else { return };
    for body in [a, b] {
        body.velocity -= normal * (2.0 * body.velocity.dot(&normal));
        if reverse_spin {
            body.spin = -body.spin;
        }
    }
}

/// Mirrors the velocity if it leads into the wall, and moves the body back out of the wall.
pub(super) fn off_wall(body: &mut Body, hit: &WallHit, gravity: &Point, reverse_spin: bool) {
    let mut speed = body.velocity[hit.axis].abs();
    if reverse_spin && body.velocity[hit.axis] * hit.outwards > 0.0 {
        body.spin = -body.spin;
    }
    // A move against gravity is paid for out of the speed, and goes no farther than that allows.
    let (pull, mut lift) = (gravity[hit.axis] * hit.outwards, hit.depth);
    if pull != 0.0 {
        if pull > 0.0 {
            lift = lift.min(speed * speed / (2.0 * pull));
        }
        speed = (speed * speed - 2.0 * pull * lift).max(0.0).sqrt();
    }
    body.position[hit.axis] -= hit.outwards * lift;
    body.velocity[hit.axis] = -hit.outwards * speed;
}
