//! The segments along which two surfaces cross.
//!
//! The second mesh is [perturbed](crate::collision::predicates), so two triangles either miss or
//! cross along a segment, each end of which is an edge of one piercing the other. Those decisions
//! are exact, so the segments always join up, even where faces are coplanar.

use super::surfaces::Surfaces;
use super::{Scratch, TestCounts};
use crate::base::Vec3;
use crate::collision::mesh::{Role, Triangle};
use crate::collision::predicates::{orient_edges, perturbed_side, volume_3d};

/// It runs along the first face's normal crossed with the second's, which leaves the part of the
/// first face that is inside the other solid on its left.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub faces: [u32; 2],
    pub ends: [Piercing; 2],
}

/// An edge of one of a segment's faces, where it passes through the other.
#[derive(Clone, Copy)]
pub(super) struct Piercing {
    pub side: usize,
    /// The edge runs from this corner of its face to the next.
    pub corner: usize,
    /// Whether it runs from the other face's front to its back.
    pub enters: bool,
    /// The fraction of the edge that is behind the other face.
    pub behind: f64,
    pub point: Vec3,
}

/// A triangle that has corners on both sides of another's plane.
struct Straddle<'a> {
    side: usize,
    corners: &'a Triangle,
    /// In proportion to how far each corner is behind the plane.
    depths: [f64; 3],
    /// The corners at which its leaving edge and its entering edge begin.
    edges: [usize; 2],
}

impl<'a> Straddle<'a> {
    #[inline(always)]
    fn of(side: usize, corners: &'a Triangle, face @ [a, b, c]: &Triangle) -> Option<Self> {
        let depths = [0, 1, 2].map(|k| volume_3d(a, b, c, &corners[k]));
        let tie = if depths.contains(&0.0) { perturbed_side(face) * [1, -1][side] } else { 0 };
        let is_behind = depths.map(|depth| if depth == 0.0 { tie > 0 } else { depth > 0.0 });
        let edge = |from_behind| {
            (0..3).find(|&k| is_behind[k] == from_behind && is_behind[(k + 1) % 3] != from_behind)
        };
        Some(Self { side, corners, depths, edges: [edge(true)?, edge(false)?] })
    }

    /// An edge's corner in front, and its corner behind.
    fn ends(&self, enters: bool) -> [usize; 2] {
        let first = self.edges[usize::from(enters)];
        if enters { [first, (first + 1) % 3] } else { [(first + 1) % 3, first] }
    }

    fn edge(&self, enters: bool) -> [&Vec3; 2] {
        self.ends(enters).map(|corner| &self.corners[corner])
    }

    /// Both triangles at an edge get the very same point.
    fn piercing(&self, enters: bool) -> Piercing {
        let [front, back] = self.ends(enters);
        let behind = self.depths[back] / (self.depths[back] - self.depths[front]);
        let point = self.corners[back].lerp(&self.corners[front], behind);
        Piercing { side: self.side, corner: self.edges[usize::from(enters)], enters, behind, point }
    }

    /// A triangle with no area has no plane, but its edges can still pierce the other.
    fn needle_ends(&self, [a, b, c]: &Triangle) -> Option<[Piercing; 2]> {
        let passes = [[a, b], [b, c], [c, a]].map(|theirs| match self.side {
            0 => orient_edges(self.edge(true), theirs),
            _ => orient_edges(theirs, self.edge(true)),
        });
        (passes == [passes[0]; 3])
            .then(|| [self.side == 1, self.side == 0].map(|enters| self.piercing(enters)))
    }
}

/// Each triangle covers an interval of the line where their planes meet, and the segment is what
/// the two intervals share.
fn ends([a, b]: &[Triangle; 2]) -> Option<[Piercing; 2]> {
    let (ours, theirs) = match (Straddle::of(0, a, b), Straddle::of(1, b, a)) {
        (Some(ours), Some(theirs)) => (ours, theirs),
        (Some(needle), None) if perturbed_side(a) == 0 => return needle.needle_ends(b),
        (None, Some(needle)) if perturbed_side(b) == 0 => return needle.needle_ends(a),
        _ => return None,
    };
    // Ours runs from its leaving edge to its entering edge, and theirs the other way.
    let theirs_is_later =
        |we_enter, they_enter| orient_edges(ours.edge(we_enter), theirs.edge(they_enter)) < 0;
    (theirs_is_later(false, false) && !theirs_is_later(true, true)).then(|| {
        [
            if theirs_is_later(false, true) { theirs.piercing(true) } else { ours.piercing(false) },
            if theirs_is_later(true, false) { ours.piercing(true) } else { theirs.piercing(false) },
        ]
    })
}

impl Scratch {
    /// The segments between the triangles whose roles are `wanted`, in order of their faces. Returns
    /// `None` if a plane separates the meshes.
    pub(super) fn segments(
        &mut self,
        surfaces: &Surfaces,
        wanted: impl Fn(Role) -> bool,
        counts: &mut TestCounts,
    ) -> Option<Vec<Segment>> {
        let mut segments = Vec::new();
        self.search(&surfaces.pair, counts, &mut |a, b| {
            let faces = [a, b];
            if (0..2).all(|side| wanted(surfaces.mesh(side).topology.role(faces[side]))) {
                segments
                    .extend(ends(&surfaces.triangles(faces)).map(|ends| Segment { faces, ends }));
            }
            false
        })?;
        segments.sort_unstable_by_key(|segment| segment.faces);
        Some(segments)
    }
}
