//! Two surfaces in place, seen from the first one.

use nalgebra::Matrix3;

use super::surface::Surface;
use super::tree::{Leaf, Tree};
use crate::math::{Triangle, Vec3};
use crate::triangle::intersection::triangles_intersect;

/// Called with a face of each surface that may intersect. Returns whether to stop the search.
pub(crate) type FaceVisitor<'a> = &'a mut dyn FnMut(u32, u32) -> bool;

/// Surface `b` in the coordinates of surface `a`.
#[derive(Clone, Copy)]
pub struct SurfacePair<'a> {
    pub a: &'a Surface,
    pub b: &'a Surface,
    pub scale: f64,
    pub rotation: Matrix3<f64>,
    pub shift: Vec3,
}

/// Two surfaces, each with the tree that one traversal takes.
#[derive(Clone, Copy)]
pub(crate) struct BvhPair<'a> {
    pub meshes: [&'a Surface; 2],
    pub trees: [&'a Tree; 2],
}

impl<'a> BvhPair<'a> {
    #[inline(always)]
    pub fn leaves(&self, [a, b]: [u32; 2]) -> [&'a Leaf; 2] {
        [&self.trees[0].leaves[a as usize], &self.trees[1].leaves[b as usize]]
    }
}

impl<'a> SurfacePair<'a> {
    #[inline(always)]
    pub(crate) fn trees(&self) -> BvhPair<'a> {
        BvhPair { meshes: [self.a, self.b], trees: [self.a.tree(), self.b.tree()] }
    }

    /// See [`Surface::tree_for_contact`].
    #[inline(always)]
    pub(crate) fn trees_for_contact(&self) -> BvhPair<'a> {
        let trees = [self.a.tree_for_contact(), self.b.tree_for_contact()];
        BvhPair { meshes: [self.a, self.b], trees }
    }

    /// Two surfaces that are in the same coordinates.
    pub(crate) fn aligned(a: &'a Surface, b: &'a Surface) -> Self {
        Self { a, b, scale: 1.0, rotation: Matrix3::identity(), shift: Vec3::zeros() }
    }

    #[inline(always)]
    pub fn to_a(&self, point: &Vec3) -> Vec3 {
        self.rotation * point * self.scale + self.shift
    }

    #[inline(always)]
    pub fn to_b(&self, point: &Vec3) -> Vec3 {
        self.rotation.tr_mul(&(point - self.shift)) / self.scale
    }

    #[inline]
    pub fn triangle_of_b(&self, face: u32) -> Triangle {
        let [a, b, c] = self.b.triangle(face);
        [self.to_a(&a), self.to_a(&b), self.to_a(&c)]
    }

    pub fn faces_intersect(&self, face_a: u32, face_b: u32) -> bool {
        triangles_intersect(&self.a.triangle(face_a), &self.triangle_of_b(face_b))
    }
}
