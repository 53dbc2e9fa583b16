//! The distance from a segment to another convex piece, as a search in one variable.
//!
//! The signed distance from a piece is convex along a line, so the tangents on both sides of its
//! minimum bound it from below. The derivative of its square is nearly linear, and the secant method
//! finds the root in a few steps, where GJK needs dozens against a cylinder.

use super::gjk;
use crate::shape::convex::piece::Piece;
use crate::shape::convex::table::Convex;

const MAX_STEPS: usize = 24;

#[derive(Clone, Copy)]
struct Sample {
    at: f64,
    distance: f64,
    slope: f64,
}

/// The distance if they are apart, and any negative number if they overlap. It is `None` if the first
/// is no segment, or if they come too near touching to tell.
#[inline]
pub(super) fn distance(segment: &Piece, other: &Piece) -> Option<f64> {
    let Convex::Segment(core) = segment.core else { return None };
    let start = other.rotation.tr_mul(&(segment.position - other.position));
    let axis = other.rotation.tr_mul(&segment.axis());
    let sample = |at: f64| {
        let found = other.core.project(&(start + axis * at));
        Sample { at, distance: found.distance, slope: found.normal.dot(&axis) }
    };
    let (mut low, mut high) = (sample(-core.half_length), sample(core.half_length));
    let (mut previous, mut last) = (low, high);
    let tolerance = gjk::TOLERANCE * core.half_length.min(other.size());
    for step in 0..MAX_STEPS {
        let upper = low.distance.min(high.distance);
        if upper <= 0.0 || low.slope >= 0.0 || high.slope <= 0.0 {
            return (upper != 0.0).then_some(upper);
        }
        let to_meeting = (low.distance - high.distance + high.slope * (high.at - low.at))
            / (high.slope - low.slope);
        let lower = low.distance + low.slope * to_meeting;
        if upper - lower <= tolerance {
            return (lower > tolerance).then_some(upper);
        }
        let [before, after] = [previous, last].map(|it| it.distance * it.slope);
        let root = last.at - after * (last.at - previous.at) / (after - before);
        // The secant method alone can creep up from one side.
        let is_useful = low.at < root && root < high.at && lower > 0.0 && step % 4 != 3;
        (previous, last) = (last, sample(if is_useful { root } else { low.at + to_meeting }));
        *if last.slope < 0.0 { &mut low } else { &mut high } = last;
    }
    None
}
