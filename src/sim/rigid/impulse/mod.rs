//! `response = "impulse"`: rigid bodies with mass, inertia, restitution and Coulomb friction.
//!
//! A sub-step is: swept AABBs, broad phase, narrow phase, manifolds, impacts, the contact solver for
//! each island, integration, sleep. Contacts are found before the bodies move, so they stop at each
//! other's surfaces.

mod constraint;
mod detection;
mod impacts;
mod island;
mod islands;
mod links;
mod parts;
mod sleep;
#[cfg(test)]
mod tests;

use std::time::Instant;

use rayon::prelude::*;

use super::body::Body;
use super::shape::BodyShape;
use super::tumble::tumble;
use super::walls::Wall;
use super::{divergence, integrator};
use crate::base::Vec3;
use crate::base::error::Result;
use crate::collision::broad_phase::{Pair, sort_pairs};
use crate::collision::collider::Collider;
use crate::collision::narrow_phase::NarrowPhaseKind;
use crate::collision::pose::{Pose, rotation_by};
use crate::collision::world::CollisionWorld;
use crate::sim::settings::Settings;
use crate::sim::stats::StepStats;
use impacts::{Impacts, Step};
use island::{Outcome, Scene};
use islands::Islands;
use links::{Link, Matcher};
use sleep::Activity;

/// Bodies per task.
const TASK_SIZE: usize = 128;

/// What one sub-step leaves for the next, besides the bodies.
#[derive(Clone)]
pub(crate) struct Persistent {
    links: Vec<Link>,
    activity: Vec<Activity>,
}

pub(crate) struct Dynamics {
    pub(super) persistent: Persistent,
    /// The counts that stay as they are while everything sleeps, if it does.
    idle: Option<StepStats>,
    turning: Vec<f64>,
    outcomes: Vec<Outcome>,
    marks: Vec<bool>,
    matcher: Matcher,
    impacts: Impacts,
    islands: Islands,
}

/// The other side of a contact.
#[derive(Clone, Copy)]
pub(crate) enum Other {
    Body(u32),
    Wall(Wall),
}

/// One point of contact as a sub-step left it, in world coordinates.
#[derive(Clone, Copy)]
pub(crate) struct ContactPoint {
    pub body: u32,
    pub other: Other,
    pub point: Vec3,
    /// From the body towards the other.
    pub normal: Vec3,
    pub separation: f64,
    /// On the other, in that sub-step.
    pub impulse: Vec3,
}

impl Persistent {
    fn new(colliders: &[Collider]) -> Self {
        Self { links: Vec::new(), activity: colliders.iter().map(Activity::of).collect() }
    }

    pub(super) fn bytes(&self) -> usize {
        let points = self.links.iter().map(|link| size_of_val(&link.manifold.points[..]));
        size_of_val(&self.links[..]) + size_of_val(&self.activity[..]) + points.sum::<usize>()
    }
}

fn step_of(settings: &Settings) -> Step {
    Step { gravity: settings.gravity.into(), dt: settings.substep() }
}

impl Dynamics {
    pub(super) fn new(shapes: &[BodyShape], colliders: &[Collider]) -> Self {
        // So that their cost is part of the set-up.
        shapes.par_iter().for_each(|shape| _ = shape.geometry.mesh.features());
        let (idle, turning, outcomes, marks, matcher, impacts, islands) = Default::default();
        let persistent = Persistent::new(colliders);
        Self { persistent, idle, turning, outcomes, marks, matcher, impacts, islands }
    }

    /// The world must have its poses back already.
    pub(super) fn restore(&mut self, then: Option<&Persistent>, world: &mut CollisionWorld) {
        self.persistent = then.cloned().unwrap_or_else(|| Persistent::new(world.colliders()));
        self.idle = None;
        world.set_aabbs(|collider| match self.persistent.activity[collider.slot as usize] {
            Activity::Asleep { aabb, .. } => Some(aabb),
            _ => None,
        });
    }

    /// How many bodies are asleep.
    pub fn sleeping(&self) -> usize {
        (0..self.persistent.activity.len()).filter(|&body| self.is_asleep(body)).count()
    }

