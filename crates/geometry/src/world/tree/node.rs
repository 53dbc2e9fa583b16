//! A node of the tree, and what it knows about the objects below it.

use super::key::MortonKey;
use crate::math::aabb::Aabb;
use crate::world::filter::Filter;

/// What a search needs to rule out an object, or a whole subtree.
#[derive(Clone, Copy, PartialEq)]
pub struct Summary {
    pub aabb: Aabb,
    /// The union of the groups, and the union of the masks.
    pub filter: Filter,
    pub has_moving: bool,
}

impl Summary {
    #[inline]
    pub(super) fn union(&self, other: &Self) -> Self {
        let (ours, theirs) = (self.filter, other.filter);
        Self {
            aabb: self.aabb.union(&other.aabb),
            filter: Filter::new(ours.groups | theirs.groups, ours.mask | theirs.mask),
            has_moving: self.has_moving | other.has_moving,
        }
    }

    pub(super) fn key(&self, slot: u32) -> MortonKey {
        MortonKey::new(&self.aabb, self.has_moving, slot)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub summary: Summary,
    pub content: Content,
    pub parent: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) enum Content {
    Leaf {
        index: u32,
        slot: u32,
    },
    /// The keys below share their first `prefix` bits, and the next bit selects the child.
    Branch {
        children: [u32; 2],
        prefix: u16,
    },
}

#[cfg(test)]
thread_local! {
    /// The nodes that were created or searched, which the tests of growth count as work.
    pub(super) static VISITS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

#[cfg(test)]
pub(super) fn count_visit() {
    VISITS.set(VISITS.get() + 1);
}
