//! `response = "reflect"`: a contact mirrors each body's velocity, so only a kinematic body
//! can change its speed.

use geometry::broad_phase::Pair;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::math::simd::{self, dispatch};
use geometry::query::curve_normals::CurveNormal;
use geometry::query::pool::ContextPool;
use geometry::shape::collider::{Collider, prefetch};
use rayon::prelude::*;

use super::body::Body;
use super::walls::{self, Wall};
use crate::sim::settings::Settings;

/// Bodies per task.
const TASK_SIZE: usize = 1024;
/// Contacts whose bodies are read before any is answered, so that their cache misses overlap.
const LOOKAHEAD: usize = 32;

/// A fixed or open mesh has no useful centre, so a contact with one goes by the contact normal.
pub(super) fn needs_normal(Collider { shape, is_static, .. }: &Collider) -> bool {
    !shape.is_sphere && (*is_static || !shape.mesh().is_closed())
}

/// The velocity of a fixed body at a point, which the other body's is mirrored relative to. It is zero
/// for a body that is not fixed.
#[inline]
pub(super) fn surface_velocity(
    bodies: &[Body],
    colliders: &[Collider],
    at: usize,
    point: &Vec3,
) -> Vec3 {
    match colliders[at].is_static {
        true => {
            bodies[at].velocity
                + bodies[at].angular_velocity.cross(&(point - colliders[at].pose.position))
        }
        false => Vec3::zeros(),
    }
}

/// `normals` are those of the contacts that need a normal, in the same order.
pub(super) fn off_each_other(
    bodies: &mut [Body],
    colliders: &[Collider],
    contacts: &[Pair],
    mut normals: &[CurveNormal],
    settings: &Settings,
) {
    let velocity = |bodies: &[Body], own: usize, other: usize| match colliders[own].is_static {
        true => surface_velocity(bodies, colliders, own, &colliders[other].pose.position),
        false => bodies[own].velocity,
    };
    for (index, &[first, second]) in contacts.iter().enumerate() {
        if index % LOOKAHEAD == 0 {
            let ahead =
                || contacts[index..].iter().take(LOOKAHEAD).flatten().map(|&it| it as usize);
            prefetch(ahead().map(|at| &colliders[at]));
            std::hint::black_box(ahead().fold(0, |all, at| all ^ bodies[at].shape));
        }
        let is_own = |it: &&CurveNormal| it.pair == [first, second];
        let own;
        (own, normals) = normals.split_at(normals.iter().take_while(is_own).count());
        let [a, b] = [first as usize, second as usize];
        let centres =
            own.is_empty().then(|| colliders[b].pose.position - colliders[a].pose.position);
        for direction in own.iter().map(|it| it.normal).chain(centres) {
            // Bodies that are separating already would be turned back into each other, and stick.
            if (velocity(bodies, b, a) - velocity(bodies, a, b)).dot(&direction) >= 0.0 {
                continue;
            }
            let Some(normal) = direction.try_normalize(0.0) else { continue };
            for index in [a, b].into_iter().filter(|&index| !colliders[index].is_static) {
                let surface = surface_velocity(
                    bodies,
                    colliders,
                    a + b - index,
                    &colliders[index].pose.position,
                );
                let body = &mut bodies[index];
                body.velocity -= normal * (2.0 * (body.velocity - surface).dot(&normal));
                if settings.reverse_spin {
                    body.angular_velocity = -body.angular_velocity;
                }
            }
        }
    }
}

/// Gives the number of contacts with walls. Each AABB holds its collider.
pub(super) fn off_walls(
    bodies: &mut [Body],
    colliders: &mut [Collider],
    aabbs: &[Aabb],
    contexts: &ContextPool,
    settings: &Settings,
) -> u64 {
    let clear = settings.sides.map(|side| side * (0.5 - 1e-9));
    let clear = Aabb::new(clear.map(|it| -it), clear);
    let task = |(bodies, colliders, aabbs): (&mut [Body], &mut [Collider], &[Aabb])| {
        let (mut contacts, mut context) = (0, contexts.guard());
        let mut near = [0; TASK_SIZE];
        let count = dispatch!(simd::level(), _ => list_outside(&clear, aabbs, &mut near));
        prefetch(near[..count].iter().map(|&at| &colliders[usize::from(at)]));
        for &at in &near[..count] {
            let (body, collider) = (&mut bodies[usize::from(at)], &mut colliders[usize::from(at)]);
            for axis in 0..3 {
                if let Some((wall, depth)) =
                    walls::contact(collider, &settings.sides, axis, &mut context)
                {
                    off_wall(body, &mut collider.pose.position, wall, depth, settings);
                    contacts += 1;
                }
            }
        }
        contacts
    };
    if bodies.len() <= TASK_SIZE {
        return task((bodies, colliders, aabbs));
    }
    let (bodies, colliders) =
        (bodies.par_chunks_mut(TASK_SIZE), colliders.par_chunks_mut(TASK_SIZE));
    (bodies, colliders, aabbs.par_chunks(TASK_SIZE)).into_par_iter().map(task).sum()
}

/// Lists and counts the AABBs that are not within `clear`, with no branch.
#[inline(always)]
fn list_outside(clear: &Aabb, aabbs: &[Aabb], outside: &mut [u16; TASK_SIZE]) -> usize {
    (0..).zip(aabbs).fold(0, |count, (at, aabb)| {
        outside[count % TASK_SIZE] = at;
        count + usize::from(!clear.contains(aabb))
    })
}

/// Mirrors the velocity if it leads into the wall, and moves the body back out of the wall.
fn off_wall(body: &mut Body, position: &mut Vec3, wall: Wall, depth: f64, settings: &Settings) {
    let Wall { axis, outwards } = wall;
    let mut speed = body.velocity[axis].abs();
    if settings.reverse_spin && body.velocity[axis] * outwards > 0.0 {
        body.angular_velocity = -body.angular_velocity;
    }
    // Lifting the body against gravity takes kinetic energy, so the lift is limited to what it has.
    let (pull, mut lift) = (settings.gravity[axis] * outwards, depth);
    if pull != 0.0 {
        if pull > 0.0 {
            lift = lift.min(speed * speed / (2.0 * pull));
        }
        speed = (speed * speed - 2.0 * pull * lift).max(0.0).sqrt();
    }
    position[axis] -= outwards * lift;
    body.velocity[axis] = -outwards * speed;
}
