//! A broad phase as a library call: AABBs in, overlapping pairs out.

use std::sync::{Mutex, PoisonError};

use super::algorithm::{BroadPhase, run};
use super::kind::BroadPhaseKind;
use super::pairs::{Keep, Pair, Stop, sort_pairs};
use super::settings::BroadPhaseOptions;
use crate::error::{Error, Result};
use crate::math::aabb::Aabb;

/// Runs a broad phase on slices of AABBs. Keep it from frame to frame, since some broad phases
/// reuse their work when AABB `i` is the same object each time.
///
/// ```
/// use collision_lab_geometry::{Aabb, BroadPhaseKind, PairFinder};
///
/// let aabbs = [0.0, 5.0, 0.5].map(|x| Aabb::new([x, 0.0, 0.0], [x + 1.0, 1.0, 1.0]));
/// let mut finder = PairFinder::new(BroadPhaseKind::Auto);
/// assert_eq!(finder.find(&aabbs)?, [[0, 2]]);
/// # Ok::<(), collision_lab_geometry::Error>(())
/// ```
pub struct PairFinder {
    /// Never locked: the mutex only makes the finder `Sync`, which a broad phase need not be.
    phase: Mutex<Box<dyn BroadPhase + Send>>,
    #[doc(hidden)]
    pub pairs: Vec<Pair>,
    #[doc(hidden)]
    pub keep: Keep,
    clamped: Vec<Aabb>,
}

impl PairFinder {
    /// With a built-in broad phase. The octree may go to any depth.
    pub fn new(kind: BroadPhaseKind) -> Self {
        Self::of(kind.build(&BroadPhaseOptions::DEEP))
    }

    /// With a broad phase of your own.
    pub fn custom(phase: impl BroadPhase + Send + 'static) -> Self {
        Self::of(Box::new(phase))
    }

    #[doc(hidden)]
    pub fn of(phase: Box<dyn BroadPhase + Send>) -> Self {
        Self {
            phase: phase.into(),
            pairs: Vec::new(),
            keep: Keep::Overlapping,
            clamped: Vec::new(),
        }
    }

    /// The indices of the pairs that overlap or touch, each once, sorted, the lower index first.
    ///
    /// A face may be infinite. It fails on a NaN, on an inverted AABB, and past 50,000,000 pairs.
    pub fn find(&mut self, aabbs: &[Aabb]) -> Result<&[[u32; 2]]> {
        self.find_unsorted(aabbs)?;
        self.sort();
        Ok(&self.pairs)
    }

    /// Like [`find`](Self::find), and faster: the pairs, and the two indices of each, are in any
    /// order. A pair is repeated only if a custom broad phase repeats it.
    pub fn find_unsorted(&mut self, aabbs: &[Aabb]) -> Result<&[[u32; 2]]> {
        if aabbs.iter().fold(true, |all, aabb| all & aabb.is_ordinary()) {
            self.run(aabbs)?;
        } else {
            let mut clamped = std::mem::take(&mut self.clamped);
            clamped.clear();
            for (index, aabb) in aabbs.iter().enumerate() {
                let invalid = |cause| Error::at(format_args!("AABB {index}"), cause);
                clamped.push(aabb.checked().map_err(invalid)?);
            }
            self.run(&clamped)?;
            self.clamped = clamped;
        }
        Ok(&self.pairs)
    }

    /// Fills `pairs` from AABBs that are known to be valid, and counts the candidates.
    #[doc(hidden)]
    pub fn run(&mut self, aabbs: &[Aabb]) -> Result<u64> {
        let phase = self.phase.get_mut().unwrap_or_else(PoisonError::into_inner);
        run(phase.as_mut(), aabbs, self.keep, Stop::NEVER, &mut self.pairs)
    }

    /// Like `run`, but into the caller's list.
    pub(crate) fn run_into(
        &mut self,
        aabbs: &[Aabb],
        keep: Keep,
        out: &mut Vec<Pair>,
    ) -> Result<u64> {
        let phase = self.phase.get_mut().unwrap_or_else(PoisonError::into_inner);
        run(phase.as_mut(), aabbs, keep, Stop::NEVER, out)
    }

    #[doc(hidden)]
    pub fn sort(&mut self) {
        self.pairs.iter_mut().for_each(|[a, b]| (*a, *b) = (*a.min(b), *a.max(b)));
        sort_pairs(&mut self.pairs);
        self.pairs.dedup();
    }
}

impl std::fmt::Debug for PairFinder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PairFinder").field("pairs", &self.pairs.len()).finish_non_exhaustive()
    }
}
