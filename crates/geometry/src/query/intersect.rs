//! Whether two shapes intersect, and which of their triangles do.

use super::contains::is_contained;
use super::context::Context;
use super::pair::MeshPair;
use crate::bvh::buffers::Traverser;
use crate::bvh::recording::Recording;
use crate::shape::collider::Placed;

/// The spatial relation between two meshes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relation {
    /// They share no point.
    Apart,
    /// The surfaces cross or touch.
    Crossing,
    /// The surfaces are apart, but a connected component of one mesh is within the other, which is
    /// closed.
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
    mesh_relation(&MeshPair::new(a, b), context)
}

/// Whether two shapes share a point.
#[inline]
pub fn in_contact(a: &Placed, b: &Placed, context: &mut Context) -> bool {
    relation(a, b, context) != Relation::Apart
}

#[inline]
pub fn mesh_relation(pair: &MeshPair, context: &mut Context) -> Relation {
    match context.search(pair, &mut |a, b| pair.faces_intersect(a, b)) {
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
