//! Runs a test for contact over a broad phase's pairs, on all threads.

use std::sync::Mutex;

use crate::broad_phase::{Batches, Pair};
use crate::bvh::counts::TestCounts;
use crate::math::simd::set_bits;
use crate::query::context::Context;
use crate::query::intersect::in_contact;
use crate::query::pool::ContextPool;
use crate::shape::collider::{Collider, prefetch};

/// Pairs per task on the fast paths: some tens of microseconds of work, which is what waking a
/// thread costs. Fewer than two such tasks stay on one thread.
const TASK_SIZE: usize = 256;

/// Pairs whose colliders are read before any is tested, so that their cache misses overlap.
const LOOKAHEAD: usize = 64;

/// A narrow phase, as a world runs it.
pub trait ContactTest: Sync {
    /// Whether it begins with the bounding spheres.
    fn tests_spheres_first(&self) -> bool {
        true
    }

    /// The rest of the test.
    fn shapes_touch(&self, pair: [&Collider; 2], context: &mut Context) -> bool;

    #[inline(always)]
    fn touch(&self, [a, b]: [&Collider; 2], context: &mut Context) -> bool {
        context.counts.volumes += u64::from(self.tests_spheres_first());
        (!self.tests_spheres_first() || a.spheres_overlap(b)) && self.shapes_touch([a, b], context)
    }

    /// How many of this many pairs make one task.
    fn task_size(&self, _pairs: usize) -> usize {
        TASK_SIZE
    }
}

/// The bounding spheres, and then the shapes themselves.
pub struct Exact;

impl ContactTest for Exact {
    #[inline(always)]
    fn shapes_touch(&self, [a, b]: [&Collider; 2], context: &mut Context) -> bool {
        in_contact(&a.placed(), &b.placed(), context)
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
    /// Leaves in `contacts` those of `pairs` that are in contact. They index two lists of
    /// colliders. `resolve` gives a pair's colliders and the pair as it is to be listed, or `None` if it is filtered out.
    pub fn find_contacts<'a>(
        &self,
        test: &impl ContactTest,
        pairs: &[Pair],
        [ours, theirs]: [&[Collider]; 2],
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
            let (mut resolved, tests_spheres) = ([None; LOOKAHEAD], test.tests_spheres_first());
            for some in pairs[some].chunks(LOOKAHEAD) {
                prefetch(some.iter().flat_map(|&[a, b]| [&ours[a as usize], &theirs[b as usize]]));
                resolved.iter_mut().zip(some).for_each(|(slot, &pair)| *slot = resolve(pair));
                // With no branch on the spheres, which would be mispredicted.
                let (mut near, mut tested) = (0, 0);
                for (bit, slot) in resolved[..some.len()].iter().enumerate() {
                    if let Some(([a, b], _)) = slot {
                        near |= u64::from(!tests_spheres | a.spheres_overlap(b)) << bit;
                        tested += u64::from(tests_spheres);
                    }
                }
                context.counts.volumes += tested;
                for (colliders, pair) in set_bits(near).filter_map(|bit| resolved[bit]) {
                    if test.shapes_touch(colliders, &mut context) {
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
