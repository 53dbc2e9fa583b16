//! The `mesh` narrow phase. f32 SIMD culling finds the few triangle pairs that may meet, and the
//! exact test decides on those. Each cull leaves room for its own rounding, so none loses a pair.

mod descent;
mod filter;
mod lens;
mod regions;
mod view;

use std::cell::RefCell;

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
    stack: Vec<u32>,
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
        Self { level, lens: Box::default(), pairs, stack }
    }

    #[inline]
    pub fn relation(&mut self, pair: &MeshPair, counts: &mut TestCounts) -> Relation {
        dispatch!(self.level, simd => self.relation_with(simd, pair, counts))
    }

    #[inline(always)]
    fn relation_with<S: Simd>(
        &mut self,
        simd: S,
        pair: &MeshPair,
        counts: &mut TestCounts,
    ) -> Relation {
        counts.volumes += 1;
        let Some(views) = Views::of(pair) else { return Relation::Apart };
        let visit: Visit = &mut |a, b| pair.faces_meet(a, b);
        let shallow = match views.overlap(pair) {
            Overlap::None => return Relation::Apart,
            Overlap::Shallow(caps) => self.lens.search(simd, pair, &views, &caps, counts, visit),
            Overlap::Deep => None,
        };
        let crossing = match shallow {
            Some(crossing) => crossing,
            None => descent::search(simd, pair, &views, &mut self.pairs, counts, visit),
        };
        if crossing {
            Relation::Crossing
        } else if nested(pair, |mesh, point| self.winding(mesh, point)) {
            Relation::Inside
        } else {
            Relation::Apart
        }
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

    /// The mesh's farthest vertex along a unit direction, if that reaches `limit`.
    pub fn farthest_past(&mut self, mesh: &Mesh, direction: &Point, limit: f64) -> Option<Point> {
        let beyond = HalfSpace::reached_by(mesh, direction, limit)?;
        // The vertex number settles ties, so the order of the visits does not matter.
        let mut best: Option<(f64, u32)> = None;
        dispatch!(self.level, simd => mesh.tree.faces_in(simd, &beyond, &mut self.stack, |face| {
            for corner in mesh.faces[face as usize] {
                let found = (mesh.vertices[corner as usize].dot(direction), corner);
                if found.0 >= limit && Some(found) > best {
                    best = Some(found);
                }
            }
        }));
        best.map(|(_, corner)| mesh.vertices[corner as usize])
    }
}
