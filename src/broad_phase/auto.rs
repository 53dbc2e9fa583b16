//! `auto`: the fastest complete broad phase in the lab.

use super::grid::Grid;
use super::{BroadPhase, Pairs};
use crate::aabb::Aabb;

#[derive(Default)]
pub(super) struct Auto(Grid);

impl BroadPhase for Auto {
    fn find_pairs(&mut self, boxes: &[Aabb], pairs: &mut Pairs) {
        self.0.build(boxes);
        self.0.pairs(boxes, pairs.exact());
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(self.0.bytes())
    }
}
