//! Which pairs of colliders a query is about.

use super::filter::Filters;
use super::set::ColliderSet;
use crate::broad_phase::Pair;
use crate::shape::collider::Collider;

/// The pairs of one collider from each of two sets. Both may be the same set.
#[derive(Clone, Copy)]
pub(super) struct PairDomain<'a> {
    pub sets: [&'a ColliderSet; 2],
    /// The filters of each set's world. Both may be the same world.
    filters: [&'a Filters; 2],
    /// Every pair that passes the filters, by index, if those have been listed. A query then reads
    /// neither the filters nor the sets' AABBs.
    pub pair_list: Option<&'a [Pair]>,
}

impl<'a> PairDomain<'a> {
    pub fn new(sets: [&'a ColliderSet; 2], filters: [&'a Filters; 2]) -> Self {
        Self { sets, filters, pair_list: None }
    }

    /// The pairs among one world's own colliders.
    pub fn within(set: &'a ColliderSet, filters: &'a Filters) -> Self {
        Self::new([set; 2], [filters; 2])
    }

    pub fn with_pair_list(self, pair_list: Option<&'a [Pair]>) -> Self {
        Self { pair_list, ..self }
    }

    pub fn is_one_set(&self) -> bool {
        std::ptr::eq(self.sets[0], self.sets[1])
    }

    /// The colliders at two indices, and their slots, unless the pair is filtered out. Within a world
    /// the lower slot comes first, so that rounding does not depend on the order of the candidates.
    #[inline(always)]
    pub fn resolve(&self, [i, j]: Pair) -> Option<([&'a Collider; 2], Pair)> {
        let [ours, theirs] = self.filters;
        let is_one_world = std::ptr::eq(ours, theirs);
        let (a, b) = (&self.sets[0].colliders[i as usize], &self.sets[1].colliders[j as usize]);
        let [a, b] =
            std::hint::select_unpredictable((a.slot < b.slot) | !is_one_world, [a, b], [b, a]);
        let is_allowed = if self.pair_list.is_some() {
            true
        } else if is_one_world {
            !(a.is_static && b.is_static) && ours.allow([a.slot, b.slot])
        } else {
            ours.get(a.slot).allows(theirs.get(b.slot))
        };
        is_allowed.then_some(([a, b], [a.slot, b.slot]))
    }
}
