//! The rigid-body solver. Under `reflect` a sub-step is: integrate and update the AABBs, broad phase,
//! narrow phase, respond to the contacts in sorted order, walls. For `impulse`, see its module.

mod body;
mod continuous;
mod cores;
mod divergence;
mod edits;
pub(crate) mod impulse;
mod integrator;
mod reflect;
mod shape;
#[cfg(test)]
mod tests;
mod tumble;
mod walls;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use geometry::broad_phase::{Pair, possible_pairs, sort_pairs};
use geometry::bvh::recording::Stage;
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::query::curve_normals::{CurveNormal, NormalFinder};
use geometry::shape::collider::Collider;
use geometry::world::{CollisionWorld, Filter};

use super::settings::{Continuity, Response, Settings};
use super::stats::StepStats;
use crate::contenders::detector::Detector;
use continuous::{ClampedMotions, ImpactFinder, MotionClamping, TunnellingAudit};

pub(crate) use body::{Body, Material};
pub(crate) use continuous::Risk;
use impulse::Edit;
pub(crate) use shape::{BodyShape, ball_volume};

pub(crate) struct Rigid {
    pub shapes: Vec<BodyShape>,
    /// Body `i` has collider `i` of the world. That is also its slot.
    pub bodies: Vec<Body>,
    /// Each body's, under `impulse`. There are none under `reflect`.
    materials: Vec<Material>,
    /// The number that each body keeps when others are removed. They ascend.
    pub ids: Vec<u32>,
    next_id: u32,
    /// The force and the torque on each body in the coming step, or nothing if none has any.
    forces: Vec<[Vec3; 2]>,
    /// What has been done to bodies since the last step.
    edits: Vec<(u32, Edit)>,
    /// Under `reflect`, the fixed bodies that move, and whether continuous detection is on.
    kinematic: Vec<u32>,
    is_continuous: bool,
    pub world: CollisionWorld,
    /// Under `reflect`, the broad phase's pairs.
    candidates: Vec<Pair>,
    /// The last sub-step's pairs in contact.
    pub contacts: Vec<Pair>,
    detector: Detector,
    /// Whether `reflect` needs a contact normal for any body.
    needs_normals: bool,
    finder: NormalFinder,
    normals: Vec<CurveNormal>,
    /// Only under `impulse`.
    pub dynamics: Option<Box<impulse::Dynamics>>,
    /// Whether the last half of a sub-step may have left a body diverged.
    may_have_diverged: bool,
    /// These are used only with `continuous` or the audit.
    motions: ClampedMotions,
    clamp: MotionClamping,
    discrete: Vec<Pair>,
    pub audit: TunnellingAudit,
}

/// Everything that changes as the bodies move.
pub(crate) struct RigidState {
    /// Each body with the pose of its centre of mass.
    bodies: Vec<(Body, Pose)>,
    persistent: Option<impulse::PersistentState>,
    is_continuous: bool,
}

impl RigidState {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.bodies[..]) + self.persistent.as_ref().map_or(0, |it| it.bytes())
    }
}

impl Rigid {
    pub fn new(
        settings: &Settings,
        shapes: Vec<BodyShape>,
        colliders: Vec<Collider>,
        bodies: Vec<Body>,
        materials: Vec<Material>,
    ) -> Self {
        let detector = Detector::new(settings.narrow_phase, &colliders);
        let needs_normals =
            settings.response == Response::Reflect && colliders.iter().any(reflect::needs_normal);
        let dynamics = (settings.response == Response::Impulse)
            .then(|| impulse::Dynamics::new(settings, &shapes, &colliders, &bodies).into());
        let count = bodies.len() as u32;
        let mut rigid = Self {
            shapes,
            bodies,
            materials,
            ids: (0..count).collect(),
            next_id: count,
            forces: Vec::new(),
            edits: Vec::new(),
            kinematic: Vec::new(),
            is_continuous: false,
            world: collision_world(settings, colliders),
            candidates: Vec::new(),
            contacts: Vec::new(),
            detector,
            needs_normals,
            finder: NormalFinder::default(),
            normals: Vec::new(),
            dynamics,
            may_have_diverged: false,
            motions: ClampedMotions::default(),
            clamp: MotionClamping::default(),
            discrete: Vec::new(),
            audit: TunnellingAudit::default(),
        };
        rigid.survey(settings);
        rigid
    }

