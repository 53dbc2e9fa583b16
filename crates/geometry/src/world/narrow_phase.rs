//! Runs a test for contact over a broad phase's pairs, on all threads.

use std::sync::Mutex;

use crate::broad_phase::{Batches, Pair};
use crate::bvh::counts::TestCounts;
use crate::query::context::Context;
use crate::query::intersect::in_contact;
use crate::query::pool::ContextPool;
use crate::shape::collider::Collider;

/// Pairs per task on the fast paths: some tens of microseconds of work, which is what waking a
/// thread costs. Fewer than two such tasks stay on one thread.
const TASK_SIZE: usize = 256;

/// Pairs whose colliders are read before any is tested, so that their cache misses overlap.
const LOOKAHEAD: usize = 32;

/// A narrow phase, as a world runs it.
pub trait ContactTest: Sync {
    fn touch(&self, pair: [&Collider; 2], context: &mut Context) -> bool;

    /// How many of this many pairs make one task.
    fn task_size(&self, _pairs: usize) -> usize {
        TASK_SIZE
    }
}

/// The bounding spheres, and then the shapes themselves.
pub struct Exact;

impl ContactTest for Exact {
    #[inline(always)]
    fn touch(&self, [a, b]: [&Collider; 2], context: &mut Context) -> bool {
        context.counts.volumes += 1;
        a.spheres_overlap(b) && in_contact(&a.placed(), &b.placed(), context)
    }
}

/// The buffers of the narrow phase.
#[derive(Default)]
pub(super) struct NarrowPhase {
    pub contexts: ContextPool,
    /// Taken out while it is in use, so that no lock is held during a test.
    batches: Mutex<Batches>,
}

impl NarrowPhase {
    /// Leaves in `contacts` those of `pairs` that are in contact. `resolve` gives a pair's
    /// colliders and the pair as it is to be listed, or `None` if it is filtered out.
    pub fn find_contacts<'a>(
        &self,
        test: &impl ContactTest,
        pairs: &[Pair],
        resolve: impl Fn(Pair) -> Option<([&'a Collider; 2], Pair)> + Sync,
        contacts: &mut Vec<Pair>,
    ) -> TestCounts {
        contacts.clear();
        if pairs.is_empty() {
            return TestCounts::default();
        }
        let total = Mutex::new(TestCounts::default());
        let mut batches = std::mem::take(&mut *self.batches.lock().expect("no holder panics"));
        batches.fill(pairs.len(), test.task_size(pairs.len()), contacts, |some, contacts| {
            let mut context = self.contexts.guard();
            for some in pairs[some].chunks(LOOKAHEAD) {
                let mut resolved = [None; LOOKAHEAD];
                resolved.iter_mut().zip(some).for_each(|(slot, &pair)| *slot = resolve(pair));
                for &(colliders, pair) in resolved[..some.len()].iter().flatten() {
                    if test.touch(colliders, &mut context) {
                        contacts.push(pair);
                    }
                }
            }
            *total.lock().expect("no holder panics") += context.counts;
        });
        *self.batches.lock().expect("no holder panics") = batches;
        total.into_inner().expect("no holder panics")
    }
}
