//! `response = "impulse"`: rigid bodies with mass, inertia, restitution and Coulomb friction.
//!
//! A sub-step is: swept AABBs, broad phase, narrow phase, manifolds, impacts, the contact solver for
//! each island, integration, sleep. Contacts are found before the bodies move, so they stop at each
//! other's surfaces.

mod constraint;
mod contact_pair;
mod detection;
mod impulses;
mod island;
mod islands;
mod partition;
mod restitution;
mod sleep;
#[cfg(test)]
mod tests;
mod time_step;

use std::time::Instant;

use geometry::broad_phase::{Keep, Pair, sort_pairs};
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::pose::{Pose, rotation_by};
use geometry::shape::collider::Collider;
use geometry::world::CollisionWorld;
use rayon::prelude::*;

use super::body::Body;
use super::shape::BodyShape;
use super::tumble::tumble;
use super::walls::Wall;
use super::{divergence, integrator};
use crate::contenders::kind::NarrowPhaseKind;
use crate::sim::settings::Settings;
use crate::sim::stats::StepStats;
use contact_pair::{ContactPair, PairCache};
use island::{BodyUpdate, SolverInput};
use islands::Islands;
use restitution::ImpactSolver;
use sleep::SleepState;
use time_step::TimeStep;

/// Bodies per task.
const TASK_SIZE: usize = 128;

/// What one sub-step leaves for the next, besides the bodies.
#[derive(Clone, Default)]
pub(crate) struct PersistentState {
    pairs: Vec<ContactPair>,
    sleep_states: Vec<SleepState>,
}

#[derive(Default)]
pub(crate) struct Dynamics {
    pub(super) persistent: PersistentState,
    /// While every body is asleep, the counts that each sub-step repeats.
    idle: Option<StepStats>,
    /// The broad phase's pairs.
    candidates: Vec<Pair>,
    /// For each body, how far its rotation can move a point in this sub-step.
    rotation_bound: Vec<f64>,
    updates: Vec<BodyUpdate>,
    marks: Vec<bool>,
    pair_cache: PairCache,
    impacts: ImpactSolver,
    islands: Islands,
}

/// The other side of a contact.
#[derive(Clone, Copy)]
pub(crate) enum ContactPartner {
    Body(u32),
    Wall(Wall),
}

/// One point of contact as a sub-step left it, in world coordinates.
#[derive(Clone, Copy)]
pub(crate) struct ContactPoint {
    pub body: u32,
    pub other: ContactPartner,
    pub point: Vec3,
    /// From the body towards the other.
    pub normal: Vec3,
    pub separation: f64,
    /// The impulse on the other side in that sub-step.
    pub impulse: Vec3,
}

impl PersistentState {
    fn new(colliders: &[Collider]) -> Self {
        Self { pairs: Vec::new(), sleep_states: colliders.iter().map(SleepState::of).collect() }
    }

    pub(super) fn bytes(&self) -> usize {
        let points = self
            .pairs
            .iter()
            .map(|pair| size_of_val(&pair.manifold.points[..]) + size_of_val(&pair.impulses[..]));
        size_of_val(&self.pairs[..]) + size_of_val(&self.sleep_states[..]) + points.sum::<usize>()
    }
}

fn step_of(settings: &Settings) -> TimeStep {
    TimeStep { gravity: settings.gravity.into(), dt: settings.substep() }
}

impl Dynamics {
    pub(super) fn new(shapes: &[BodyShape], colliders: &[Collider]) -> Self {
        // The meshes' features are built lazily. Building them now keeps that out of the first step.
        shapes.par_iter().for_each(|shape| _ = shape.geometry.mesh().features());
        Self { persistent: PersistentState::new(colliders), ..Self::default() }
    }

    /// The world's poses must already have been restored.
    pub(super) fn restore(&mut self, then: Option<&PersistentState>, world: &mut CollisionWorld) {
        self.persistent = then.cloned().unwrap_or_else(|| PersistentState::new(world.colliders()));
        self.idle = None;
        world.set_aabbs(|collider| match self.persistent.sleep_states[collider.slot as usize] {
            SleepState::Asleep { aabb, .. } => Some(aabb),
            _ => None,
        });
    }

    /// How many bodies are asleep.
    pub fn sleeping(&self) -> usize {
        (0..self.persistent.sleep_states.len()).filter(|&body| self.is_asleep(body)).count()
    }

    pub fn is_asleep(&self, body: usize) -> bool {
        matches!(self.persistent.sleep_states[body], SleepState::Asleep { .. })
    }

