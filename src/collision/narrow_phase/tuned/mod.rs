//! The `mesh` narrow phase. f32 SIMD culling finds the few triangle pairs that may intersect, and
//! the exact test decides on those. Each cull has a margin for its own rounding error, so there are
//! no false negatives.

mod descent;
mod distance;
mod filter;
mod lens;
mod regions;
mod view;

use super::closest::{self, ClosestPoints};
use super::containment::{contained_vertex, ray_crossing};
use super::pair::MeshPair;
use super::{Relation, TestCounts};
use crate::base::Vec3;
use crate::base::simd::{self, *};
use crate::collision::mesh::Mesh;
use lens::Lens;
use regions::{HalfSpace, Ray};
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
}

impl Default for Scratch {
    fn default() -> Self {
        Self::at_level(simd::level())
    }
}

impl Scratch {
    pub fn at_level(level: Level) -> Self {
        let (pairs, bounded_pairs, stack, vertices) = Default::default();
        Self { level, lens: None, pairs, bounded_pairs, stack, vertices }
    }

    #[inline]
    pub fn relation(&mut self, pair: &MeshPair, counts: &mut TestCounts) -> Relation {
        match self.search(pair, counts, &mut |a, b| pair.faces_intersect(a, b)) {
            Some(true) => Relation::Crossing,
            Some(false) if self.is_contained(pair) => Relation::Inside,
            _ => Relation::Apart,
        }
    }

    /// Whether one mesh holds a component of the other, given that their surfaces do not meet.
    #[inline]
    pub fn is_contained(&mut self, pair: &MeshPair) -> bool {
        contained_vertex(pair, |mesh, point| self.winding(mesh, point)).is_some()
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
        let shared = self.crossing_point(pair, counts).or_else(|may_nest| {
            may_nest
                .then(|| contained_vertex(pair, |mesh, point| self.winding(mesh, point)))
                .flatten()
                .ok_or(())
        });
        shared
            .ok()
            .map(|point| [point; 2])
            .or_else(|| self.nearest_apart(pair, limit, false, counts))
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
        Ok(closest::crossing_segment(&a, &b).unwrap_or_else(|| closest::of_triangles(&a, &b))[0])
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
    fn search(&mut self, pair: &MeshPair, counts: &mut TestCounts, visit: Visit) -> Option<bool> {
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
        Some(descent::search(simd, pair, &views, &mut self.pairs, counts, visit))
    }

    #[inline(always)]
    fn winding(&mut self, mesh: &Mesh, point: &Vec3) -> i32 {
        let Some(ray) = Ray::from_within(mesh, point) else { return 0 };
        let mut winding = 0;
        dispatch!(self.level, simd => mesh.tree.faces_in(simd, &ray, &mut self.stack, |face| {
            winding += ray_crossing(point, &mesh.triangle(face));
        }));
        winding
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
