//! The `mesh` narrow phase. f32 SIMD culling finds the few triangle pairs that may intersect, and
//! the exact test decides on those. Each cull has a margin for its own rounding error, so there are
//! no false negatives.

pub(super) mod clusters;
mod descent;
mod distance;
mod filter;
mod flight;
mod lens;
mod linear;
mod memory;
mod point;
mod prism;
mod proximity;
mod regions;
mod small;
mod small_distance;
mod sweep;
#[cfg(test)]
mod tests;
mod ties;
mod view;

use super::closest::ClosestPoints;
use super::continuous::Course;
use super::manifold::ManifoldScratch;
use super::pair::MeshPair;
use super::surfaces::Surfaces;
use super::traversal::{Recording, Stage, Unwatched, Watcher};
use super::{Relation, TestCounts};
use crate::base::Vec3;
use crate::base::simd::{self, *};
use crate::collision::mesh::Mesh;
use crate::collision::mesh::ray::RayCull;
pub(crate) use distance::Goal;
use lens::Lens;
pub(crate) use memory::Memory;
pub(super) use prism::Prism;
pub(super) use proximity::{FeaturePair, Nearness};
use regions::HalfSpace;
pub(super) use small::Unequal;
use view::{Overlap, Views};

/// Called with a face of each mesh that may intersect. Returns whether to stop the search.
type Visit<'a> = &'a mut dyn FnMut(u32, u32) -> bool;

/// The buffers that queries work in. Each is allocated when it is first needed.
pub(crate) struct Scratch {
    level: Level,
    lens: Option<Box<Lens>>,
    pairs: descent::Stack,
    bounded_pairs: Vec<(f32, [u32; 2])>,
    pending: Vec<memory::Pending>,
    flights: Vec<flight::Pending>,
    ties: ties::Ties,
    stack: Vec<u32>,
    vertices: Vec<u32>,
    bounded: Vec<(f32, u32)>,
    /// For a search that runs within another.
    inner_bounded: Vec<(f32, u32)>,
    /// A winding number per vertex, all zero between queries.
    pub(super) windings: Vec<i32>,
    pub(super) manifold: Option<Box<ManifoldScratch>>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::at_level(simd::level())
    }
}

impl Scratch {
    pub fn at_level(level: Level) -> Self {
        let (pairs, bounded_pairs, pending, ties, stack, vertices, bounded, windings) =
            Default::default();
        Self {
            level,
            lens: None,
            manifold: None,
            flights: Vec::new(),
            inner_bounded: Vec::new(),
            pairs,
            bounded_pairs,
            pending,
            ties,
            stack,
            vertices,
            bounded,
            windings,
        }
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

    /// The surfaces' closest points if they are within the goal's limit. `memory` must be of the same
    /// two meshes.
    pub fn nearest(
        &mut self,
        pair: &MeshPair,
        goal: Goal,
        memory: &mut Memory,
        counts: &mut TestCounts,
    ) -> Option<ClosestPoints> {
        let views = Views::at_any_distance(pair);
        let is_near = memory.advance(pair, &views);
        // Meshes that cross are found out far sooner by this search, which costs little if they do not.
        if !is_near {
            self.search(pair, counts, &mut |a, b| {
                memory.faces = pair.faces_intersect(a, b).then_some([a, b]);
                memory.faces.is_some()
            });
        }
        if let Some(found) = Unequal::of(pair)
            .and_then(|unequal| self.nearest_to_small(unequal, goal, memory, counts))
        {
            return found;
        }
        let buffers = (&mut self.pending, &mut self.ties);
        dispatch!(self.level, simd => distance::search(simd, (pair, &views), goal, (memory, is_near), buffers, counts))
    }

    /// Like `nearest`, but a mesh inside the other shares a point with it.
    pub fn nearest_of_solids(
        &mut self,
        pair: &MeshPair,
        limit: f64,
        memory: &mut Memory,
        counts: &mut TestCounts,
    ) -> Option<ClosestPoints> {
        match self.nearest(pair, Goal { limit, any: false }, memory, counts) {
            Some([a, b]) if a == b => Some([a, b]),
            apart => {
                self.contained_vertex(&Surfaces::exact(pair)).map(|point| [point; 2]).or(apart)
            }
        }
    }

    /// Visits the pairs of faces that may intersect, and returns whether `visit` stopped it.
    /// Returns `None` if a plane separates the meshes.
    pub(super) fn search(
        &mut self,
        pair: &MeshPair,
        counts: &mut TestCounts,
        visit: Visit,
    ) -> Option<bool> {
        dispatch!(self.level, simd => self.search_with(simd, pair, counts, visit, Unwatched))
    }

    /// Records the search that [`relation`](Self::relation) makes.
    pub(super) fn record(&mut self, pair: &MeshPair, recording: &Recording) {
        let (counts, visit) = (&mut TestCounts::default(), &mut |a, b| {
            let is_hit = pair.faces_intersect(a, b);
            recording.see(|| Stage::of_triangles([a, b], is_hit));
            is_hit
        });
        if dispatch!(self.level, simd => self.search_with(simd, pair, counts, visit, recording))
            .is_none()
        {
            recording.see(|| Stage {
                what: "a plane between the two centres separates them",
                ..Stage::default()
            });
        }
    }

    #[inline(always)]
    fn search_with<S: Simd>(
        &mut self,
        simd: S,
        pair: &MeshPair,
        counts: &mut TestCounts,
        visit: Visit,
        watcher: impl Watcher,
    ) -> Option<bool> {
        counts.volumes += 1;
        let views = Views::of(pair)?;
        let overlap = views.overlap(pair);
        if matches!(overlap, Overlap::None) {
            return None;
        } else if let Some(nearby) = Unequal::of(pair).and_then(|it| self.nearby(it, |_| true)) {
            return Some(self.search_nearby(&nearby, (counts, watcher), visit));
        }
        let shallow = match &overlap {
            Overlap::Shallow(caps) if pair.a.is_round && pair.b.is_round => self
                .lens
                .get_or_insert_default()
                .search(simd, pair, &views, caps, (counts, watcher), visit),
            _ => None,
        };
        if shallow.is_some() {
            return shallow;
        }
        Some(descent::search(
            simd,
            pair,
            &views,
            &mut self.pairs,
            (counts, watcher),
            |_| false,
            visit,
        ))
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
        dispatch!(self.level, simd => descent::search(simd, &pair, &views, &mut self.pairs, (counts, Unwatched), skips, ordered));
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

    /// The same for any rigid motion, within a span of time in which neither turns much.
    pub(super) fn faces_on_course(
        &mut self,
        course: &Course,
        span: [f64; 2],
        counts: &mut TestCounts,
        visit: linear::Visit,
    ) {
        let buffers = (&mut self.flights, &mut **self.lens.get_or_insert_default());
        dispatch!(self.level, simd => flight::search(simd, course, span, buffers, counts, visit));
    }

    /// Visits the pairs of features that may be in contact, in any order.
    pub(super) fn features_near(
        &mut self,
        pair: &MeshPair,
        near: Nearness,
        counts: &mut TestCounts,
        visit: &mut dyn FnMut(FeaturePair),
    ) {
        dispatch!(self.level, simd => proximity::search(simd, pair, near, &mut self.pairs, counts, visit));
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
