//! What a check finds about a pair of parts.

use std::cmp::Ordering;

use geometry::named::named_enum;

/// Two parts by index, the lesser first.
pub(crate) type PartIndices = [usize; 2];

named_enum! {
    /// How two parts lie, from the best to the worst.
    #[derive(PartialOrd, Ord)]
    #[non_exhaustive]
    pub enum Verdict {
        /// They were in the baseline, and now have nothing to report.
        Clear = "clear",
        /// They are within the clearance.
        Near = "near",
        /// They overlap, or are apart, by no more than the tolerance.
        Touching = "touching",
        /// Their files are too coarse to tell whether they interfere.
        Undecided = "undecided",
        /// They overlap by more than the tolerance.
        Interfering = "interfering",
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub distance: f64,
    /// For two solids, it is measured only on request.
    pub depth: f64,
    /// There are none of these two unless both parts are solids.
    pub thickness: Option<f64>,
    pub overlap_volume: Option<f64>,
    pub point: [f64; 3],
    pub tolerance: f64,
    /// When the verdict first holds, from 0 at this frame to 1 at the next.
    pub time_of_impact: f64,
    /// When the measures were taken, on the same scale.
    pub time: f64,
    /// False if a search ran out of work, so that the verdict may be too severe.
    pub is_resolved: bool,
}

impl Finding {
    /// Orders findings from the least severe to the most.
    pub fn severity(&self, other: &Self) -> Ordering {
        let signed = |it: &Self| it.thickness.unwrap_or(it.depth) - it.distance;
        self.verdict.cmp(&other.verdict).then(signed(self).total_cmp(&signed(other)))
    }

    /// Whether it fails a check that has no baseline.
    pub fn fails(&self, clearance: Option<f64>) -> bool {
        self.verdict >= Verdict::Undecided
            || !self.is_resolved
            || clearance.is_some_and(|it| self.distance <= it)
    }
}