    /// Finds what `reflect` needs to know of the whole scene. Only an edit or a kinematic body changes it.
    fn survey(&mut self, settings: &Settings) {
        if self.dynamics.is_some() {
            return;
        }
        let all = self.bodies.iter().zip(self.world.colliders());
        self.kinematic.clear();
        self.kinematic
            .extend(all.filter(|(body, it)| it.is_static && !body.is_still()).map(|it| it.1.slot));
        self.is_continuous = match settings.continuous {
            Continuity::Auto => self.tunnelling_risk(settings).is_some(),
            chosen => chosen == Continuity::Always,
        };
    }

    pub fn tunnelling_risk(&self, settings: &Settings) -> Option<Risk> {
        Risk::of(settings, &self.bodies, self.colliders())
    }

    /// Under `impulse`, the sub-steps per step that the bodies would need in contact, as they now move.
    pub fn needed_substeps(&self, settings: &Settings) -> f64 {
        let moving = self.bodies.iter().zip(self.colliders()).filter(|(_, it)| !it.is_static);
        let rates =
            moving.map(|(body, it)| impulse::substep_rate(it, body, &self.shapes, settings));
        rates.fold(0.0, f64::max) * settings.dt
    }

    pub fn colliders(&self) -> &[Collider] {
        self.world.colliders()
    }

    pub fn state(&self) -> RigidState {
        let poses = self.colliders().iter().map(|it| it.pose);
        RigidState {
            bodies: self.bodies.iter().cloned().zip(poses).collect(),
            persistent: self.dynamics.as_ref().map(|it| it.persistent.clone()),
            is_continuous: self.is_continuous,
        }
    }

    /// Restores the bodies from an earlier state, and removes any that have been added since.
    pub fn restore(&mut self, state: &RigidState, settings: &Settings) {
        let RigidState { bodies, persistent, is_continuous } = state;
        (bodies.len()..self.bodies.len()).rev().for_each(|at| self.remove(at, settings));
        self.edits.clear();
        let now = self.bodies.iter_mut().zip(self.world.colliders_mut().0);
        for ((body, collider), then) in now.zip(bodies) {
            (*body, collider.pose) = then.clone();
        }
        self.is_continuous = *is_continuous;
        match &mut self.dynamics {
            Some(dynamics) => dynamics.restore(persistent.as_ref(), &mut self.world, &self.bodies),
            None => self.world.set_aabbs(|it| Some(it.aabb())),
        }
    }

    /// Those of `pairs` that the narrow phase finds in contact as the bodies stand.
    pub fn contacts_among(&self, pairs: &[Pair]) -> Vec<Pair> {
        let mut contacts = Vec::new();
        self.world.find_contacts(&self.detector, pairs, &mut contacts);
        contacts
    }

    /// What the narrow phase tests on two bodies as they stand.
    pub fn traversal(&self, pair: Pair) -> Vec<Stage> {
        self.detector.traversal(pair.map(|body| &self.colliders()[body as usize]))
    }

    /// The first half of a sub-step, which leaves the AABBs ready for the broad phase.
    pub fn begin_substep(&mut self, settings: &Settings) {
        self.apply_edits(settings);
        if !self.kinematic.is_empty() {
            self.survey(settings);
        }
        let tracks_motions = self.is_continuous || settings.audit_tunnelling;
        if tracks_motions {
            self.motions.begin(self.world.colliders());
        }
        let Self { world, bodies, shapes, materials, forces, .. } = self;
        if let Some(dynamics) = &mut self.dynamics {
            let all = &mut impulse::Bodies { settings, world, bodies, shapes, materials, forces };
            return self.may_have_diverged = dynamics.begin(all);
        }
        self.drive(settings);
        let (gravity, dt) = (Vec3::from(settings.gravity), settings.substep());
        let integrator = settings.integrator;
        let may_have_diverged = AtomicBool::new(false);
        self.world.move_all(&mut self.bodies, |colliders, bodies| {
            if integrator::advance(integrator, colliders, bodies, &gravity, dt) {
                may_have_diverged.store(true, Relaxed);
            }
        });
        self.may_have_diverged = may_have_diverged.into_inner();
        if tracks_motions && !self.may_have_diverged {
            self.end_motions(settings);
            if self.is_continuous {
                let moves = |it: &Collider| !it.is_static || self.kinematic.contains(&it.slot);
                let swept = |it: &Collider| moves(it).then(|| self.motions.swept_aabb(it));
                self.world.set_aabbs(swept);
            }
        }
    }

