//! The narrow-phase queries of a running scene: each pair whose bounding spheres overlapped.

use collision_lab::internal::{reference_relation, step_observing_colliders};
use collision_lab::{Mesh, Relation, Scene, World};
use geometry::math::Vec3;
use geometry::query::context::Context;
use geometry::query::intersect::relation;
use geometry::query::pair::MeshPair;
use geometry::shape::collider::Collider;
use geometry::shape::placed::PlacedMesh;
use parry3d::math::{Pose as ParryPose, Rotation, Vector};
use parry3d::query::intersection_test;
use parry3d::shape::TriMesh;

use crate::common::Outcome;
use crate::common::fcl::Placement;

pub struct Replay {
    /// Each body's shape and scale. The poses come from the queries.
    colliders: Vec<Collider>,
    parry_meshes: Vec<TriMesh>,
    queries: Vec<Placement>,
}

impl Replay {
    pub fn record(scene: &Scene) -> Outcome<Self> {
        let mut world = World::new(scene)?;
        let mut colliders = Vec::new();
        let mut queries = Vec::new();
        for _ in 0..scene.steps() {
            step_observing_colliders(&mut world, |current| {
                if colliders.is_empty() {
                    colliders = current.to_vec();
                }
                for (i, a) in current.iter().enumerate() {
                    let later = current.iter().enumerate().skip(i + 1);
                    let near = later.filter(|(_, b)| a.spheres_overlap(b));
                    queries.extend(near.map(|(j, b)| [(i, a.pose), (j, b.pose)]));
                }
            })?;
        }
        let parry_meshes = colliders.iter().map(parry_mesh).collect();
        Ok(Self { colliders, parry_meshes, queries })
    }

    /// Each body's mesh and scale.
    pub fn meshes(&self) -> Vec<(&Mesh, f64)> {
        self.colliders.iter().map(|it| (&**it.shape.mesh(), it.scale)).collect()
    }

    pub fn placements(&self) -> &[Placement] {
        &self.queries
    }

    #[inline(always)]
    fn placed(&self, [a, b]: &Placement) -> [PlacedMesh<'_>; 2] {
        [self.colliders[a.0].placed_mesh_at(&a.1), self.colliders[b.0].placed_mesh_at(&b.1)]
    }

    /// Whether each query is a contact, by the `mesh` narrow phase.
    pub fn mesh(&self) -> Vec<bool> {
        let mut context = Context::default();
        let placed = self.queries.iter().map(|query| self.placed(query));
        placed
            .map(|[a, b]| relation(&a.into(), &b.into(), &mut context) != Relation::Apart)
            .collect()
    }

    /// Whether each query is a contact, by parry's stock query in the first body's frame.
    pub fn parry(&self) -> Vec<bool> {
        let answer = |query: &Placement| {
            let [a, b] = self.placed(query);
            let [mesh_a, mesh_b] = query.map(|(body, _)| &self.parry_meshes[body]);
            let back = a.rotation.inverse();
            let rotation = Rotation::from_array((back * b.rotation).coords.cast::<f32>().into());
            let translation = parry_vector(back * (b.position - a.position));
            let pose = ParryPose::from_parts(translation, rotation);
            intersection_test(&ParryPose::IDENTITY, mesh_a, &pose, mesh_b)
                .expect("parry supports two triangle meshes")
                .intersecting
        };
        self.queries.iter().map(answer).collect()
    }

    /// Whether one query is a contact, by the audit's reference.
    pub fn reference(&self, query: usize) -> bool {
        let [a, b] = self.placed(&self.queries[query]);
        reference_relation(&MeshPair::new(&a, &b)) != Relation::Apart
    }
}

fn parry_vector(point: Vec3) -> Vector {
    Vector::from_array(point.cast::<f32>().into())
}

/// A parry pose has no scale, so the scale goes into the vertices.
fn parry_mesh(collider: &Collider) -> TriMesh {
    let mesh = &collider.shape.mesh();
    let vertices = mesh.vertices.iter().map(|vertex| parry_vector(vertex * collider.scale));
    TriMesh::new(vertices.collect(), mesh.faces.clone()).expect("a mesh has a face")
}
