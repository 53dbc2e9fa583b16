//! A mesh's surface moved a little way along its normals, so that a flush neighbour clears it.

use super::context::Context;
use super::ray::first_hit;
use crate::math::Vec3;
use crate::math::half_spaces::{HalfSpace, nearest_point};
use crate::shape::mesh::adjacency::Adjacency;
use crate::shape::mesh::sag::{Bulge, Faceting, Sags};
use crate::shape::mesh::{Mesh, insets};

/// The most that a sharp corner moves, in multiples of the depth: first for a corner of the solid,
/// and then for a corner of an open surface.
const MAX_MOVES: [f64; 2] = [200.0, 20.0];
/// A vertex goes at most this share of the way to the next surface, so no wall turns inside out.
const MAX_SHARE: f64 = 0.45;
const MIN_SLOPE: f64 = 0.01;

/// The solid's triangles move inwards by about `depth` and their allowance for faceting. The others have
/// no inside, and move the way that their winding says, or the opposite way if `is_reversed`. The result is
/// a surface with no solid.
pub fn offset(mesh: &Mesh, faceting: Faceting, depth: f64, is_reversed: bool) -> Mesh {
    let adjacency = Adjacency::of_faces(mesh, || 0..mesh.faces.len() as u32);
    let mut sags = [false, is_reversed].map(|it| Sags::new(mesh, &adjacency, it));
    let plane = |face: u32| {
        let is_open = !mesh.topology().bounds_solid(face);
        let normal = insets::inward_plane(mesh, mesh.topology(), face)?.normal;
        let sag = sags[usize::from(is_open)].of(face);
        let offset = depth + faceting.allowance(&sag, Bulge::greatest);
        Some((
            is_open,
            HalfSpace { normal: if is_reversed && is_open { -normal } else { normal }, offset },
        ))
    };
    let planes = Vec::from_iter((0..mesh.faces.len() as u32).map(plane));

    let (mut vertices, mut faces) = (mesh.vertices.clone(), mesh.faces.clone());
    let context = &mut Context::default();
    for (vertex, point) in (0..).zip(&mesh.vertices) {
        let around = adjacency.faces_at(vertex).iter();
        let around = around.filter_map(|&face| Some((face, planes[face as usize]?)));
        let is_open = around.clone().all(|(_, plane)| plane.0);
        let own =
            around.filter(|(_, plane)| plane.0 == is_open).map(|(face, plane)| (face, plane.1));
        let half_spaces = Vec::from_iter(own.clone().map(|it| it.1));
        let deepest = half_spaces.iter().map(|it| it.offset).fold(0.0, f64::max);
        let longest = (MAX_MOVES[usize::from(is_open)] * deepest).min(mesh.radius);
        if let Some(step) = nearest_point(&half_spaces, 0.05 * depth) {
            vertices[vertex as usize] +=
                within_wall(mesh, point, step.cap_magnitude(longest), context);
            continue;
        }
        // No one move takes all the triangles of a saddle inwards. Each gets its own corner, which is
        // drawn in from its neighbours.
        for (face, HalfSpace { normal, offset }) in own {
            let to_middle = mesh.triangle(face).iter().sum::<Vec3>() / 3.0 - point;
            let corner = point + (to_middle / 2.0).cap_magnitude(longest);
            for at in faces[face as usize].iter_mut().filter(|at| **at == vertex) {
                *at = vertices.len() as u32;
            }
            vertices.push(corner + within_wall(mesh, &corner, normal * offset, context));
        }
    }
    Mesh::of_sheets(vertices, faces, mesh.fit)
}

/// A move from a point of the surface, shortened if the wall there is thin.
fn within_wall(mesh: &Mesh, from: &Vec3, step: Vec3, context: &mut Context) -> Vec3 {
    let Some(direction) = step.try_normalize(0.0) else { return step };
    let start = from + step.cap_magnitude(1e-6 * mesh.radius) * 0.01;
    // A wall between two bodies of one part runs along the move, and is not in its way.
    let hit = first_hit(mesh, &start, &direction, step.norm() / MAX_SHARE, context).filter(|hit| {
        let [a, b, c] = mesh.triangle(hit.face);
        (b - a).cross(&(c - a)).normalize().dot(&direction).abs() > MIN_SLOPE
    });
    hit.map_or(step, |hit| step.cap_magnitude(MAX_SHARE * hit.distance))
}
