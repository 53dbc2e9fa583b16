//! The two commonest questions about two primitives, without the general path, which would take longer
//! than they do.

use super::convex;
use crate::math::pose::Pose;
use crate::shape::any::{Core, Primitive, Shape};
use crate::shape::convex::piece::Piece;
use crate::shape::convex::table::Convex;

#[derive(Clone, Copy)]
pub(super) struct PrimitivePair<'a> {
    first: &'a Primitive,
    second: &'a Primitive,
    /// Of the second, in the first one's coordinates.
    pose: &'a Pose,
    /// The sum of their radii.
    reach: f64,
}

impl<'a> PrimitivePair<'a> {
    #[inline(always)]
    pub fn of(a: &'a Shape, b: &'a Shape, pose: &'a Pose) -> Option<Self> {
        let (Core::Convex(first), Core::Convex(second)) = (a.core(), b.core()) else { return None };
        Some(Self { first, second, pose, reach: a.radius() + b.radius() })
    }

    #[inline(always)]
    pub fn in_contact(self) -> bool {
        let of_pieces = || self.with_pieces(|a, b| convex::are_within(a, b, self.reach));
        self.distance_of_centre().map_or_else(of_pieces, |distance| distance <= self.reach)
    }

    #[inline(always)]
    pub fn signed_distance(self) -> f64 {
        self.distance_of_centre().unwrap_or_else(|| self.with_pieces(convex::signed_length))
            - self.reach
    }

    /// If one is a ball, its centre's signed distance from the other's core.
    #[inline(always)]
    fn distance_of_centre(self) -> Option<f64> {
        let (other, centre) = match (&self.first.core, &self.second.core) {
            (Convex::Point(_), Convex::Point(_)) => return Some(self.pose.position.norm()),
            (_, Convex::Point(_)) => (self.first, self.pose.position),
            (Convex::Point(_), _) => {
                (self.second, self.pose.rotation.inverse() * -self.pose.position)
            }
            _ => return None,
        };
        let centre = other.axes.as_ref().map_or(centre, |axes| axes.tr_mul(&centre));
        Some(other.core.project(&centre).distance)
    }

    #[inline(never)]
    fn with_pieces<T>(self, ask: impl FnOnce(&Piece, &Piece) -> T) -> T {
        let Pose { position, rotation } = *self.pose;
        ask(&self.first.own_piece(), &self.second.piece(1.0, &rotation.into(), position))
    }
}
