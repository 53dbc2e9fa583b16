//! Continuous detection under `reflect`: each body stops where its motion in a sub-step would first hit something, and
//! loses the rest of that sub-step (motion clamping).
//!
//! Hits are taken in order of time. A body that stops is tested again against all that might now run
//! into it. Each stops at most once, so the work is bounded however crowded the scene is.

mod audit;
mod motions;
mod risk;
mod time_of_impact;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use geometry::broad_phase::Pair;
use geometry::bvh::counts::TestCounts;
use geometry::query::context::Context;
use geometry::query::pool::ContextPool;
use geometry::shape::collider::Collider;
use rayon::prelude::*;

use super::body::Body;
use super::reflect;
use crate::sim::settings::Settings;

pub(crate) use audit::TunnellingAudit;
pub(super) use motions::ClampedMotions;
pub(crate) use risk::Risk;
pub(super) use time_of_impact::{BodyImpact, ImpactFinder};

/// Pairs per task.
const TASK_SIZE: usize = 512;

#[derive(Default)]
pub(super) struct MotionClamping {
    /// The last sub-step's impacts, in order of time.
    pub hits: Vec<BodyImpact>,
    /// The bits of a time, and a pair. An entry is stale unless `pending` has that time for the pair.
    queue: BinaryHeap<Reverse<(u64, Pair)>>,
    pending: BTreeMap<Pair, BodyImpact>,
    /// Each candidate pair in both orders, sorted, once a body has stopped.
    adjacent: Vec<Pair>,
    /// The last sub-step's discrete contacts. They are a hint that saves time, and affect no result.
    before: Vec<Pair>,
}

impl MotionClamping {
    /// Clamps each body's motion at its first impact. `contacts` are the sorted pairs that discrete
    /// detection found.
    pub fn run(
        &mut self,
        finder: ImpactFinder,
        motions: &mut ClampedMotions,
        candidates: &[Pair],
        contacts: &[Pair],
        contexts: &ContextPool,
    ) -> TestCounts {
        let before = std::mem::take(&mut self.before);
        let find = |motions: &ClampedMotions, [a, b]: Pair, now, context: &mut Context| {
            let pair = [a.min(b), a.max(b)];
            let is_in_contact = || contacts.binary_search(&pair).is_ok();
            let was_in_contact = || before.binary_search(&pair).is_ok();
            finder.impact(motions, pair, now, &was_in_contact, &is_in_contact, context)
        };
        let task = |pairs: &[Pair]| {
            let mut context = contexts.guard();
            let found = pairs.iter().filter_map(|&it| find(motions, it, 0.0, &mut context));
            (found.collect::<Vec<_>>(), context.counts)
        };
        let found: Vec<_> = candidates.par_chunks(TASK_SIZE).map(task).collect();
        let mut context = contexts.guard();
        for (impacts, tests) in found {
            impacts.into_iter().for_each(|it| self.schedule(it));
            context.counts += tests;
        }
        self.hits.clear();
        self.adjacent.clear();
        while let Some(Reverse((bits, pair))) = self.queue.pop() {
            let Some(&hit) = self.pending.get(&pair).filter(|it| it.time.to_bits() == bits) else {
                continue;
            };
            self.pending.remove(&pair);
            self.hits.push(hit);
            let stopped = pair.map(|body| hit.stops && motions.stop(body, hit.time));
            for (body, _) in pair.into_iter().zip(stopped).filter(|it| it.1) {
                if self.adjacent.is_empty() {
                    self.adjacent.extend(candidates.iter().flat_map(|&[a, b]| [[a, b], [b, a]]));
                    self.adjacent.sort_unstable();
                }
                let [first, end] =
                    [body, body + 1].map(|it| self.adjacent.partition_point(|p| p[0] < it));
                for at in first..end {
                    let [a, b] = self.adjacent[at];
                    self.pending.remove(&[a.min(b), a.max(b)]);
                    if [a.min(b), a.max(b)] != pair {
                        let next = find(motions, [a, b], hit.time, &mut context);
                        next.into_iter().for_each(|it| self.schedule(it));
                    }
                }
            }
        }
        self.before = before;
        self.before.clear();
        self.before.extend_from_slice(contacts);
        context.counts
    }

    fn schedule(&mut self, impact: BodyImpact) {
        self.queue.push(Reverse((impact.time.to_bits(), impact.pair)));
        self.pending.insert(impact.pair, impact);
    }

    /// The `reflect` response at each hit that has a normal. It reverses the approach of the points
    /// that met, spin included, so that the bodies can move in the next sub-step.
    pub fn reflect(&self, bodies: &mut [Body], colliders: &mut [Collider], settings: &Settings) {
        let gravity = geometry::math::Vec3::from(settings.gravity);
        for (pair, time, (point, normal)) in
            self.hits.iter().filter_map(|it| Some((it.pair, it.time, it.contact?)))
        {
            let [a, b] = pair.map(|body| body as usize);
            let spin = |at: usize| {
                bodies[at]
                    .angular_velocity
                    .cross(&(point - colliders[at].pose.position))
                    .dot(&normal)
            };
            let linear = (bodies[b].velocity - bodies[a].velocity).dot(&normal);
            let angular = spin(b) - spin(a);
            for (at, away) in [(a, -normal), (b, normal)] {
                if colliders[at].is_static {
                    continue;
                }
                let surface = reflect::surface_velocity(bodies, colliders, a + b - at, &point);
                // A kinematic body has gone on, and takes this one with it.
                let carried = surface.dot(&away).max(0.0) * (1.0 - time) * settings.substep();
                if carried > 0.0 {
                    colliders[at].pose.position += away * carried;
                }
                let body = &mut bodies[at];
                if linear + angular < 0.0 && (linear < 0.0 || surface.dot(&away) > 0.0) {
                    body.velocity -= normal * (2.0 * (body.velocity - surface).dot(&normal));
                }
                if linear + angular < 0.0 && (settings.reverse_spin || linear.abs() + angular < 0.0)
                {
                    body.angular_velocity = -body.angular_velocity;
                }
                // A body that leaves a fixed one more slowly than this would fall back within a
                // sub-step, and be clamped again. So its velocity is turned outwards, at the same
                // speed.
                let least = (-gravity.dot(&away) * settings.substep()).min(body.velocity.norm());
                if colliders[a + b - at].is_static
                    && body.velocity.dot(&away) < least
                    && least > 0.0
                {
                    let across = body.velocity - away * body.velocity.dot(&away);
                    let rest = (body.velocity.norm_squared() - least * least).max(0.0).sqrt();
                    body.velocity = match across.try_normalize(1e-9 * rest) {
                        Some(across) => away * least + across * rest,
                        None => away * body.velocity.norm(),
                    };
                }
            }
        }
    }
}
