//! Shrinks a solid by moving each vertex so that all its triangles move inwards.

use super::adjacency::Adjacency;
use super::topology::Topology;
use crate::bvh::surface::Surface;
use crate::math::Vec3;
use crate::math::half_spaces::HalfSpace;

/// A vertex moves at most this many times as far as its faces do.
pub(crate) const MAX_LENGTH: f64 = 20.0;

/// For each vertex, a move that takes every triangle of the solid around it about one unit inwards,
/// or more.
pub(super) fn of(mesh: &Surface, topology: &Topology, adjacency: &Adjacency) -> Vec<Vec3> {
    let mut planes = Vec::new();
    let inset = |vertex: u32| {
        let faces = adjacency.faces_at(vertex).iter();
        planes.clear();
        planes.extend(faces.filter_map(|&face| inward_plane(mesh, topology, face)));
        approximate(&planes)
    };
    (0..mesh.vertices.len() as u32).map(inset).collect()
}

/// The moves that take a triangle at least one unit inwards. A needle has none, since its normal is
/// only rounding error.
pub fn inward_plane(mesh: &Surface, topology: &Topology, face: u32) -> Option<HalfSpace> {
    let [a, b, c] = topology.outward_corners(mesh, face).map(|at| mesh.vertices[at as usize]);
    let normal = (c - a).cross(&(b - a)).try_normalize(1e-9 * (b - a).norm() * (c - a).norm())?;
    Some(HalfSpace { normal, offset: 1.0 })
}

/// Each pass projects the move onto the planes that it falls short of, which also gives an answer at
/// a saddle. Contacts use this everywhere, and the motion of simulated bodies depends on its rounding.
fn approximate(planes: &[HalfSpace]) -> Vec3 {
    let mut inset = Vec3::zeros();
    for _ in 0..64 {
        let before = inset;
        for HalfSpace { normal, offset } in planes {
            let along = inset.dot(normal);
            inset += normal * if along < 0.9 * offset { offset - along } else { 0.0 };
        }
        if inset == before {
            break;
        }
    }
    inset.cap_magnitude(MAX_LENGTH)
}
