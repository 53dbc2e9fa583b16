//! Two meshes in place, seen from the first one.

use nalgebra::Matrix3;

use super::triangle::triangles_intersect;
use crate::base::Vec3;
use crate::collision::collider::Placed;
use crate::collision::mesh::{Closure, Mesh, Triangle};

/// Mesh `b` in the coordinates of mesh `a`. Only differences of position enter, so a pair far from
/// the origin loses nothing more than its positions already have.
#[derive(Clone, Copy)]
pub(crate) struct MeshPair<'a> {
    pub a: &'a Mesh,
    pub b: &'a Mesh,
    pub scale: f64,
    pub rotation: Matrix3<f64>,
    pub shift: Vec3,
}

impl<'a> MeshPair<'a> {
    #[inline(always)]
    pub fn new(a: &Placed<'a>, b: &Placed<'a>) -> Self {
        let back = a.rotation.inverse();
        Self {
            a: a.mesh,
            b: b.mesh,
            scale: b.scale / a.scale,
            rotation: (back * b.rotation).to_rotation_matrix().into_inner(),
            shift: back * (b.position - a.position) / a.scale,
        }
    }

    #[inline(always)]
    pub fn to_a(self, point: &Vec3) -> Vec3 {
        self.rotation * point * self.scale + self.shift
    }

    #[inline(always)]
    pub fn to_b(self, point: &Vec3) -> Vec3 {
        self.rotation.tr_mul(&(point - self.shift)) / self.scale
    }

    #[inline]
    pub fn triangle_of_b(&self, face: u32) -> Triangle {
        let [a, b, c] = self.b.triangle(face);
        [self.to_a(&a), self.to_a(&b), self.to_a(&c)]
    }

    /// Whether both meshes are closed, and have an outside.
    pub fn is_solid(&self) -> bool {
        [self.a, self.b].iter().all(|mesh| mesh.topology.closure == Closure::Oriented)
    }

    pub fn faces_intersect(&self, face_a: u32, face_b: u32) -> bool {
        triangles_intersect(&self.a.triangle(face_a), &self.triangle_of_b(face_b))
    }
}
