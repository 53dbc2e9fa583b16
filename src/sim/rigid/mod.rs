//! The rigid-body solver. Under `reflect` a sub-step is: integrate and update the AABBs, broad phase,
//! narrow phase, respond to the contacts in sorted order, walls. For `impulse`, see its module.

mod body;
mod continuous;
mod divergence;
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

use super::settings::{Response, Settings};
use super::stats::StepStats;
use crate::contenders::detector::Detector;
use continuous::{ClampedMotions, ImpactFinder, MotionClamping, SweptBroadPhase, TunnellingAudit};

pub(crate) use body::{Body, Material};
pub(crate) use shape::{BodyShape, ball_volume};

pub(crate) struct Rigid {
    pub shapes: Vec<BodyShape>,
    /// Body `i` has collider `i` of the world. No body is ever removed, so that is also its slot.
    pub bodies: Vec<Body>,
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
    swept_broad_phase: SweptBroadPhase,
    discrete: Vec<Pair>,
    pub audit: TunnellingAudit,
}

/// Everything that changes as the bodies move.
pub(crate) struct RigidState {
    /// Each body with the pose of its centre of mass.
    bodies: Vec<(Body, Pose)>,
    persistent: Option<impulse::PersistentState>,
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
    ) -> Self {
        let detector = Detector::new(settings.narrow_phase, &colliders);
        let needs_normals = colliders.iter().any(reflect::needs_normal);
        let dynamics = (settings.response == Response::Impulse)
            .then(|| impulse::Dynamics::new(&shapes, &colliders).into());
        let mut world = CollisionWorld::with_options(settings.broad_phase, settings.broad_settings);
        world.reserve(colliders.len());
        for collider in colliders {
            world.add_collider(collider, Filter::default());
        }
        Self {
            shapes,
            bodies,
            world,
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
            swept_broad_phase: SweptBroadPhase::default(),
            discrete: Vec::new(),
            audit: TunnellingAudit::default(),
        }
    }

    pub fn colliders(&self) -> &[Collider] {
        self.world.colliders()
    }

    pub fn state(&self) -> RigidState {
        let poses = self.colliders().iter().map(|it| it.pose);
        RigidState {
            bodies: self.bodies.iter().cloned().zip(poses).collect(),
            persistent: self.dynamics.as_ref().map(|it| it.persistent.clone()),
        }
    }

    /// Restores the bodies from an earlier state.
    pub fn restore(&mut self, RigidState { bodies, persistent }: &RigidState) {
        self.bodies.iter_mut().zip(bodies).for_each(|(body, then)| body.clone_from(&then.0));
        self.world.move_all(&mut self.bodies, |it, _| it.pose = bodies[it.slot as usize].1);
        if let Some(dynamics) = &mut self.dynamics {
            dynamics.restore(persistent.as_ref(), &mut self.world);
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
        if settings.tracks_motions() {
            self.motions.begin(self.world.colliders());
        }
        if let Some(dynamics) = &mut self.dynamics {
            self.may_have_diverged =
                dynamics.sweep_aabbs(settings, &mut self.world, &self.bodies, &self.shapes);
            return;
        }
        let (gravity, dt) = (Vec3::from(settings.gravity), settings.substep());
        let integrator = settings.integrator;
        let may_have_diverged = AtomicBool::new(false);
        self.world.move_all(&mut self.bodies, |collider, body| {
            integrator::translate(integrator, body, &mut collider.pose, &gravity, dt);
            integrator::rotate(integrator, body, &mut collider.pose, dt);
            if divergence::may_have_diverged(body, &collider.pose) {
                may_have_diverged.store(true, Relaxed);
            }
        });
        self.may_have_diverged = may_have_diverged.into_inner();
        if settings.tracks_motions() && !self.may_have_diverged {
            self.end_motions(settings);
            if settings.continuous {
                self.world.set_aabbs(|it| (!it.is_static).then(|| self.motions.swept_aabb(it)));
            }
        }
    }

    fn end_motions(&mut self, settings: &Settings) {
        let (colliders, context) = self.world.colliders_mut();
        self.motions.end(&self.bodies, colliders, &self.shapes, settings, context);
        self.motions.apply(&mut self.bodies, colliders, settings);
    }

    fn detect_continuously(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        if settings.continuous {
            self.clamp(settings, stats)?;
        }
        if settings.audit_tunnelling { self.count_misses(settings, stats) } else { Ok(()) }
    }

    /// With `continuous`, stops each body at its first hit, and adds those to the contacts.
    fn clamp(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        let start = Instant::now();
        let is_reflect = settings.response == Response::Reflect;
        let Self { bodies, world, shapes, motions, contacts, .. } = self;
        let finder = ImpactFinder {
            bodies,
            colliders: world.colliders(),
            shapes,
            response: settings.response,
        };
        let pairs = if is_reflect {
            &self.candidates
        } else {
            self.swept_broad_phase.pairs(motions, finder.colliders)?
        };
        let tests = self.clamp.run(finder, motions, pairs, contacts, world.contexts());
        let has_moved =
            |pair: &mut Pair| is_reflect && pair.iter().any(|&it| motions.has_stopped(it));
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
        Ok(())
    }

    /// The audit is no part of the simulation, so its time is taken off the step's.
    fn count_misses(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        let start = Instant::now();
        let Self { bodies, world, shapes, audit, motions, contacts, .. } = self;
        let finder = ImpactFinder {
            bodies,
            colliders: world.colliders(),
            shapes,
            response: settings.response,
        };
        stats.missed_contacts += audit.count(finder, motions, contacts, world.contexts())?;
        stats.step_seconds -= start.elapsed().as_secs_f64();
        Ok(())
    }

    /// The second half: find the contacts, and respond to them.
    pub fn finish_substep(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        stats.possible_pairs += possible_pairs(self.bodies.len());
        if let Some(dynamics) = &mut self.dynamics {
            self.may_have_diverged = dynamics.step(
                settings,
                &mut self.world,
                &mut self.bodies,
                &self.shapes,
                &mut self.contacts,
                stats,
            )?;
            if settings.tracks_motions() && !self.may_have_diverged {
                self.end_motions(settings);
                self.detect_continuously(settings, stats)?;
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
        self.detect_continuously(settings, stats)?;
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
        if settings.continuous {
            // The discrete response is only for spheres, and for bodies that are too deep in each
            // other to have a time of impact.
            let are_spheres =
                |pair: &&Pair| pair.iter().all(|&it| colliders[it as usize].shape.is_sphere);
            let without_normal = self.clamp.hits.iter().filter(|hit| hit.contact.is_none());
            self.discrete.clear();
            self.discrete.extend(contacts.iter().filter(are_spheres));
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
        if settings.continuous {
            self.clamp.reflect(bodies, colliders, settings);
        }
        // The walls come last, so that no other body can turn one back into a wall.
        reflect::off_walls(bodies, colliders, context, settings)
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
        self.colliders().iter().map(|collider| collider.shape.mesh().faces.len() as u64).sum()
    }
}
