//! From the bodies' motion to their manifolds: the narrow phase and the contact points of a sub-step.

use std::sync::Mutex;

use geometry::math::Vec3;
use geometry::query::context::Context;
use geometry::query::manifold::persistent::PredictedMotion;
use geometry::query::pool::ContextPool;
use geometry::shape::collider::Collider;
use rayon::prelude::*;

use super::contact_pair::ContactPair;
use super::impulses;
use super::participant::{Participant, aabb_gap};
use crate::contenders::kind::NarrowPhaseKind;
use crate::sim::rigid::shape::BodyShape;
use crate::sim::rigid::walls::Wall;
use crate::sim::settings::Settings;
use crate::sim::stats::StepStats;

/// Contact pairs per task.
const TASK_SIZE: usize = 32;
/// The rotations per sub-step, in radians, for which contacts are linearised along their arcs. Below
/// this range the points move almost straight. Above it, an impact could leave them far from where they
/// were predicted to be.
const ARC_ANGLES: std::ops::Range<f64> = 2e-3..0.6;

/// What the narrow phase of one sub-step reads.
#[derive(Clone, Copy)]
pub(super) struct Detection<'a> {
    pub participants: &'a [Participant],
    pub shapes: &'a [BodyShape],
    pub settings: &'a Settings,
    pub dt: f64,
}

impl Detection<'_> {
    /// Decides whether a pair takes part in this sub-step, and whether it needs new points.
    pub fn cull(self, pair: &mut ContactPair, context: &mut Context) {
        let [a, b] = pair.both(self.participants);
        let is_active = a.sleep.is_active() || b.sleep.is_active();
        pair.is_near = is_active && a.swept.overlaps(&b.swept);
        pair.clearance = pair.clearance.max(aabb_gap(&a.aabb, &b.aabb));
        (pair.impact_time, pair.bounces) = (f64::INFINITY, 0);
        if pair.is_near {
            let motion = self.predicted_motion(pair);
            self.with_colliders(pair, |pair, both| pair.manifold.cull(both, &motion, context));
        } else if is_active && pair.has_points {
            pair.forget_points();
        }
    }

    /// Brings a near pair's points up to date, and predicts its first bounce.
    pub fn update(self, pair: &mut ContactPair, context: &mut Context) {
        if !pair.is_near {
            return;
        } else if !pair.has_points && !pair.manifold.needs_update() {
            return pair.clearance = pair.clearance.max(pair.manifold.clearance);
        }
        let motion = self.predicted_motion(pair);
        self.with_colliders(pair, |pair, both| {
            let is_loaded = |point: usize| pair.impulses[point].is_loaded();
            let change = pair.manifold.update(both, &motion, is_loaded, context);
            impulses::carry_over(&mut pair.impulses, change, pair.manifold.points.len());
        });
        pair.has_points = !pair.manifold.points.is_empty();
        pair.is_loaded &= pair.has_points;
        if pair.has_points {
            self.linearize_contacts(pair, &motion);
            pair.predict_impact(self.participants, self.dt, 0.0);
        } else {
            pair.clearance = pair.clearance.max(pair.manifold.clearance);
        }
    }

    /// With `narrow_phase = "sphere"`, bodies meet each other as their bounding spheres.
    #[inline]
    fn with_colliders(
        self,
        pair: &mut ContactPair,
        work: impl FnOnce(&mut ContactPair, [&Collider; 2]),
    ) {
        let both = pair.both(self.participants);
        if self.settings.narrow_phase != NarrowPhaseKind::Sphere
            || Wall::of_id(both[1].id).is_some()
        {
            return work(pair, both.map(|it| &it.collider));
        }
        let spheres = both.map(|it| Collider {
            shape: self.shapes[it.body.shape as usize].bounding_sphere(),
            ..it.collider
        });
        work(pair, spheres.each_ref())
    }

    /// The pair's relative motion in the coming sub-step.
    #[inline(always)]
    fn predicted_motion(self, pair: &ContactPair) -> PredictedMotion {
        let ([a, b], dt) = (pair.both(self.participants), self.dt);
        let will_fall = pair.will_fall(self.participants);
        let fall = if will_fall { a.load.acceleration * dt } else { Vec3::zeros() };
        let may_fall = if will_fall { 0.0 } else { a.fall.max(b.fall) };
        PredictedMotion {
            translation: (b.body.velocity - a.body.velocity - fall) * dt,
            rotations: [a.turning.spin * dt, b.turning.spin * dt],
            extra_travel: a.turned + b.turned + may_fall,
        }
    }

    /// Linearises each contact about the time at which it acts, since a rotating body's points move on
    /// arcs. That time is the middle of the sub-step for a point that already touches, and the end for
    /// one that only just arrives. Linearised about the start, a rolling ball would slow as if uphill.
    fn linearize_contacts(self, pair: &mut ContactPair, prediction: &PredictedMotion) {
        let [first, second] = prediction.rotations.map(|it| it.norm_squared());
        if !ARC_ANGLES.contains(&first.max(second).sqrt()) {
            return;
        }
        let (both, dt) = (pair.both(self.participants), self.dt);
        let ends = [0, 1].map(|side| {
            both[side]
                .collider
                .pose
                .moved(both[side].body.velocity * dt, prediction.rotations[side])
        });
        let speeds = pair.speeds(self.participants);
        for point in &mut pair.manifold.points {
            let (start, end) = (point.contact, point.contact_at(ends.each_ref()));
            let [early, late] = [speeds(&start) * dt, speeds(&end) * dt];
            let when = if late > early {
                ((end.separation - early) / (late - early)).clamp(0.5, 1.0)
            } else {
                0.5
            };
            point.contact.arm = start.arm.lerp(&end.arm, when);
            point.contact.normal = start.normal.lerp(&end.normal, when).normalize();
            point.contact.separation = end.separation - speeds(&point.contact) * dt;
        }
    }
}

/// Does some work on each of a few contact pairs at a time, on all threads, and adds up what it counts.
pub(super) fn in_tasks(
    pairs: &mut [&mut ContactPair],
    contexts: &ContextPool,
    work: impl Fn(&mut [&mut ContactPair], &mut Context, &mut StepStats) + Sync,
) -> StepStats {
    let total = Mutex::new(StepStats::default());
    let task = |pairs: &mut [&mut ContactPair]| {
        let (mut context, mut stats) = (contexts.guard(), StepStats::default());
        pairs.chunks_mut(TASK_SIZE).for_each(|few| work(few, &mut context, &mut stats));
        (stats.volume_tests, stats.triangle_tests) =
            (context.counts.volumes, context.counts.triangles);
        *total.lock().expect("no holder panics") += stats;
    };
    if pairs.len() <= 2 * TASK_SIZE || rayon::current_num_threads() == 1 {
        task(pairs);
    } else {
        pairs.par_chunks_mut(TASK_SIZE).for_each(task);
    }
    total.into_inner().expect("no holder panics")
}
