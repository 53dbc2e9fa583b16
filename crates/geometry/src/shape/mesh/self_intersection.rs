//! The pairs of triangles of one surface that intersect.

use std::collections::HashMap;

use crate::bvh::buffers::Traverser;
use crate::bvh::surface::Surface;
use crate::bvh::tree::LEAF;
use crate::math::predicates::{orient_2d, orient_3d, perturbed_side, project};
use crate::math::simd::LANES;
use crate::math::{Triangle, Vec3};
use crate::triangle::intersection::triangles_intersect;
use crate::triangle::projection::{aabbs_are_apart, projections_are_apart};

/// The triangles around a vertex with at least this many are cleared together, not pair by pair.
const LARGE_FAN: u32 = 32;

const NO_HUB: u32 = u32::MAX;

/// Visits each pair of triangles that may intersect, until `visit` returns true. Those with no area
/// take no part.
pub(crate) fn for_each_near_pair(
    mesh: &Surface,
    takes_part: impl Fn(u32) -> bool,
    traverser: &mut Traverser,
    visit: &mut dyn FnMut([u32; 2]) -> bool,
) {
    let takes_part = |face: u32| takes_part(face) && perturbed_side(&mesh.triangle(face)) != 0;
    let takes_part: Vec<bool> = (0..mesh.faces.len() as u32).map(takes_part).collect();
    let hubs = hubs(mesh, &takes_part);
    let mut slot_hubs = vec![NO_HUB; mesh.tree().nodes.len() * LANES];
    // A node comes before those below it.
    for slot in (0..slot_hubs.len()).rev().filter(|&slot| mesh.tree().is_used(slot)) {
        let child = mesh.tree().nodes[slot / LANES].children[slot % LANES];
        let same = |a, b| if a == b { a } else { NO_HUB };
        let below = if child & LEAF != 0 {
            let faces = mesh.tree().leaves[(child ^ LEAF) as usize].faces.iter();
            faces.filter_map(|&face| hubs.get(face as usize).copied()).reduce(same)
        } else {
            let slots =
                (child as usize * LANES..).take(LANES).filter(|&slot| mesh.tree().is_used(slot));
            slots.map(|slot| slot_hubs[slot]).reduce(same)
        };
        slot_hubs[slot] = below.unwrap_or(NO_HUB);
    }
    let one_fan = |hubs: &[u32], [a, b]: [u32; 2]| {
        hubs[a as usize] != NO_HUB && hubs[a as usize] == hubs[b as usize]
    };
    traverser.search_within(mesh, |slots| one_fan(&slot_hubs, slots), &mut |a, b| {
        let is_tested = takes_part[a as usize] && takes_part[b as usize] && !one_fan(&hubs, [a, b]);
        is_tested && visit([a, b])
    });
}

/// Whether two triangles share a point beyond the vertices and the edge that they have in common.
pub(crate) fn intersect_beyond_shared(mesh: &Surface, faces: [u32; 2]) -> bool {
    let [a, b] = faces.map(|face| mesh.faces[face as usize]);
    // Each triangle, with the vertices that the other lacks first.
    let ordered = |ours: [u32; 3], theirs: [u32; 3]| -> (Triangle, usize) {
        let is_shared = ours.map(|it| (it == theirs[0]) | (it == theirs[1]) | (it == theirs[2]));
        let order = match is_shared {
            [true, false, false] => [1, 2, 0],
            [true, false, true] => [1, 0, 2],
            [true, true, false] => [2, 0, 1],
            [false, true, false] => [0, 2, 1],
            _ => [0, 1, 2],
        };
        (order.map(|k| mesh.vertices[ours[k] as usize]), is_shared.iter().filter(|it| **it).count())
    };
    let ((p, shared), (q, _)) = (ordered(a, b), ordered(b, a));
    if (shared == 0 && aabbs_are_apart(&p, &q))
        || projections_are_apart(&p, &q, shared)
        || projections_are_apart(&q, &p, shared)
    {
        return false;
    }
    match shared {
        0 => triangles_intersect(&p, &q),
        // What they share is convex, so if it is more than the vertex it reaches an opposite edge.
        1 => {
            triangles_intersect(&[p[0], p[1], p[1]], &q)
                || triangles_intersect(&[q[0], q[1], q[1]], &p)
        }
        // Past a shared edge they meet only if they are folded flat onto each other.
        _ => {
            let side = |apex, axis| {
                orient_2d(project(&p[1], axis), project(&p[2], axis), project(apex, axis))
            };
            orient_3d(&p[0], &p[1], &p[2], &q[0]) == 0
                && (0..3).any(|axis| side(&p[0], axis) * side(&q[0], axis) > 0)
        }
    }
}

/// For each triangle, the hub of a large fan that it is in, if no two of that fan's triangles overlap.
fn hubs(mesh: &Surface, takes_part: &[bool]) -> Vec<u32> {
    let (mut valences, mut fans) = (vec![0; mesh.vertices.len()], HashMap::<_, Vec<_>>::new());
    mesh.faces.as_flattened().iter().for_each(|&vertex| valences[vertex as usize] += 1);
    for (face, corners) in mesh.faces.iter().enumerate().filter(|(face, _)| takes_part[*face]) {
        let at = (0..3).max_by_key(|&k| valences[corners[k] as usize]).unwrap_or(0);
        if valences[corners[at] as usize] >= LARGE_FAN {
            fans.entry(corners[at])
                .or_default()
                .push((face, [1, 2].map(|k| corners[(at + k) % 3])));
        }
    }
    let mut hubs = vec![NO_HUB; mesh.faces.len()];
    for (hub, mut fan) in fans {
        if is_flat_fan(&mesh.vertices, hub, &mut fan) {
            fan.iter().for_each(|&(face, _)| hubs[face] = hub);
        }
    }
    hubs
}

/// Whether, seen along some axis, a fan's triangles cover separate sectors about its hub. Each is
/// given as its face and its two other vertices.
fn is_flat_fan(vertices: &[Vec3], hub: u32, fan: &mut [(usize, [u32; 2])]) -> bool {
    let at = |vertex: u32| vertices[vertex as usize];
    let normal: Vec3 =
        fan.iter().map(|&(_, [from, to])| (at(from) - at(hub)).cross(&(at(to) - at(hub)))).sum();
    let flat = |vertex| project(&at(vertex), normal.iamax());
    let turn = |from, to| orient_2d(flat(hub), flat(from), flat(to));
    for (_, ends) in fan.iter_mut().filter(|(_, [from, to])| turn(*from, *to) < 0) {
        ends.reverse();
    }
    if fan.iter().any(|&(_, [from, to])| turn(from, to) == 0) {
        return false;
    }
    let is_upper = |vertex| flat(vertex) > flat(hub);
    fan.sort_by(|(_, [a, _]), (_, [b, _])| {
        is_upper(*a).cmp(&is_upper(*b)).then(0.cmp(&turn(*a, *b)))
    });
    // Each sector must end where the next begins, or before.
    (0..fan.len()).all(|k| {
        let ([from, to], [next, _]) = (fan[k].1, fan[(k + 1) % fan.len()].1);
        next == to || turn(from, next) < 0 || turn(to, next) > 0
    })
}
