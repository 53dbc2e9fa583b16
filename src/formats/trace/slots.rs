//! Turns bodies that come and go under any ids into the dense list that a broad phase takes.
//!
//! A body keeps its slot from frame to frame wherever it can, whatever the order of the rows, so
//! that an algorithm which relies on last frame's work is not treated unfairly.

use std::collections::HashMap;

use super::frame::Frame;

#[derive(Default)]
pub(crate) struct Slots {
    pub frame: Frame,
    /// The last frame's ids in the order of its rows, and the slot of each.
    row_ids: Vec<u64>,
    row_places: Vec<u32>,
    places: HashMap<u64, u32>,
}

/// A row has the same id as an earlier row of its frame.
#[derive(Debug, PartialEq)]
pub(crate) struct DuplicateId {
    pub row: usize,
}

const UNPLACED: u32 = u32::MAX;

impl Slots {
    /// Returns the frame with each of its rows moved to that body's slot.
    pub fn fill(&mut self, rows: &Frame) -> Result<&Frame, DuplicateId> {
        if rows.ids != self.row_ids {
            self.assign(&rows.ids)?;
        }
        self.frame.number = rows.number;
        self.frame.aabbs.resize(rows.ids.len(), Default::default());
        for (&place, aabb) in self.row_places.iter().zip(&rows.aabbs) {
            self.frame.aabbs[place as usize] = *aabb;
        }
        Ok(&self.frame)
    }

    fn assign(&mut self, ids: &[u64]) -> Result<(), DuplicateId> {
        let kept = |id| self.places.get(id).copied().filter(|&place| (place as usize) < ids.len());
        self.row_places = ids.iter().map(|id| kept(id).unwrap_or(UNPLACED)).collect();
        let mut taken = vec![false; ids.len()];
        self.row_places
            .iter()
            .filter(|&&place| place != UNPLACED)
            .for_each(|&place| taken[place as usize] = true);
        let free = (0..ids.len() as u32).filter(|&place| !taken[place as usize]);
        self.row_places
            .iter_mut()
            .filter(|place| **place == UNPLACED)
            .zip(free)
            .for_each(|(place, free)| *place = free);

        self.places.clear();
        self.frame.ids.resize(ids.len(), 0);
        for (row, (&id, &place)) in ids.iter().zip(&self.row_places).enumerate() {
            if self.places.insert(id, place).is_some() {
                return Err(DuplicateId { row });
            }
            self.frame.ids[place as usize] = id;
        }
        self.row_ids.clear();
        self.row_ids.extend_from_slice(ids);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use geometry::math::aabb::Aabb;

    #[test]
    fn bodies_keep_their_places_as_others_come_and_go() {
        let mut slots = Slots::default();
        let mut fill = |ids: &[u64]| {
            let aabbs = ids.iter().map(|&id| Aabb::cube([id as f64; 3], 0.0)).collect();
            let frame = slots.fill(&Frame { number: 0, ids: ids.into(), aabbs })?.clone();
            assert!(frame.ids.iter().zip(&frame.aabbs).all(|(&id, aabb)| aabb.min[0] == id as f64));
            Ok(frame.ids)
        };
        assert_eq!(fill(&[7, 3, 9, 5]), Ok(vec![7, 3, 9, 5]));
        assert_eq!(fill(&[5, 9, 8, 7]), Ok(vec![7, 8, 9, 5]));
        assert_eq!(fill(&[5, 8, 9]), Ok(vec![5, 8, 9]));
        assert_eq!(fill(&[8, 1, 8]), Err(DuplicateId { row: 2 }));
    }
}
