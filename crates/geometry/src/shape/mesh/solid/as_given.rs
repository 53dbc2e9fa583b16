//! What a file's triangles say before any is turned over: their copies, and their hairline cracks.

use std::collections::HashSet;

use super::gaps::{self, OpenEdge};
use crate::bvh::surface::Surface;
use crate::shape::mesh::edges::{EdgeTable, HalfEdge};

/// A crack is no wider than this fraction of the mesh's radius.
pub(super) const HAIRLINE: f64 = 2e-6;

/// The copies of a triangle in its own winding, less those in the other.
#[derive(Clone, Copy)]
pub(super) struct Copies {
    pub net: i32,
    /// The same among the first half of them, which is what a double-sided surface began as.
    pub first_half: i32,
}

/// There are none for a triangle that repeats an earlier one.
pub(super) fn count_copies(mesh: &Surface, edges: &EdgeTable) -> Vec<Option<Copies>> {
    let mut copies = vec![Some(Copies { net: 1, first_half: 1 }); mesh.faces.len()];
    let mut sorted = Vec::new();
    for uses in edges.iter() {
        // A triangle is looked at only from the edge between its two lowest vertices.
        let third = |it: &HalfEdge| mesh.faces[it.face as usize][(usize::from(it.corner) + 2) % 3];
        let lowest = uses.iter().filter(|it| third(it) > it.ends[1]);
        sorted.clear();
        sorted.extend(lowest.map(|it| (third(it), it.face as usize, it.is_forward)));
        sorted.sort_unstable();
        for same in sorted.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
            let signs = same.iter().map(|it| if it.2 == same[0].2 { 1 } else { -1 });
            let first_half = signs.clone().take(same.len() / 2).sum();
            same.iter().for_each(|it| copies[it.1] = None);
            copies[same[0].1] = Some(Copies { net: signs.sum(), first_half });
        }
    }
    copies
}

/// Where the triangles as given are consistent, although their edges do not match, as at a T-junction.
/// Which triangles happen to share such an edge says nothing about their winding.
pub(super) struct Cracks {
    pub edges: HashSet<[u32; 2]>,
    /// Triangles that face each other across one.
    pub seams: Vec<[u32; 2]>,
}

impl Cracks {
    pub fn find(mesh: &Surface, edges: &EdgeTable, copies: &[Option<Copies>]) -> Self {
        let net = |it: &HalfEdge| {
            copies[it.face as usize].map_or(0, |own| if it.is_forward { own.net } else { -own.net })
        };
        let mut unbalanced: Vec<HalfEdge> = Vec::new();
        let mut open = Vec::new();
        for uses in edges.iter() {
            let total: i32 = uses.iter().map(net).sum();
            if let Some(&it) = uses.iter().find(|it| net(it) * total > 0) {
                let [low, high] = it.ends;
                let ends = if total > 0 { [low, high] } else { [high, low] };
                let edge = OpenEdge { ends, face: unbalanced.len() as u32 };
                open.extend(std::iter::repeat_n(edge, total.unsigned_abs() as usize));
                unbalanced.push(it);
            }
        }
        let (seams, open) = gaps::close_up_to(&mesh.vertices, open, HAIRLINE * mesh.radius);
        let mut is_crack = vec![false; unbalanced.len()];
        seams.iter().flat_map(|it| it.faces).for_each(|at| is_crack[at as usize] = true);
        open.iter().for_each(|it| is_crack[it.face as usize] = false);
        Self {
            edges: unbalanced.iter().zip(is_crack).filter(|it| it.1).map(|it| it.0.ends).collect(),
            seams: seams.iter().map(|it| it.faces.map(|at| unbalanced[at as usize].face)).collect(),
        }
    }
}
