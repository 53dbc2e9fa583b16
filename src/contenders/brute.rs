//! `brute`: every triangle against every triangle. It is slow and plain.

use super::enclosure::is_enclosed;
use geometry::bvh::counts::TestCounts;
use geometry::math::Triangle;
use geometry::math::aabb::Aabb;
use geometry::query::context::Context;
use geometry::query::intersect::Relation;
use geometry::query::pair::MeshPair;
use geometry::shape::mesh::Mesh;
use geometry::shape::placed::PlacedMesh;
use geometry::triangle::intersection::triangles_intersect;

use super::model::Model;

pub(super) struct Brute;

impl Brute {
    pub fn relation(pair: &MeshPair, counts: &mut TestCounts) -> Relation {
        let with_aabb = |triangle: Triangle| (Aabb::around(triangle.map(Into::into)), triangle);
        let faces = 0..pair.b.faces.len() as u32;
        let moved: Vec<_> = faces.map(|face| with_aabb(pair.triangle_of_b(face))).collect();
        for (aabb_a, a) in pair.a.corners().map(with_aabb) {
            for (aabb_b, b) in &moved {
                counts.triangles += 1;
                if aabb_a.overlaps(aabb_b) && triangles_intersect(&a, b) {
                    return Relation::Crossing;
                }
            }
        }
        if is_enclosed(pair) { Relation::Inside } else { Relation::Apart }
    }
}

impl Model for Brute {
    fn new(_: &Mesh, _: f64) -> Self {
        Self
    }

    fn touches(_: [&Self; 2], [a, b]: [&PlacedMesh; 2], context: &mut Context) -> bool {
        Self::relation(&MeshPair::new(a, b), &mut context.counts) != Relation::Apart
    }
}
