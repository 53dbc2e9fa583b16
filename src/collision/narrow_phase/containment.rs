//! Whether one mesh lies inside the other, once it is known that their surfaces do not meet.

use super::pair::MeshPair;
use super::triangle::{orient_2d, orient_3d};
use crate::base::Vec3;
use crate::collision::mesh::{Closure, Mesh, Triangle};

/// A vertex of either mesh that is inside the other, if any connected component is. `winding` sums
/// [`ray_crossing`] over a mesh.
#[inline(always)]
pub(super) fn contained_vertex(
    pair: &MeshPair,
    mut winding: impl FnMut(&Mesh, &Vec3) -> i32,
) -> Option<Vec3> {
    let mut holds = |mesh: &Mesh, point: Vec3| match mesh.topology.closure {
        Closure::Open => false,
        Closure::Unoriented => winding(mesh, &point) % 2 != 0,
        // Unlike parity, this also counts the space where two solids of one mesh overlap.
        Closure::Oriented => winding(mesh, &point) != 0,
    };
    let (a, b) = (pair.a, pair.b);
    let mut of_b = b.topology.seeds.iter().map(|&seed| pair.to_a(&b.vertices[seed as usize]));
    let mut of_a = a.topology.seeds.iter().map(|&seed| a.vertices[seed as usize]);
    of_b.find(|&seed| holds(a, seed)).or_else(|| of_a.find(|seed| holds(b, pair.to_b(seed))))
}

/// Whether either mesh holds a component of the other, by a pass over every triangle.
pub(super) fn contained_by_scan(pair: &MeshPair) -> bool {
    let winding = |mesh: &Mesh, point: &Vec3| mesh.corners().map(|t| ray_crossing(point, &t)).sum();
    contained_vertex(pair, winding).is_some()
}

/// 1 if a ray from `point` along +x leaves through the triangle, -1 if it enters, 0 if it misses.
pub(super) fn ray_crossing(point: &Vec3, [a, b, c]: &Triangle) -> i32 {
    // A ray through an edge is perturbed infinitesimally along y, and less still along z, so that
    // it passes through exactly one of the triangles on either side.
    let passes = |from: &Vec3, to: &Vec3| match orient_2d(
        [from.y, from.z],
        [to.y, to.z],
        [point.y, point.z],
    ) {
        0 if from.z != to.z => {
            if from.z > to.z {
                1
            } else {
                -1
            }
        }
        0 => i8::from(to.y > from.y) - i8::from(to.y < from.y),
        orient_2d => orient_2d,
    };
    let facing = passes(a, b);
    let through = facing == passes(b, c) && facing == passes(c, a);
    if through && orient_3d(a, b, c, point) == facing { facing.into() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuboid, point, rng, torus};

    fn winding(mesh: &Mesh, point: Vec3) -> i32 {
        mesh.corners().map(|triangle| ray_crossing(&point, &triangle)).sum()
    }

    #[test]
    fn rays_through_edges_and_corners_count_once() {
        let cube = cuboid([1.0; 3]);
        let steps = [-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0];
        for (x, y, z) in
            steps.iter().flat_map(|&x| steps.iter().flat_map(move |&y| steps.map(|z| (x, y, z))))
        {
            let point = Vec3::new(x, y, z);
            if point.amax() != 1.0 {
                assert_eq!(winding(&cube, point), i32::from(point.amax() < 1.0), "{point}");
            }
        }
    }

    #[test]
    fn the_inside_of_a_torus_matches_its_equation() {
        let (mesh, rng) = (torus(40, 20), &mut rng(1));
        for _ in 0..1000 {
            let p = point(rng, 1.0);
            let depth = 0.3 - (p.xz().norm() - 0.7).hypot(p.y);
            assert!(depth.abs() < 0.01 || winding(&mesh, p) == i32::from(depth > 0.0), "{p}");
        }
    }
}
