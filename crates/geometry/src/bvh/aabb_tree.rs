//! A binary BVH over a list of AABBs, such as those of a world's objects or a mesh's components.

use crate::math::Pair;
use crate::math::aabb::Aabb;

/// A refitted tree degrades, so it is dropped after this many moves per AABB.
const MOVES_PER_BUILD: usize = 8;

/// A subtree of n AABBs takes 2n - 1 consecutive nodes, its root first.
#[derive(Clone, Copy)]
pub struct AabbNode {
    pub aabb: Aabb,
    pub content: Content,
    parent: u32,
}

#[derive(Clone, Copy)]
pub enum Content {
    /// The index of an AABB.
    Leaf(u32),
    Children([u32; 2]),
}

pub struct AabbTree {
    pub nodes: Vec<AabbNode>,
    /// Each AABB's node.
    leaves: Vec<u32>,
    moves: usize,
}

impl AabbTree {
    pub fn new(aabbs: &[Aabb]) -> Self {
        let nodes = Vec::with_capacity(2 * aabbs.len());
        let mut tree = Self { nodes, leaves: vec![0; aabbs.len()], moves: 0 };
        if !aabbs.is_empty() {
            tree.build(aabbs, &mut Vec::from_iter(0..aabbs.len() as u32), 0);
        }
        tree
    }

    /// Splits at the median centre, along the axis on which the centres are most spread.
    fn build(&mut self, aabbs: &[Aabb], items: &mut [u32], parent: u32) -> u32 {
        let node = self.nodes.len() as u32;
        let first = items[0];
        self.nodes.push(AabbNode {
            aabb: aabbs[first as usize],
            content: Content::Leaf(first),
            parent,
        });
        if items.len() == 1 {
            self.leaves[first as usize] = node;
            return node;
        }
        let center = |item: &u32| aabbs[*item as usize].center();
        let spread = Aabb::around(items.iter().map(center)).sides();
        let axis = (1..3).fold(0, |best, k| if spread[k] > spread[best] { k } else { best });
        let middle = items.len() / 2;
        items.select_nth_unstable_by(middle, |a, b| center(a)[axis].total_cmp(&center(b)[axis]));
        let (low, high) = items.split_at_mut(middle);
        let children = [self.build(aabbs, low, node), self.build(aabbs, high, node)];
        self.nodes[node as usize].content = Content::Children(children);
        self.refit(node);
        node
    }

    fn refit(&mut self, node: u32) {
        if let Content::Children(children) = self.nodes[node as usize].content {
            let [low, high] = children.map(|child| self.nodes[child as usize].aabb);
            self.nodes[node as usize].aabb = low.union(&high);
        }
    }

    /// Refits after one AABB has moved, and returns whether the tree is still worth keeping.
    pub fn update(&mut self, index: usize, aabb: Aabb) -> bool {
        let mut node = self.leaves[index];
        self.nodes[node as usize].aabb = aabb;
        while node != 0 {
            node = self.nodes[node as usize].parent;
            self.refit(node);
        }
        self.moves += 1;
        self.moves < MOVES_PER_BUILD * self.leaves.len()
    }

    /// Descends into the nodes for which `enters` returns true, and calls `visit` with the index of
    /// each AABB reached. Returns whether `visit` stopped the search by returning true.
    #[inline]
    pub fn any(
        &self,
        enters: &impl Fn(&Aabb) -> bool,
        visit: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        !self.nodes.is_empty() && self.any_below(0, enters, visit)
    }

    fn any_below(
        &self,
        node: u32,
        enters: &impl Fn(&Aabb) -> bool,
        visit: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        let AabbNode { aabb, content, .. } = &self.nodes[node as usize];
        enters(aabb)
            && match *content {
                Content::Leaf(index) => visit(index as usize),
                Content::Children(below) => {
                    below.iter().any(|&it| self.any_below(it, enters, visit))
                }
            }
    }

    /// Visits the AABBs whose `bound` is within a limit, the nearer child first. `visit` takes an
    /// index and the limit, and may return a lower one.
    pub fn nearest_first(
        &self,
        bound: &impl Fn(&Aabb) -> Option<f64>,
        mut limit: f64,
        visit: &mut impl FnMut(usize, f64) -> Option<f64>,
    ) {
        let bounded = |node: u32| Some((bound(&self.nodes.get(node as usize)?.aabb)?, node));
        // A median split is at most 32 levels deep, and each leaves one node waiting.
        let mut stack = [bounded(0); 34];
        let mut height = 1;
        while height > 0 {
            height -= 1;
            let Some((_, node)) = stack[height].filter(|&(least, _)| least <= limit) else {
                continue;
            };
            match self.nodes[node as usize].content {
                Content::Leaf(index) => limit = visit(index as usize, limit).unwrap_or(limit),
                Content::Children(below) => {
                    let [a, b] = below.map(bounded);
                    stack[height..height + 2].copy_from_slice(&if a < b { [b, a] } else { [a, b] });
                    height += 2;
                }
            }
        }
    }

    /// Appends the pairs of one of our AABBs and one of `other`'s that may be within `margin`. It
    /// stops once `pairs` is longer than `limit`.
    pub fn pairs_with(&self, other: &Self, margin: f64, limit: usize, pairs: &mut Vec<Pair>) {
        if !self.nodes.is_empty() && !other.nodes.is_empty() {
            descend([self, other], [0, 0], margin, limit, pairs);
        }
    }
}

/// The result of descending one level from two different nodes.
pub(crate) enum Opened {
    /// Two pairs of nodes, from opening the larger one.
    Below([Pair; 2]),
    /// The indices of their AABBs.
    Leaves(Pair),
}

pub(crate) fn open(trees: [&AabbTree; 2], [i, j]: Pair) -> Opened {
    let (a, b) = (&trees[0].nodes[i as usize], &trees[1].nodes[j as usize]);
    match (a.content, b.content) {
        (Content::Leaf(a), Content::Leaf(b)) => Opened::Leaves([a, b]),
        (Content::Children(below), Content::Leaf(_)) => Opened::Below(below.map(|i| [i, j])),
        (Content::Children(below), _) if a.aabb.longest_side() >= b.aabb.longest_side() => {
            Opened::Below(below.map(|i| [i, j]))
        }
        (_, Content::Children(below)) => Opened::Below(below.map(|j| [i, j])),
    }
}

/// A lower bound on the distance between what two nodes hold.
pub(crate) fn gap(trees: [&AabbTree; 2], [i, j]: Pair) -> f64 {
    trees[0].nodes[i as usize].aabb.distance_bound(&trees[1].nodes[j as usize].aabb)
}

fn descend(trees: [&AabbTree; 2], nodes: Pair, margin: f64, limit: usize, pairs: &mut Vec<Pair>) {
    if gap(trees, nodes) <= margin && pairs.len() <= limit {
        match open(trees, nodes) {
            Opened::Below(below) => {
                below.into_iter().for_each(|nodes| descend(trees, nodes, margin, limit, pairs))
            }
            Opened::Leaves(pair) => pairs.push(pair),
        }
    }
}
