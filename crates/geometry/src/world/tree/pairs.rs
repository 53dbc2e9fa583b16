//! Descending two trees together, or one tree against itself.

use super::node::Content;
use super::view::TreeView;
use crate::broad_phase::Pair;
use crate::math::aabb::Aabb;

pub struct TreePair<'a> {
    pub trees: [TreeView<'a>; 2],
    /// Both are the same tree, so each pair of objects is wanted in only one order.
    pub is_one_tree: bool,
    pub skips_static_pairs: bool,
}

/// The result of descending one level from two nodes.
pub enum Opened {
    /// From a node and itself: each child with itself, and with the other.
    Within([Pair; 3]),
    /// From opening the larger of two nodes.
    Below([Pair; 2]),
    /// The indices of two objects.
    Leaves(Pair),
}

impl TreePair<'_> {
    pub fn roots(&self) -> Option<Pair> {
        Some([self.trees[0].root?, self.trees[1].root?])
    }

    /// The AABBs of two nodes, unless their summaries rule out every pair of objects below.
    #[inline]
    pub fn aabbs(&self, [i, j]: Pair) -> Option<[&Aabb; 2]> {
        let (first, second) = (self.trees[0].node(i), self.trees[1].node(j));
        let (a, b) = (&first.summary, &second.summary);
        let is_one_object =
            self.is_one_tree && i == j && matches!(first.content, Content::Leaf { .. });
        let may_move = a.has_moving || b.has_moving || !self.skips_static_pairs;
        (may_move && a.filter.allows(b.filter) && !is_one_object).then_some([&a.aabb, &b.aabb])
    }

    #[inline]
    pub fn open(&self, [i, j]: Pair) -> Opened {
        let (a, b) = (self.trees[0].node(i), self.trees[1].node(j));
        let is_larger = || a.summary.aabb.longest_side() >= b.summary.aabb.longest_side();
        match (a.content, b.content) {
            (Content::Leaf { index: a, .. }, Content::Leaf { index: b, .. }) => {
                Opened::Leaves([a, b])
            }
            (Content::Branch { children: [low, high], .. }, _) if self.is_one_tree && i == j => {
                Opened::Within([[low, low], [high, high], [low, high]])
            }
            (Content::Branch { children, .. }, Content::Leaf { .. }) => {
                Opened::Below(children.map(|i| [i, j]))
            }
            (Content::Branch { children, .. }, _) if is_larger() => {
                Opened::Below(children.map(|i| [i, j]))
            }
            (_, Content::Branch { children, .. }) => Opened::Below(children.map(|j| [i, j])),
        }
    }

    /// Descends into the pairs of nodes for which `enters` returns true, and calls `visit` with the
    /// indices of each pair of objects reached. Returns whether `visit` stopped the search by
    /// returning true.
    pub fn any(
        &self,
        enters: &impl Fn([&Aabb; 2]) -> bool,
        visit: &mut impl FnMut(Pair) -> bool,
    ) -> bool {
        self.any_below(self.roots().as_slice(), enters, visit)
    }

    fn any_below(
        &self,
        pairs: &[Pair],
        enters: &impl Fn([&Aabb; 2]) -> bool,
        visit: &mut impl FnMut(Pair) -> bool,
    ) -> bool {
        pairs.iter().any(|&nodes| {
            self.aabbs(nodes).is_some_and(enters)
                && match self.open(nodes) {
                    Opened::Within(below) => self.any_below(&below, enters, visit),
                    Opened::Below(below) => self.any_below(&below, enters, visit),
                    Opened::Leaves(objects) => visit(objects),
                }
        })
    }
}
