//! Joins the segments along which two surfaces cross into curves.

use super::crossing::Segment;
use super::pair::MeshPair;
use super::surfaces::Surfaces;
use super::{Scratch, TestCounts};
use crate::base::Vec3;
use crate::collision::mesh::Role;

impl Scratch {
    /// Polylines in the first mesh's coordinates. A closed one ends at its first point.
    pub fn crossing_curves(&mut self, pair: &MeshPair, counts: &mut TestCounts) -> Vec<Vec<Vec3>> {
        let surfaces = Surfaces::exact(pair);
        let segments =
            self.segments(&surfaces, |role| role != Role::Repeat, counts).unwrap_or_default();
        // End `k` of segment `s` is numbered `2s + k`, and its partner is the same piercing.
        let partners = partners(&surfaces, &segments);
        let (mut is_used, mut curves) = (vec![false; segments.len()], Vec::new());
        let loose_ends = (0..partners.len()).filter(|&end| partners[end].is_none());
        for start in loose_ends.chain((0..partners.len()).step_by(2)) {
            let point = |end: usize| segments[end / 2].ends[end % 2].point;
            let (mut curve, mut next) = (vec![point(start)], Some(start));
            while let Some(end) = next.filter(|end| !std::mem::replace(&mut is_used[end / 2], true))
            {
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
}

fn partners(surfaces: &Surfaces, segments: &[Segment]) -> Vec<Option<usize>> {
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
