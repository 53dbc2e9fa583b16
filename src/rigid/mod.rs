//! The rigid-body solver. A sub-step is: integrate, boxes, broad phase, narrow phase, respond to
//! the contacts in sorted order, walls. Under `impulse` the walls are answered with the contacts.

mod body;
mod contacts;
mod impulse;
mod integrator;
mod manifold;
mod placement;
mod reflect;
mod shape;
mod spawn;
#[cfg(test)]
mod tests;
mod walls;

use std::time::Instant;

use rayon::prelude::*;

use crate::aabb::Aabb;
use crate::broad_phase::{Batches, BroadPhase, Pair, overlapping_pairs};
use crate::error::Result;
use crate::mesh::Point;
use crate::scene::Scene;
use crate::scene::spec::{Group, Placement, Response, Spec};
use crate::stats::StepStats;
pub(crate) use body::Body;
use contacts::ContactFinder;
use manifold::{Manifolds, Patch};
pub(crate) use shape::Shape;

/// Bodies a thread takes at once.
const PIECE: usize = 1024;

pub(crate) struct Rigid {
    pub shapes: Vec<Shape>,
    pub bodies: Vec<Body>,
    /// The last sub-step's boxes, the pairs of them that overlap, and the pairs in contact.
    pub boxes: Vec<Aabb>,
    pub pairs: Vec<Pair>,
    pub contacts: Vec<Pair>,
    broad_phase: Box<dyn BroadPhase + Send>,
    finder: ContactFinder,
    batches: Batches,
    manifolds: Manifolds,
    patches: Vec<Patch>,
    solver: impulse::Solver,
}

impl Rigid {
    pub fn new(scene: &Scene) -> Result<Self> {
        let spec = &scene.spec;
        let shapes = spawn::shapes(scene)?;
        let mut bodies = spawn::bodies(spec, &shapes);
        if spec.placement == Placement::Apart {
            placement::move_apart(scene, &mut bodies, &shapes)?;
        }
        Ok(Self {
            boxes: bodies.iter().map(|body| body.aabb(&shapes)).collect(),
            pairs: Vec::new(),
            batches: Batches::default(),
            manifolds: Manifolds::default(),
            patches: Vec::new(),
            solver: impulse::Solver::default(),
            contacts: Vec::new(),
            broad_phase: spec.broad_phase.build(&spec.broad_settings()),
            finder: ContactFinder::new(spec.narrow_phase, &bodies, &shapes),
            shapes,
            bodies,
        })
    }

    /// Hands the bodies from the algorithms of `old` to those of a scene with the same bodies.
    pub fn retune(&mut self, old: &Spec, scene: &Scene) -> Result<()> {
        let spec = &scene.spec;
        // This also refuses meshes that are too large for parry to copy.
        if spec.response != old.response || spec.narrow_phase != old.narrow_phase {
            let shapes = spawn::shapes(scene)?;
            for body in &mut self.bodies {
                let [old, new] = [&self.shapes, &shapes].map(|all| &all[body.shape as usize]);
                if new.pivot != old.pivot {
                    body.position += body.orientation * (new.pivot - old.pivot) * body.scale;
                }
                body.reach = body.scale * new.reach;
            }
            self.finder = ContactFinder::new(spec.narrow_phase, &self.bodies, &shapes);
            self.shapes = shapes;
            self.restore(&self.bodies.clone());
        }
        self.broad_phase = spec.broad_phase.build(&spec.broad_settings());
        Ok(())
    }

    /// Puts the bodies back as they once were.
    pub fn restore(&mut self, bodies: &[Body]) {
        self.bodies = bodies.into();
        self.boxes = bodies.iter().map(|body| body.aabb(&self.shapes)).collect();
    }

    /// Those of `pairs` that the narrow phase finds in contact as the bodies stand.
    pub fn contacts_among(&self, pairs: &[Pair]) -> Vec<Pair> {
        let mut contacts = Vec::new();
        self.finder.find(&self.bodies, &self.shapes, pairs, &mut Batches::default(), &mut contacts);
        contacts
    }

    /// The first half of a sub-step: free flight, which leaves the boxes ready.
    pub fn fly(&mut self, spec: &Spec) {
        let (gravity, dt) = (Point::from(spec.gravity), spec.substep());
        self.bodies.par_chunks_mut(PIECE).zip(self.boxes.par_chunks_mut(PIECE)).for_each(
            |(bodies, boxes)| {
                for (body, aabb) in bodies.iter_mut().zip(boxes).filter(|(body, _)| !body.fixed) {
                    let tumbling = (spec.response == Response::Impulse)
                        .then(|| &self.shapes[body.shape as usize]);
                    integrator::advance(spec.integrator, body, tumbling, &gravity, dt);
                    *aabb = body.aabb(&self.shapes);
                }
            },
        );
    }

