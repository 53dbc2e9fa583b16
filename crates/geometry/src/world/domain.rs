//! Which pairs of colliders a query is about.

use super::subset::Subset;
use super::tree::TreePair;
use crate::broad_phase::Pair;
use crate::shape::collider::Collider;

/// The pairs of one collider from each of two sets. Both may be the same set, or of the same world.
#[derive(Clone, Copy)]
pub(super) struct PairDomain<'a> {
    pub sides: [Subset<'a>; 2],
    /// Every pair that passes the filters, by index, if those have been listed. A query then reads
    /// neither the filters nor the sets' AABBs.
    pub pair_list: Option<&'a [Pair]>,
}

impl<'a> PairDomain<'a> {
    pub fn new(sides: [Subset<'a>; 2]) -> Self {
        Self { sides, pair_list: None }
    }

    pub fn with_pair_list(self, pair_list: Option<&'a [Pair]>) -> Self {
        Self { pair_list, ..self }
    }

    pub fn is_one_set(&self) -> bool {
        std::ptr::eq(self.sides[0].set, self.sides[1].set)
    }

    #[inline(always)]
    fn is_one_world(&self) -> bool {
        std::ptr::eq(self.sides[0].filters, self.sides[1].filters)
    }

    /// Whether it has no pair, whatever the groups and masks are.
    #[inline]
    pub fn is_empty(&self) -> bool {
        let [ours, theirs] = &self.sides;
        ours.len().min(theirs.len()) <= usize::from(self.is_one_set())
            || (self.is_one_world() && ours.moving() + theirs.moving() == 0)
    }

    pub fn trees(&self) -> TreePair<'a> {
        TreePair {
            trees: self.sides.map(|side| side.tree()),
            is_one_tree: self.is_one_set(),
            skips_static_pairs: self.is_one_world(),
        }
    }

    /// The colliders at two indices, and their slots, unless the pair is filtered out. Within a world
    /// the lower slot comes first, so that rounding does not depend on the order of the candidates.
    #[inline(always)]
    pub fn resolve(&self, [i, j]: Pair) -> Option<([&'a Collider; 2], Pair)> {
        let [ours, theirs] = &self.sides;
        let is_one_world = self.is_one_world();
        let (a, b) = (&ours.set.colliders[i as usize], &theirs.set.colliders[j as usize]);
        let [a, b] =
            std::hint::select_unpredictable((a.slot < b.slot) | !is_one_world, [a, b], [b, a]);
        let is_allowed = if self.pair_list.is_some() {
            true
        } else if is_one_world {
            !(a.is_static && b.is_static) && ours.filters.allow([a.slot, b.slot])
        } else {
            ours.filters.get(a.slot).allows(theirs.filters.get(b.slot))
        };
        is_allowed.then_some(([a, b], [a.slot, b.slot]))
    }
}
