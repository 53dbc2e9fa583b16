//! A short translation that separates two shapes, and their signed distance.

mod configuration_space;
mod hulls;
pub(crate) mod meshes;
pub(crate) mod pieces;
mod touching;

use super::context::Context;
use super::convex;
use super::convex::gap::Gap;
use super::distance::distance;
use super::intersect::in_contact;
use super::shape_pair::{Cores, ShapePair, plain_meshes};
use crate::bvh::front::FrontCache;
use crate::error::{Error, Result};
use crate::shape::placed::Placed;
use hulls::HullAnswer;

/// How far the second of two shapes must move to be clear of the first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Penetration {
    /// A translation of the second shape, after which the two at most touch.
    pub separation: [f64; 3],
    /// Its length: 0 if they are apart, or only touch.
    pub depth: f64,
    /// A witness point on each shape, as they stand, unless the depth is 0. The translation takes the
    /// second point to the first.
    pub points: Option<[[f64; 3]; 2]>,
}

impl Penetration {
    /// It fails if no translation separates the shapes.
    pub(crate) fn finite(self) -> Result<Self> {
        check_finite(self.depth).map(|_| self)
    }
}

#[inline]
pub(crate) fn check_finite(depth: f64) -> Result<f64> {
    match depth.is_finite() {
        true => Ok(depth),
        false => Err(unbounded_overlap(
            "no translation separates two half-spaces that do not face each other",
        )),
    }
}

pub(crate) fn unbounded_overlap(cause: &str) -> Error {
    Error::new(cause)
        .with_help("use a box for one of them; in a world, make both static or ignore the pair")
}

/// A translation of `b`, in world axes, after which the shapes at most touch.
pub fn penetration(a: &Placed, b: &Placed, context: &mut Context) -> Penetration {
    let pair = ShapePair::new(a, b);
    let found = overlap([a, b], &pair, hulls::overlap([a, b], &pair, context), context);
    let Some(gap) = found else {
        return Penetration { separation: [0.0; 3], depth: 0.0, points: None };
    };
    let depth = -gap.distance * pair.frame.scale;
    let separation = (pair.normal_in_world(&gap.normal) * depth).into();
    Penetration {
        separation,
        depth,
        points: Some(pair.points_in_world(gap.points).map(Into::into)),
    }
}

fn overlap(
    [a, b]: [&Placed; 2],
    pair: &ShapePair,
    of_hulls: HullAnswer,
    context: &mut Context,
) -> Option<Gap> {
    match (of_hulls, plain_meshes(a, b)) {
        (HullAnswer::Final(gap), _) => Some(gap),
        (HullAnswer::Start(offset), Some(it)) => meshes::overlap(&it, Some(offset), context),
        (HullAnswer::Start(offset), None) => pieces::search(pair, Some(offset), context),
        (HullAnswer::None, Some(it)) => meshes::overlap(&it, None, context),
        (HullAnswer::None, None) => pieces::overlap(pair, true, context),
    }
}

/// The distance when they are apart, and otherwise minus the penetration depth.
#[inline]
pub fn signed_distance(
    a: &Placed,
    b: &Placed,
    cache: &mut FrontCache,
    context: &mut Context,
) -> f64 {
    let pair = ShapePair::new(a, b);
    if let Cores::Convex([first, second]) = &pair.cores {
        return (convex::signed_length(first, second) - pair.reach()) * pair.frame.scale;
    }
    let of_hulls = hulls::overlap([a, b], &pair, context);
    match !matches!(of_hulls, HullAnswer::None) || in_contact(a, b, context) {
        true => overlap([a, b], &pair, of_hulls, context)
            .map_or(0.0, |it| it.distance * pair.frame.scale),
        false => {
            distance(a, b, f64::INFINITY, cache, context).map_or(f64::INFINITY, |it| it.distance)
        }
    }
}
