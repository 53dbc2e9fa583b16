//! The distance and the penetration of two convex pieces, on which every query about an exact shape
//! or a point cloud rests.
//!
//! | Pair | Apart | Overlapping |
//! |---|---|---|
//! | A point or a half-space, and any core | closed form | closed form |
//! | Two polytopes | GJK, which ends exactly | the separating axis test |
//! | A cylinder, and another core | GJK | EPA |

pub(crate) mod epa;
pub mod gap;
mod gjk;
mod separating_axes;

use crate::shape::convex::contract::Projection;
use crate::shape::convex::piece::Piece;
use crate::shape::convex::table::Convex;
use gap::{DistanceGoal, Gap};

/// The closest points, if they are within the goal's limit. Pieces that overlap are at distance 0, and
/// both points are one that they share.
#[inline]
pub(crate) fn closest(a: &Piece, b: &Piece, goal: DistanceGoal) -> Option<Gap> {
    let clamped = |gap: Gap| match gap.distance > 0.0 {
        true => gap,
        false => Gap { distance: 0.0, points: [gap.points[1]; 2], ..gap },
    };
    let found =
        closed_form(a, b).map(clamped).or_else(|| Some(clamped(closed_form(b, a)?).reversed()));
    found.or_else(|| gjk::closest(a, b, goal)).filter(|gap| gap.distance <= goal.limit)
}

/// The signed distance and its normal. The points of an overlap are left to [`with_witnesses`].
#[inline]
pub(crate) fn signed_distance(a: &Piece, b: &Piece) -> Gap {
    closed_form(a, b).or_else(|| Some(closed_form(b, a)?.reversed())).unwrap_or_else(|| {
        let apart = gjk::closest(a, b, DistanceGoal::CLOSEST).filter(|gap| gap.distance > 0.0);
        apart.unwrap_or_else(|| separating_axes::penetration(a, b))
    })
}

/// Completes a signed distance with the points that meet when the pieces are just separated.
pub(crate) fn with_witnesses(a: &Piece, b: &Piece, gap: Gap) -> Gap {
    if gap.points[0].x.is_finite() || !gap.distance.is_finite() {
        return gap;
    }
    let clearance = 1e-6 * a.size().min(b.size());
    let moved = Piece { position: b.position + gap.normal * (clearance - gap.distance), ..*b };
    let on_a = closest(a, &moved, DistanceGoal::CLOSEST).map_or(a.position, |it| it.points[0]);
    Gap { points: [on_a, on_a + gap.normal * gap.distance], ..gap }
}

/// If they overlap, the second point is in both pieces.
#[inline(always)]
fn closed_form(a: &Piece, b: &Piece) -> Option<Gap> {
    let deepest = match (&a.core, &b.core) {
        (Convex::HalfSpace(_), Convex::HalfSpace(_)) => return Some(half_spaces(a, b)),
        (Convex::HalfSpace(_), _) => b.support(&-a.axis()),
        (_, Convex::Point(_)) => b.position,
        _ => return None,
    };
    let Projection { distance, normal } = a.project(&deepest);
    Some(Gap { distance, normal, points: [deepest - normal * distance, deepest] })
}

/// Unless they face each other, they overlap without limit.
fn half_spaces(a: &Piece, b: &Piece) -> Gap {
    let (normal, sum) = (a.axis(), a.axis() + b.axis());
    let height = b.project(&a.position).distance;
    if sum.norm() <= 8.0 * f64::EPSILON {
        return Gap {
            distance: height,
            normal,
            points: [a.position, a.position + normal * height],
        };
    }
    let shared = a.position - sum * (2.0 * height.max(0.0) / sum.norm_squared());
    Gap { distance: f64::NEG_INFINITY, normal, points: [shared; 2] }
}
