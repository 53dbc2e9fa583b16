//! Finds the triangles that form closed surfaces, by setting aside repeats, inner walls and fins.

use crate::math::disjoint_sets::DisjointSets;
use crate::shape::mesh::edges::{EdgeTable, HalfEdge, is_collapsed};
use crate::shape::mesh::topology::Role;

/// Says for each triangle whether to drop it.
type Stage<'a> = &'a dyn Fn(&EdgeTable) -> Vec<bool>;

/// Leaves in `edges` only the triangles of the role `Solid`, with an even number at every edge.
pub(super) fn roles(faces: &[[u32; 3]], edges: &mut EdgeTable) -> Vec<Role> {
    let role = |corners| if is_collapsed(corners) { Role::Loose } else { Role::Solid };
    let mut roles: Vec<_> = faces.iter().map(role).collect();
    let copies = copies(faces, edges);
    (0..faces.len()).filter(|&face| copies[face] == 0).for_each(|face| roles[face] = Role::Repeat);
    edges.retain(|face| roles[face] == Role::Solid);
    let stages: [Stage; 3] =
        [&|edges| inner_walls(edges, &copies), &|edges| fins(edges, faces.len()), &|edges| {
            still_open(edges, faces.len())
        }];
    for (stage, role) in stages.into_iter().zip([Role::Inner, Role::Loose, Role::Loose]) {
        if edges.iter().any(is_odd) {
            let dropped = stage(edges);
            for (own, _) in
                roles.iter_mut().zip(&dropped).filter(|it| *it.1 && *it.0 == Role::Solid)
            {
                *own = role;
            }
            edges.retain(|face| !dropped[face]);
        }
    }
    roles
}

fn is_odd(uses: &[HalfEdge]) -> bool {
    uses.len() % 2 == 1
}

/// For the first triangle on each three vertices, how many there are. For the rest, 0.
fn copies(faces: &[[u32; 3]], edges: &EdgeTable) -> Vec<u32> {
    let (mut copies, mut thirds) = (vec![1; faces.len()], Vec::new());
    for uses in edges.iter() {
        // A triangle is looked at only from the edge between its two lowest vertices.
        let highest = |it: &HalfEdge| {
            (faces[it.face as usize].into_iter().fold(0, u32::max), it.face as usize)
        };
        thirds.clear();
        thirds.extend(uses.iter().map(highest).filter(|&(third, _)| third > uses[0].ends[1]));
        thirds.sort_unstable();
        for same in thirds.chunk_by(|a, b| a.0 == b.0) {
            same.iter().for_each(|&(_, face)| copies[face] = 0);
            copies[same[0].1] = same.len() as u32;
        }
    }
    copies
}

/// Numbers the groups of triangles that are joined by shared edges.
fn groups(edges: &EdgeTable, faces: usize) -> (Vec<u32>, usize) {
    let mut sets = DisjointSets::new(faces);
    for uses in edges.iter() {
        uses[1..].iter().for_each(|it| sets.join(uses[0].face, it.face));
    }
    sets.numbered()
}

/// Where two flush parts share a wall, its triangles come twice as often as the others. They are
/// dropped if that closes the surface that they are joined to.
fn inner_walls(edges: &EdgeTable, copies: &[u32]) -> Vec<bool> {
    let (group_of, count) = groups(edges, copies.len());
    let mut fewest = vec![u32::MAX; count];
    for (&group, &copies) in group_of.iter().zip(copies).filter(|it| *it.1 > 0) {
        fewest[group as usize] = fewest[group as usize].min(copies);
    }
    let is_wall = |face: usize| {
        copies[face] > 0 && copies[face].is_multiple_of(2 * fewest[group_of[face] as usize])
    };
    let (mut was_open, mut stays_open) = (vec![false; count], vec![false; count]);
    for uses in edges.iter() {
        let group = group_of[uses[0].face as usize] as usize;
        was_open[group] |= is_odd(uses);
        stays_open[group] |= uses.iter().filter(|it| !is_wall(it.face as usize)).count() % 2 == 1;
    }
    let closes = |group: u32| was_open[group as usize] && !stays_open[group as usize];
    (0..copies.len()).map(|face| is_wall(face) && closes(group_of[face])).collect()
}

/// A triangle with a free edge bounds nothing, and dropping it may free more edges.
fn fins(edges: &EdgeTable, faces: usize) -> Vec<bool> {
    let all: Vec<&[HalfEdge]> = edges.iter().collect();
    let (mut edges_of, mut left) = (vec![[0; 3]; faces], Vec::with_capacity(all.len()));
    for (edge, uses) in (0u32..).zip(&all) {
        left.push(uses.len() as u32);
        for it in *uses {
            let [a, b, _] = edges_of[it.face as usize];
            edges_of[it.face as usize] = [edge, a, b];
        }
    }
    let mut free: Vec<_> = (0..all.len()).filter(|&edge| left[edge] == 1).collect();
    let mut dropped = vec![false; faces];
    while let Some(edge) = free.pop() {
        let Some(last) = all[edge].iter().find(|it| !dropped[it.face as usize]) else { continue };
        dropped[last.face as usize] = true;
        for edge in edges_of[last.face as usize].map(|edge| edge as usize) {
            left[edge] -= 1;
            free.extend((left[edge] == 1).then_some(edge));
        }
    }
    dropped
}

/// The triangles that are joined to an edge with an odd number of them.
fn still_open(edges: &EdgeTable, faces: usize) -> Vec<bool> {
    let (group_of, count) = groups(edges, faces);
    let mut is_open = vec![false; count];
    for uses in edges.iter().filter(|uses| is_odd(uses)) {
        is_open[group_of[uses[0].face as usize] as usize] = true;
    }
    group_of.iter().map(|&group| is_open[group as usize]).collect()
}
