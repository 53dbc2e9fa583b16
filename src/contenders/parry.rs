//! parry's own `intersection_test` on two triangle meshes: the baseline.

use geometry::math::Vec3;
use geometry::query::context::Context;
use geometry::shape::mesh::Mesh;
use geometry::shape::placed::PlacedMesh;
use parry3d::math::{Pose, Rotation, Vector};
use parry3d::query::intersection_test;
use parry3d::shape::TriMesh;

use super::model::Model;

/// A parry pose has no scale, so each size of a shape needs a mesh of its own.
pub(super) struct ParryMesh(TriMesh);

pub(super) fn vector(point: Vec3) -> Vector {
    Vector::from_array(point.cast::<f32>().into())
}

impl Model for ParryMesh {
    const IS_SCALED: bool = true;

    fn new(mesh: &Mesh, scale: f64) -> Self {
        let vertices = mesh.vertices.iter().map(|vertex| vector(vertex * scale)).collect();
        Self(TriMesh::new(vertices, mesh.faces.clone()).expect("a mesh has a face"))
    }

    fn touches([ours, theirs]: [&Self; 2], [a, b]: [&PlacedMesh; 2], _: &mut Context) -> bool {
        let back = a.rotation.inverse();
        let rotation = Rotation::from_array((back * b.rotation).coords.cast::<f32>().into());
        let pose = Pose::from_parts(vector(back * (b.position - a.position)), rotation);
        intersection_test(&Pose::IDENTITY, &ours.0, &pose, &theirs.0)
            .expect("parry supports two triangle meshes")
            .intersecting
    }
}
