//! `cube-sap`: sweep and prune with every body in a cube of one size.
//!
//! With one size, a cube's lower edge says where it is, so each axis needs one edge a body. The
//! size is the largest body's, which keeps the sweep complete for mixed sizes, but wasteful.

use super::{BroadPhase, Pairs, bytes};
use crate::base::aabb::Aabb;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub at: f64,
    pub body: u32,
}

/// A sorted list of edges for each axis, kept between steps.
#[derive(Default)]
pub(super) struct EdgeLists {
    pub edges: [Vec<Edge>; 3],
    /// Each body's place in each list.
    pub ranks: Vec<[u32; 3]>,
    pub side: f64,
}

impl EdgeLists {
    pub fn update(&mut self, boxes: &[Aabb]) {
        // Rounded up, so that `edge + side` never falls short of a box's far face.
        self.side = boxes.iter().map(Aabb::longest_side).fold(0.0, f64::max).next_up();
        self.ranks.resize(boxes.len(), [0; 3]);
        for (axis, edges) in self.edges.iter_mut().enumerate() {
            edges.retain(|edge| (edge.body as usize) < boxes.len());
            edges
                .extend((edges.len()..boxes.len()).map(|body| Edge { at: 0.0, body: body as u32 }));
            for edge in edges.iter_mut() {
                edge.at = boxes[edge.body as usize].min[axis];
            }
            sort_again(edges);
            for (rank, edge) in edges.iter().enumerate() {
                self.ranks[edge.body as usize][axis] = rank as u32;
            }
        }
    }

    /// Whether the cubes of two bodies overlap along an axis.
    #[inline]
    pub fn near(&self, axis: usize, a: u32, b: u32) -> bool {
        let [a, b] =
            [a, b].map(|body| self.edges[axis][self.ranks[body as usize][axis] as usize].at);
        (a <= b + self.side) & (b <= a + self.side)
    }

    pub fn bytes(&self) -> usize {
        self.edges.iter().map(bytes).sum::<usize>() + bytes(&self.ranks)
    }
}

/// Insertion sort, which is linear while bodies move little. It gives way to a full sort when
/// they have not, as on the first step.
fn sort_again(edges: &mut [Edge]) {
    let mut moves_left = 16 * edges.len();
    for next in 1..edges.len() {
        let mut place = next;
        while place > 0 && edges[place - 1].at > edges[place].at {
            if moves_left == 0 {
                return edges
                    .sort_unstable_by(|a, b| a.at.total_cmp(&b.at).then(a.body.cmp(&b.body)));
            }
            edges.swap(place - 1, place);
            (place, moves_left) = (place - 1, moves_left - 1);
        }
    }
}

#[derive(Default)]
pub(super) struct CubeSap(EdgeLists);

impl BroadPhase for CubeSap {
    fn find_pairs(&mut self, boxes: &[Aabb], pairs: &mut Pairs) {
        self.0.update(boxes);
        let lists = &self.0;
        for (rank, a) in lists.edges[0].iter().enumerate() {
            let later = lists.edges[0][rank + 1..].iter();
            for b in later.take_while(|b| b.at <= a.at + lists.side) {
                if lists.near(1, a.body, b.body) & lists.near(2, a.body, b.body) {
                    pairs.push(a.body as usize, b.body as usize);
                }
            }
        }
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(self.0.bytes())
    }
}
