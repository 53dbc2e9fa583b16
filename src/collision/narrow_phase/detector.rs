//! Runs the chosen narrow phase over a broad phase's pairs, on all threads.

use std::sync::Mutex;

use super::model::Models;
use super::traversal::{Outline, Recording, Stage, Watcher};
use super::{MeshPair, NarrowPhaseKind, Relation, Scratch, ScratchGuard, ScratchPool, TestCounts};
use crate::collision::broad_phase::{Batches, Pair};
use crate::collision::collider::Collider;

/// Pairs per task on the fast paths: some tens of microseconds of work, which is what waking a
/// thread costs. Fewer than two such tasks stay on one thread.
const TASK_SIZE: usize = 256;
/// Pairs whose colliders are read before any is tested, so that their cache misses overlap.
const LOOKAHEAD: usize = 32;

pub(crate) struct Detector {
    kind: NarrowPhaseKind,
    models: Option<Box<dyn Models>>,
}

impl Detector {
    /// The `mesh` narrow phase, which takes any colliders.
    pub const EXACT: Self = Self { kind: NarrowPhaseKind::Mesh, models: None };

    /// For these colliders only, each of which is in the slot of its index.
    pub fn new(kind: NarrowPhaseKind, colliders: &[Collider]) -> Self {
        Self { kind, models: kind.models(colliders) }
    }

    /// Whether two colliders are in contact.
    #[inline(always)]
    pub fn touch(
        &self,
        [a, b]: [&Collider; 2],
        scratch: &mut ScratchGuard,
        counts: &mut TestCounts,
    ) -> bool {
        if self.kind.tests_spheres_first() {
            counts.volumes += 1;
            if !a.spheres_overlap(b) {
                return false;
            }
        }
        match &self.models {
            Some(models) => models.touch([a, b], scratch, counts),
            None if self.kind == NarrowPhaseKind::Sphere => true,
            None => {
                let pair = MeshPair::new(&a.placed(), &b.placed());
                scratch.get().relation(&pair, counts) != Relation::Apart
            }
        }
    }

    /// The tests that [`touch`](Self::touch) makes on two surfaces, as far as it shows them.
    pub fn traversal(&self, [a, b]: [&Collider; 2]) -> Vec<Stage> {
        let recording = Recording::default();
        let is_pruned = self.kind.tests_spheres_first() && !a.spheres_overlap(b);
        if self.kind.tests_spheres_first() {
            let spheres = [a, b].map(|it| Outline::Sphere {
                center: it.shape.pivot,
                radius: it.shape.bounding_radius,
            });
            recording.see(|| Stage::of_volumes("the bounding spheres", spheres, is_pruned));
        }
        match &self.models {
            _ if is_pruned || self.kind == NarrowPhaseKind::Sphere => {}
            Some(models) => models.record([a, b], &recording),
            None => Scratch::default().record(&MeshPair::new(&a.placed(), &b.placed()), &recording),
        }
        recording.take()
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
        let total = Mutex::new(TestCounts::default());
        let size = if self.models.is_none() { TASK_SIZE } else { (pairs.len() / 64).max(4) };
        batches.fill(pairs.len(), size, contacts, |some, contacts| {
            let (mut counts, mut scratch) = (TestCounts::default(), scratch.guard());
            for some in pairs[some].chunks(LOOKAHEAD) {
                let mut resolved = [None; LOOKAHEAD];
                resolved.iter_mut().zip(some).for_each(|(slot, &pair)| *slot = resolve(pair));
                for &(colliders, pair) in resolved.iter().flatten() {
                    if self.touch(colliders, &mut scratch, &mut counts) {
                        contacts.push(pair);
                    }
                }
            }
            if counts.volumes + counts.triangles > 0 {
                *total.lock().expect("no holder panics") += counts;
            }
        });
        total.into_inner().expect("no holder panics")
    }
}
