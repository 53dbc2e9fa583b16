//! The grid's memory layout and neighbourhood, which can be varied to compare them.

use crate::named::named_enum;

named_enum! {
    pub enum GridLayout {
        /// The AABBs are copied into the order of the cells, so neighbours are near in memory.
        Coherent = "coherent",
        /// Only their indices are sorted, and each AABB is read through its index.
        Scattered = "scattered",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridOptions {
    pub layout: GridLayout,
    /// 27 cells as wide as one AABB, or 8 cells of twice that width.
    pub neighbors: u32,
}

impl GridOptions {
    pub const DEFAULT: Self = Self { layout: GridLayout::Coherent, neighbors: 27 };
}

impl Default for GridOptions {
    fn default() -> Self {
        Self::DEFAULT
    }
}