    /// The points that touched in the last sub-step, by pair.
    pub fn contact_points(&self, colliders: &[Collider]) -> impl Iterator<Item = ContactPoint> {
        self.persistent.pairs.iter().flat_map(move |pair| {
            let poses = pair.poses(colliders);
            pair.touching().map(move |(point, impulse)| {
                let contact = point.contact_at(poses.each_ref());
                ContactPoint {
                    body: pair.bodies[0],
                    other: pair
                        .wall()
                        .map_or(ContactPartner::Body(pair.bodies[1]), ContactPartner::Wall),
                    point: poses[contact.side].position + contact.arm,
                    normal: contact.normal,
                    separation: contact.separation,
                    impulse: impulse.solved + impulse.impact,
                }
            })
        })
    }

    /// The start of a sub-step. Returns whether a body may have diverged.
    pub(super) fn sweep_aabbs(
        &mut self,
        settings: &Settings,
        world: &mut CollisionWorld,
        bodies: &[Body],
        shapes: &[BodyShape],
    ) -> bool {
        let mut all = bodies.iter().zip(world.colliders());
        if self.idle.is_some() {
            return false;
        } else if all.any(|(body, collider)| divergence::may_have_diverged(body, &collider.pose)) {
            return true;
        }
        let step = step_of(settings);
        let sleep_states = &self.persistent.sleep_states;
        let all = bodies.iter().zip(world.colliders()).zip(sleep_states);
        self.rotation_bound.clear();
        self.rotation_bound.extend(all.map(|((body, collider), state)| match state.is_awake() {
            true => detection::rotation_bound(body, collider, shapes, step.dt),
            false => 0.0,
        }));
        world.set_aabbs(|collider| {
            let at = collider.slot as usize;
            let swept =
                || detection::swept_aabb(&bodies[at], collider, self.rotation_bound[at], step);
            sleep_states[at].is_awake().then(swept)
        });
        false
    }

    /// The rest of a sub-step. Returns whether a body may have diverged.
    pub(super) fn step(
        &mut self,
        settings: &Settings,
        world: &mut CollisionWorld,
        bodies: &mut [Body],
        shapes: &[BodyShape],
        contacts: &mut Vec<Pair>,
        stats: &mut StepStats,
    ) -> Result<bool> {
        if let Some(counts) = self.idle {
            *stats += counts;
            return Ok(false);
        }
        let step = step_of(settings);
        let start = Instant::now();
        let mut counts = StepStats {
            candidate_pairs: world.find_candidates(Keep::Overlapping, &mut self.candidates)?,
            ..StepStats::default()
        };
        counts.overlapping_pairs = self.candidates.len() as u64;
        stats.broad_seconds += start.elapsed().as_secs_f64();
        let is_idle = !self.persistent.sleep_states.iter().any(SleepState::is_awake);
        self.detect(settings, world, bodies, stats);

        let start = Instant::now();
        let PersistentState { pairs, sleep_states } = &mut self.persistent;
        let (colliders, _) = world.colliders_mut();
        sleep::wake(sleep_states, pairs, colliders, &mut self.marks);
        self.impacts.resolve(pairs, bodies, colliders, shapes, step);
        self.islands.solve(SolverInput { pairs, bodies, colliders, shapes, step });
        self.collect(bodies.len());
        stats.solver_seconds += start.elapsed().as_secs_f64();

        contacts.clear();
        for pair in self.persistent.pairs.iter().filter(|pair| pair.touching().next().is_some()) {
            match (pair.wall(), pair.bodies) {
                (Some(_), _) => counts.wall_contacts += 1,
                (None, [a, b]) => contacts.push([a.min(b), a.max(b)]),
            }
        }
        sort_pairs(contacts);
        counts.contacts = contacts.len() as u64;
        *stats += counts;
        self.idle = is_idle.then_some(counts);
        let may_have_diverged = self.integrate(settings, bodies, colliders, shapes);
        for island in self.islands.all().iter().filter(|_| settings.sleep) {
            sleep::try_sleep(
                island,
                &mut self.persistent.sleep_states,
                bodies,
                world.colliders(),
                world.aabbs(),
                step,
            );
        }
        Ok(may_have_diverged)
    }

