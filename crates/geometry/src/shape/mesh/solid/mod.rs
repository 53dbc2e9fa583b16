//! Works out which solid a mesh means, whatever defects its export has.
//!
//! The solid is the union of the mesh's closed pieces, less their cavities. `closing` finds the
//! triangles that form closed surfaces, `winding` groups those into consistently wound pieces, and
//! `nesting` tells cavities from mirrored parts. No triangle is removed or renumbered.

mod closing;
mod faces;
mod nesting;
mod winding;

use super::edges::EdgeTable;
use super::topology::{Closure, Role, Topology};
use crate::bvh::surface::Surface;
use crate::text::counted;
use faces::is_needle;
use winding::Pieces;

/// Finds the topology, turns the triangles that face the wrong way, and notes what it did.
pub(super) fn resolve(mesh: &mut Surface, notes: &mut Vec<String>) -> Topology {
    let mut edges = EdgeTable::of(&mesh.faces);
    let mut roles = closing::roles(&mesh.faces, &mut edges);
    let count = |role| roles.iter().filter(|&&it| it == role).count() as u64;
    let (repeats, has_solid) = (count(Role::Repeat), count(Role::Solid) > 0);
    let loose = || (0..).zip(&roles).filter(|(_, role)| **role == Role::Loose);
    let is_open = !has_solid || loose().any(|(face, _)| !is_needle(mesh, face));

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
    topology
}
