//! The distance and the penetration of two convex pieces, on which every query about an exact shape
//! or a point cloud rests.
//!
//! | Pair | Apart | Overlapping |
//! |---|---|---|
//! | A point or a half-space, and any core | closed form | closed form |
//! | Two segments | closed form | the separating axis test |
//! | A polytope, and another or a cylinder | GJK | the separating axis test |
//! | Any other | GJK | EPA |

mod along_segment;
mod cylinder_axes;
pub(crate) mod epa;
pub mod gap;
pub(crate) mod gjk;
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

/// Whether [`closest`] would find them within a distance.
#[inline(always)]
pub(crate) fn are_within(a: &Piece, b: &Piece, limit: f64) -> bool {
    match closed_distance(a, b) {
        Some(distance) => distance <= limit,
        None => gjk::closest(a, b, DistanceGoal { limit, any: true })
            .is_some_and(|it| it.distance <= limit),
    }
}

/// That of [`signed_distance`], which is quicker to find alone.
#[inline(always)]
pub(crate) fn signed_length(a: &Piece, b: &Piece) -> f64 {
    closed_distance(a, b).unwrap_or_else(|| {
        match along_segment::distance(a, b).or_else(|| along_segment::distance(b, a)) {
            Some(distance) if distance > 0.0 => distance,
            Some(_) => separating_axes::penetration(a, b).distance,
            None => signed_distance(a, b).distance,
        }
    })
}

#[inline(always)]
fn closed_distance(a: &Piece, b: &Piece) -> Option<f64> {
    match closed_form(a, b) {
        Some(gap) => Some(gap.distance),
        None => Some(closed_form(b, a)?.distance),
    }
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
        (Convex::Segment(first), Convex::Segment(second)) => {
            return segments([a, b], [first.half_length, second.half_length]);
        }
        _ => return None,
    };
    let Projection { distance, normal } = a.project(&deepest);
    Some(Gap { distance, normal, points: [deepest - normal * distance, deepest] })
}

/// Segments that all but cross have no reliable normal here.
#[inline(always)]
fn segments([a, b]: [&Piece; 2], [first, second]: [f64; 2]) -> Option<Gap> {
    let (u, v, between) = (a.axis(), b.axis(), b.position - a.position);
    let (across, cosine) = (u.cross(&v), u.dot(&v));
    let within = |length: f64, half: f64| length.max(-half).min(half);
    let on_lines = between.cross(&v).dot(&across) / across.norm_squared().max(f64::MIN_POSITIVE);
    let on_b = within(within(on_lines, first) * cosine - between.dot(&v), second);
    let on_a = within(on_b * cosine + between.dot(&u), first);
    let gap = between + v * on_b - u * on_a;
    let distance = gap.norm();
    let points = [a.position + u * on_a, b.position + v * on_b];
    (distance > 1e-6 * (first + second)).then_some(Gap { distance, normal: gap / distance, points })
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
