//! Every triangle against every triangle: slow, plain, and the reference for the tuned code.

use super::containment::{contained_vertex, ray_crossing};
use super::pair::MeshPair;
use super::triangle::triangles_intersect;
use super::{Relation, TestCounts};
use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::collision::mesh::{Mesh, Triangle};

#[derive(Default)]
pub(crate) struct Brute {
    /// The second mesh's triangles, moved into the first one's coordinates.
    moved: Vec<(Aabb, Triangle)>,
}

impl Brute {
    pub fn relation(&mut self, pair: &MeshPair, counts: &mut TestCounts) -> Relation {
        let with_aabb = |triangle: Triangle| (Aabb::around(triangle.map(Into::into)), triangle);
        self.moved.clear();
        self.moved
            .extend((0..pair.b.faces.len() as u32).map(|face| with_aabb(pair.triangle_of_b(face))));
        for (aabb_a, a) in pair.a.corners().map(with_aabb) {
            for (aabb_b, b) in &self.moved {
                counts.triangles += 1;
                if aabb_a.overlaps(aabb_b) && triangles_intersect(&a, b) {
                    return Relation::Crossing;
                }
            }
        }
        let winding =
            |mesh: &Mesh, point: &Vec3| mesh.corners().map(|t| ray_crossing(point, &t)).sum();
        if contained_vertex(pair, winding).is_some() { Relation::Inside } else { Relation::Apart }
    }
}
