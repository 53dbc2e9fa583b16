//! One frame of a trace, and the interface of anything that yields frames.

use geometry::error::Result;
use geometry::math::aabb::Aabb;

/// The maximum number of AABBs in one frame.
pub(crate) const MAX_AABBS: usize = 10_000_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Frame {
    pub number: u64,
    pub ids: Vec<u64>,
    pub aabbs: Vec<Aabb>,
}

/// Frames, one at a time.
pub(crate) trait Frames {
    /// Returns `None` after the last one.
    fn next(&mut self) -> Result<Option<&Frame>>;

    /// How many frames there are in all, or a guess at it.
    fn expected(&self) -> u64;

    /// The arena, if the source has one.
    fn arena(&self) -> Option<Aabb> {
        None
    }
}
