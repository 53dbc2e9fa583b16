//! Runs the chosen narrow phase over the broad phase's pairs, on all threads.

use std::sync::Mutex;

use rayon::prelude::*;

use super::body::Body;
use super::shape::Shape;
use crate::broad_phase::{Batches, Pair};
use crate::narrow_phase::{Brute, MeshPair, NarrowPhase, Relation, StockMesh, TestCounts, Tuned};

/// Pairs a thread takes at once on the fast paths: some tens of microseconds of work, which is what
/// waking a thread costs. A scene with fewer than two such pieces stays on one thread.
const PIECE: usize = 256;

pub(super) struct ContactFinder {
    kind: NarrowPhase,
    /// One for each body under `parry`, and otherwise none.
    stock: Vec<StockMesh>,
}

impl ContactFinder {
    pub fn new(kind: NarrowPhase, bodies: &[Body], shapes: &[Shape]) -> Self {
        let needing = if kind == NarrowPhase::Parry { bodies } else { &[] };
        let stock = needing
            .par_iter()
            .map(|body| StockMesh::new(&shapes[body.shape as usize].mesh, body.scale));
        Self { kind, stock: stock.collect() }
    }

    /// Leaves the pairs in contact sorted, so that nothing later depends on the order of `pairs`.
    pub fn find(
        &self,
        bodies: &[Body],
        shapes: &[Shape],
        pairs: &[Pair],
        batches: &mut Batches,
        contacts: &mut Vec<Pair>,
    ) -> TestCounts {
        let (kind, stock, total) = (self.kind, &self.stock, Mutex::new(TestCounts::default()));
        let piece = if matches!(kind, NarrowPhase::Mesh | NarrowPhase::Sphere) { PIECE } else { 8 };
        contacts.clear();
        batches.fill(pairs.len(), piece, contacts, |some, contacts| {
            let (mut counts, mut brute) = (TestCounts::default(), Brute::default());
            Tuned::with(|tuned| {
                for &[first, second] in &pairs[some] {
                    let (i, j) = (first.min(second) as usize, first.max(second) as usize);
                    counts.volumes += 1;
                    if !bodies[i].spheres_overlap(&bodies[j])
                        || (bodies[i].fixed && bodies[j].fixed)
                    {
                        continue;
                    }
                    let (a, b) = (bodies[i].placed(shapes), bodies[j].placed(shapes));
                    let touching = match kind {
                        NarrowPhase::Mesh => {
                            tuned.relation(&MeshPair::new(&a, &b), &mut counts) != Relation::Apart
                        }
                        NarrowPhase::Brute => {
                            brute.relation(&MeshPair::new(&a, &b), &mut counts) != Relation::Apart
                        }
                        NarrowPhase::Parry => stock[i].touches(&a, &stock[j], &b),
                        NarrowPhase::Sphere => true,
                    };
                    if touching {
                        contacts.push([i as u32, j as u32]);
                    }
                }
            });
            let mut total = total.lock().expect("no holder panics");
            total.volumes += counts.volumes;
            total.triangles += counts.triangles;
        });
        contacts.sort_unstable_by_key(|&[a, b]| u64::from(a) << 32 | u64::from(b));
        total.into_inner().expect("no holder panics")
    }
}
