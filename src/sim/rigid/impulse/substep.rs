//! Takes one region through time, in sub-steps of its own.
//!
//! A sub-step is: its length, swept AABBs, narrow phase, manifolds, impacts, the contact solver for each
//! island, integration, continuous detection, sleep. Contacts are found before the bodies move, so they
//! stop at each other's surfaces.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use geometry::broad_phase::Pair;
use geometry::math::Vec3;
use geometry::query::pool::ContextPool;
use rayon::prelude::*;

use super::contact_pair::ContactPair;
use super::contact_point::{ContactPoint, RecordedPoint};
use super::detection::{Detection, in_tasks};
use super::island::SolverInput;
use super::islands::Islands;
use super::participant::{BodyUpdate, Participant};
use super::restitution::ImpactSolver;
use super::{sleep, step_size};
use crate::sim::rigid::divergence::may_have_diverged;
use crate::sim::rigid::shape::BodyShape;
use crate::sim::settings::{Continuity, Settings};
use crate::sim::stats::StepStats;

/// Accuracy asks for at most this many sub-steps per step. Continuous detection may ask for more.
const MAX_SUBSTEPS: f64 = 2000.0;
/// A region that has tried this many in one step stays where it is for the rest of it.
const MAX_TRIES: u32 = 10_000;
/// Bodies per task.
const TASK_SIZE: usize = 128;

/// What every region reads.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub settings: &'a Settings,
    pub shapes: &'a [BodyShape],
    pub contexts: &'a ContextPool,
    /// If it is given, every point that touches in a sub-step is added to it.
    pub record: Option<&'a Mutex<Vec<RecordedPoint>>>,
    /// With the audit, the contacts that a divided step missed, each with its time as a fraction of the step.
    pub misses: &'a Mutex<Vec<(Pair, f64)>>,
}

/// How far a body or a region has come through the step.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub time: f64,
    pub substeps: u32,
    /// The sub-steps, with those that were taken back.
    pub tries: u32,
}

/// The buffers of one region at a time.
#[derive(Default)]
pub(super) struct RegionSolver {
    impacts: ImpactSolver,
    islands: Islands,
    woken: Vec<u32>,
    /// The tests and the times of all that it has solved.
    pub stats: StepStats,
}

impl RegionSolver {
    /// Runs to the end of the step, or until a body would leave its bound.
    pub fn run(
        &mut self,
        progress: &mut Progress,
        participants: &mut [Participant],
        pairs: &mut [&mut ContactPair],
        shared: Shared,
    ) {
        let (end, mut limit) = (shared.settings.substep(), f64::INFINITY);
        while progress.time < end {
            if progress.tries >= MAX_TRIES || !participants.iter().any(|it| it.sleep.is_active()) {
                return progress.time = end;
            }
            let remaining = end - progress.time;
            let longest = match shared.settings.adapts_substeps {
                true => step_size::longest_substep(participants, pairs, remaining)
                    .max(end / MAX_SUBSTEPS),
                false => remaining,
            };
            let count_of = |longest: f64| (remaining / longest - 1e-6).ceil().max(1.0);
            let count = count_of(longest.min(limit));
            let dt = remaining / count;
            progress.tries += 1;
            if !begin(participants, dt) {
                return;
            }
            self.detect(participants, pairs, shared, dt);
            self.solve(participants, pairs, shared, dt, count_of(longest) / count);
            if participants.iter().any(|it| may_have_diverged(&it.body, &it.collider.pose)) {
                return progress.time = end;
            }
            let fraction = self.safe_fraction(participants, pairs, shared, dt);
            if fraction < 1.0 {
                participants.iter_mut().for_each(|it| it.rewind(shared.shapes));
                limit = dt * fraction;
                continue;
            }
            if shared.settings.audit_tunnelling && dt < end {
                self.audit(progress.time, participants, pairs, shared, dt);
            }
            progress.time = if count == 1.0 { end } else { progress.time + dt };
            progress.substeps += 1;
            limit *= 2.0;
            self.commit(*progress, participants, pairs, shared, dt);
        }
    }

    fn detect(
        &mut self,
        participants: &mut [Participant],
        pairs: &mut [&mut ContactPair],
        Shared { settings, shapes, contexts, .. }: Shared,
        dt: f64,
    ) {
        let detection = Detection { participants, shapes, settings, dt };
        // Both stages take a few pairs while those are in the processor's cache.
        self.stats += in_tasks(pairs, contexts, |few, context, stats| {
            let start = Instant::now();
            few.iter_mut().for_each(|pair| detection.cull(pair, context));
            let culled = Instant::now();
            few.iter_mut().for_each(|pair| detection.update(pair, context));
            stats.narrow_seconds += (culled - start).as_secs_f64();
            stats.manifold_seconds += culled.elapsed().as_secs_f64();
        });
        sleep::wake(participants, pairs, &mut self.woken);
    }

