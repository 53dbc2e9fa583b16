//! A counting sort of items into cells, which bodies, particles and boids share.
//!
//! A spatial hash maps the cells of an unbounded grid to a table of about one slot per item, by
//! `(x + y·row + z·layer) mod slots`. Empty space costs nothing, and cells that are neighbours
//! along x stay neighbours in the table. Distant cells may share a slot, so a slot's items are only
//! candidates.

use std::ops::Range;

pub(crate) type Cell = [i64; 3];

/// The key of an item that is excluded from the grid.
pub(crate) const EXCLUDED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub struct SpatialHash {
    mask: u32,
    row: u32,
    layer: u32,
}

impl SpatialHash {
    pub fn for_items(count: usize) -> Self {
        let slots = count.next_power_of_two().max(64);
        // Powers of the plastic number spread any block of cells evenly over the table.
        let fraction = |fraction: f64| (slots as f64 * fraction) as u32;
        Self {
            mask: slots as u32 - 1,
            row: fraction(0.754_877_666_2),
            layer: fraction(0.569_840_291),
        }
    }

    pub fn slots(self) -> usize {
        self.mask as usize + 1
    }

    /// Linear in the cell, so the key of an offset may be added to the key of a cell.
    #[inline(always)]
    pub fn key(self, cell: Cell) -> u32 {
        let [x, y, z] = cell.map(|c| c as u32);
        x.wrapping_add(y.wrapping_mul(self.row)).wrapping_add(z.wrapping_mul(self.layer))
            & self.mask
    }
}

/// Fills `order` with the items, stably sorted by their keys, and `starts` with where
/// each key begins, counting from `first`. An item whose key is past its end is skipped.
#[inline(always)]
pub fn counting_sort(
    keyed: impl DoubleEndedIterator<Item = (u32, u32)> + Clone,
    starts: &mut [u32],
    first: u32,
    order: &mut [u32],
) {
    starts.fill(0);
    keyed.clone().for_each(|(key, _)| {
        if let Some(count) = starts.get_mut(key as usize) {
            *count += 1;
        }
    });
    let mut total = first;
    for end in &mut *starts {
        total += *end;
        *end = total;
    }
    keyed.rev().for_each(|(key, item)| {
        if let Some(start) = starts.get_mut(key as usize) {
            *start -= 1;
            order[(*start - first) as usize] = item;
        }
    });
}

#[derive(Default)]
pub struct CellSort {
    /// Where each slot's items begin in `order`, then the end.
    starts: Vec<u32>,
    /// Item indices, slot by slot, ascending within a slot. Excluded items come last.
    pub order: Vec<u32>,
    mask: usize,
}

impl CellSort {
    /// Only `run` needs `slots` to be a power of two.
    pub fn sort(&mut self, slots: usize, keys: &[u32]) {
        self.mask = slots - 1;
        self.starts.resize(slots + 1, 0);
        self.order.resize(keys.len(), 0);
        let keyed =
            keys.iter().enumerate().map(|(item, &key)| (key.min(slots as u32), item as u32));
        counting_sort(keyed, &mut self.starts, 0, &mut self.order);
    }

    /// The items in the grid, in its order, and the excluded items.
    pub fn items(&self) -> (&[u32], &[u32]) {
        self.order.split_at(self.starts.last().map_or(0, |&end| end as usize))
    }

    /// The index ranges in `order` of `cells` cells along x from `key`. The second range is empty
    /// unless the run wraps around the table.
    #[inline(always)]
    pub fn run(&self, key: u32, cells: usize) -> [Range<usize>; 2] {
        let first = key as usize & self.mask;
        let slots = self.mask + 1;
        let at = |slot: usize| self.starts[slot] as usize;
        if first + cells <= slots {
            [at(first)..at(first + cells), 0..0]
        } else {
            [at(first)..at(slots), 0..at(first + cells - slots)]
        }
    }

    /// The index range in `order` of the slots from `first` up to `end`.
    #[inline(always)]
    pub fn between(&self, first: usize, end: usize) -> Range<usize> {
        self.starts[first] as usize..self.starts[end] as usize
    }

    pub fn bytes(&self) -> usize {
        4 * (self.starts.capacity() + self.order.capacity())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// Otherwise a pair of neighbours would be found twice.
    #[test]
    fn no_two_cells_of_a_neighbourhood_share_a_slot_at_any_size() {
        for power in 0..31 {
            let hash = SpatialHash::for_items(1 << power);
            let keys: HashSet<_> =
                (0..27).map(|i| hash.key([i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1])).collect();
            assert_eq!(keys.len(), 27, "2^{power} items");
        }
    }

    #[test]
    fn a_run_wraps_around_the_table_and_skips_what_is_left_out() {
        let mut sort = CellSort::default();
        sort.sort(SpatialHash::for_items(5).slots(), &[63, 0, EXCLUDED, 63, 5]);
        assert_eq!(sort.items(), (&[1, 4, 0, 3][..], &[2][..]));
        assert_eq!(sort.run(62, 3), [2..4, 0..1]);
    }
}
