//! The leaves and inner nodes of the tree.

use crate::math::aabb::Aabb;

/// The most children of a node, and the most AABBs in a leaf.
pub(super) const WIDTH: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Leaf16 {
    pub bounds: Aabb,
    pub first: u32,
    pub count: u32,
}

/// Columns of minimum x, y, z, then maximum x, y, z. An unused lane overlaps nothing.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Node16(pub [[f64; WIDTH]; 6]);

impl Node16 {
    pub fn over(children: impl Iterator<Item = Aabb>) -> Self {
        let [low, high] = [[f64::INFINITY; WIDTH], [f64::NEG_INFINITY; WIDTH]];
        let mut columns = [low, low, low, high, high, high];
        for (lane, child) in children.enumerate() {
            for k in 0..3 {
                (columns[k][lane], columns[3 + k][lane]) = (child.min[k], child.max[k]);
            }
        }
        Self(columns)
    }

    pub fn bounds(&self) -> Aabb {
        let min = [0, 1, 2].map(|k| self.0[k].into_iter().fold(f64::INFINITY, f64::min));
        let max = [3, 4, 5].map(|k| self.0[k].into_iter().fold(f64::NEG_INFINITY, f64::max));
        Aabb::new(min, max)
    }
}
