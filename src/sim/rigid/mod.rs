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
use geometry::world::CollisionWorld;

use super::settings::{Response, Settings};
use super::stats::StepStats;
use crate::contenders::detector::Detector;
use continuous::{Audit, Clamp, Paths, Rules, Sweeps};

pub(crate) use body::{Body, Material};
pub(crate) use shape::{BodyShape, ball_volume};

pub(crate) struct Rigid {
    pub shapes: Vec<BodyShape>,
    /// Body `i` has collider `i` of the world.
    pub bodies: Vec<Body>,
    pub world: CollisionWorld,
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
    has_suspect: bool,
    /// These are used only with `continuous` or the audit.
    paths: Paths,
    clamp: Clamp,
    sweeps: Sweeps,
    discrete: Vec<Pair>,
    pub audit: Audit,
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
        let (contacts, finder, normals, has_suspect, paths, clamp, sweeps, audit) =
            Default::default();
        let detector = Detector::new(settings.narrow_phase, &colliders);
        let needs_normals = colliders.iter().any(reflect::needs_normal);
        let dynamics = (settings.response == Response::Impulse)
            .then(|| impulse::Dynamics::new(&shapes, &colliders).into());
        let world =
            CollisionWorld::of_colliders(colliders, settings.broad_phase, settings.broad_settings);
        Self {
            shapes,
            bodies,
            world,
            contacts,
            detector,
            needs_normals,
            finder,
            normals,
            dynamics,
            has_suspect,
            paths,
            clamp,
            sweeps,
            discrete: Vec::new(),
            audit,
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

    /// Puts the bodies back as they once were.
    pub fn restore(&mut self, RigidState { bodies, persistent }: &RigidState) {
        self.bodies.iter_mut().zip(bodies).for_each(|(body, then)| body.clone_from(&then.0));
        self.world.move_all(&mut self.bodies, |it, _| it.pose = bodies[it.slot as usize].1);
        if let Some(dynamics) = &mut self.dynamics {
            dynamics.restore(persistent.as_ref(), &mut self.world);
        }
    }

    /// Those of `pairs` that the narrow phase finds in contact as the bodies stand.
    pub fn contacts_among(&self, pairs: &[Pair]) -> Vec<Pair> {
        self.world.contacts_among(&self.detector, pairs)
    }

    /// What the narrow phase tests on two bodies as they stand.
    pub fn traversal(&self, pair: Pair) -> Vec<Stage> {
        self.detector.traversal(pair.map(|body| &self.colliders()[body as usize]))
    }

    /// The first half of a sub-step, which leaves the AABBs ready for the broad phase.
    pub fn begin_substep(&mut self, settings: &Settings) {
        if settings.follows_paths() {
            self.paths.begin(self.world.colliders());
        }
        if let Some(dynamics) = &mut self.dynamics {
            self.has_suspect =
                dynamics.sweep_aabbs(settings, &mut self.world, &self.bodies, &self.shapes);
            return;
        }
        let (gravity, dt) = (Vec3::from(settings.gravity), settings.substep());
        let (integrator, has_suspect) = (settings.integrator, AtomicBool::new(false));
        self.world.move_all(&mut self.bodies, |collider, body| {
            integrator::translate(integrator, body, &mut collider.pose, &gravity, dt);
            integrator::rotate(integrator, body, &mut collider.pose, dt);
            if divergence::is_suspect(body, &collider.pose) {
                has_suspect.store(true, Relaxed);
            }
        });
        self.has_suspect = has_suspect.into_inner();
        if settings.follows_paths() && !self.has_suspect {
            self.end_paths(settings);
            if settings.continuous {
                self.world.set_aabbs(|it| (!it.is_static).then(|| self.paths.swept_aabb(it)));
            }
        }
    }

    fn end_paths(&mut self, settings: &Settings) {
        let (colliders, context) = self.world.colliders_mut();
        self.paths.end((&self.bodies, colliders, &self.shapes), settings, context);
        self.paths.apply(&mut self.bodies, colliders, settings);
    }

    fn follow_paths(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        if settings.continuous {
            self.clamp(settings, stats)?;
        }
        if settings.audit_tunnelling { self.count_misses(settings, stats) } else { Ok(()) }
    }

    /// With `continuous`, stops each body at its first hit, and adds those to the contacts.
    fn clamp(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        let (start, is_reflect) = (Instant::now(), settings.response == Response::Reflect);
        let Self { bodies, world, shapes, paths, contacts, .. } = self;
        let rules =
            Rules { bodies, colliders: world.colliders(), shapes, response: settings.response };
        let pairs =
            if is_reflect { world.pairs() } else { self.sweeps.pairs(paths, rules.colliders)? };
        let tests = self.clamp.run(rules, paths, [pairs, contacts], world.contexts());
        let has_moved =
            |pair: &mut Pair| is_reflect && pair.iter().any(|&it| paths.has_stopped(it));
        let moved: Vec<_> = contacts.extract_if(.., has_moved).collect();
        paths.apply(bodies, world.colliders_mut().0, settings);
        if !moved.is_empty() {
            contacts.extend(world.contacts_among(&self.detector, &moved));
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
        let (start, Self { bodies, world, shapes, audit, paths, contacts, .. }) =
            (Instant::now(), self);
        let rules =
            Rules { bodies, colliders: world.colliders(), shapes, response: settings.response };
        stats.missed_contacts += audit.count(rules, paths, contacts, world.contexts())?;
        stats.step_seconds -= start.elapsed().as_secs_f64();
        Ok(())
    }

    /// The second half: find the contacts, and respond to them.
    pub fn finish_substep(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        stats.possible_pairs += possible_pairs(self.bodies.len());
        if let Some(dynamics) = &mut self.dynamics {
            let scene = (&mut self.world, &mut self.bodies[..], &self.shapes[..]);
            self.has_suspect = dynamics.step(settings, scene, &mut self.contacts, stats)?;
            if settings.follows_paths() && !self.has_suspect {
                self.end_paths(settings);
                self.follow_paths(settings, stats)?;
            }
            return Ok(());
        }
        let start = Instant::now();
        let candidates = self.world.find_pairs(settings.aabb_test)?;
        let between = Instant::now();
        let tests = self.world.find_contacts(&self.detector, &mut self.contacts);
        let end = Instant::now();
        stats.narrow_seconds += (end - between).as_secs_f64();
        stats.broad_seconds += (between - start).as_secs_f64();
        stats.candidate_pairs += candidates;
        stats.overlapping_pairs += self.world.overlapping_pairs();
        if !settings.aabb_test {
            // That count took a pass over the pairs, which is no part of the simulation.
            stats.step_seconds -= end.elapsed().as_secs_f64();
        }
        self.follow_paths(settings, stats)?;
        stats.contacts += self.contacts.len() as u64;
        stats.volume_tests += tests.volumes;
        stats.triangle_tests += tests.triangles;
        stats.wall_contacts += self.reflect(settings);
        Ok(())
    }

    /// Fails if the last half of a sub-step, which was part of `step`, left a body diverged.
    pub fn check_divergence(&self, step: u64) -> Result<()> {
        if self.has_suspect {
            divergence::check(&self.bodies, self.colliders(), step)
        } else {
            Ok(())
        }
    }

    /// Gives the number of contacts with walls.
    fn reflect(&mut self, settings: &Settings) -> u64 {
        let ((colliders, context), bodies) = (self.world.colliders_mut(), &mut self.bodies);
        self.normals.clear();
        let mut contacts = &self.contacts;
        if settings.continuous {
            // The discrete response is only for spheres, and for bodies that are too deep to follow.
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
        self.colliders().iter().map(|collider| collider.shape.mesh.faces.len() as u64).sum()
    }
}
