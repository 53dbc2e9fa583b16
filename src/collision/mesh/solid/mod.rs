//! Works out which solid a mesh means, whatever defects its export has.
//!
//! The solid is the union of the mesh's closed pieces, less their cavities. `closing` finds the
//! triangles that form closed surfaces, `winding` groups those into consistently wound pieces, and
//! `nesting` tells cavities from mirrored parts. No triangle is removed or renumbered.

mod closing;
mod edges;
mod nesting;
mod winding;

use super::Mesh;
use super::ray::RayCull;
use super::topology::{Closure, Role, Topology};
use crate::base::Vec3;
use crate::base::simd::{self, dispatch};
use crate::base::text::counted;
use crate::collision::predicates::AxisRay;
use edges::Edges;
use winding::Pieces;

/// A triangle whose height is less than this fraction of its length has no area to speak of.
const NEEDLE: f64 = 1e-6;

/// Sets the mesh's topology, turns the triangles that face the wrong way, and notes what it did.
pub(super) fn resolve(mesh: &mut Mesh) {
    let mut edges = Edges::of(&mesh.faces);
    let mut roles = closing::roles(&mesh.faces, &mut edges);
    let count = |role| roles.iter().filter(|&&it| it == role).count() as u64;
    let (repeats, has_solid) = (count(Role::Repeat), count(Role::Solid) > 0);
    let loose = || (0..).zip(&roles).filter(|(_, role)| **role == Role::Loose);
    let is_open = !has_solid || loose().any(|(face, _)| !is_needle(mesh, face));
    let mut notes = Vec::new();
    if repeats > 0 && !is_open {
        let repeats = counted(repeats, "triangle repeats another", "triangles repeat others");
        notes.push(format!("{repeats}, and the solid counts each only once"));
    }

    let mut topology = Topology::plain(if is_open { Closure::Open } else { Closure::Oriented }, 1);
    topology.has_solid = has_solid;
    match Pieces::of(mesh, &edges, &mut roles) {
        None => {
            topology.facing = 0;
            topology.closure = if is_open { Closure::Open } else { Closure::Unoriented };
        }
        Some(mut pieces) => {
            let was_consistent = !pieces.is_turned.contains(&true);
            let nesting = nesting::resolve(mesh, &mut pieces, &mut roles);
            if was_consistent && nesting.is_inside_out {
                topology.facing = -1;
            } else {
                let turned = mesh.faces.iter_mut().zip(&pieces.is_turned).filter(|it| *it.1);
                let turned = turned.map(|(corners, _)| corners.swap(1, 2)).count() as u64;
                let mirrored = counted(nesting.mirrored, "piece is", "pieces are");
                notes.extend((turned > 0).then(|| match was_consistent {
                    true => format!(
                        "{mirrored} inside out, as if mirrored, so {turned} triangles were flipped"
                    ),
                    false => format!(
                        "its triangles had inconsistent winding, so {} flipped",
                        counted(turned, "was", "were")
                    ),
                }));
            }
            if nesting.buried > 0 {
                let buried = counted(nesting.buried, "piece lies", "pieces lie");
                notes.push(format!("{buried} inside the solid, adding nothing to it"));
            }
            topology.pieces = if pieces.count > 1 { pieces.of_face } else { Vec::new() };
        }
    }
    topology.roles = if roles.iter().all(|&role| role == Role::Solid) { Vec::new() } else { roles };
    mesh.topology = topology;
    mesh.notes.append(&mut notes);
}

fn is_needle(mesh: &Mesh, face: u32) -> bool {
    let [a, b, c] = mesh.triangle(face);
    let longest =
        [b - a, c - b, a - c].map(|edge| edge.norm_squared()).into_iter().fold(0.0, f64::max);
    area_vector(mesh, face).norm() <= NEEDLE * longest
}

/// The normal, with twice the triangle's area as its length.
fn area_vector(mesh: &Mesh, face: u32) -> Vec3 {
    let [a, b, c] = mesh.triangle(face);
    (b - a).cross(&(c - a))
}

/// A point just in front of a triangle's centroid if `side` is 1, or just behind it if -1.
fn beside(mesh: &Mesh, face: u32, side: f64) -> Vec3 {
    let normal = area_vector(mesh, face);
    let offset = normal.try_normalize(0.0).unwrap_or_default() * (1e-5 * normal.norm().sqrt());
    mesh.triangle(face).iter().sum::<Vec3>() / 3.0 + offset * side
}

impl Pieces {
    /// The winding number of one piece about a ray's start.
    fn winding(&self, mesh: &Mesh, piece: u32, ray: &AxisRay, stack: &mut Vec<u32>) -> i32 {
        let Some(cull) = RayCull::new(mesh, &ray.start, &ray.direction(), 0.0) else { return 0 };
        let mut winding = 0;
        dispatch!(simd::level(), simd => mesh.tree.faces_in(simd, &cull, stack, |face| {
            if self.of_face[face as usize] == piece {
                winding += self.sign(face) * ray.crossing(&mesh.triangle(face));
            }
        }));
        winding
    }
}
