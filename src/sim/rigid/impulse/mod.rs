//! `response = "impulse"`: rigid bodies with mass, inertia, restitution and Coulomb friction.
//!
//! The broad phase runs on bounds that hold each body for the whole step. The pairs that it finds divide
//! the bodies into `regions`, and each of those takes the sub-steps that it needs (`substep`). A body
//! that is knocked out of its bound stops its region there, and the broad phase runs again.

mod constraint;
mod contact_pair;
mod contact_point;
mod depths;
mod detection;
mod impulses;
mod island;
mod islands;
mod participant;
mod partition;
mod regions;
mod restitution;
mod sleep;
mod sleep_state;
mod step_size;
mod substep;
#[cfg(test)]
mod tests;
mod tunnelling;

use std::sync::Mutex;
use std::time::Instant;

use geometry::broad_phase::{Keep, Pair, sort_pairs};
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::shape::collider::Collider;
use geometry::world::CollisionWorld;
use rayon::prelude::*;

use super::body::Body;
use super::divergence::may_have_diverged;
use super::shape::BodyShape;
use super::walls::Wall;
use crate::sim::settings::Settings;
use crate::sim::stats::StepStats;
use contact_pair::{ContactPair, PairCache};
pub(crate) use contact_point::{ContactPartner, ContactPoint, RecordedPoint};
use participant::{Load, Participant, fly};
use regions::Regions;
use sleep_state::SleepState;
pub(super) use step_size::substep_rate;
use substep::{Progress, Shared};

/// Bodies per task.
const TASK_SIZE: usize = 128;

/// What one step leaves for the next, besides the bodies.
#[derive(Clone, Default)]
pub(crate) struct PersistentState {
    pairs: Vec<ContactPair>,
    sleep_states: Vec<SleepState>,
}

/// What a user did to a body between two steps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edit {
    /// It was added, or given a pose.
    Placed,
    Pushed,
}

/// The bodies, and what acts on them.
pub(super) struct Bodies<'a> {
    pub settings: &'a Settings,
    pub world: &'a mut CollisionWorld,
    pub bodies: &'a mut [Body],
    pub shapes: &'a [BodyShape],
    /// The applied force and torque on each body. It is empty if there are none.
    pub forces: &'a [[Vec3; 2]],
}

#[derive(Default)]
pub(crate) struct Dynamics {
    pub(super) persistent: PersistentState,
    /// While nothing moves, the counts that each step repeats.
    idle: Option<StepStats>,
    /// The arena's half-spaces, by number.
    walls: Vec<Collider>,
    /// Of a step, in seconds.
    duration: f64,
    /// The broad phase's pairs.
    candidates: Vec<Pair>,
    /// How far each body has come through the step.
    progress: Vec<Progress>,
    pair_cache: PairCache,
    regions: Regions,
    /// If it is set, each step leaves here the points that touched in each of its sub-steps.
    record: Option<Mutex<Vec<RecordedPoint>>>,
    misses: Mutex<Vec<(Pair, f64)>>,
}

impl PersistentState {
    pub(super) fn bytes(&self) -> usize {
        let points = self
            .pairs
            .iter()
            .map(|pair| size_of_val(&pair.manifold.points[..]) + size_of_val(&pair.impulses[..]));
        size_of_val(&self.pairs[..]) + size_of_val(&self.sleep_states[..]) + points.sum::<usize>()
    }
}

fn load(settings: &Settings, forces: &[[Vec3; 2]], collider: &Collider, body: &Body) -> Load {
    let [force, torque] = forces.get(collider.slot as usize).copied().unwrap_or_default();
    if collider.is_static {
        return Load::default();
    }
    let acceleration = Vec3::from(settings.gravity) + force / body.mass;
    Load { acceleration, pull: acceleration.norm(), torque }
}

impl Dynamics {
    pub(super) fn new(
        settings: &Settings,
        shapes: &[BodyShape],
        colliders: &[Collider],
        bodies: &[Body],
    ) -> Self {
        // The meshes' features are built lazily. Building them now keeps that out of the first step.
        shapes
            .par_iter()
            .for_each(|it| _ = it.geometry.source.as_mesh().map(|mesh| mesh.features()));
        let mut dynamics = Self {
            walls: Wall::colliders(&settings.sides),
            duration: settings.substep(),
            ..Self::default()
        };
        dynamics.wake_all(colliders, bodies);
        dynamics
    }

    /// The world's poses must already have been restored.
    pub(super) fn restore(
        &mut self,
        then: Option<&PersistentState>,
        world: &mut CollisionWorld,
        bodies: &[Body],
    ) {
        self.persistent = then.cloned().unwrap_or_default();
        self.idle = None;
        if then.is_none() {
            self.wake_all(world.colliders(), bodies);
        }
        world.set_aabbs(|collider| match self.persistent.sleep_states[collider.slot as usize] {
            SleepState::Asleep { bound, .. } => Some(bound),
            _ => Some(collider.aabb()),
        });
    }

    fn wake_all(&mut self, colliders: &[Collider], bodies: &[Body]) {
        let states =
            colliders.iter().zip(bodies).map(|(collider, body)| SleepState::of(collider, body));
        self.persistent.sleep_states = states.collect();
        self.idle = None;
    }

