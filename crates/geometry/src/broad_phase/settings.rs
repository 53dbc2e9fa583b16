//! The options of the built-in broad phases.

use super::grid::GridOptions;
use crate::math::aabb::Aabb;

#[derive(Clone, Copy, Debug)]
pub struct BroadPhaseOptions {
    /// The arena. Without one, the octree divides the bounds of each frame's AABBs.
    pub arena: Option<Aabb>,
    pub octree_depth: u32,
    pub grid: GridOptions,
}

impl BroadPhaseOptions {
    /// For a library call, which has no arena: the octree goes as deep as the AABBs need.
    pub const DEEP: Self = Self { arena: None, octree_depth: 20, grid: GridOptions::DEFAULT };
}

impl Default for BroadPhaseOptions {
    fn default() -> Self {
        Self { arena: None, octree_depth: 1, grid: GridOptions::default() }
    }
}
