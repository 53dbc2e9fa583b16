//! The triangles of one mesh that intersect each other, and its shells that overlap.

use std::collections::{BTreeSet, HashMap};

use super::context::Context;
use super::pair::MeshPair;
use super::volume::mesh_overlap_volume;
use crate::math::Vec3;
use crate::shape::mesh::Mesh;
use crate::shape::mesh::self_intersection::{for_each_near_pair, intersect_beyond_shared};
use crate::shape::mesh::topology::Role;

/// Visits each pair of triangles that share a point beyond the vertices and edge that they have
/// in common, until `visit` returns true. Repeats and triangles with no area take no part.
pub fn self_intersections(
    mesh: &Mesh,
    context: &mut Context,
    visit: &mut dyn FnMut([u32; 2]) -> bool,
) {
    let is_distinct = |face| mesh.topology().role(face) != Role::Repeat;
    for_each_near_pair(mesh, is_distinct, &mut context.traverser, &mut |pair| {
        intersect_beyond_shared(mesh, pair) && visit(pair)
    });
}

/// How many pairs of a mesh's shells cross and share some volume, and how much in all.
pub fn overlapping_shells(mesh: &Mesh) -> (u64, f64) {
    let numbers = mesh.shell_numbers();
    let Some(shells) = mesh.shells().filter(|_| !numbers.is_empty()) else { return (0, 0.0) };
    let mut context = Context::default();
    let mut pairs = BTreeSet::new();
    for_each_near_pair(shells, |_| true, &mut context.traverser, &mut |faces| {
        let [a, b] = faces.map(|face| numbers[face as usize]);
        if a != b
            && !pairs.contains(&[a.min(b), a.max(b)])
            && intersect_beyond_shared(shells, faces)
        {
            pairs.insert([a.min(b), a.max(b)]);
        }
        false
    });
    let mut faces: HashMap<u32, Vec<u32>> =
        pairs.iter().flatten().map(|&it| (it, Vec::new())).collect();
    for (face, number) in (0..).zip(numbers) {
        faces.get_mut(number).into_iter().for_each(|own| own.push(face));
    }
    let parts: HashMap<u32, Mesh> =
        faces.into_iter().map(|(it, faces)| (it, shells.part(&faces))).collect();
    let mut found = (0, 0.0);
    for [a, b] in pairs.into_iter().map(|pair| pair.map(|it| &parts[&it])) {
        let pair =
            MeshPair::with_transform([a, b], 1.0, nalgebra::Matrix3::identity(), Vec3::zeros());
        let volume = mesh_overlap_volume(&pair, &mut context).unwrap_or(0.0);
        // A cavity faces inwards, and shares nothing with what is in it or around it.
        let has_cavity = a.topology().is_inside_out || b.topology().is_inside_out;
        if !has_cavity && volume > 1e-9 * a.radius.min(b.radius).powi(3) {
            found = (found.0 + 1, found.1 + volume);
        }
    }
    found
}
