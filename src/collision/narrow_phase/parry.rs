//! parry's own `intersection_test` on two triangle meshes: the baseline.

use parry3d::math::{Pose, Rotation, Vector};
use parry3d::query::intersection_test;
use parry3d::shape::TriMesh;

use crate::base::Vec3;
use crate::collision::collider::Placed;
use crate::collision::mesh::Mesh;

/// A parry pose has no scale, so each size of a shape needs a mesh of its own.
pub(crate) struct ParryMesh(TriMesh);

fn vector(point: Vec3) -> Vector {
    Vector::from_array(point.cast::<f32>().into())
}

impl ParryMesh {
    pub fn new(mesh: &Mesh, scale: f64) -> Self {
        let vertices = mesh.vertices.iter().map(|vertex| vector(vertex * scale)).collect();
        Self(TriMesh::new(vertices, mesh.faces.clone()).expect("a mesh has a face"))
    }

    /// Tests this mesh, placed as `a`, against `other`, placed as `b`.
    pub fn touches(&self, a: &Placed, other: &Self, b: &Placed) -> bool {
        let back = a.rotation.inverse();
        let rotation = Rotation::from_array((back * b.rotation).coords.cast::<f32>().into());
        let pose = Pose::from_parts(vector(back * (b.position - a.position)), rotation);
        intersection_test(&Pose::IDENTITY, &self.0, &pose, &other.0)
            .expect("parry supports two triangle meshes")
            .intersecting
    }
}
