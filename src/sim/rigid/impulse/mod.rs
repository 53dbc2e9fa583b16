//! `response = "impulse"`: rigid bodies with mass, inertia, restitution and Coulomb friction.
//!
//! This is the state that lasts between steps, with its edits and its readers. `step` advances it.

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
mod step;
mod step_size;
mod substep;
#[cfg(test)]
mod tests;
mod tunnelling;

use std::sync::Mutex;

use geometry::broad_phase::Pair;
use geometry::math::Vec3;
use geometry::shape::collider::Collider;
use geometry::world::CollisionWorld;
use rayon::prelude::*;

use super::body::Body;
use super::shape::BodyShape;
use super::walls::Wall;
use crate::sim::settings::Settings;
use crate::sim::stats::StepStats;
use contact_pair::{ContactPair, PairCache};
pub(crate) use contact_point::{ContactPartner, ContactPoint, RecordedPoint};
use regions::Regions;
use sleep_state::SleepState;
pub(super) use step_size::substep_rate;
use substep::Progress;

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
    pub materials: &'a [super::body::Material],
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
}
