//! The f64 coordinates on which every exact decision about two meshes is made.

use super::pair::MeshPair;
use crate::math::{Triangle, Vec3};
use crate::shape::mesh::Mesh;

/// Both meshes' vertices in the first one's coordinates. Side 0 is that mesh, and side 1 the other.
#[derive(Clone, Copy)]
pub struct InsetPair<'a> {
    pub pair: MeshPair<'a>,
    /// How far each solid is shrunk, so that two which only touch are apart. It must be well within
    /// the margin of the f32 culls.
    pub inset: f64,
}

impl<'a> InsetPair<'a> {
    #[inline]
    pub fn exact(pair: &MeshPair<'a>) -> Self {
        Self { pair: *pair, inset: 0.0 }
    }

    /// With one side's shells in place of its mesh, if it has any.
    #[inline]
    pub fn with_shells(&self, side: usize) -> Option<Self> {
        let mut meshes = [self.pair.a, self.pair.b];
        meshes[side] = meshes[side].shells()?;
        Some(Self { pair: self.pair.with_meshes(meshes), ..*self })
    }

    /// With the second mesh translated.
    pub fn moved(mut self, offset: &Vec3) -> Self {
        self.pair = self.pair.moved(offset);
        self
    }

    #[inline]
    pub fn mesh(&self, side: usize) -> &'a Mesh {
        [self.pair.a, self.pair.b][side]
    }

    #[inline]
    pub fn vertex(&self, side: usize, index: u32) -> Vec3 {
        let mesh = self.mesh(side);
        let mut vertex = mesh.vertices[index as usize];
        if self.inset > 0.0 {
            vertex += mesh.insets()[index as usize] * (self.inset / [1.0, self.pair.scale][side]);
        }
        if side == 0 { vertex } else { self.pair.to_a(&vertex) }
    }

    /// Wound to face outwards, if it bounds a solid.
    #[inline]
    pub fn triangle(&self, side: usize, face: u32) -> Triangle {
        let [a, b, c] = self.mesh(side).outward_corners(face);
        [self.vertex(side, a), self.vertex(side, b), self.vertex(side, c)]
    }

    #[inline]
    pub fn triangles(&self, [a, b]: [u32; 2]) -> [Triangle; 2] {
        [self.triangle(0, a), self.triangle(1, b)]
    }
}
