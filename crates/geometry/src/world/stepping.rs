//! How a solver drives a world: all objects at once, by index, one stage at a time.
//!
//! A solver removes no object, so each one's slot is its index.

use super::CollisionWorld;
use super::handle::HandleTable;
use super::narrow_phase::{ContactTest, find_contacts};
use super::search::Scope;
use super::set::ColliderSet;
use crate::broad_phase::{Batches, BroadPhaseKind, Keep, Pair, Settings, sort_pairs};
use crate::bvh::counts::TestCounts;
use crate::error::Result;
use crate::math::aabb::Aabb;
use crate::query::pool::ContextPool;
use crate::shape::collider::Collider;

impl CollisionWorld {
    #[doc(hidden)]
    pub fn of_colliders(
        mut colliders: Vec<Collider>,
        kind: BroadPhaseKind,
        settings: Settings,
    ) -> Self {
        colliders.iter_mut().zip(0..).for_each(|(collider, slot)| collider.slot = slot);
        Self {
            handles: HandleTable::new(colliders.len()),
            set: ColliderSet::new(colliders),
            ..Self::of_factory(Box::new(move || kind.build(&settings)))
        }
    }

    #[doc(hidden)]
    pub fn colliders(&self) -> &[Collider] {
        &self.set.colliders
    }

    /// For a response's own moves. The AABBs follow at the next `move_all` or `set_aabbs`.
    #[doc(hidden)]
    pub fn colliders_mut(&mut self) -> (&mut [Collider], &ContextPool) {
        (&mut self.set.colliders, &self.search.contexts)
    }

    #[doc(hidden)]
    pub fn aabbs(&self) -> &[Aabb] {
        &self.set.aabbs
    }

    #[doc(hidden)]
    pub fn contexts(&self) -> &ContextPool {
        &self.search.contexts
    }

    /// Moves each object that is not static, beside its item of `data`, on all threads.
    #[inline]
    #[doc(hidden)]
    pub fn move_all<T: Send>(
        &mut self,
        data: &mut [T],
        change: impl Fn(&mut Collider, &mut T) + Sync,
    ) {
        self.set.change_moving(data, change);
    }

    /// Replaces the AABBs for which `bound` gives one, such as a swept one, on all threads.
    #[doc(hidden)]
    pub fn set_aabbs(&mut self, bound: impl Fn(&Collider) -> Option<Aabb> + Sync) {
        self.set.set_aabbs(bound);
    }

    /// The result of `find_pairs`, in any order.
    #[doc(hidden)]
    pub fn pairs(&self) -> &[Pair] {
        &self.search.finder.pairs
    }

    /// The broad phase, which counts its candidates. Those that fail the `aabb_test` are dropped.
    #[doc(hidden)]
    pub fn find_pairs(&mut self, aabb_test: bool) -> Result<u64> {
        self.search.finder.keep = if aabb_test { Keep::Overlapping } else { Keep::Candidates };
        self.search.finder.run(&self.set.aabbs)
    }

    /// How many of the pairs of `find_pairs` have AABBs that overlap.
    #[doc(hidden)]
    pub fn overlapping_pairs(&self) -> u64 {
        let (finder, aabbs) = (&self.search.finder, &self.set.aabbs);
        let overlap = |&&[a, b]: &&Pair| aabbs[a as usize].overlaps(&aabbs[b as usize]);
        match finder.keep {
            Keep::Candidates => finder.pairs.iter().filter(overlap).count() as u64,
            Keep::Overlapping => finder.pairs.len() as u64,
        }
    }

    /// The narrow phase, on the pairs of `find_pairs`. The contacts are sorted, so that nothing
    /// later depends on the broad phase's order.
    #[doc(hidden)]
    pub fn find_contacts(
        &mut self,
        test: &impl ContactTest,
        contacts: &mut Vec<Pair>,
    ) -> TestCounts {
        let scope = Scope { sets: [&self.set; 2], filters: [&self.filters; 2] };
        let counts = self.search.find_contacts(test, scope);
        std::mem::swap(contacts, &mut self.search.contacts);
        sort_pairs(contacts);
        counts
    }

    /// The same for any pairs, with no effect on the world.
    #[doc(hidden)]
    pub fn contacts_among(&self, test: &impl ContactTest, pairs: &[Pair]) -> Vec<Pair> {
        let scope = Scope { sets: [&self.set; 2], filters: [&self.filters; 2] };
        let mut contacts = Vec::new();
        find_contacts(
            test,
            pairs,
            |pair| scope.resolve(pair),
            self.contexts(),
            &mut Batches::default(),
            &mut contacts,
        );
        sort_pairs(&mut contacts);
        contacts
    }
}
