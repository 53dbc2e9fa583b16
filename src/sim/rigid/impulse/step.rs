//! One step of all the bodies.
//!
//! The broad phase runs on bounds that hold each body for the whole step. The pairs that it finds divide
//! the bodies into `regions`, and each of those takes the sub-steps that it needs (`substep`). A body
//! that is knocked out of its bound stops its region there, and the broad phase runs again.

use std::sync::Mutex;
use std::time::Instant;

use geometry::broad_phase::{Keep, Pair, sort_pairs};
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::shape::collider::Collider;
use rayon::prelude::*;

use super::contact_pair::ContactPair;
use super::participant::{Load, Participant, fly};
use super::sleep_state::SleepState;
use super::substep::{Progress, Shared};
use super::{Bodies, Dynamics, PersistentState};
use crate::sim::rigid::body::Body;
use crate::sim::rigid::divergence::may_have_diverged;
use crate::sim::rigid::walls::Wall;
use crate::sim::settings::Settings;
use crate::sim::stats::StepStats;

/// Bodies per task.
const TASK_SIZE: usize = 128;

fn load(settings: &Settings, forces: &[[Vec3; 2]], collider: &Collider, body: &Body) -> Load {
    let [force, torque] = forces.get(collider.slot as usize).copied().unwrap_or_default();
    if collider.is_static {
        return Load::default();
    }
    let acceleration = Vec3::from(settings.gravity) + force / body.mass;
    Load { acceleration, pull: acceleration.norm(), torque }
}

impl Dynamics {
    /// The start of a step, which leaves the bounds ready for the broad phase. Returns whether a body may
    /// have diverged.
    pub(in crate::sim::rigid) fn begin(&mut self, all: &mut Bodies) -> bool {
        if self.idle.is_some() {
            return false;
        }
        let mut each = all.bodies.iter().zip(all.world.colliders());
        if each.any(|(body, collider)| may_have_diverged(body, &collider.pose)) {
            return true;
        }
        self.progress.clear();
        self.progress.resize(all.bodies.len(), Progress::default());
        self.set_bounds(all, |at| self.persistent.sleep_states[at].is_active());
        false
    }

    /// Bounds some bodies for the rest of the step.
    fn set_bounds(&self, all: &mut Bodies, is_wanted: impl Fn(usize) -> bool + Sync) {
        let Bodies { settings, world, bodies, shapes, forces, .. } = all;
        world.set_aabbs(|collider| {
            let at = Some(collider.slot as usize).filter(|&at| is_wanted(at))?;
            let load = load(settings, forces, collider, &bodies[at]);
            let it = Participant::new(0, collider, &bodies[at], SleepState::Fixed, load, shapes);
            Some(it.generous_bound(settings.substep() - self.progress[at].time))
        });
    }

    /// The rest of a step. Returns whether a body may have diverged.
    pub(in crate::sim::rigid) fn finish(
        &mut self,
        all: &mut Bodies,
        contacts: &mut Vec<Pair>,
        stats: &mut StepStats,
    ) -> Result<bool> {
        self.record.iter_mut().for_each(|it| *it = Mutex::default());
        if let Some(counts) = self.idle {
            self.record_sleepers(all);
            *stats += counts;
            return Ok(false);
        }
        let (end, states) = (all.settings.substep(), &self.persistent.sleep_states);
        let is_idle = !states.iter().any(SleepState::is_active);
        let is_active = |id: &u32| states.get(*id as usize).is_some_and(SleepState::is_active);
        for pair in self.persistent.pairs.iter_mut().filter(|it| it.bodies.iter().any(is_active)) {
            pair.has_touched = false;
        }
        contacts.clear();
        let mut counts = StepStats { substeps: 1, ..StepStats::default() };
        for round in 0.. {
            let start = Instant::now();
            let candidates = all.world.find_candidates(Keep::Overlapping, &mut self.candidates)?;
            stats.broad_seconds += start.elapsed().as_secs_f64();
            if round == 0 {
                counts.candidate_pairs = candidates;
                counts.overlapping_pairs = self.candidates.len() as u64;
            }
            self.list_pairs(all);
            self.solve_regions(all, round == 0, stats);
            contacts.extend(
                self.persistent.pairs.iter().filter(|it| it.has_touched).map(|it| it.bodies),
            );
            let is_stopped =
                |at: usize| self.progress[at].tries > 0 && self.progress[at].time < end;
            if self.regions.results().all(|(_, progress)| progress.time == end) {
                break;
            }
            self.set_bounds(all, |at| {
                is_stopped(at) && self.persistent.sleep_states[at].is_awake()
            });
        }
        contacts.iter_mut().for_each(|pair| pair.sort_unstable());
        sort_pairs(contacts);
        contacts.dedup();
        let with_walls = contacts.len();
        contacts.retain(|pair| Wall::of_id(pair[1]).is_none());
        counts.contacts = contacts.len() as u64;
        counts.wall_contacts = (with_walls - contacts.len()) as u64;
        counts.substeps = self.progress.iter().map(|it| it.substeps.into()).fold(1, u64::max);
        *stats += counts;
        self.idle = is_idle.then_some(counts);
        self.record_sleepers(all);
        Ok(self.move_the_rest(all))
    }

