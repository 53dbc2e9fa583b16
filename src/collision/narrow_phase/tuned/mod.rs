//! The `mesh` narrow phase. f32 SIMD culling finds the few triangle pairs that may intersect, and
//! the exact test decides on those. Each cull has a margin for its own rounding error, so there are
//! no false negatives.

mod descent;
mod distance;
mod filter;
mod lens;
mod point;
mod regions;
mod sweep;
mod view;

use super::closest::{self, ClosestPoints};
use super::pair::MeshPair;
use super::surfaces::Surfaces;
use super::{Relation, TestCounts};
use crate::base::Vec3;
use crate::base::simd::{self, *};
use crate::collision::mesh::Mesh;
use crate::collision::mesh::ray::RayCull;
use lens::Lens;
use regions::HalfSpace;
use view::{Overlap, Views};

/// Called with a face of each mesh that may intersect. Returns whether to stop the search.
type Visit<'a> = &'a mut dyn FnMut(u32, u32) -> bool;

/// The buffers that queries work in. Each is allocated when it is first needed.
pub(crate) struct Scratch {
    level: Level,
    lens: Option<Box<Lens>>,
    pairs: Vec<[u32; 2]>,
    bounded_pairs: Vec<(f32, [u32; 2])>,
    stack: Vec<u32>,
    vertices: Vec<u32>,
    bounded: Vec<(f32, u32)>,
    /// A winding number per vertex, all zero between queries.
    pub(super) windings: Vec<i32>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::at_level(simd::level())
    }
}

impl Scratch {
    pub fn at_level(level: Level) -> Self {
        let (pairs, bounded_pairs, stack, vertices, bounded, windings) = Default::default();
        Self { level, lens: None, pairs, bounded_pairs, stack, vertices, bounded, windings }
    }

    #[inline]
    pub fn relation(&mut self, pair: &MeshPair, counts: &mut TestCounts) -> Relation {
        match self.search(pair, counts, &mut |a, b| pair.faces_intersect(a, b)) {
            Some(true) => Relation::Crossing,
            Some(false) if self.is_contained(pair) => Relation::Inside,
            _ => Relation::Apart,
        }
    }

    /// Leaves every pair of faces that intersect in `found`, sorted.
    pub fn crossing_faces(
        &mut self,
        pair: &MeshPair,
        counts: &mut TestCounts,
        found: &mut Vec<[u32; 2]>,
    ) {
        found.clear();
        self.search(pair, counts, &mut |a, b| {
            found.extend(pair.faces_intersect(a, b).then_some([a, b]));
            false
        });
        found.sort_unstable();
    }

    /// The surfaces' closest points if they are within `limit`, or with `any`, some points that
    /// are.
    pub fn nearest(
        &mut self,
        pair: &MeshPair,
        limit: f64,
        any: bool,
        counts: &mut TestCounts,
    ) -> Option<ClosestPoints> {
        match self.crossing_point(pair, counts) {
            Ok(point) => Some([point; 2]),
            Err(_) => self.nearest_apart(pair, limit, any, counts),
        }
    }

    /// Like `nearest`, but a mesh inside the other shares a point with it.
    pub fn nearest_of_solids(
        &mut self,
        pair: &MeshPair,
        limit: f64,
        counts: &mut TestCounts,
    ) -> Option<ClosestPoints> {
        let shared = match self.crossing_point(pair, counts) {
            Ok(point) => Some(point),
            Err(true) => self.contained_vertex(&Surfaces::exact(pair)),
            Err(false) => None,
        };
        shared.map(|point| [point; 2]).or_else(|| self.nearest_apart(pair, limit, false, counts))
    }

    /// A point of both surfaces, or else whether one mesh may still be inside the other.
    fn crossing_point(&mut self, pair: &MeshPair, counts: &mut TestCounts) -> Result<Vec3, bool> {
        let mut crossing = None;
        let searched = self.search(pair, counts, &mut |a, b| {
            crossing =
                pair.faces_intersect(a, b).then(|| (pair.a.triangle(a), pair.triangle_of_b(b)));
            crossing.is_some()
        });
        let (a, b) = crossing.ok_or(searched.is_some())?;
        Ok(closest::shared_point(&a, &b))
    }

