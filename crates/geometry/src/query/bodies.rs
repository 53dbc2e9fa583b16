//! The separate bodies within one mesh.

use std::collections::{BTreeMap, HashMap};

use super::contains::contains_point;
use super::context::Context;
use crate::math::aabb::Aabb;
use crate::math::disjoint_sets::DisjointSets;
use crate::math::{Triangle, Vec3};
use crate::shape::mesh::Mesh;
use crate::shape::mesh::soup::Soup;
use crate::shape::mesh::topology::Role;

/// Each shell with its cavities, and then each connected sheet.
pub fn bodies(mesh: &Mesh) -> Vec<Mesh> {
    let build = |triangles: &[Triangle]| {
        let faces = (0..triangles.len() as u32).map(|face| [0, 1, 2].map(|k| 3 * face + k));
        let soup = Soup { vertices: triangles.concat(), faces: faces.collect(), ..Soup::default() };
        Mesh::of_soup(soup, mesh.fit)
    };
    let (mut all_shells, mut all_sheets) = (Vec::new(), Vec::new());
    for run in closed_runs(mesh) {
        let run = build(&run);
        let mut own = shells(&run);
        if run.topology().is_inside_out != mesh.topology().is_inside_out {
            own.iter_mut().flatten().for_each(|corners| corners.swap(1, 2));
        }
        all_shells.extend(own);
        all_sheets.extend(sheets(&run));
    }
    let (outer, cavities): (Vec<_>, Vec<_>) =
        all_shells.into_iter().partition(|it| faces_outwards(it));
    let mut bodies = Vec::from_iter(outer.iter().map(|it| build(it)));
    let mut hollowed = BTreeMap::<usize, Vec<Triangle>>::new();
    let context = &mut Context::default();
    for cavity in cavities {
        let bounds = Aabb::around(cavity.as_flattened().iter().map(|&it| it.into()));
        let holders = (0..outer.len()).filter(|&it| {
            bodies[it].bounds().contains(&bounds)
                && contains_point(&bodies[it], &cavity[0][0], context)
        });
        match holders.min_by(|&a, &b| bodies[a].radius.total_cmp(&bodies[b].radius)) {
            Some(holder) => {
                hollowed.entry(holder).or_insert_with(|| outer[holder].clone()).extend(cavity)
            }
            None => bodies.push(build(&cavity)),
        }
    }
    for (index, triangles) in hollowed {
        bodies[index] = build(&triangles);
    }
    bodies.extend(all_sheets.iter().map(|it| build(it)));
    bodies
}

/// The triangles in order, cut wherever those so far are closed. Exporters write one body after another,
/// so this tells apart bodies that share vertices.
fn closed_runs(mesh: &Mesh) -> Vec<Vec<Triangle>> {
    let (mut runs, mut run) = (Vec::new(), Vec::new());
    let mut open = HashMap::<[u32; 2], i32>::new();
    for (face, &[a, b, c]) in (0..).zip(&mesh.faces) {
        for [from, to] in [[a, b], [b, c], [c, a]] {
            let edge = [from.min(to), from.max(to)];
            let balance = open.entry(edge).or_default();
            *balance += from.cmp(&to) as i32;
            if *balance == 0 {
                open.remove(&edge);
            }
        }
        run.push(mesh.triangle(face));
        if open.is_empty() && run.len() >= 4 {
            runs.push(std::mem::take(&mut run));
        }
    }
    runs.extend((!run.is_empty()).then_some(run));
    runs
}

/// Each faces away from the solid.
fn shells(mesh: &Mesh) -> Vec<Vec<Triangle>> {
    let Some(shells) = mesh.shells() else { return Vec::new() };
    let mut all = BTreeMap::<u32, Vec<_>>::new();
    for face in 0..shells.faces.len() {
        let number = mesh.shell_numbers().get(face).copied().unwrap_or(0);
        let corners = shells.outward_corners(face as u32);
        all.entry(number).or_default().push(corners.map(|at| shells.vertices[at as usize]));
    }
    all.into_values().collect()
}

fn sheets(mesh: &Mesh) -> Vec<Vec<Triangle>> {
    let is_loose = |&face: &u32| !mesh.is_closed() && mesh.topology().role(face) == Role::Loose;
    let faces = (0..mesh.faces.len() as u32).filter(is_loose);
    let mut sets = DisjointSets::new(mesh.vertices.len());
    for [a, b, c] in faces.clone().map(|face| mesh.faces[face as usize]) {
        sets.join(a, b);
        sets.join(a, c);
    }
    let mut all = BTreeMap::<u32, Vec<_>>::new();
    for face in faces {
        all.entry(sets.root(mesh.faces[face as usize][0])).or_default().push(mesh.triangle(face));
    }
    all.into_values().collect()
}

fn faces_outwards(shell: &[Triangle]) -> bool {
    let cone = |corners: &Triangle| {
        let [a, b, c]: [Vec3; 3] = corners.map(|it| it - shell[0][0]);
        a.dot(&b.cross(&c))
    };
    shell.iter().map(cone).sum::<f64>() > 0.0
}