    /// The second half: find the contacts, and respond to them.
    pub fn collide(&mut self, spec: &Spec, stats: &mut StepStats) -> Result<()> {
        let start = Instant::now();
        stats.candidate_pairs +=
            overlapping_pairs(self.broad_phase.as_mut(), &self.boxes, &mut self.pairs)?;
        let between = Instant::now();
        let Self { bodies, shapes, pairs, batches, contacts, .. } = self;
        let tests = self.finder.find(bodies, shapes, pairs, batches, contacts);
        stats.narrow_seconds += between.elapsed().as_secs_f64();
        stats.broad_seconds += (between - start).as_secs_f64();
        stats.possible_pairs += crate::stats::possible_pairs(self.bodies.len());
        stats.overlapping_pairs += self.pairs.len() as u64;
        stats.contacts += self.contacts.len() as u64;
        stats.volume_tests += tests.volumes;
        stats.triangle_tests += tests.triangles;

        stats.wall_contacts += match spec.response {
            Response::Reflect => self.reflect(spec),
            Response::Impulse => self.push_apart(spec),
        };
        Ok(())
    }

    /// Like `push_apart`, it gives the number of contacts with walls.
    fn reflect(&mut self, spec: &Spec) -> u64 {
        let (bodies, shapes) = (&self.bodies, &self.shapes);
        self.patches.clear();
        if !spec.bodies.iter().all(Group::is_balls) {
            let wanted = |contact: Pair| {
                contact.iter().any(|&body| reflect::needs_normal(&bodies[body as usize], shapes))
            };
            self.manifolds.find(bodies, shapes, &self.contacts, wanted, &mut self.patches);
        }
        let mut patches = &self.patches[..];
        for &[first, second] in &self.contacts {
            let [a, b] = self
                .bodies
                .get_disjoint_mut([first as usize, second as usize])
                .expect("two bodies");
            let own;
            (own, patches) = patches.split_at(
                patches
                    .iter()
                    .take_while(|patch| (patch.a, patch.b) == (first, Some(second)))
                    .count(),
            );
            let centres = own.is_empty().then(|| b.position - a.position);
            for direction in own.iter().map(|patch| patch.normal).chain(centres) {
                reflect::off_each_other(a, b, direction, spec.reverse_spin);
            }
        }
        self.bounce_off_walls(spec)
    }

    fn push_apart(&mut self, spec: &Spec) -> u64 {
        self.patches.clear();
        self.manifolds.find(
            &self.bodies,
            &self.shapes,
            &self.contacts,
            |_| true,
            &mut self.patches,
        );
        let between_bodies = self.patches.len();
        for (index, body) in self.bodies.iter().enumerate() {
            self.patches.extend(
                (0..3).filter_map(|axis| walls::hit(index, body, &self.shapes, &spec.sides, axis)),
            );
        }
        self.solver.respond(spec, &mut self.bodies, &self.shapes, &self.patches);
        (self.patches.len() - between_bodies) as u64
    }

    /// Comes last, so that no other body can turn one back into a wall.
    fn bounce_off_walls(&mut self, spec: &Spec) -> u64 {
        let (gravity, shapes) = (Point::from(spec.gravity), &self.shapes);
        let hits = self.bodies.par_chunks_mut(PIECE).map(|bodies| {
            let mut hits = 0;
            for body in bodies {
                for axis in 0..3 {
                    if let Some(hit) = walls::hit(0, body, shapes, &spec.sides, axis) {
                        reflect::off_wall(body, &hit, &gravity, spec.reverse_spin);
                        hits += 1;
                    }
                }
            }
            hits
        });
        hits.sum()
    }

    pub fn energy(&self, spec: &Spec) -> f64 {
        self.bodies.iter().fold(0.0, |sum, body| sum + body.energy(spec, &self.shapes))
    }

    pub fn triangles(&self) -> u64 {
        self.bodies
            .iter()
            .map(|body| self.shapes[body.shape as usize].mesh.faces.len() as u64)
            .sum()
    }

    /// What was changed or left out in reading the mesh files.
    pub fn mesh_notes(&self, spec: &Spec) -> Vec<String> {
        let files = spec
            .bodies
            .iter()
            .flat_map(|group| std::iter::repeat_n(&group.mesh, group.distinct_shapes()));
        let notes = files.zip(&self.shapes).flat_map(|(file, shape)| {
            shape
                .mesh
                .notes
                .iter()
                .map(move |note| format!("{}: {note}", file.as_deref().unwrap_or("")))
        });
        notes.collect()
    }

    /// A warning if, in one sub-step, some body could travel farther than the smallest radius.
    pub fn tunnelling(&self, spec: &Spec) -> Option<String> {
        let fall: f64 = (0..3).map(|k| 2.0 * spec.gravity[k].abs() * spec.sides[k]).sum();
        let fastest = self
            .bodies
            .iter()
            .map(|body| body.velocity.norm_squared() + fall)
            .fold(0.0, f64::max)
            .sqrt();
        let smallest = self
            .bodies
            .iter()
            .filter(|body| !body.fixed)
            .map(|body| if body.is_ball { body.scale } else { body.reach })
            .fold(f64::INFINITY, f64::min);
        let [travel, radius] = [fastest * spec.substep(), smallest].map(crate::text::rounded);
        (fastest * spec.substep() > smallest).then(|| {
            let needed = (fastest * spec.dt / smallest).ceil();
            let remedy = match needed <= 10_000.0 {
                true => format!("set substeps = {needed}, or lower dt or speed"),
                false => "lower dt or speed, or raise the least radius".into(),
            };
            format!(
                "a body can travel {travel} in one sub-step and the smallest radius is {radius}, \
                 so bodies may tunnel through each other\nhelp: {remedy}"
            )
        })
    }
}
