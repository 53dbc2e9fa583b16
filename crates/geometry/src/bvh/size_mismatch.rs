//! A small mesh beside a much larger one.
//!
//! In the large mesh's unit frame, f32 has too few digits for the small one's triangles. But few of
//! the large one's triangles come near. Their planes are moved to the small mesh's frame in f64, and
//! the small BVH is searched for each of them.

use super::buffers::Traverser;
use super::counts::TestCounts;
use super::pair::{BvhPair, FaceVisitor, SurfacePair};
use super::prism::Prism;
use super::recording::{Observed, Observer, Stage};
use super::surface::{Fit, Surface};
use super::tree::Tree;
use crate::math::simd::*;
use crate::math::{Triangle, Vec3};

/// The least ratio of radii for a user's large mesh, and for a generated one, which is finer.
const RATIOS: [f64; 2] = [5.0, 30.0];
/// With more triangles near the small mesh than this, a simultaneous descent is faster.
const MAX_NEAR: usize = 16;

/// Two meshes of very different sizes.
#[derive(Clone, Copy)]
pub(crate) struct SizeMismatch<'a> {
    pub pair: &'a SurfacePair<'a>,
    /// Which mesh is the small one.
    pub side: usize,
}

impl<'a> SizeMismatch<'a> {
    #[inline]
    pub fn of(pair: &'a SurfacePair<'a>) -> Option<Self> {
        let radii = [pair.a.radius, pair.b.radius * pair.scale];
        let mismatch = Self { pair, side: usize::from(radii[1] < radii[0]) };
        let ratio = RATIOS[usize::from(mismatch.large().fit == Fit::Generated)];
        (radii[1 - mismatch.side] > radii[mismatch.side] * ratio).then_some(mismatch)
    }

    #[inline]
    pub fn small(self) -> &'a Surface {
        [self.pair.a, self.pair.b][self.side]
    }

    #[inline]
    pub fn large(self) -> &'a Surface {
        [self.pair.b, self.pair.a][self.side]
    }

    /// The scales of the small mesh and of the large one, relative to the first mesh's coordinates.
    #[inline]
    pub fn scales(self) -> [f64; 2] {
        if self.side == 0 { [1.0, self.pair.scale] } else { [self.pair.scale, 1.0] }
    }

    /// A bound on the f64 rounding of the deciding test, and on any inset, in the first mesh's units.
    #[inline]
    fn rounding(self) -> f64 {
        let SurfacePair { a, b, scale, .. } = self.pair;
        1e-12 * (a.radius_about_origin + b.radius_about_origin * scale)
    }

    /// The centre and radius of the small mesh's bounding sphere, in the large one's coordinates.
    #[inline]
    pub fn sphere(self) -> (Vec3, f64) {
        let small = self.small();
        let [own, other] = self.scales();
        let center = match self.side {
            0 => self.pair.to_b(&small.center),
            _ => self.pair.to_a(&small.center),
        };
        (center, (small.radius * own + self.rounding()) / other)
    }

    /// The margin for rounding, in the small mesh's unit frame.
    #[inline]
    pub fn margin(self) -> f64 {
        (self.small().margin() + self.rounding() / self.scales()[0]) / self.small().radius
    }

    /// A triangle of the large mesh, in the small one's unit frame.
    #[inline(always)]
    pub fn triangle(self, face: u32) -> Triangle {
        let pair = self.pair;
        let small = self.small();
        let per_scale = 1.0 / pair.scale;
        let per_radius = 1.0 / small.radius;
        let mut corners = self.large().triangle(face);
        for corner in &mut corners {
            let moved = match self.side {
                0 => pair.to_a(corner),
                _ => pair.rotation.tr_mul(&(*corner - pair.shift)) * per_scale,
            };
            *corner = (moved - small.center) * per_radius;
        }
        corners
    }
}

/// The triangles of the large mesh that may reach the small one's bounding sphere.
pub(crate) struct Nearby<'a> {
    mismatch: SizeMismatch<'a>,
    faces: [u32; MAX_NEAR],
    count: usize,
}

impl Traverser {
    /// The nearby faces, from a tree of the large mesh, or `None` if there are over `MAX_NEAR`.
    #[inline(never)]
    pub(crate) fn nearby<'a>(
        &mut self,
        mismatch: SizeMismatch<'a>,
        tree: &Tree,
    ) -> Option<Nearby<'a>> {
        let (center, radius) = mismatch.sphere();
        let mut nearby = Nearby { mismatch, faces: [0; MAX_NEAR], count: 0 };
        let are_many = self.any_face_within(mismatch.large(), tree, &center, radius, |face| {
            nearby.faces[nearby.count % MAX_NEAR] = face;
            nearby.count += 1;
            nearby.count > MAX_NEAR
        });
        (!are_many).then_some(nearby)
    }

    /// Whether `visit` stopped the search.
    #[inline(never)]
    pub(crate) fn search_nearby(
        &mut self,
        nearby: &Nearby,
        pair: &BvhPair,
        counts: &mut TestCounts,
        observer: impl Observer,
        visit: FaceVisitor,
    ) -> bool {
        let side = nearby.mismatch.side;
        let mesh = nearby.mismatch.small();
        dispatch!(self.level, simd => {
            for &face in nearby.faces() {
                counts.volumes += LANES as u64;
                let what = "a triangle of the large mesh that is near the small one";
                observer.see(|| Stage { what, faces: vec![(1 - side, face)], ..Stage::default() });
                let what = ["a node's OBBs against that triangle", "a leaf against that triangle"];
                let region = &nearby.prism(simd, face);
                let prism = Observed { region, mesh, side, what, observer };
                let visit = |own| {
                    counts.triangles += 1;
                    if side == 0 { visit(own, face) } else { visit(face, own) }
                };
                if pair.trees[side].any_face_in(simd, &prism, &mut self.stack, visit) {
                    return true;
                }
            }
            false
        })
    }
}

impl Nearby<'_> {
    #[inline]
    pub fn faces(&self) -> &[u32] {
        &self.faces[..self.count]
    }

    #[inline(always)]
    pub fn prism<S: Simd>(&self, simd: S, face: u32) -> Prism {
        Prism::of(simd, &self.mismatch.triangle(face), self.mismatch.margin())
    }
}
