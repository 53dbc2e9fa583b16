//! From the bodies' motion to their manifolds: swept AABBs, pairs, narrow phase and contact points.

use std::sync::Mutex;

use geometry::broad_phase::Pair;
use geometry::bvh::counts::TestCounts;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::query::context::Context;
use geometry::query::manifold::PredictedMotion;
use geometry::shape::collider::Collider;
use geometry::world::CollisionWorld;
use rayon::prelude::*;

use super::contact_pair::{ContactPair, FIRST_WALL};
use super::sleep::SleepState;
use super::time_step::TimeStep;
use crate::sim::rigid::body::Body;
use crate::sim::rigid::shape::BodyShape;

/// Contact pairs per task.
const TASK_SIZE: usize = 32;

/// A bound on how far a body's rotation moves any of its points in a sub-step.
pub(super) fn rotation_bound(
    body: &Body,
    collider: &Collider,
    shapes: &[BodyShape],
    dt: f64,
) -> f64 {
    let principal = shapes[body.shape as usize].principal();
    let angular_velocity =
        (collider.pose.rotation * principal.axes).inverse() * body.angular_velocity;
    // A rod's spin about its own length moves it very little.
    let by_axis = (angular_velocity.abs() * dt).inf(&Vec3::repeat(2.0)).dot(&principal.radii)
        * collider.scale;
    by_axis.min((angular_velocity.norm() * dt).min(2.0) * collider.bounding_radius())
}

/// An AABB around every pose that the body may have in a sub-step, with its contact margin.
pub(super) fn swept_aabb(
    body: &Body,
    collider: &Collider,
    rotation_bound: f64,
    step: TimeStep,
) -> Aabb {
    let slack = if collider.shape.is_sphere { 0.0 } else { rotation_bound };
    let Aabb { min, max, .. } =
        collider.aabb().inflated(collider.contact_margin() + slack + step.fall());
    let motion = body.velocity * step.dt;
    let (back, on) = (motion.inf(&Vec3::zeros()), motion.sup(&Vec3::zeros()));
    Aabb::new((Vec3::from(min) + back).into(), (Vec3::from(max) + on).into())
}

/// Lists the `candidates` that have an awake body, and each awake body with each wall that it reaches.
pub(super) fn list_pairs(
    candidates: &[Pair],
    aabbs: &[Aabb],
    sleep_states: &[SleepState],
    sides: &[f64; 3],
    pairs: &mut Vec<Pair>,
) {
    let is_awake = |body: u32| sleep_states[body as usize].is_awake();
    let ordered = |&[a, b]: &Pair| {
        let (a, b) = (a.min(b), a.max(b));
        if matches!(sleep_states[a as usize], SleepState::Fixed) { [b, a] } else { [a, b] }
    };
    pairs.clear();
    pairs.extend(candidates.iter().filter(|&&[a, b]| is_awake(a) || is_awake(b)).map(ordered));
    for (aabb, body) in aabbs.iter().zip(0..).filter(|(_, body)| is_awake(*body)) {
        let reach = |wall: usize| [-aabb.min[wall / 2], aabb.max[wall / 2]][wall % 2];
        let reached = (0..6).filter(|&wall| reach(wall) >= sides[wall / 2] / 2.0);
        pairs.extend(reached.map(|wall| [body, FIRST_WALL + wall as u32]));
    }
}

impl ContactPair {
    /// The pair's relative motion in the coming sub-step. `is_held` says whether a contact pushed each
    /// body in the last one.
    pub fn predicted_motion(
        &self,
        bodies: &[Body],
        rotation_bound: &[f64],
        is_held: &[bool],
        step: TimeStep,
    ) -> PredictedMotion {
        let velocity =
            |body: u32| bodies.get(body as usize).map(|it| it.velocity).unwrap_or_default();
        // Only an unsupported body above something fixed is sure to fall. Otherwise the fall is a
        // possible motion, since either body may be held up.
        let will_fall = self.has_fixed_side && !is_held[self.bodies[0] as usize];
        let fall = if will_fall { step.gravity * step.dt } else { Vec3::zeros() };
        let rotation_bound: f64 =
            self.moving().iter().map(|&body| rotation_bound[body as usize]).sum();
        PredictedMotion {
            translation: (velocity(self.bodies[1]) - velocity(self.bodies[0]) - fall) * step.dt,
            rotations: self.bodies.map(|body| {
                bodies
                    .get(body as usize)
                    .map(|it| it.angular_velocity * step.dt)
                    .unwrap_or_default()
            }),
            extra_travel: rotation_bound + if will_fall { 0.0 } else { step.fall() },
        }
    }
}

/// Does some work on each contact pair that is awake, on all threads.
pub(super) fn for_each_awake(
    pairs: &mut [ContactPair],
    world: &CollisionWorld,
    work: impl Fn(&mut ContactPair, &mut Context) + Sync,
) -> TestCounts {
    let total = Mutex::new(TestCounts::default());
    let task = |pairs: &mut [ContactPair]| {
        let mut context = world.contexts().guard();
        for pair in pairs.iter_mut().filter(|pair| pair.is_awake) {
            work(pair, &mut context);
        }
        *total.lock().expect("no holder panics") += context.counts;
    };
    if pairs.len() <= 2 * TASK_SIZE {
        task(pairs);
    } else {
        pairs.par_chunks_mut(TASK_SIZE).for_each(task);
    }
    total.into_inner().expect("no holder panics")
}
