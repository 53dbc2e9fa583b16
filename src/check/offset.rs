//! A part with its surface moved a little way along its normals, so that a flush neighbour clears
//! it.

use geometry::math::Vec3;
use geometry::math::half_spaces::HalfSpace;
use geometry::query::ray::Ray;
use geometry::shape::mesh::{Mesh, insets};

/// The most that a sharp corner moves, in multiples of the depth: first for a corner of the solid,
/// and then for a corner of an open surface.
const MAX_MOVES: [f64; 2] = [200.0, 20.0];
/// A vertex goes at most this share of the way to the next surface, so no wall turns inside out.
const MAX_SHARE: f64 = 0.45;
const MIN_SLOPE: f64 = 0.01;

/// The solid's triangles move inwards by about `depth`. The others have no inside, and move the way
/// that their winding says, or the opposite way if `is_reversed`.
pub(super) fn offset(mesh: &Mesh, depth: f64, is_reversed: bool) -> Mesh {
    let mut planes = Vec::new();
    for face in 0..mesh.faces.len() as u32 {
        let corners = mesh.outward_corners(face);
        let is_solid = mesh.topology().bounds_solid(face);
        let normal = insets::inward_plane(mesh, mesh.topology(), face).map(|plane| plane.normal);
        let normal = normal.map(|it| if is_reversed && !is_solid { -it } else { it });
        planes.extend(
            normal.into_iter().flat_map(|normal| corners.map(|at| (at, !is_solid, normal))),
        );
    }
    planes.sort_by_key(|it| (it.0, it.1));

    let mut moves = Vec::new();
    let mut rays = Vec::new();
    for around in planes.chunk_by(|a, b| a.0 == b.0) {
        let (vertex, is_open, _) = around[0];
        let own = around.iter().filter(|it| it.1 == is_open);
        let half_spaces: Vec<_> = own.map(|it| HalfSpace { normal: it.2, offset: 1.0 }).collect();
        let unit = insets::shortest(&half_spaces);
        let step = (unit.cap_magnitude(MAX_MOVES[usize::from(is_open)]) * depth)
            .cap_magnitude(mesh.radius);
        let start = mesh.vertices[vertex as usize] + step.cap_magnitude(1e-6 * mesh.radius) * 0.01;
        if let Ok(ray) = Ray::new(start.into(), step.into()) {
            moves.push((vertex as usize, step));
            rays.push(ray.with_max_distance(step.norm() / MAX_SHARE));
        }
    }
    let mut vertices: Vec<Vec3> = mesh.vertices.clone();
    for ((vertex, step), hit) in moves.into_iter().zip(mesh.cast_rays(&rays)) {
        // A wall between two bodies of one part runs along the move, and is not in its way.
        let hit = hit.filter(|hit| {
            let [a, b, c] = mesh.triangle(hit.triangle);
            (b - a).cross(&(c - a)).normalize().dot(&step).abs() > MIN_SLOPE * step.norm()
        });
        vertices[vertex] += hit.map_or(step, |hit| step.cap_magnitude(MAX_SHARE * hit.distance));
    }
    mesh.with_vertices(vertices)
}
