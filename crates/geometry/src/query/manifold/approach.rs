//! Where two convex pieces that move will meet, or pass each other.
//!
//! A speculative contact acts along its normal. The normal between the closest points of today is
//! wrong for a ball that will hit another off its centre, and would stop a box at the edge of a tile
//! that it will slide over. So the normal is taken where the pieces will be.

use crate::math::Vec3;
use crate::query::convex;
use crate::query::convex::gap::{DistanceGoal, Gap};
use crate::query::shape_pair::ShapePair;
use crate::shape::convex::piece::Piece;

/// Pieces that would overlap by less than this many slops only graze. Each step aims a little deeper.
const GRAZE: f64 = 1.4;
const AIM: f64 = 1.75;
const MAX_STEPS: usize = 16;

/// The motion of a pair's second shape in the coming step, in the first one's coordinates.
#[derive(Clone, Copy)]
pub(super) struct RelativeStep {
    /// How far the second shape's point at the origin moves from the first one's.
    pub translation: Vec3,
    pub rotation: Vec3,
}

impl RelativeStep {
    pub fn at(&self, point: &Vec3) -> Vec3 {
        self.translation + self.rotation.cross(point)
    }
}

/// How far to move `b` for the gap whose normal is to be used, and that gap. It is `None` if today's
/// will do.
///
/// The distance is convex along a translation, so Newton's method never passes the meeting. If it passes
/// the closest approach, the pieces miss, and it bisects.
pub(super) fn advanced(
    pair: &ShapePair,
    [a, b]: [&Piece; 2],
    today: &Gap,
    step: &RelativeStep,
    slop: f64,
) -> Option<(Vec3, Gap)> {
    let motion = step.at(&today.points[1]);
    let (length, depth) = (motion.norm(), AIM * slop);
    // A graze that begins as the step ends must be followed to its middle.
    let end = || {
        let is_round = !(a.core.is_polytope() && b.core.is_polytope());
        let radius = if is_round { pair.smaller_size() } else { 0.0 };
        1.0 + (8.0 * depth * (radius + pair.reach())).sqrt() / length
    };
    let (mut gap, mut early, mut late) = (*today, 0.0, None);
    for _ in 0..MAX_STEPS {
        let (separation, closing) = (gap.distance - pair.reach(), -motion.dot(&gap.normal));
        let is_passing = closing <= 1e-2 * slop + 1e-4 * length;
        if is_passing
            || separation >= closing * f64::max(1.0 - early, 0.0)
            || separation < -GRAZE * slop
        {
            break;
        }
        let time = match (early + (separation + depth) / closing, late) {
            (time, Some(late)) if time >= late => (early + late) / 2.0,
            (time, _) => time.min(end()),
        };
        if time <= early {
            break;
        }
        let moved = Piece { position: b.position + motion * time, ..*b };
        match convex::closest(a, &moved, DistanceGoal::CLOSEST) {
            Some(next) if next.distance > 0.0 && motion.dot(&next.normal) <= 1e-4 * length => {
                (gap, early) = (next, time);
            }
            _ => late = Some(time),
        }
    }
    ((gap.normal - today.normal).norm_squared() > 1e-10).then(|| (motion * early, gap))
}
