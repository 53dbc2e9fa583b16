//! Reading the tree, whole or with some objects left out.

use std::collections::HashSet;

use super::dynamic::DynamicTree;
use super::node::{Content, Node};
use crate::math::aabb::Aabb;
use crate::world::filter::Filter;

/// A tree without some of its objects, by path copying: their ancestors are replaced, and every other
/// node is shared. The copies are numbered after the tree's own nodes.
pub struct PrunedTree {
    copies: Vec<Node>,
    root: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct TreeView<'a> {
    nodes: &'a [Node],
    copies: &'a [Node],
    pub(super) root: Option<u32>,
}

impl DynamicTree {
    pub fn view(&self) -> TreeView<'_> {
        TreeView { nodes: &self.nodes, copies: &[], root: self.root }
    }
}

impl PrunedTree {
    pub fn new(tree: &DynamicTree, omitted: &[u32]) -> Self {
        let mut changed = HashSet::new();
        for &index in omitted {
            let mut next = Some(tree.leaves[index as usize]);
            while let Some(node) = next.filter(|&node| changed.insert(node)) {
                next = tree.nodes[node as usize].parent;
            }
        }
        let mut pruned = Self { copies: Vec::new(), root: None };
        pruned.root = tree.root.and_then(|root| pruned.copy(tree, root, &changed));
        pruned
    }

    /// The node that stands for what is left of a subtree.
    fn copy(&mut self, tree: &DynamicTree, node: u32, changed: &HashSet<u32>) -> Option<u32> {
        if !changed.contains(&node) {
            return Some(node);
        }
        let Content::Branch { children, prefix } = tree.nodes[node as usize].content else {
            return None;
        };
        let [low, high] = children.map(|child| self.copy(tree, child, changed));
        let Some((low, high)) = low.zip(high) else { return low.or(high) };
        let view = self.view(tree);
        let summary = view.node(low).summary.union(&view.node(high).summary);
        let content = Content::Branch { children: [low, high], prefix };
        self.copies.push(Node { summary, content, parent: None });
        Some((tree.nodes.len() + self.copies.len() - 1) as u32)
    }

    /// `tree` must be unchanged since this was made from it.
    pub fn view<'a>(&'a self, tree: &'a DynamicTree) -> TreeView<'a> {
        TreeView { nodes: &tree.nodes, copies: &self.copies, root: self.root }
    }
}

impl<'a> TreeView<'a> {
    #[inline]
    pub(super) fn node(&self, node: u32) -> &'a Node {
        #[cfg(test)]
        super::node::count_visit();
        let node = node as usize;
        self.nodes.get(node).unwrap_or_else(|| &self.copies[node - self.nodes.len()])
    }

    /// Descends into the nodes for which `enters` returns true, and calls `visit` with the index of
    /// each object reached that `filter` allows. Returns whether `visit` stopped the search by
    /// returning true.
    pub fn any(
        &self,
        filter: Filter,
        enters: &impl Fn(&Aabb) -> bool,
        visit: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        self.root.is_some_and(|root| self.any_below(root, filter, enters, visit))
    }

    fn any_below(
        &self,
        node: u32,
        filter: Filter,
        enters: &impl Fn(&Aabb) -> bool,
        visit: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        let Node { summary, content, .. } = self.node(node);
        filter.allows(summary.filter)
            && enters(&summary.aabb)
            && match *content {
                Content::Leaf { index, .. } => visit(index as usize),
                Content::Branch { children, .. } => {
                    children.iter().any(|&child| self.any_below(child, filter, enters, visit))
                }
            }
    }

    /// Visits the objects that `filter` allows and whose `bound` is within a limit, the nearer child
    /// first. `visit` takes an index and the limit, and may return a lower one.
    pub fn nearest_first(
        &self,
        filter: Filter,
        bound: &impl Fn(&Aabb) -> Option<f64>,
        mut limit: f64,
        visit: &mut impl FnMut(usize, f64) -> Option<f64>,
    ) {
        let bounded = |node: u32| {
            let summary = Some(&self.node(node).summary).filter(|it| filter.allows(it.filter))?;
            Some((bound(&summary.aabb)?, node))
        };
        self.nearest_below(self.root.and_then(bounded), &bounded, &mut limit, visit);
    }

    fn nearest_below(
        &self,
        start: Option<(f64, u32)>,
        bounded: &impl Fn(u32) -> Option<(f64, u32)>,
        limit: &mut f64,
        visit: &mut impl FnMut(usize, f64) -> Option<f64>,
    ) {
        let mut next = start;
        while let Some((_, node)) = next.take().filter(|&(least, _)| least <= *limit) {
            match self.node(node).content {
                Content::Leaf { index, .. } => {
                    *limit = visit(index as usize, *limit).unwrap_or(*limit);
                }
                Content::Branch { children: [a, b], .. } => {
                    let (a, b) = (bounded(a), bounded(b));
                    let is_swapped = b.map(|it| it.0) < a.map(|it| it.0);
                    let [near, far] = if is_swapped { [b, a] } else { [a, b] };
                    if near.is_some() {
                        self.nearest_below(near, bounded, limit, visit);
                    }
                    next = far;
                }
            }
        }
    }
}
