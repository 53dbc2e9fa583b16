//! A narrow phase under audit: one of the lab's, or the user's.

use geometry::math::pose::Pose;
use geometry::query::context::Context;
use geometry::shape::collider::{Collider, SharedShape};
use geometry::shape::mesh::Mesh;
use geometry::world::narrow_phase::ContactTest;

use super::queries::{PairQuery, QuerySet};
use crate::contenders::detector::Detector;
use crate::contenders::kind::NarrowPhaseKind;

/// An algorithm that decides whether two meshes are in contact.
/// [`audit_narrow_phase`](crate::audit_narrow_phase) has an example.
pub trait NarrowPhase {
    /// What it precomputes for a mesh, such as a BVH.
    type Model;

    /// Called once for each mesh, and timed separately from the queries.
    fn build(&mut self, mesh: &Mesh) -> Self::Model;

    /// Whether `a`, where it is, and `b`, at `pose`, are in contact: their surfaces cross or touch,
    /// or one is inside the other and that one is closed.
    fn in_contact(&mut self, a: &Self::Model, b: &Self::Model, pose: &Pose) -> bool;

    /// Whether it has false positives by design. If so, they are counted but are not errors.
    fn is_conservative(&self) -> bool {
        false
    }

    /// Its bounding volume tests and its triangle tests so far, if it counts them.
    fn test_counts(&self) -> Option<[u64; 2]> {
        None
    }
}

/// A narrow phase with its models built.
pub(super) trait NarrowContender {
    fn answer(&mut self, queries: &[PairQuery], answers: &mut [bool]);
    fn test_counts(&self) -> Option<[u64; 2]>;
}

pub(super) struct Custom<N: NarrowPhase> {
    phase: N,
    models: Vec<N::Model>,
}

impl<N: NarrowPhase> Custom<N> {
    pub fn new(mut phase: N, set: &QuerySet) -> Self {
        Self { models: set.meshes.iter().map(|mesh| phase.build(mesh)).collect(), phase }
    }
}

impl<N: NarrowPhase> NarrowContender for Custom<N> {
    fn answer(&mut self, queries: &[PairQuery], answers: &mut [bool]) {
        for (query, answer) in queries.iter().zip(answers) {
            let [a, b] = query.meshes.map(|mesh| &self.models[mesh as usize]);
            *answer = self.phase.in_contact(a, b, &query.pose);
        }
    }

    fn test_counts(&self) -> Option<[u64; 2]> {
        self.phase.test_counts()
    }
}

/// Runs the very code that a scene does, on two colliders for each mesh: one for each side.
pub(super) struct BuiltIn {
    kind: NarrowPhaseKind,
    detector: Detector,
    sides: [Vec<Collider>; 2],
    context: Context,
}

impl BuiltIn {
    pub fn new(kind: NarrowPhaseKind, set: &QuerySet) -> Self {
        let colliders = set.meshes.iter().zip(0..).map(|(mesh, slot)| {
            let shape = SharedShape::of(mesh.clone()).into();
            Collider { pose: Pose::default(), scale: 1.0, shape, slot, is_static: false }
        });
        let colliders: Vec<_> = colliders.collect();
        let detector = Detector::new(kind, &colliders);
        Self { kind, detector, sides: [colliders.clone(), colliders], context: Context::default() }
    }
}

impl NarrowContender for BuiltIn {
    fn answer(&mut self, queries: &[PairQuery], answers: &mut [bool]) {
        let [fixed, moved] = &mut self.sides;

        for (query, answer) in queries.iter().zip(answers) {
            let a = &fixed[query.meshes[0] as usize];
            let b = &mut moved[query.meshes[1] as usize];
            b.pose = query.pose;
            *answer = self.detector.touch([a, b], &mut self.context);
        }
    }

    fn test_counts(&self) -> Option<[u64; 2]> {
        self.kind
            .counts_tests()
            .then_some([self.context.counts.volumes, self.context.counts.triangles])
    }
}
