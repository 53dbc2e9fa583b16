//! The segments along which two surfaces cross.
//!
//! The second mesh is [perturbed](crate::math::predicates), so two triangles either miss or
//! cross along a segment, each end of which is an edge of one piercing the other. Those decisions
//! are exact, so the segments always join up, even where faces are coplanar.

use super::frame::normal;
use super::piercing::{Piercing, pierce, piercings};
use super::projection::aabbs_are_apart;
use crate::math::predicates::{orient_edges, perturbed_side, volume_of_flush};
use crate::math::{Triangle, Vec3};

/// A segment of a crossing curve.
///
/// It runs along the first face's normal crossed with the second's, which leaves the part of the
/// first face that is inside the other solid on its left.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub faces: [u32; 2],
    pub ends: [SegmentEnd; 2],
}

/// An edge of one of a segment's faces, where it passes through the other.
#[derive(Clone, Copy)]
pub(crate) struct SegmentEnd {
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
        let depths = [0, 1, 2].map(|k| volume_of_flush(a, b, c, &corners[k]));
        let tie = if depths.contains(&0.0) { perturbed_side(face) * [1, -1][side] } else { 0 };
        let is_behind = depths.map(|depth| if depth == 0.0 { tie > 0 } else { depth > 0.0 });
        let edge = |from_behind| {
            (0..3).find(|&k| is_behind[k] == from_behind && is_behind[(k + 1) % 3] != from_behind)
        };
        Some(Self { side, corners, depths, edges: [edge(true)?, edge(false)?] })
    }

    /// An edge's corner in front of the plane, and its corner behind.
    fn ends(&self, enters: bool) -> [usize; 2] {
        let first = self.edges[usize::from(enters)];
        if enters { [first, (first + 1) % 3] } else { [(first + 1) % 3, first] }
    }

    fn edge(&self, enters: bool) -> [&Vec3; 2] {
        self.ends(enters).map(|corner| &self.corners[corner])
    }

    /// The two triangles that share an edge get exactly the same point.
    fn piercing(&self, enters: bool) -> SegmentEnd {
        let [front, back] = self.ends(enters);
        let edge = [&self.corners[back], &self.corners[front]];
        let found = pierce(edge, [self.depths[back], self.depths[front]]);
        let Piercing { fraction: behind, point } = found.expect("the edge straddles the plane");
        SegmentEnd {
            side: self.side,
            corner: self.edges[usize::from(enters)],
            enters,
            behind,
            point,
        }
    }

    /// A triangle with no area has no plane, but its edges can still pierce the other.
    fn needle_ends(&self, [a, b, c]: &Triangle) -> Option<[SegmentEnd; 2]> {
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
pub(crate) fn segment_ends([a, b]: &[Triangle; 2]) -> Option<[SegmentEnd; 2]> {
    // Flush faces are common, and their determinants of 0 are the slowest to be sure of.
    let is_level = |k: usize| a.iter().chain(b).all(|corner| corner[k] == a[0][k]);
    if aabbs_are_apart(a, b) || (0..3).any(is_level) {
        return None;
    }
    let (ours, theirs) = match (Straddle::of(0, a, b), Straddle::of(1, b, a)) {
        (Some(ours), Some(theirs)) => (ours, theirs),
        (Some(needle), None) if perturbed_side(a) == 0 => return needle.needle_ends(b),
        (None, Some(needle)) if perturbed_side(b) == 0 => return needle.needle_ends(a),
        _ => return None,
    };
    // The first triangle's interval runs from its leaving edge to its entering edge, and the second
    // triangle's runs the other way.
    let theirs_is_later =
        |we_enter, they_enter| orient_edges(ours.edge(we_enter), theirs.edge(they_enter)) < 0;
    (theirs_is_later(false, false) && !theirs_is_later(true, true)).then(|| {
        [
            if theirs_is_later(false, true) { theirs.piercing(true) } else { ours.piercing(false) },
            if theirs_is_later(true, false) { ours.piercing(true) } else { theirs.piercing(false) },
        ]
    })
}

/// The segment along which two triangles intersect, from plain f64 with no perturbation. It runs
/// along `a`'s normal crossed with `b`'s. Triangles in one plane, or with no area, have none.
pub fn approximate_segment(a: &Triangle, b: &Triangle) -> Option<[Vec3; 2]> {
    let line = normal(a).cross(&normal(b)).try_normalize(0.0)?;
    let cut = |outline: &Triangle, face: &Triangle| {
        let points = piercings(outline, outline.map(|it| (it - face[0]).dot(&normal(face))));
        let order = |p: &Vec3, q: &Vec3| (p - q).dot(&line).total_cmp(&0.0);
        points.clone().min_by(order).zip(points.max_by(order))
    };
    let (on_a, on_b) = (cut(a, b)?, cut(b, a)?);
    let start = if (on_a.0 - on_b.0).dot(&line) > 0.0 { on_a.0 } else { on_b.0 };
    let end = if (on_a.1 - on_b.1).dot(&line) < 0.0 { on_a.1 } else { on_b.1 };
    Some([start, end])
}
