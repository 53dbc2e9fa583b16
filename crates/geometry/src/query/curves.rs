//! Joins the segments along which two surfaces cross into curves.

use super::context::Context;
use super::inset_pair::InsetPair;
use super::pair::MeshPair;
use crate::math::Vec3;
use crate::shape::mesh::topology::Role;
use crate::shape::placed::PlacedMesh;
use crate::triangle::crossing::{Segment, segment_ends};

/// Polylines in world coordinates. A closed one ends at its first point.
pub fn crossing_curves(a: &PlacedMesh, b: &PlacedMesh, context: &mut Context) -> Vec<Vec<Vec3>> {
    // A closed mesh's boundary has no crack or buried wall at which a curve could end.
    let meshes =
        [a.mesh, b.mesh].map(|it| it.is_closed().then(|| it.boundary()).flatten().unwrap_or(it));
    let surfaces = InsetPair::exact(&MeshPair::new(a, b).with_meshes(meshes));
    let segments = crossing_segments(&surfaces, context).unwrap_or_default();
    // End `k` of segment `s` is numbered `2s + k`, and its partner is the same piercing.
    let partners = partners(&surfaces, &segments);
    let (mut is_used, mut curves) = (vec![false; segments.len()], Vec::new());
    let loose_ends = (0..partners.len()).filter(|&end| partners[end].is_none());
    for start in loose_ends.chain((0..partners.len()).step_by(2)) {
        let point = |end: usize| a.to_world(&segments[end / 2].ends[end % 2].point);
        let (mut curve, mut next) = (vec![point(start)], Some(start));
        while let Some(end) = next.filter(|end| !std::mem::replace(&mut is_used[end / 2], true)) {
            curve.push(point(end ^ 1));
            next = partners[end ^ 1];
        }
        if next == Some(start)
            && let Some(last) = curve.last_mut()
        {
            *last = point(start);
        }
        curve.dedup();
        curves.extend((curve.len() > 1).then_some(curve));
    }
    curves
}

fn partners(surfaces: &InsetPair, segments: &[Segment]) -> Vec<Option<usize>> {
    let key = |end: usize| {
        let Segment { faces, ends } = &segments[end / 2];
        let (side, corner) = (ends[end % 2].side, ends[end % 2].corner);
        let corners = surfaces.mesh(side).outward_corners(faces[side]);
        let (from, to) = (corners[corner], corners[(corner + 1) % 3]);
        ((side, from.min(to), from.max(to), faces[1 - side]), end)
    };
    let mut keys: Vec<_> = (0..2 * segments.len()).map(key).collect();
    keys.sort_unstable();
    let mut partners = vec![None; keys.len()];
    for &[(_, a), (_, b)] in keys.chunk_by(|a, b| a.0 == b.0).flat_map(|same| same.as_chunks().0) {
        (partners[a], partners[b]) = (Some(b), Some(a));
    }
    partners
}

/// The segments between the triangles that are not repeats, in order of their faces. Returns
/// `None` if a plane separates the meshes.
pub(super) fn crossing_segments(
    surfaces: &InsetPair,

    context: &mut Context,
) -> Option<Vec<Segment>> {
    let mut segments = Vec::new();
    context.search(&surfaces.pair, &mut |a, b| {
        let faces = [a, b];
        if (0..2).all(|side| surfaces.mesh(side).topology().role(faces[side]) != Role::Repeat) {
            let ends = segment_ends(&surfaces.triangles(faces));
            segments.extend(ends.map(|ends| Segment { faces, ends }));
        }
        false
    })?;
    segments.sort_unstable_by_key(|segment| segment.faces);
    Some(segments)
}
