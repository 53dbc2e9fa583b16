//! Entry points for this package's own program, wheel and benchmarks. Any release may change them.

pub use crate::cli::{main, main_hosted};
use geometry::broad_phase::PairFinder;
use geometry::error::Result;
use geometry::math::aabb::Aabb;
use geometry::math::pose::Pose;
use geometry::math::simd::dispatch;
use geometry::query::context::Context;
use geometry::query::intersect::{Relation, relation};
use geometry::query::pair::MeshPair;
use geometry::shape::collider::{Collider, Placed};
use geometry::shape::mesh::Mesh;

use crate::contenders::model::Model;
use crate::contenders::parry::ParryMesh;
use crate::contenders::reference::reference_relation;
use crate::scene::Scene;
use crate::sim::boids::rules::{Boid, SteeringRules};
use crate::sim::world::World;

/// The name of the instruction set in use.
pub fn simd_level() -> Result<&'static str> {
    Ok(geometry::math::simd::chosen()?.0)
}

/// The mean and the maximum penetration of particles, as fractions of their diameter.
pub fn overlap(centres: &[[f64; 3]], diameter: f64) -> [f64; 2] {
    let found = crate::sim::particles::overlap::measure(centres.len(), diameter, |index| {
        centres[index].into()
    });
    [found.mean, found.worst]
}

/// The narrow-phase queries of a running scene: each pair whose bounding spheres overlapped.
pub struct Replay {
    colliders: Vec<Collider>,
    parry_meshes: Vec<ParryMesh>,
    queries: Vec<[(usize, Pose); 2]>,
}

impl Replay {
    pub fn record(scene: &Scene) -> Result<Self> {
        let (mut world, mut queries) = (World::new(scene)?, Vec::new());
        for _ in 0..scene.steps() {
            world.step_watched(|rigid| {
                for (i, a) in rigid.colliders().iter().enumerate() {
                    let later = rigid.colliders().iter().enumerate().skip(i + 1);
                    let near = later.filter(|(_, b)| a.spheres_overlap(b));
                    queries.extend(near.map(|(j, b)| [(i, a.pose), (j, b.pose)]));
                }
                Ok(())
            })?;
        }
        let colliders = scene.rigid()?.colliders().to_vec();
        let parry_meshes =
            colliders.iter().map(|it| ParryMesh::new(&it.shape.mesh, it.scale)).collect();
        Ok(Self { colliders, parry_meshes, queries })
    }

    /// Each body's mesh and scale.
    pub fn meshes(&self) -> Vec<(&Mesh, f64)> {
        self.colliders.iter().map(|it| (&*it.shape.mesh, it.scale)).collect()
    }

    pub fn placements(&self) -> Vec<[(usize, Pose); 2]> {
        self.queries.clone()
    }

    #[inline]
    fn placed(&self, query: &[(usize, Pose); 2]) -> [Placed<'_>; 2] {
        query.map(|(body, Pose { position, rotation })| Placed {
            position,
            rotation,
            ..self.colliders[body].placed()
        })
    }

    /// Whether each query is a contact, by the `mesh` narrow phase.
    pub fn mesh(&self) -> Vec<bool> {
        let mut context = Context::default();
        let placed = self.queries.iter().map(|query| self.placed(query));
        placed.map(|[a, b]| relation(&a, &b, &mut context) != Relation::Apart).collect()
    }

    /// The same by parry's stock query.
    pub fn parry(&self) -> Vec<bool> {
        let mut context = Context::default();
        let answer = |query| {
            let ([a, b], &[(i, _), (j, _)]) = (self.placed(query), query);
            ParryMesh::touches([i, j].map(|at| &self.parry_meshes[at]), [&a, &b], &mut context)
        };
        self.queries.iter().map(answer).collect()
    }

    /// One query by the audit's reference.
    pub fn reference(&self, query: usize) -> bool {
        let [a, b] = self.placed(&self.queries[query]);
        reference_relation(&MeshPair::new(&a, &b)) != Relation::Apart
    }
}

pub fn read_poses(path: &std::path::Path) -> Result<Vec<Pose>> {
    crate::formats::poses::read(path)
}

/// [`PairFinder::find_unsorted`] without its check of the input, which no peer makes either.
pub fn unchecked_pairs<'a>(finder: &'a mut PairFinder, aabbs: &[Aabb]) -> Result<&'a [[u32; 2]]> {
    finder.run(aabbs).map(|_| &finder.pairs[..])
}

/// A flock under the lab's rules, for a neighbour search from outside.
pub struct Flock {
    rules: SteeringRules,
    boids: Vec<Boid>,
}

impl Flock {
    pub fn of(world: &World) -> Option<Self> {
        world
            .solver
            .boids()
            .map(|boids| Self { rules: boids.rules, boids: boids.unordered().into() })
    }

    /// Relative to the arena's centre, in units of the largest perception radius.
    pub fn positions(&self) -> Vec<[f32; 3]> {
        let along =
            |boid: &Boid, k: usize| (boid.at[k] ^ 1 << 31) as i32 as f32 * self.rules.unit[k];
        self.boids.iter().map(|boid| [0, 1, 2].map(|k| along(boid, k))).collect()
    }

    /// `search` lists a boid's neighbours, itself among them, and their squared distances.
    pub fn step(&mut self, mut search: impl FnMut(usize, &mut Vec<u32>, &mut Vec<f32>)) {
        let (mut places, mut squares, mut next) = (Vec::new(), Vec::new(), self.boids.clone());
        dispatch!(geometry::math::simd::level(), simd => for (index, boid) in next.iter_mut().enumerate() {
            places.clear();
            squares.clear();
            search(index, &mut places, &mut squares);
            *boid = self.rules.steer(simd, boid, &self.boids, &places, &squares);
        });
        self.boids = next;
    }
}