    /// Keeps a contact pair for each candidate, and for each body and each wall that its bound reaches.
    fn list_pairs(&mut self, all: &Bodies) {
        let (colliders, keys) = (all.world.colliders(), &mut self.pair_cache.keys);
        let is_fixed = |id: u32| colliders.get(id as usize).is_none_or(|it| it.is_static);
        let ordered = |&[a, b]: &Pair| {
            let (a, b) = (a.min(b), a.max(b));
            if is_fixed(a) { [b, a] } else { [a, b] }
        };
        keys.clear();
        keys.extend(self.candidates.iter().map(ordered).filter(|key| !is_fixed(key[0])));
        for (bound, body) in all.world.aabbs().iter().zip(0..).filter(|(_, body)| !is_fixed(*body))
        {
            keys.extend(Wall::reached_by(bound, &all.settings.sides).map(|wall| [body, wall.id()]));
        }
        self.pair_cache.update(&mut self.persistent.pairs, |key| {
            let first = &all.materials[key[0] as usize];
            // At a wall, a body's own material counts twice.
            let second = all.materials.get(key[1] as usize).unwrap_or(first);
            let material = first.combined(*second);
            ContactPair {
                bodies: key,
                has_fixed_side: is_fixed(key[1]),
                material,
                ..Default::default()
            }
        });
    }

    fn solve_regions(&mut self, all: &mut Bodies, is_first_round: bool, stats: &mut StepStats) {
        let Self {
            persistent: PersistentState { pairs, sleep_states },
            progress,
            regions,
            walls,
            ..
        } = self;
        let Bodies { settings, shapes, forces, .. } = *all;
        let (start, count) = (Instant::now(), all.bodies.len());
        let is_due = |id: &u32| match sleep_states.get(*id as usize) {
            Some(SleepState::Awake(_)) => progress[*id as usize].time < settings.substep(),
            Some(SleepState::Kinematic) => is_first_round,
            _ => false,
        };
        regions.divide(pairs, count, |pair| pair.bodies.iter().any(is_due));
        let participant = |id: u32| {
            if let Some(wall) = Wall::of_id(id) {
                let wall = &walls[wall.number()];
                return Participant::new(
                    id,
                    wall,
                    &Body::default(),
                    SleepState::Fixed,
                    Load::default(),
                    shapes,
                );
            }
            let at = id as usize;
            let (collider, body) = (&all.world.colliders()[at], &all.bodies[at]);
            let load = load(settings, forces, collider, body);
            let bound = all.world.aabbs()[at];
            Participant {
                bound,
                ..Participant::new(id, collider, body, sleep_states[at], load, shapes)
            }
        };
        let slot = |id: u32| Wall::of_id(id).map_or(id as usize, |wall| count + wall.number());
        let shared = Shared {
            settings,
            shapes,
            contexts: all.world.contexts(),
            record: self.record.as_ref(),
            misses: &self.misses,
        };
        let synchronize = |own: &mut [Participant]| synchronize(own, progress, shared);
        regions.solve(pairs, (count + walls.len(), slot), participant, synchronize, shared);

        let colliders = all.world.colliders_mut().0;
        for (it, reached) in regions.results() {
            let at = it.id as usize;
            (colliders[at].pose, all.bodies[at]) = (it.collider.pose, it.body.clone());
            (sleep_states[at], progress[at]) = (it.sleep, reached);
        }
        // Regions on several threads overlap in time.
        let mut found = regions.take_stats();
        let sum = found.narrow_seconds + found.manifold_seconds + found.solver_seconds
            - found.step_seconds;
        let share = (start.elapsed().as_secs_f64() / sum).min(1.0);
        for seconds in [
            &mut found.narrow_seconds,
            &mut found.manifold_seconds,
            &mut found.solver_seconds,
            &mut found.step_seconds,
        ] {
            *seconds *= share;
        }
        *stats += found;
    }

    /// Moves the kinematic bodies, and those that are in no region. Returns whether a body may have
    /// diverged.
    fn move_the_rest(&mut self, all: &mut Bodies) -> bool {
        let Bodies { settings, shapes, forces, .. } = *all;
        let states = &mut self.persistent.sleep_states;
        let each =
            (all.world.colliders_mut().0, &mut *all.bodies, states, &self.progress).into_par_iter();
        let advance = |(collider, body, state, progress): (
            &mut Collider,
            &mut Body,
            &mut SleepState,
            &Progress,
        )| {
            let dt = settings.substep() - progress.time;
            match state {
                SleepState::Kinematic => collider.pose = body.kinematic_pose(&collider.pose, dt),
                SleepState::Awake(_) if dt > 0.0 => {
                    fly(
                        collider,
                        body,
                        &load(settings, forces, collider, body),
                        shapes,
                        settings,
                        dt,
                    );
                    *state = SleepState::of(collider, body);
                }
                _ => {}
            }
            may_have_diverged(body, &collider.pose)
        };
        each.with_min_len(TASK_SIZE).map(advance).reduce(|| false, |a, b| a | b)
    }
}

/// Brings a region's bodies to one time.
///
/// They differ only if a body has been knocked towards another region. The time is then their mean,
/// weighted by speed, so that a body at rest decides nothing. One that has been in no region is exactly
/// brought up to it.
fn synchronize(
    participants: &mut [Participant],
    progress: &[Progress],
    shared: Shared,
) -> Progress {
    let of = |it: &Participant| progress.get(it.id as usize).copied().filter(|it| it.tries > 0);
    let (mut common, mut total) = (Progress::default(), 0.0);
    for (it, own) in
        participants.iter().filter(|it| it.sleep.is_awake()).filter_map(|it| Some((it, of(it)?)))
    {
        let weight = it.body.velocity.norm() + it.turning.speed + f64::MIN_POSITIVE;
        total += weight;
        common = Progress {
            time: common.time + (own.time - common.time) * (weight / total),
            substeps: common.substeps.max(own.substeps),
            tries: common.tries.max(own.tries),
        };
    }
    for it in participants.iter_mut().filter(|it| it.sleep.is_active() && common.time > 0.0) {
        if of(it).is_none() {
            it.advance(shared.shapes, shared.settings, common.time);
            it.measure(shared.shapes);
        }
    }
    common
}
