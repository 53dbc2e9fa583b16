//! Whether two shapes intersect, and which of their triangles do.

use super::contains::is_contained;
use super::context::Context;
use super::convex::gap::DistanceGoal;
use super::distance::pieces::{closest_of_piece_surfaces, closest_of_solids};
use super::pair::MeshPair;
use super::shape_pair::{ShapePair, plain_meshes};
use crate::bvh::buffers::Traverser;
use crate::bvh::front::FrontCache;
use crate::bvh::recording::Recording;
use crate::bvh::two_trees::Order;
use crate::shape::placed::Placed;

const TOUCH: DistanceGoal = DistanceGoal { limit: 0.0, any: true };

/// The spatial relation between two shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relation {
    /// They share no point.
    Apart,
    /// The surfaces cross or touch.
    Crossing,
    /// The surfaces are apart, but a connected component of one shape is within the other's solid.
    Inside,
}

impl Relation {
    /// Its name in results and messages.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Apart => "apart",
            Self::Crossing => "crossing",
            Self::Inside => "inside",
        }
    }
}

/// Whether two shapes are apart, cross, or are one inside the other. It stops at the first contact.
#[inline]
pub fn relation(a: &Placed, b: &Placed, context: &mut Context) -> Relation {
    match plain_meshes(a, b) {
        Some(pair) => mesh_relation(&pair, context),
        None => piece_relation(&ShapePair::new(a, b), context),
    }
}

fn piece_relation(pair: &ShapePair, context: &mut Context) -> Relation {
    if closest_of_piece_surfaces(pair, TOUCH, &mut FrontCache::default(), context).is_some() {
        Relation::Crossing
    } else if pieces_touch(pair, context) {
        Relation::Inside
    } else {
        Relation::Apart
    }
}

#[inline]
fn pieces_touch(pair: &ShapePair, context: &mut Context) -> bool {
    closest_of_solids(pair, TOUCH, &mut FrontCache::default(), context).is_some()
}

/// Whether two shapes share a point.
#[inline]
pub fn in_contact(a: &Placed, b: &Placed, context: &mut Context) -> bool {
    match plain_meshes(a, b) {
        Some(pair) => mesh_relation(&pair, context) != Relation::Apart,
        None => shapes_touch(a, b, context),
    }
}

#[inline(never)]
fn shapes_touch(a: &Placed, b: &Placed, context: &mut Context) -> bool {
    pieces_touch(&ShapePair::new(a, b), context)
}

#[inline]
pub fn mesh_relation(pair: &MeshPair, context: &mut Context) -> Relation {
    let cross = &mut |a, b| pair.faces_intersect(a, b);
    match context.traverser.search(pair, Order::Any, &mut context.counts, cross) {
        Some(true) => Relation::Crossing,
        Some(false) if is_contained(pair, context) => Relation::Inside,
        _ => Relation::Apart,
    }
}

/// Records the tests that [`relation`] makes.
pub fn record_relation(pair: &MeshPair, recording: &Recording) {
    Traverser::default().record(pair, recording);
}

/// Leaves every pair of faces that intersect in `found`, sorted.
pub fn crossing_faces(pair: &MeshPair, context: &mut Context, found: &mut Vec<[u32; 2]>) {
    found.clear();
    context.search(pair, &mut |a, b| {
        found.extend(pair.faces_intersect(a, b).then_some([a, b]));
        false
    });
    found.sort_unstable();
}