    fn nearest_apart(
        &mut self,
        pair: &MeshPair,
        limit: f64,
        any: bool,
        counts: &mut TestCounts,
    ) -> Option<ClosestPoints> {
        let stack = &mut self.bounded_pairs;
        dispatch!(self.level, simd => distance::search(simd, pair, limit, any, stack, counts))
    }

    /// Visits the pairs of faces that may intersect, and returns whether `visit` stopped it.
    /// Returns `None` if a plane separates the meshes.
    pub(super) fn search(
        &mut self,
        pair: &MeshPair,
        counts: &mut TestCounts,
        visit: Visit,
    ) -> Option<bool> {
        dispatch!(self.level, simd => self.search_with(simd, pair, counts, visit))
    }

    #[inline(always)]
    fn search_with<S: Simd>(
        &mut self,
        simd: S,
        pair: &MeshPair,
        counts: &mut TestCounts,
        visit: Visit,
    ) -> Option<bool> {
        counts.volumes += 1;
        let views = Views::of(pair)?;
        let shallow = match views.overlap(pair) {
            Overlap::None => return None,
            Overlap::Shallow(caps) => {
                self.lens.get_or_insert_default().search(simd, pair, &views, &caps, counts, visit)
            }
            Overlap::Deep => None,
        };
        if shallow.is_some() {
            return shallow;
        }
        Some(descent::search(simd, pair, &views, &mut self.pairs, counts, |_| false, visit))
    }

    /// Visits the faces that a ray may meet.
    pub(super) fn faces_along(&mut self, mesh: &Mesh, ray: &RayCull, visit: impl FnMut(u32)) {
        dispatch!(self.level, simd => mesh.tree.faces_in(simd, ray, &mut self.stack, visit));
    }

    /// Visits the pairs of faces of one mesh that may intersect, the lower first, except below the
    /// pairs of slots that `skips` accepts.
    pub(super) fn search_within(
        &mut self,
        mesh: &Mesh,
        skips: impl Fn([u32; 2]) -> bool,
        visit: Visit,
    ) {
        let (rotation, shift) = (nalgebra::Matrix3::identity(), Vec3::zeros());
        let pair = MeshPair { a: mesh, b: mesh, scale: 1.0, rotation, shift };
        let (views, counts) = (Views::at_any_distance(&pair), &mut TestCounts::default());
        let ordered = &mut |a, b| a < b && visit(a, b);
        dispatch!(self.level, simd => descent::search(simd, &pair, &views, &mut self.pairs, counts, skips, ordered));
    }

    /// Visits the pairs of faces that may meet as `b` is translated by `motion`, roughly the earliest
    /// first. `visit` returns the fraction of the motion that is still of interest.
    pub(super) fn sweep(
        &mut self,
        pair: &MeshPair,
        motion: &Vec3,
        counts: &mut TestCounts,
        visit: &mut dyn FnMut([u32; 2]) -> f64,
    ) {
        let stack = &mut self.bounded_pairs;
        dispatch!(self.level, simd => sweep::search(simd, pair, motion, stack, counts, visit));
    }

    /// The indices, ascending, of the vertices that lie at least `limit` along a unit direction.
    pub fn vertices_past(&mut self, mesh: &Mesh, direction: &Vec3, limit: f64) -> &[u32] {
        self.vertices.clear();
        if let Some(beyond) = HalfSpace::clipped_to(mesh, direction, limit) {
            dispatch!(self.level, simd => mesh.tree.faces_in(simd, &beyond, &mut self.stack, |face| {
                let corners = mesh.faces[face as usize].into_iter();
                self.vertices.extend(corners.filter(|&corner| mesh.vertices[corner as usize].dot(direction) >= limit));
            }));
        }
        self.vertices.sort_unstable();
        self.vertices.dedup();
        &self.vertices
    }
}
