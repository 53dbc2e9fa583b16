//! What a check is asked for, and what it reports about a pair of parts.

use std::cmp::Ordering;

/// Two parts by index, the lesser first.
pub(crate) type PartIndices = [usize; 2];

#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    pub clearance: Option<f64>,
    /// By default, the sum of the two parts' rounding.
    pub tolerance: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Near,
    Touching,
    Interfering,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub distance: f64,
    pub depth: f64,
    pub overlap_volume: Option<f64>,
    pub point: [f64; 3],
    pub tolerance: f64,
    /// When the verdict first holds, from 0 at this frame to 1 at the next.
    pub time_of_impact: f64,
    /// When the distance, depth and volume were measured, on the same scale.
    pub time: f64,
    /// False if a search ran out of work, so that the verdict may be too severe.
    pub is_resolved: bool,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["near", "touching", "interfering"][self as usize]
    }
}

impl Finding {
    /// Orders findings from the least severe to the most.
    pub fn severity(&self, other: &Self) -> Ordering {
        let signed = |it: &Self| it.depth - it.distance;
        self.verdict.cmp(&other.verdict).then(signed(self).total_cmp(&signed(other)))
    }
}