    pub fn is_asleep(&self, body: usize) -> bool {
        matches!(self.persistent.activity[body], Activity::Asleep { .. })
    }

    /// The points that touched in the last sub-step, by pair.
    pub fn contact_points(&self, colliders: &[Collider]) -> impl Iterator<Item = ContactPoint> {
        self.persistent.links.iter().flat_map(move |link| {
            let poses = link.poses(colliders);
            link.touching().map(move |point| {
                let contact = point.contact_at(poses.each_ref());
                ContactPoint {
                    body: link.pair[0],
                    other: link.wall().map_or(Other::Body(link.pair[1]), Other::Wall),
                    point: poses[contact.side].position + contact.arm,
                    normal: contact.normal,
                    separation: contact.separation,
                    impulse: point.impulse + point.impact,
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
        } else if all.any(|(body, collider)| divergence::is_suspect(body, &collider.pose)) {
            return true;
        }
        let (step, activity) = (step_of(settings), &self.persistent.activity);
        let all = bodies.iter().zip(world.colliders()).zip(activity);
        self.turning.clear();
        self.turning.extend(all.map(|((body, collider), activity)| match activity.is_awake() {
            true => detection::turning(body, collider, shapes, step.dt),
            false => 0.0,
        }));
        world.set_aabbs(|collider| {
            let at = collider.slot as usize;
            let swept = || detection::swept_aabb(&bodies[at], collider, self.turning[at], step);
            activity[at].is_awake().then(swept)
        });
        false
    }

    /// The rest of a sub-step. Returns whether a body may have diverged.
    pub(super) fn step(
        &mut self,
        settings: &Settings,
        (world, bodies, shapes): (&mut CollisionWorld, &mut [Body], &[BodyShape]),
        contacts: &mut Vec<Pair>,
        stats: &mut StepStats,
    ) -> Result<bool> {
        if let Some(counts) = self.idle {
            *stats += counts;
            return Ok(false);
        }
        let (step, start) = (step_of(settings), Instant::now());
        let mut counts =
            StepStats { candidate_pairs: world.find_pairs(true)?, ..StepStats::default() };
        counts.overlapping_pairs = world.overlapping_pairs();
        stats.broad_seconds += start.elapsed().as_secs_f64();
        let is_idle = !self.persistent.activity.iter().any(Activity::is_awake);
        self.detect(settings, world, bodies, stats);

        let start = Instant::now();
        let (Persistent { links, activity }, (colliders, _)) =
            (&mut self.persistent, world.colliders_mut());
        sleep::wake(activity, links, colliders, &mut self.marks);
        self.impacts.resolve(links, (bodies, colliders, shapes), step);
        self.islands.solve(Scene { links, bodies, colliders, shapes, step });
        self.collect(bodies.len());
        stats.solver_seconds += start.elapsed().as_secs_f64();

        contacts.clear();
        for link in self.persistent.links.iter().filter(|link| link.touching().next().is_some()) {
            match (link.wall(), link.pair) {
                (Some(_), _) => counts.wall_contacts += 1,
                (None, [a, b]) => contacts.push([a.min(b), a.max(b)]),
            }
        }
        sort_pairs(contacts);
        counts.contacts = contacts.len() as u64;
        *stats += counts;
        self.idle = is_idle.then_some(counts);
        let has_suspect = self.integrate(settings, (bodies, colliders, shapes));
        for island in self.islands.all().iter().filter(|_| settings.sleep) {
            let scene = (&mut *bodies, world.colliders(), world.aabbs());
            sleep::try_sleep(island, &mut self.persistent.activity, scene, step);
        }
        Ok(has_suspect)
    }

    /// Brings the links and their manifolds up to date.
    fn detect(
        &mut self,
        settings: &Settings,
        world: &CollisionWorld,
        bodies: &[Body],
        stats: &mut StepStats,
    ) {
        let (Persistent { links, activity }, colliders) = (&mut self.persistent, world.colliders());
        let (step, start) = (step_of(settings), Instant::now());
        self.marks.clear();
        self.marks.resize(bodies.len(), false);
        for link in links.iter().filter(|link| link.is_loaded()) {
            link.moving().iter().for_each(|&body| self.marks[body as usize] = true);
        }
        detection::list_pairs(world, activity, &settings.sides, &mut self.matcher.pairs);
        self.matcher.update(links, (bodies, colliders), |body| activity[body as usize].is_awake());
        let meshes = |link: &Link| link.pair.map(|body| &colliders[body as usize]);
        let approach = |link: &Link| link.approach(bodies, (&self.turning, &self.marks), step);
        let as_spheres = settings.narrow_phase == NarrowPhaseKind::Sphere;
        let mut tests = detection::for_each_awake(links, world, |link, tools| {
            if link.wall().is_none() && !as_spheres {
                link.manifold.cull(meshes(link), &approach(link), tools);
            }
        });
        let culled = Instant::now();
        tests += detection::for_each_awake(links, world, |link, tools| {
            let approach = approach(link);
            match link.wall() {
                Some(wall) => {
                    let plane = (wall.normal(), settings.sides[wall.axis] / 2.0);
                    let collider = &colliders[link.pair[0] as usize];
                    link.manifold.update_with_plane(collider, plane, &approach, tools.scratch);
                }
                None if as_spheres => link.manifold.update_as_spheres(meshes(link), &approach),
                None => link.manifold.update(meshes(link), &approach, tools),
            }
            if !as_spheres || link.wall().is_some() {
                link.follow_arcs((bodies, colliders), &approach, step.dt);
            }
            link.manifold.points.iter_mut().for_each(|point| point.impact = Vec3::zeros());
            link.bounces = 0;
            link.predict((bodies, colliders), step, 0.0);
        });
        stats.narrow_seconds += (culled - start).as_secs_f64();
        stats.manifold_seconds += culled.elapsed().as_secs_f64();
        stats.volume_tests += tests.volumes;
        stats.triangle_tests += tests.triangles;
    }

    /// Hands the islands' results to the bodies and the manifolds.
    fn collect(&mut self, bodies: usize) {
        let links = &mut self.persistent.links;
        for link in links.iter_mut().filter(|link| link.is_awake) {
            link.manifold.points.iter_mut().for_each(|point| point.impulse = Vec3::zeros());
        }
        self.outcomes.clear();
        self.outcomes.resize(bodies, Outcome::default());
        for island in self.islands.all() {
            for (&body, outcome) in island.members.iter().zip(&island.outcomes) {
                self.outcomes[body as usize] = *outcome;
            }
            for &(link, point, impulse) in &island.impulses {
                links[link as usize].manifold.points[point as usize].impulse = impulse;
            }
        }
    }

    /// Moves the bodies that are awake. Returns whether one may have diverged.
    fn integrate(
        &mut self,
        settings: &Settings,
        (bodies, colliders, shapes): (&mut [Body], &mut [Collider], &[BodyShape]),
    ) -> bool {
        let Step { gravity, dt } = step_of(settings);
        let all =
            (bodies, colliders, &mut self.persistent.activity, &self.outcomes).into_par_iter();
        let awake = all.with_min_len(TASK_SIZE).filter(|(_, _, activity, _)| activity.is_awake());
        let advance = |(body, collider, activity, outcome): (
            &mut Body,
            &mut Collider,
            &mut Activity,
            &Outcome,
        )| {
            let pose = &mut collider.pose;
            if let Some(velocity) = outcome.velocity {
                [body.velocity, body.angular_velocity] = velocity;
                pose.position += body.velocity * dt;
            } else {
                integrator::translate(settings.integrator, body, pose, &gravity, dt);
            }
            let principal = shapes[body.shape as usize].principal();
            tumble(&mut pose.rotation, &mut body.angular_velocity, principal, dt);
            if let Some([translation, rotation]) = outcome.correction {
                // The angular velocity turns with the body, which keeps its kinetic energy.
                let turn = rotation_by(rotation);
                *pose =
                    Pose { position: pose.position + translation, rotation: turn * pose.rotation };
                pose.rotation.renormalize_fast();
                body.angular_velocity = turn * body.angular_velocity;
            }
            activity.observe(collider, dt);
            divergence::is_suspect(body, &collider.pose)
        };
        awake.map(advance).reduce(|| false, |a, b| a | b)
    }
}
