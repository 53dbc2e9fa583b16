//! `none`: no broad phase at all. Every pair is a candidate.

use super::algorithm::BroadPhase;
use super::pairs::Pairs;
use crate::math::aabb::Aabb;

pub(super) struct AllPairs;

impl BroadPhase for AllPairs {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        for a in 0..aabbs.len() {
            if pairs.should_stop() {
                return;
            }
            for b in a + 1..aabbs.len() {
                pairs.push(a, b);
            }
        }
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(0)
    }
}
