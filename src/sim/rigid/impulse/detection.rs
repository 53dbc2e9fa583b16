//! From the bodies' motion to their manifolds: swept AABBs, pairs, narrow phase and contact points.

use std::sync::Mutex;

use rayon::prelude::*;

use super::impacts::Step;
use super::links::{FIRST_WALL, Link};
use super::sleep::Activity;
use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::collision::broad_phase::Pair;
use crate::collision::collider::Collider;
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::manifold::{Approach, Tools};
use crate::collision::world::CollisionWorld;
use crate::sim::rigid::body::Body;
use crate::sim::rigid::shape::BodyShape;

/// Links per task.
const TASK_SIZE: usize = 32;

/// A bound on how far a body's rotation moves any of its points in a sub-step.
pub(super) fn turning(body: &Body, collider: &Collider, shapes: &[BodyShape], dt: f64) -> f64 {
    let principal = shapes[body.shape as usize].principal();
    let rate = (collider.pose.rotation * principal.axes).inverse() * body.angular_velocity;
    // A rod's spin about its own length moves it very little.
    let by_axis = (rate.abs() * dt).inf(&Vec3::repeat(2.0)).dot(&principal.radii) * collider.scale;
    by_axis.min((rate.norm() * dt).min(2.0) * collider.bounding_radius())
}

/// Around everywhere that the body may be in a sub-step, with its contact margin.
pub(super) fn swept_aabb(body: &Body, collider: &Collider, turning: f64, step: Step) -> Aabb {
    let slack = if collider.shape.is_sphere { 0.0 } else { turning };
    let Aabb { min, max, .. } =
        collider.aabb().inflated(collider.contact_margin() + slack + step.fall());
    let motion = body.velocity * step.dt;
    let (back, on) = (motion.inf(&Vec3::zeros()), motion.sup(&Vec3::zeros()));
    Aabb::new((Vec3::from(min) + back).into(), (Vec3::from(max) + on).into())
}

/// The broad phase's pairs and the walls, for the bodies that are awake.
pub(super) fn list_pairs(
    world: &CollisionWorld,
    activity: &[Activity],
    sides: &[f64; 3],
    pairs: &mut Vec<Pair>,
) {
    let is_awake = |body: u32| activity[body as usize].is_awake();
    let ordered = |&[a, b]: &Pair| {
        let (a, b) = (a.min(b), a.max(b));
        if matches!(activity[a as usize], Activity::Fixed) { [b, a] } else { [a, b] }
    };
    pairs.clear();
    pairs.extend(world.pairs().iter().filter(|&&[a, b]| is_awake(a) || is_awake(b)).map(ordered));
    for (aabb, body) in world.aabbs().iter().zip(0..).filter(|(_, body)| is_awake(*body)) {
        let reach = |wall: usize| [-aabb.min[wall / 2], aabb.max[wall / 2]][wall % 2];
        let reached = (0..6).filter(|&wall| reach(wall) >= sides[wall / 2] / 2.0);
        pairs.extend(reached.map(|wall| [body, FIRST_WALL + wall as u32]));
    }
}

impl Link {
    /// `turning` is each body's bound. `is_held` says whether a contact pushed it in the last sub-step.
    pub fn approach(
        &self,
        bodies: &[Body],
        (turning, is_held): (&[f64], &[bool]),
        step: Step,
    ) -> Approach {
        let velocity =
            |body: u32| bodies.get(body as usize).map(|it| it.velocity).unwrap_or_default();
        // Of two bodies, one may fall and the other be held up.
        let will_fall = self.is_grounded && !is_held[self.pair[0] as usize];
        let fall = if will_fall { step.gravity * step.dt } else { Vec3::zeros() };
        let turning: f64 = self.moving().iter().map(|&body| turning[body as usize]).sum();
        Approach {
            translation: (velocity(self.pair[1]) - velocity(self.pair[0]) - fall) * step.dt,
            rotations: self.pair.map(|body| {
                bodies
                    .get(body as usize)
                    .map(|it| it.angular_velocity * step.dt)
                    .unwrap_or_default()
            }),
            slack: turning + if will_fall { 0.0 } else { step.fall() },
        }
    }
}

/// Does some work on each link that is awake, on all threads.
pub(super) fn for_each_awake(
    links: &mut [Link],
    world: &CollisionWorld,
    work: impl Fn(&mut Link, Tools) + Sync,
) -> TestCounts {
    let total = Mutex::new(TestCounts::default());
    let task = |links: &mut [Link]| {
        let (mut counts, mut scratch) = (TestCounts::default(), world.scratch().guard());
        for link in links.iter_mut().filter(|link| link.is_awake) {
            work(link, Tools { scratch: scratch.get(), counts: &mut counts });
        }
        *total.lock().expect("no holder panics") += counts;
    };
    if links.len() <= 2 * TASK_SIZE {
        task(links);
    } else {
        links.par_chunks_mut(TASK_SIZE).for_each(task);
    }
    total.into_inner().expect("no holder panics")
}
