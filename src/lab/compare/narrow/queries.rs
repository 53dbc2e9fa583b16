//! The queries that a narrow phase is audited on: pairs of meshes, with a pose for each pair.

use std::collections::HashMap;
use std::sync::Arc;

use geometry::broad_phase::{Pair, PairFinder};
use geometry::error::{Error, Result};
use geometry::math::pose::Pose;
use geometry::query::pair::MeshPair;
use geometry::shape::collider::Collider;
use geometry::shape::mesh::Mesh;
use geometry::shape::mesh::soup::MAX_TRIANGLES;
use geometry::shape::placed::PlacedMesh;
use rayon::prelude::*;

use crate::lab::compare::audit::ProgressCallback;
use crate::scene::Scene;
use crate::sim::rigid::Rigid;
use crate::sim::world::World;

/// Queries are held in memory, at about 100 bytes each.
pub(super) const MAX_QUERIES: usize = 5_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct PairQuery {
    pub number: u64,
    /// Indices of meshes. The first stays where it is, and the second is put at `pose`.
    pub meshes: [u32; 2],
    pub pose: Pose,
    /// The step and the two bodies, if it came from a scene.
    pub origin: Option<(u64, Pair)>,
}

#[derive(Default)]
pub(crate) struct QuerySet {
    pub(super) meshes: Vec<Arc<Mesh>>,
    pub(super) queries: Vec<PairQuery>,
}

impl QuerySet {
    pub(super) fn of_scene(scene: &Scene, on_progress: ProgressCallback) -> Result<Self> {
        scene.need_bodies("comparing narrow phases")?;
        let mut world = World::new(scene)?;
        let mut recorder = QueryRecorder::new(scene);
        for step in 1..=scene.steps() {
            world.step_watched(|rigid| recorder.record(step, rigid))?;
            on_progress(step, scene.steps())?;
        }
        Ok(recorder.finish())
    }

    pub(super) fn pair(&self, query: &PairQuery) -> MeshPair<'_> {
        let placed = |side: usize, Pose { position, rotation }| PlacedMesh {
            mesh: &self.meshes[query.meshes[side] as usize],
            scale: 1.0,
            rotation,
            position,
        };
        MeshPair::new(&placed(0, Pose::default()), &placed(1, query.pose))
    }
}

/// Notes the pairs that a running scene gives to its narrow phase.
pub(crate) struct QueryRecorder {
    finder: PairFinder,
    /// One collider for each distinct shape and scale that is in a query, and its index.
    distinct: Vec<Collider>,
    indices: HashMap<(usize, u64), u32>,
    triangles: u64,
    queries: Vec<PairQuery>,
}

impl QueryRecorder {
    pub fn new(scene: &Scene) -> Self {
        let mut finder = PairFinder::of(scene.spec.broad_phase.build(&scene.spec.broad_settings()));
        finder.keep = scene.spec.settings().kept_pairs();
        let (distinct, indices, queries) = Default::default();
        Self { finder, distinct, indices, triangles: 0, queries }
    }

    /// Records the pairs of one sub-step. Call it just before that sub-step's broad phase.
    pub fn record(&mut self, step: u64, rigid: &Rigid) -> Result<()> {
        self.finder.run(rigid.world.aabbs())?;
        self.finder.sort();
        for &bodies in &self.finder.pairs {
            let [a, b] = bodies.map(|body| &rigid.colliders()[body as usize]);
            if a.is_static && b.is_static {
                continue;
            }
            let meshes = [a, b].map(|collider| {
                let key = (Arc::as_ptr(&collider.shape).addr(), collider.scale.to_bits());
                *self.indices.entry(key).or_insert_with(|| {
                    self.triangles += collider.shape.mesh().faces.len() as u64;
                    self.distinct.push(collider.clone());
                    self.distinct.len() as u32 - 1
                })
            });
            if self.queries.len() == MAX_QUERIES {
                return Err(past_limit(step, "5,000,000 queries", "lower --steps"));
            } else if self.triangles > MAX_TRIANGLES {
                let help = "each size of a shape is a mesh of its own: lower count or degree";
                return Err(past_limit(step, "20,000,000 triangles in its queries", help));
            }
            let back = a.pose.rotation.inverse();
            let position = back * (b.pose.position - a.pose.position);
            let pose = Pose { position, rotation: back * b.pose.rotation };
            let number = self.queries.len() as u64;
            self.queries.push(PairQuery { number, meshes, pose, origin: Some((step, bodies)) });
        }
        Ok(())
    }

    /// Each mesh is scaled, and centred on the point that its body's pose refers to.
    pub fn finish(self) -> QuerySet {
        let baked = |Collider { shape, scale, .. }: &Collider| {
            shape.mesh().mapped(|vertex| (vertex - shape.pivot) * *scale)
        };
        let meshes = self.distinct.par_iter().map(baked).map(Arc::new).collect();
        QuerySet { meshes, queries: self.queries }
    }
}

fn past_limit(step: u64, what: &str, help: &str) -> Error {
    Error::new(format_args!("by step {step} the scene has more than {what}, which is the limit"))
        .with_help(help)
        .past_limit()
}