    /// Brings the contact pairs and their manifolds up to date.
    fn detect(
        &mut self,
        settings: &Settings,
        world: &CollisionWorld,
        bodies: &[Body],
        stats: &mut StepStats,
    ) {
        let PersistentState { pairs, sleep_states } = &mut self.persistent;
        let colliders = world.colliders();
        let step = step_of(settings);
        let start = Instant::now();
        self.marks.clear();
        self.marks.resize(bodies.len(), false);
        for pair in pairs.iter().filter(|pair| pair.is_loaded()) {
            pair.moving().iter().for_each(|&body| self.marks[body as usize] = true);
        }
        detection::list_pairs(
            &self.candidates,
            world.aabbs(),
            sleep_states,
            &settings.sides,
            &mut self.pair_cache.keys,
        );
        self.pair_cache
            .update(pairs, bodies, colliders, |body| sleep_states[body as usize].is_awake());
        let meshes = |pair: &ContactPair| pair.bodies.map(|body| &colliders[body as usize]);
        let motion = |pair: &ContactPair| {
            pair.predicted_motion(bodies, &self.rotation_bound, &self.marks, step)
        };
        let as_spheres = settings.narrow_phase == NarrowPhaseKind::Sphere;
        let mut tests = detection::for_each_awake(pairs, world, |pair, context| {
            if pair.wall().is_none() && !as_spheres {
                pair.manifold.cull(meshes(pair), &motion(pair), context);
            }
        });
        let culled = Instant::now();
        tests += detection::for_each_awake(pairs, world, |pair, context| {
            let motion = motion(pair);
            let is_loaded = |point: usize| pair.impulses[point].is_loaded();
            let change = match pair.wall() {
                Some(wall) => {
                    let offset = settings.sides[wall.axis] / 2.0;
                    let collider = &colliders[pair.bodies[0] as usize];
                    pair.manifold.update_with_plane(
                        collider,
                        wall.normal(),
                        offset,
                        &motion,
                        is_loaded,
                        context,
                    )
                }
                None if as_spheres => pair.manifold.update_as_spheres(meshes(pair), &motion),
                None => pair.manifold.update(meshes(pair), &motion, is_loaded, context),
            };
            impulses::carry_over(&mut pair.impulses, change, pair.manifold.points.len());
            if !as_spheres || pair.wall().is_some() {
                pair.linearize_contacts(bodies, colliders, &motion, step.dt);
            }
            pair.bounces = 0;
            pair.predict_impact(bodies, colliders, step, 0.0);
        });
        stats.narrow_seconds += (culled - start).as_secs_f64();
        stats.manifold_seconds += culled.elapsed().as_secs_f64();
        stats.volume_tests += tests.volumes;
        stats.triangle_tests += tests.triangles;
    }

    /// Hands the islands' results to the bodies and the contact pairs.
    fn collect(&mut self, bodies: usize) {
        let pairs = &mut self.persistent.pairs;
        for pair in pairs.iter_mut().filter(|pair| pair.is_awake) {
            pair.impulses.iter_mut().for_each(|it| it.solved = Vec3::zeros());
        }
        self.updates.clear();
        self.updates.resize(bodies, BodyUpdate::default());
        for island in self.islands.all() {
            for (&body, update) in island.members.iter().zip(&island.updates) {
                self.updates[body as usize] = *update;
            }
            for &(pair, point, impulse) in &island.impulses {
                pairs[pair as usize].impulses[point as usize].solved = impulse;
            }
        }
    }

    /// Moves the bodies that are awake. Returns whether one may have diverged.
    fn integrate(
        &mut self,
        settings: &Settings,
        bodies: &mut [Body],
        colliders: &mut [Collider],
        shapes: &[BodyShape],
    ) -> bool {
        let TimeStep { gravity, dt } = step_of(settings);
        let all =
            (bodies, colliders, &mut self.persistent.sleep_states, &self.updates).into_par_iter();
        let awake = all.with_min_len(TASK_SIZE).filter(|(_, _, state, _)| state.is_awake());
        let advance = |(body, collider, state, update): (
            &mut Body,
            &mut Collider,
            &mut SleepState,
            &BodyUpdate,
        )| {
            let pose = &mut collider.pose;
            if let Some(velocity) = update.velocity {
                [body.velocity, body.angular_velocity] = velocity;
                pose.position += body.velocity * dt;
            } else {
                integrator::translate(settings.integrator, body, pose, &gravity, dt);
            }
            let principal = shapes[body.shape as usize].principal();
            tumble(&mut pose.rotation, &mut body.angular_velocity, principal, dt);
            if let Some([translation, rotation]) = update.correction {
                // The angular velocity turns with the body, which keeps its kinetic energy.
                let turn = rotation_by(rotation);
                *pose =
                    Pose { position: pose.position + translation, rotation: turn * pose.rotation };
                pose.rotation.renormalize_fast();
                body.angular_velocity = turn * body.angular_velocity;
            }
            state.observe(collider, dt);
            divergence::may_have_diverged(body, &collider.pose)
        };
        awake.map(advance).reduce(|| false, |a, b| a | b)
    }
}