    /// Under `reflect`, applies the forces and moves the kinematic bodies.
    fn drive(&mut self, settings: &Settings) {
        let (colliders, dt) = (self.world.colliders_mut().0, settings.substep());
        for ((body, collider), [force, torque]) in
            self.bodies.iter_mut().zip(&*colliders).zip(&self.forces)
        {
            if !collider.is_static {
                body.velocity += force * (dt / body.mass);
                body.add_angular_impulse(
                    collider,
                    &self.shapes[body.shape as usize],
                    &(torque * dt),
                );
            }
        }
        for &at in &self.kinematic {
            let collider = &mut colliders[at as usize];
            collider.pose = self.bodies[at as usize].kinematic_pose(&collider.pose, dt);
        }
        if !self.kinematic.is_empty() {
            self.world.set_aabbs(|it| it.is_static.then(|| it.aabb()));
        }
    }

    fn end_motions(&mut self, settings: &Settings) {
        let (colliders, context) = self.world.colliders_mut();
        self.motions.end(&self.bodies, colliders, settings, self.is_continuous, context);
        self.motions.apply(&mut self.bodies, colliders, settings);
    }

    /// Stops each body at its first hit, and adds those to the contacts.
    fn clamp(&mut self, settings: &Settings, stats: &mut StepStats) {
        let start = Instant::now();
        let Self { bodies, world, motions, contacts, .. } = self;
        let finder = ImpactFinder { colliders: world.colliders(), settings };
        let tests = self.clamp.run(finder, motions, &self.candidates, contacts, world.contexts());
        let has_moved = |pair: &mut Pair| pair.iter().any(|&it| motions.has_stopped(it));
        let moved: Vec<_> = contacts.extract_if(.., has_moved).collect();
        motions.apply(bodies, world.colliders_mut().0, settings);
        if !moved.is_empty() {
            let mut remaining = Vec::new();
            world.find_contacts(&self.detector, &moved, &mut remaining);
            contacts.extend(remaining);
        }
        contacts.extend(self.clamp.hits.iter().map(|hit| hit.pair));
        sort_pairs(contacts);
        contacts.dedup();
        stats.volume_tests += tests.volumes;
        stats.triangle_tests += tests.triangles;
        stats.narrow_seconds += start.elapsed().as_secs_f64();
    }

    /// The audit is no part of the simulation, so its time is taken off the step's.
    fn count_misses(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        let start = Instant::now();
        let Self { world, audit, motions, contacts, dynamics, .. } = self;
        let misses = dynamics.as_mut().map_or_else(Vec::new, |it| it.take_misses());
        let was_divided = |body| dynamics.as_ref().is_some_and(|it| it.was_divided(body));
        let finder = ImpactFinder { colliders: world.colliders(), settings };
        stats.missed_contacts +=
            audit.count(finder, motions, contacts, world.contexts(), was_divided, misses)?;
        stats.step_seconds -= start.elapsed().as_secs_f64();
        Ok(())
    }

