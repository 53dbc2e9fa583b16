//! The `mesh` narrow phase. f32 SIMD culling finds the few triangle pairs that may meet, and the
//! exact test decides on those. Each cull leaves room for its own rounding, so none loses a pair.

mod descent;
mod distance;
mod filter;
mod lens;
mod regions;
mod view;

use std::cell::RefCell;

use super::closest::{self, Nearest};
use super::containment::{nested, ray_crossing};
use super::pair::MeshPair;
use super::{Relation, TestCounts};
use crate::mesh::{Mesh, Point};
use crate::simd::{self, *};
use lens::Lens;
use regions::{HalfSpace, Ray};
use view::{Overlap, Views};

/// Hears of a face of each mesh that may meet, and answers whether to stop looking.
type Visit<'a> = &'a mut dyn FnMut(u32, u32) -> bool;

/// One thread's scratch space for queries.
pub(crate) struct Tuned {
    level: Level,
    lens: Box<Lens>,
    pairs: Vec<[u32; 2]>,
    bounded_pairs: Vec<(f32, [u32; 2])>,
    stack: Vec<u32>,
    vertices: Vec<u32>,
}

impl Tuned {
    /// Lends this thread's scratch space.
    #[inline]
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static SCRATCH: RefCell<Tuned> = RefCell::new(Tuned::at_level(simd::level())));
        SCRATCH.with_borrow_mut(work)
    }

    pub fn at_level(level: Level) -> Self {
        let (pairs, stack) = (Vec::with_capacity(256), Vec::with_capacity(64));
        Self {
            level,
            lens: Box::default(),
            pairs,
            bounded_pairs: Vec::new(),
            stack,
            vertices: Vec::new(),
        }
    }

    #[inline]
    pub fn relation(&mut self, pair: &MeshPair, counts: &mut TestCounts) -> Relation {
        match self.search(pair, counts, &mut |a, b| pair.faces_meet(a, b)) {
            Some(true) => Relation::Crossing,
            Some(false) if nested(pair, |mesh, point| self.winding(mesh, point)) => {
                Relation::Inside
            }
            _ => Relation::Apart,
        }
    }

    /// Leaves every pair of faces that meet in `found`, sorted.
    pub fn crossing_faces(
        &mut self,
        pair: &MeshPair,
        counts: &mut TestCounts,
        found: &mut Vec<[u32; 2]>,
    ) {
        found.clear();
        self.search(pair, counts, &mut |a, b| {
            found.extend(pair.faces_meet(a, b).then_some([a, b]));
            false
        });
        found.sort_unstable();
    }

    /// The surfaces' closest points if they are within `limit`, or with `any`, some points that are.
    pub fn nearest(
        &mut self,
        pair: &MeshPair,
        limit: f64,
        any: bool,
        counts: &mut TestCounts,
    ) -> Option<Nearest> {
        let mut crossing = None;
        self.search(pair, counts, &mut |a, b| {
            crossing = pair.faces_meet(a, b).then(|| (pair.a.triangle(a), pair.triangle_of_b(b)));
            crossing.is_some()
        });
        match crossing {
            Some((a, b)) => Some(
                [closest::crossing_segment(&a, &b).unwrap_or_else(|| closest::of_triangles(&a, &b))
                    [0]; 2],
            ),
            None => {
                dispatch!(self.level, simd => distance::search(simd, pair, limit, any, &mut self.bounded_pairs, counts))
            }
        }
    }

    /// Visits the pairs of faces that may meet, and says whether `visit` stopped it. Gives nothing
    /// if a plane separates the meshes.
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
            Overlap::Shallow(caps) => self.lens.search(simd, pair, &views, &caps, counts, visit),
            Overlap::Deep => None,
        };
        if shallow.is_some() {
            return shallow;
        }
        Some(descent::search(simd, pair, &views, &mut self.pairs, counts, visit))
    }

    #[inline(always)]
    fn winding(&mut self, mesh: &Mesh, point: &Point) -> i32 {
        let Some(ray) = Ray::from_within(mesh, point) else { return 0 };
        let mut winding = 0;
        dispatch!(self.level, simd => mesh.tree.faces_in(simd, &ray, &mut self.stack, |face| {
            winding += ray_crossing(point, &mesh.triangle(face));
        }));
        winding
    }

    /// The vertices that reach `limit` along a unit direction, by rising number.
    pub fn vertices_past(&mut self, mesh: &Mesh, direction: &Point, limit: f64) -> &[u32] {
        self.vertices.clear();
        if let Some(beyond) = HalfSpace::reached_by(mesh, direction, limit) {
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
