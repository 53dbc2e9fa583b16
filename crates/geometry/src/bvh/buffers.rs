//! The scratch buffers of the traversals, and the instruction set that runs them.

use super::descent::Stack;
use super::lens::Lens;
use super::slot::TimedPair;
use crate::math::simd::{self, Level};

/// Runs traversals. Each of its buffers is allocated when it is first needed.
pub(crate) struct Traverser {
    pub level: Level,
    pub lens: Option<Box<Lens>>,
    pub pairs: Stack,
    pub timed_pairs: Vec<TimedPair>,
    pub stack: Vec<u32>,
    pub bounded: Vec<(f32, u32)>,
    pub vertices: Vec<u32>,
}

impl Traverser {
    pub fn at_level(level: Level) -> Self {
        Self {
            level,
            lens: None,
            pairs: Stack::default(),
            timed_pairs: Vec::new(),
            stack: Vec::new(),
            bounded: Vec::new(),
            vertices: Vec::new(),
        }
    }
}

impl Default for Traverser {
    fn default() -> Self {
        Self::at_level(simd::level())
    }
}