    /// The second half: find the contacts, and respond to them.
    pub fn finish_substep(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        stats.possible_pairs += possible_pairs(self.bodies.len());
        if let Some(dynamics) = &mut self.dynamics {
            let Self { world, bodies, shapes, materials, forces, .. } = self;
            let all = &mut impulse::Bodies { settings, world, bodies, shapes, materials, forces };
            self.may_have_diverged = dynamics.finish(all, &mut self.contacts, stats)?;
            if settings.audit_tunnelling && !self.may_have_diverged {
                self.end_motions(settings);
                self.count_misses(settings, stats)?;
            }
            return Ok(());
        }
        let start = Instant::now();
        let candidates = self.world.find_candidates(settings.kept_pairs(), &mut self.candidates)?;
        let between = Instant::now();
        let tests = self.world.find_contacts(&self.detector, &self.candidates, &mut self.contacts);
        let end = Instant::now();
        stats.narrow_seconds += (end - between).as_secs_f64();
        stats.broad_seconds += (between - start).as_secs_f64();
        stats.candidate_pairs += candidates;
        if settings.aabb_test {
            stats.overlapping_pairs += self.candidates.len() as u64;
        } else {
            let aabbs = self.world.aabbs();
            let overlap = |&&[a, b]: &&Pair| aabbs[a as usize].overlaps(&aabbs[b as usize]);
            stats.overlapping_pairs += self.candidates.iter().filter(overlap).count() as u64;
            // That count took a pass over the pairs, which is no part of the simulation.
            stats.step_seconds -= end.elapsed().as_secs_f64();
        }
        if self.is_continuous {
            self.clamp(settings, stats);
        }
        if settings.audit_tunnelling {
            self.count_misses(settings, stats)?;
        }
        stats.substeps += 1;
        stats.contacts += self.contacts.len() as u64;
        stats.volume_tests += tests.volumes;
        stats.triangle_tests += tests.triangles;
        stats.wall_contacts += self.reflect(settings);
        Ok(())
    }

    /// Fails if the last half of a sub-step, which was part of `step`, left a body diverged.
    pub fn check_divergence(&self, step: u64) -> Result<()> {
        if self.may_have_diverged {
            divergence::check(&self.bodies, self.colliders(), step)
        } else {
            Ok(())
        }
    }

    /// The `reflect` response. Returns the number of contacts with walls.
    fn reflect(&mut self, settings: &Settings) -> u64 {
        let ((colliders, context), bodies) = (self.world.colliders_mut(), &mut self.bodies);
        self.normals.clear();
        let mut contacts = &self.contacts;
        if self.is_continuous {
            // The discrete response is only for spheres, for pairs that cannot tunnel, and for bodies that
            // are too deep in each other to have a time of impact.
            let finder = ImpactFinder { colliders, settings };
            let is_discrete = |pair: &&Pair| {
                finder.are_ideal_balls(**pair) || finder.is_left_discrete(&self.motions, **pair)
            };
            let without_normal = self.clamp.hits.iter().filter(|hit| hit.contact.is_none());
            self.discrete.clear();
            self.discrete.extend(contacts.iter().filter(is_discrete));
            self.discrete.extend(without_normal.map(|hit| hit.pair));
            sort_pairs(&mut self.discrete);
            self.discrete.dedup();
            contacts = &self.discrete;
        }
        if self.needs_normals {
            let wanted =
                |pair: Pair| pair.iter().any(|&i| reflect::needs_normal(&colliders[i as usize]));
            self.finder.find(colliders, context, contacts, wanted, &mut self.normals);
        }
        reflect::off_each_other(bodies, colliders, contacts, &self.normals, settings);
        if self.is_continuous {
            self.clamp.reflect(bodies, colliders, settings);
        }
        // The walls come last, so that no other body can turn one back into a wall.
        let (colliders, aabbs, contexts) = self.world.colliders_with_aabbs();
        reflect::off_walls(bodies, colliders, aabbs, contexts, settings)
    }

    /// The linear momentum, and the angular momentum about the centre of the arena.
    pub fn momentum(&self) -> [Vec3; 2] {
        let all = self.bodies.iter().zip(self.colliders());
        let each = all.map(|(body, collider)| body.momentum(collider, &self.shapes));
        each.fold([Vec3::zeros(); 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]])
    }

    pub fn energy(&self, gravity: &Vec3) -> f64 {
        let all = self.bodies.iter().zip(self.colliders());
        all.fold(0.0, |sum, (body, collider)| sum + body.energy(collider, &self.shapes, gravity))
    }

    pub fn triangles(&self) -> u64 {
        let meshes = self.colliders().iter().filter_map(|it| it.shape.source.as_mesh());
        meshes.map(|mesh| mesh.faces.len() as u64).sum()
    }
}

fn collision_world(settings: &Settings, colliders: Vec<Collider>) -> CollisionWorld {
    let mut world = CollisionWorld::with_options(settings.broad_phase, settings.broad_settings);
    world.reserve(colliders.len());
    for (collider, slot) in colliders.into_iter().zip(0..) {
        world.add_collider(Collider { slot, ..collider }, Filter::default());
    }
    world
}