    /// Wakes the islands of the bodies that have been edited, and forgets the points of those that moved.
    pub(super) fn apply_edits(
        &mut self,
        edits: &[(u32, Edit)],
        colliders: &[Collider],
        bodies: &[Body],
    ) {
        let PersistentState { pairs, sleep_states } = &mut self.persistent;
        sleep_states.resize(bodies.len(), SleepState::Fixed);
        let (mut is_woken, mut is_moved) = (vec![false; bodies.len()], vec![false; bodies.len()]);
        // A fixed body is in no island, and may have held up or landed on any.
        let mut wakes_all = false;
        for &(body, edit) in edits {
            let at = body as usize;
            if let SleepState::Asleep { island, .. } = sleep_states[at] {
                is_woken[island as usize] = true;
            }
            sleep_states[at] = SleepState::of(&colliders[at], &bodies[at]);
            is_moved[at] |= edit == Edit::Placed;
            wakes_all |= edit == Edit::Placed && colliders[at].is_static;
        }
        for (at, state) in sleep_states.iter_mut().enumerate() {
            if matches!(*state, SleepState::Asleep { island, .. } if wakes_all || is_woken[island as usize])
            {
                *state = SleepState::of(&colliders[at], &bodies[at]);
            }
        }
        let has_moved = |id: &u32| is_moved.get(*id as usize) == Some(&true);
        for pair in pairs.iter_mut().filter(|it| it.bodies.iter().any(has_moved)) {
            pair.forget_points();
            pair.clearance = 0.0;
        }
        self.idle = None;
    }

    /// Call it when a body has been removed, and those after it have moved up.
    pub(super) fn remove(&mut self, body: u32, colliders: &[Collider], bodies: &[Body]) {
        self.persistent.pairs.retain(|pair| !pair.bodies.contains(&body));
        for other in self.persistent.pairs.iter_mut().flat_map(|pair| &mut pair.bodies) {
            *other -= u32::from(*other > body && Wall::of_id(*other).is_none());
        }
        self.wake_all(colliders, bodies);
    }

    /// How many bodies are asleep.
    pub fn sleeping(&self) -> usize {
        (0..self.persistent.sleep_states.len()).filter(|&body| self.is_asleep(body)).count()
    }

    pub fn is_asleep(&self, body: usize) -> bool {
        matches!(self.persistent.sleep_states[body], SleepState::Asleep { .. })
    }

    fn collider<'a>(&'a self, colliders: &'a [Collider], id: u32) -> &'a Collider {
        Wall::of_id(id).map_or_else(|| &colliders[id as usize], |wall| &self.walls[wall.number()])
    }

    /// The points that touched in the last sub-step, by pair. Each has its force over the whole step.
    pub fn contact_points(&self, colliders: &[Collider]) -> impl Iterator<Item = ContactPoint> {
        self.persistent.pairs.iter().flat_map(move |pair| {
            ContactPoint::all_of(
                pair,
                pair.bodies.map(|id| self.collider(colliders, id).pose),
                self.duration,
            )
        })
    }

    /// Whether a body took the last step in several sub-steps, and so did not move in a straight line.
    pub(super) fn was_divided(&self, body: u32) -> bool {
        self.idle.is_none() && self.progress[body as usize].substeps > 1
    }

    /// What the audit found within such steps.
    pub(super) fn take_misses(&mut self) -> Vec<(Pair, f64)> {
        std::mem::take(self.misses.get_mut().expect("no holder panics"))
    }

    /// Makes each step keep its points for [`recorded`](Self::recorded).
    pub fn start_recording(&mut self) {
        self.record = Some(Mutex::default());
    }

    /// The points of each of the last step's sub-steps, by time and then by pair.
    pub fn recorded(&self) -> Vec<RecordedPoint> {
        let record = self.record.iter().map(|it| it.lock().expect("no holder panics").clone());
        let mut points: Vec<_> = record.flatten().collect();
        points.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.point.pair().cmp(&b.point.pair())));
        points
    }

    /// The start of a step, which leaves the bounds ready for the broad phase. Returns whether a body may
    /// have diverged.
    pub(super) fn begin(&mut self, all: &mut Bodies) -> bool {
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
        let Bodies { settings, world, bodies, shapes, forces } = all;
        world.set_aabbs(|collider| {
            let at = Some(collider.slot as usize).filter(|&at| is_wanted(at))?;
            let load = load(settings, forces, collider, &bodies[at]);
            let it = Participant::new(0, collider, &bodies[at], SleepState::Fixed, load, shapes);
            Some(it.generous_bound(settings.substep() - self.progress[at].time))
        });
    }

    /// The rest of a step. Returns whether a body may have diverged.
    pub(super) fn finish(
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
            let first = &all.bodies[key[0] as usize];
            // At a wall, a body's own material counts twice.
            let second = all.bodies.get(key[1] as usize).unwrap_or(first);
            let material = first.material.combined(second.material);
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

    /// A pair that slept through the step is recorded with the forces that hold it.
    fn record_sleepers(&mut self, all: &Bodies) {
        let Some(record) = &self.record else { return };
        let (mut record, time) = (record.lock().expect("no holder panics"), all.settings.substep());
        let mut done = Vec::from_iter(record.iter().map(|it| it.point.pair()));
        done.sort_unstable();
        let has_slept = |it: &ContactPoint| {
            self.is_asleep(it.body as usize) && done.binary_search(&it.pair()).is_err()
        };
        let points = self.contact_points(all.world.colliders()).filter(has_slept);
        record.extend(points.map(|point| RecordedPoint { substep: 1, time, point }));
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