    /// Finds the new velocities, and moves the bodies. A sub-step that continuous detection has shortened to
    /// a `share` makes only that share of its position correction.
    fn solve(
        &mut self,
        participants: &mut [Participant],
        pairs: &mut [&mut ContactPair],
        Shared { settings, shapes, .. }: Shared,
        dt: f64,
        share: f64,
    ) {
        let start = Instant::now();
        self.impacts.resolve(pairs, participants, shapes, dt);
        self.islands.solve(SolverInput { pairs, participants, shapes, dt });
        for island in self.islands.all() {
            for (&place, update) in island.members.iter().zip(&island.updates) {
                participants[place as usize].update = *update;
            }
        }
        self.stats.solver_seconds += start.elapsed().as_secs_f64();
        let advance = |it: &mut Participant| {
            if it.sleep.is_active() {
                it.limit_correction(share);
                it.advance(shapes, settings, dt);
                it.measure(shapes);
                let correction = it.update.correction.map_or(0.0, |[_, turn]| turn.norm());
                let corrected = if it.collider.shape.is_sphere { 0.0 } else { correction };
                it.turned = it.turn_travel(dt) + corrected * it.collider.bounding_radius();
            }
        };
        match participants.len() <= TASK_SIZE {
            true => participants.iter_mut().for_each(advance),
            false => participants.par_iter_mut().with_min_len(TASK_SIZE).for_each(advance),
        }
    }

    fn safe_fraction(
        &mut self,
        participants: &[Participant],
        pairs: &mut [&mut ContactPair],
        Shared { settings, contexts, .. }: Shared,
        dt: f64,
    ) -> f64 {
        if settings.continuous == Continuity::Never {
            return 1.0;
        }
        let start = Instant::now();
        let awake = participants.iter().filter(|it| it.sleep.is_awake());
        // Positive numbers are ordered as their bits are.
        let least =
            AtomicU64::new(awake.map(Participant::safe_fraction).fold(1.0, f64::min).to_bits());
        self.stats += in_tasks(pairs, contexts, |few, context, _| {
            for pair in few {
                let fraction = pair.safe_fraction(participants, settings.continuous, dt, context);
                if fraction < 1.0 {
                    least.fetch_min(fraction.to_bits(), Relaxed);
                }
            }
        });
        self.stats.narrow_seconds += start.elapsed().as_secs_f64();
        f64::from_bits(least.into_inner())
    }

    /// The audit is no part of the simulation, so its time is taken off the step's.
    fn audit(
        &mut self,
        time: f64,
        participants: &[Participant],
        pairs: &[&mut ContactPair],
        shared: Shared,
        dt: f64,
    ) {
        let (start, mut context) = (Instant::now(), shared.contexts.guard());
        for pair in pairs.iter().filter(|pair| !pair.has_touched) {
            if let Some(when) = pair.missed_at(participants, dt, &mut context) {
                let [a, b] = pair.bodies;
                let miss = ([a.min(b), a.max(b)], (time + when * dt) / shared.settings.substep());
                shared.misses.lock().expect("no holder panics").push(miss);
            }
        }
        self.stats.step_seconds -= start.elapsed().as_secs_f64();
    }

    /// Keeps a sub-step: its forces, what it did to each pair, and who may sleep after it.
    fn commit(
        &mut self,
        progress: Progress,
        participants: &mut [Participant],
        pairs: &mut [&mut ContactPair],
        Shared { settings, record, .. }: Shared,
        dt: f64,
    ) {
        for pair in pairs.iter_mut() {
            pair.clearance = (pair.clearance - pair.travel(participants)).max(0.0);
            if pair.is_near && pair.is_loaded {
                pair.impulses.iter_mut().for_each(|it| it.force = Vec3::zeros());
                (pair.rolling_torque, pair.force, pair.is_loaded) = (Vec3::zeros(), 0.0, false);
            }
        }
        for island in self.islands.all() {
            for &(pair, point, impulse) in &island.impulses {
                let pair = &mut *pairs[pair as usize];
                pair.is_loaded = true;
                match pair.impulses.get_mut(point as usize) {
                    Some(it) => {
                        (it.force, pair.force) = (impulse / dt, pair.force + impulse.norm() / dt)
                    }
                    None => pair.rolling_torque = impulse / dt,
                }
            }
        }
        for pair in pairs.iter_mut().filter(|pair| pair.is_solved()) {
            pair.has_touched =
                pair.has_touched || pair.is_loaded || pair.touching().next().is_some();
            if let Some(record) = record {
                let poses = pair.both(participants).map(|it| it.collider.pose);
                let Progress { time, substeps: substep, .. } = progress;
                let recorded = |point| RecordedPoint { substep, time, point };
                let points = ContactPoint::all_of(pair, poses, dt).map(recorded);
                record.lock().expect("no holder panics").extend(points);
            }
        }
        participants.iter_mut().for_each(|it| it.is_held = it.update.velocity.is_some());
        if settings.sleep {
            participants.iter_mut().for_each(|it| sleep::observe(it, dt, settings.dt));
            self.islands.all().iter().for_each(|it| sleep::try_sleep(&it.members, participants));
        }
    }
}

/// Readies the bodies for a sub-step. Returns whether each will stay within its bound.
fn begin(participants: &mut [Participant], dt: f64) -> bool {
    for it in participants.iter_mut() {
        (it.start, it.update) = (it.kinematics(), BodyUpdate::default());
        (it.fall, it.turned) = (it.load.pull * dt * dt, it.turn_travel(dt));
        it.swept = if it.sleep.is_active() { it.swept_aabb(dt) } else { it.aabb };
        if it.sleep.is_awake() && !it.bound.contains(&it.swept) {
            return false;
        }
    }
    true
}
