//! The rigid-body solver. A sub-step is: integrate and update the AABBs, broad phase, narrow phase,
//! respond to the contacts in sorted order, walls. Under `impulse` walls are solved with the contacts.

mod body;
mod divergence;
mod impulse;
mod integrator;
mod reflect;
mod shape;
#[cfg(test)]
mod tests;
mod walls;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::settings::{Response, Settings};
use super::stats::StepStats;
use crate::base::Vec3;
use crate::base::error::Result;
use crate::collision::broad_phase::{Pair, possible_pairs};
use crate::collision::collider::Collider;
use crate::collision::narrow_phase::Detector;
use crate::collision::narrow_phase::manifold::{Manifold, ManifoldFinder};
use crate::collision::pose::Pose;
use crate::collision::world::CollisionWorld;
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
    finder: ManifoldFinder,
    manifolds: Vec<Manifold>,
    solver: impulse::Solver,
    /// Whether the last half of a sub-step may have left a body diverged.
    has_suspect: bool,
}

/// Each body with the pose of its centre of mass.
pub(crate) type RigidState = Vec<(Body, Pose)>;

impl Rigid {
    pub fn new(
        settings: &Settings,
        shapes: Vec<BodyShape>,
        colliders: Vec<Collider>,
        bodies: Vec<Body>,
    ) -> Self {
        let (contacts, finder, manifolds, solver, has_suspect) = Default::default();
        let detector = Detector::new(settings.narrow_phase, &colliders);
        let needs_normals = colliders.iter().any(reflect::needs_normal);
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
            manifolds,
            solver,
            has_suspect,
        }
    }

    pub fn colliders(&self) -> &[Collider] {
        self.world.colliders()
    }

    pub fn state(&self) -> RigidState {
        self.bodies.iter().cloned().zip(self.colliders().iter().map(|it| it.pose)).collect()
    }

    /// Puts the bodies back as they once were.
    pub fn restore(&mut self, state: &RigidState) {
        self.bodies.iter_mut().zip(state).for_each(|(body, then)| body.clone_from(&then.0));
        self.world.move_all(&mut self.bodies, |it, _| it.pose = state[it.slot as usize].1);
    }

    /// Those of `pairs` that the narrow phase finds in contact as the bodies stand.
    pub fn contacts_among(&self, pairs: &[Pair]) -> Vec<Pair> {
        self.world.contacts_among(&self.detector, pairs)
    }

    /// The first half of a sub-step: free flight, which leaves the AABBs ready.
    pub fn integrate(&mut self, settings: &Settings) {
        let (gravity, dt, shapes) =
            (Vec3::from(settings.gravity), settings.substep(), &self.shapes);
        let (integrator, tumbles) = (settings.integrator, settings.response == Response::Impulse);
        let has_suspect = AtomicBool::new(false);
        self.world.move_all(&mut self.bodies, |collider, body| {
            let tumbling = tumbles.then(|| &shapes[body.shape as usize]);
            integrator::advance(integrator, body, &mut collider.pose, tumbling, &gravity, dt);
            if divergence::is_suspect(body, &collider.pose) {
                has_suspect.store(true, Relaxed);
            }
        });
        self.has_suspect = has_suspect.into_inner();
    }

    /// The second half: find the contacts, and respond to them.
    pub fn collide(&mut self, settings: &Settings, stats: &mut StepStats) -> Result<()> {
        let start = Instant::now();
        let candidates = self.world.find_pairs(settings.aabb_test)?;
        let between = Instant::now();
        let tests = self.world.find_contacts(&self.detector, &mut self.contacts);
        let end = Instant::now();
        stats.narrow_seconds += (end - between).as_secs_f64();
        stats.broad_seconds += (between - start).as_secs_f64();
        stats.possible_pairs += possible_pairs(self.bodies.len());
        stats.candidate_pairs += candidates;
        stats.overlapping_pairs += self.world.overlapping_pairs();
        if !settings.aabb_test {
            // That count took a pass over the pairs, which is no part of the simulation.
            stats.step_seconds -= end.elapsed().as_secs_f64();
        }
        stats.contacts += self.contacts.len() as u64;
        stats.volume_tests += tests.volumes;
        stats.triangle_tests += tests.triangles;

        stats.wall_contacts += match settings.response {
            Response::Reflect => self.reflect(settings),
            Response::Impulse => self.apply_impulses(settings),
        };
        self.has_suspect =
            divergence::response_is_suspect(&self.bodies, self.colliders(), &self.manifolds);
        Ok(())
    }

    /// Fails if the last `integrate` or `collide`, which was part of `step`, left a body diverged.
    pub fn check_divergence(&self, step: u64) -> Result<()> {
        if self.has_suspect {
            divergence::check(&self.bodies, self.colliders(), step)
        } else {
            Ok(())
        }
    }

    /// Like `apply_impulses`, it gives the number of contacts with walls.
    fn reflect(&mut self, settings: &Settings) -> u64 {
        let ((colliders, scratch), bodies) = (self.world.colliders_mut(), &mut self.bodies);
        self.manifolds.clear();
        if self.needs_normals {
            let wanted =
                |pair: Pair| pair.iter().any(|&i| reflect::needs_normal(&colliders[i as usize]));
            self.finder.find(colliders, scratch, &self.contacts, wanted, &mut self.manifolds);
        }
        reflect::off_each_other(bodies, colliders, &self.contacts, &self.manifolds, settings);
        // The walls come last, so that no other body can turn one back into a wall.
        reflect::off_walls(bodies, colliders, scratch, settings)
    }

    fn apply_impulses(&mut self, settings: &Settings) -> u64 {
        let ((colliders, scratch), manifolds) = (self.world.colliders_mut(), &mut self.manifolds);
        manifolds.clear();
        self.finder.find(colliders, scratch, &self.contacts, |_| true, manifolds);
        let (between_bodies, mut scratch) = (manifolds.len(), scratch.lease());
        for collider in &*colliders {
            let at_wall = |axis| walls::contact(collider, &settings.sides, axis, &mut scratch);
            manifolds.extend((0..3).filter_map(at_wall));
        }
        self.solver.respond(settings, &mut self.bodies, colliders, &self.shapes, manifolds);
        (manifolds.len() - between_bodies) as u64
    }

    pub fn energy(&self, gravity: &Vec3) -> f64 {
        let all = self.bodies.iter().zip(self.colliders());
        all.fold(0.0, |sum, (body, collider)| sum + body.energy(collider, &self.shapes, gravity))
    }

    pub fn triangles(&self) -> u64 {
        self.colliders().iter().map(|collider| collider.shape.mesh.faces.len() as u64).sum()
    }
}
