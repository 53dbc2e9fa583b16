//! `adjacent-sap`: a published variant of `cube-sap` that **has false negatives**.
//!
//! It compares only neighbours in each sorted list, so one body between two others on any axis
//! hides their overlap. It is here to show what an audit is for.

use super::algorithm::BroadPhase;
use super::cube_sap::EndpointLists;
use super::pairs::Pairs;
use crate::math::aabb::Aabb;

#[derive(Default)]
pub(super) struct AdjacentSap(EndpointLists);

impl BroadPhase for AdjacentSap {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        self.0.update(aabbs);
        let lists = &self.0;
        for neighbours in lists.endpoints[0].windows(2) {
            let (a, b) = (neighbours[0].body, neighbours[1].body);
            let (ranks_a, ranks_b) = (lists.ranks[a as usize], lists.ranks[b as usize]);
            if (0..3).all(|axis| {
                ranks_a[axis].abs_diff(ranks_b[axis]) == 1 && lists.overlap_on_axis(axis, a, b)
            }) {
                pairs.push(a as usize, b as usize);
            }
        }
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(self.0.bytes())
    }
}
