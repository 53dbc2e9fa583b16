//! Two meshes in place, seen from the first one.

use nalgebra::Matrix3;

use super::context::Context;
use crate::bvh::pair::SurfacePair;
use crate::math::Vec3;
use crate::shape::mesh::Mesh;
use crate::shape::placed::PlacedMesh;

/// Mesh `b` in the coordinates of mesh `a`. Only differences of position enter, so a pair far from
/// the origin loses nothing more than its positions already have.
#[derive(Clone, Copy)]
pub struct MeshPair<'a> {
    pub a: &'a Mesh,
    pub b: &'a Mesh,
    surfaces: SurfacePair<'a>,
}

impl<'a> MeshPair<'a> {
    #[inline(always)]
    pub fn new(a: &PlacedMesh<'a>, b: &PlacedMesh<'a>) -> Self {
        let back = a.rotation.inverse();
        let rotation = (back * b.rotation).to_rotation_matrix().into_inner();
        let shift = back * (b.position - a.position) / a.scale;
        Self::with_transform([a.mesh, b.mesh], b.scale / a.scale, rotation, shift)
    }

    #[inline(always)]
    pub(crate) fn with_transform(
        [a, b]: [&'a Mesh; 2],
        scale: f64,
        rotation: Matrix3<f64>,
        shift: Vec3,
    ) -> Self {
        Self { a, b, surfaces: SurfacePair { a, b, scale, rotation, shift } }
    }

    /// With other meshes in the same coordinates, such as their shells.
    pub(crate) fn with_meshes(&self, meshes: [&'a Mesh; 2]) -> Self {
        Self::with_transform(meshes, self.scale, self.rotation, self.shift)
    }

    /// With the boundaries of their solids, if both are closed.
    pub(crate) fn boundaries(&self) -> Option<Self> {
        if !self.a.is_closed() || !self.b.is_closed() {
            return None;
        }
        Some(self.with_meshes([self.a.boundary()?, self.b.boundary()?]))
    }

    /// The first one's support point in a unit direction, and the second one's in the opposite direction.
    pub(crate) fn support_points(&self, direction: &Vec3, context: &mut Context) -> [Vec3; 2] {
        let a = context.traverser.support_vertex(self.a, direction);
        let b = context.traverser.support_vertex(self.b, &-self.rotation.tr_mul(direction));
        [self.a.vertices[a as usize], self.to_a(&self.b.vertices[b as usize])]
    }

    /// With the second mesh translated.
    pub(crate) fn moved(mut self, offset: &Vec3) -> Self {
        self.surfaces.shift += offset;
        self
    }
}

impl<'a> std::ops::Deref for MeshPair<'a> {
    type Target = SurfacePair<'a>;

    #[inline(always)]
    fn deref(&self) -> &SurfacePair<'a> {
        &self.surfaces
    }
}
