//! Which pairs of objects are tested.

use std::collections::BTreeSet;

/// Collision groups and a mask, one bit per group. Two objects are tested only if each is in a
/// group that the other's mask includes. By default an object is in every group, and meets all.
///
/// ```
/// use collision_lab_geometry::Filter;
///
/// let (shelves, robot) = (0b01, 0b10);
/// let shelf = Filter::new(shelves, robot);
/// assert!(shelf.allows(Filter::new(robot, shelves | robot)) && !shelf.allows(shelf));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// The groups that the object is in.
    pub groups: u32,
    /// The groups that it is tested against.
    pub mask: u32,
}

impl Filter {
    /// In `groups`, and tested against those of `mask`.
    pub const fn new(groups: u32, mask: u32) -> Self {
        Self { groups, mask }
    }

    /// Whether objects with these two filters are tested against each other.
    pub fn allows(self, other: Self) -> bool {
        self.groups & other.mask != 0 && other.groups & self.mask != 0
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self::new(u32::MAX, u32::MAX)
    }
}

/// One world's filters, by slot. It takes no memory while every filter is the default.
#[derive(Clone, Default)]
pub(super) struct Filters {
    by_slot: Vec<Filter>,
    /// Each ignored pair in both orders, so that one object's pairs are a range.
    ignored: BTreeSet<[u32; 2]>,
}

impl Filters {
    #[inline]
    pub fn get(&self, slot: u32) -> Filter {
        self.by_slot.get(slot as usize).copied().unwrap_or_default()
    }

    pub fn set(&mut self, slot: u32, filter: Filter) {
        if filter != self.get(slot) {
            self.by_slot.resize(self.by_slot.len().max(slot as usize + 1), Filter::default());
            self.by_slot[slot as usize] = filter;
        }
    }

    pub fn set_ignored(&mut self, [a, b]: [u32; 2], ignored: bool) {
        for pair in [[a, b], [b, a]] {
            _ = if ignored { self.ignored.insert(pair) } else { self.ignored.remove(&pair) };
        }
    }

    /// Each ignored pair once, sorted, the lower slot first.
    pub fn ignored(&self) -> impl Iterator<Item = [u32; 2]> {
        self.ignored.iter().copied().filter(|[a, b]| a < b)
    }

    #[inline(always)]
    pub fn allow(&self, pair: [u32; 2]) -> bool {
        (self.by_slot.is_empty() && self.ignored.is_empty()) || self.look_up(pair)
    }

    fn look_up(&self, [a, b]: [u32; 2]) -> bool {
        self.get(a).allows(self.get(b)) && !self.ignored.contains(&[a, b])
    }

    /// Resets a slot's filter and its ignored pairs, before the slot is reused.
    pub fn clear(&mut self, slot: u32) {
        self.set(slot, Filter::default());
        while let Some(&pair) = self.ignored.range([slot, 0]..=[slot, u32::MAX]).next() {
            self.set_ignored(pair, false);
        }
    }
}
