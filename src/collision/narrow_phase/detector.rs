//! Runs the chosen narrow phase over a broad phase's pairs, on all threads.

use std::sync::Mutex;

use rayon::prelude::*;

use super::{Brute, MeshPair, NarrowPhaseKind, ParryMesh, Relation, ScratchPool, TestCounts};
use crate::collision::broad_phase::{Batches, Pair};
use crate::collision::collider::Collider;

/// Pairs per task on the fast paths: some tens of microseconds of work, which is what waking a
/// thread costs. Fewer than two such tasks stay on one thread.
const TASK_SIZE: usize = 256;

pub(crate) struct Detector {
    kind: NarrowPhaseKind,
    /// One per collider under `parry`, and otherwise none.
    parry_meshes: Vec<ParryMesh>,
}

impl Detector {
    /// The `mesh` narrow phase, which takes any colliders.
    pub const EXACT: Self = Self { kind: NarrowPhaseKind::Mesh, parry_meshes: Vec::new() };

    /// For these colliders only, each of which is in the slot of its index.
    pub fn new(kind: NarrowPhaseKind, colliders: &[Collider]) -> Self {
        let needing = if kind == NarrowPhaseKind::Parry { colliders } else { &[] };
        let parry_meshes = needing.par_iter().map(|one| ParryMesh::new(&one.shape.mesh, one.scale));
        Self { kind, parry_meshes: parry_meshes.collect() }
    }

    /// Appends the pairs that are in contact. `resolve` gives a pair's colliders, and the pair as
    /// it is to be listed, or nothing if it is filtered out.
    pub fn find<'a>(
        &self,
        pairs: &[Pair],
        resolve: impl Fn(Pair) -> Option<([&'a Collider; 2], Pair)> + Sync,
        (scratch, batches): (&ScratchPool, &mut Batches),
        contacts: &mut Vec<Pair>,
    ) -> TestCounts {
        use NarrowPhaseKind as Kind;
        let total = Mutex::new(TestCounts { volumes: pairs.len() as u64, triangles: 0 });
        let size = if matches!(self.kind, Kind::Mesh | Kind::Sphere) { TASK_SIZE } else { 8 };
        batches.fill(pairs.len(), size, contacts, |some, contacts| {
            let (mut counts, mut brute) = (TestCounts::default(), Brute::default());
            let mut scratch = scratch.lease();
            for ([first, second], pair) in pairs[some].iter().filter_map(|&pair| resolve(pair)) {
                if !first.spheres_overlap(second) {
                    continue;
                }
                let (a, b) = (first.placed(), second.placed());
                let touching = match self.kind {
                    Kind::Mesh => {
                        scratch.get().relation(&MeshPair::new(&a, &b), &mut counts)
                            != Relation::Apart
                    }
                    Kind::Brute => {
                        brute.relation(&MeshPair::new(&a, &b), &mut counts) != Relation::Apart
                    }
                    Kind::Parry => {
                        let mesh_of =
                            |collider: &Collider| &self.parry_meshes[collider.slot as usize];
                        mesh_of(first).touches(&a, mesh_of(second), &b)
                    }
                    Kind::Sphere => true,
                };
                if touching {
                    contacts.push(pair);
                }
            }
            if counts.volumes + counts.triangles > 0 {
                *total.lock().expect("no holder panics") += counts;
            }
        });
        total.into_inner().expect("no holder panics")
    }
}
