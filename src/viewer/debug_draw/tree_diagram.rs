//! The two trees of a traversal as a diagram, with the nodes under test marked.
//!
//! A tree is drawn only as deep as the traversal goes into it, so that one of any size can be read.

use std::collections::{BTreeMap, BTreeSet};

use geometry::bvh::recording::Stage;
use geometry::bvh::tree::{LEAF, Tree};
use geometry::math::simd::LANES;
use geometry::shape::mesh::Mesh;

use super::drawing::{Diagram, Pen};
use super::palette::{self, Rgb};

/// A long traversal is cut into runs of this many stages, each with a diagram of its own.
const STAGES_PER_DIAGRAM: usize = 150;

/// How a narrow phase's nodes are numbered in a [`Stage`].
pub(super) enum Numbering<'a> {
    Binary,
    EightWide {
        tree: &'a Tree,
        /// The slot above each node.
        parents: Vec<u32>,
        /// The slot of each face's leaf.
        leaves: Vec<u32>,
    },
}

impl<'a> Numbering<'a> {
    pub fn eight_wide(mesh: &'a Mesh) -> Self {
        let tree = mesh.tree();
        let (mut parents, mut leaves) = (vec![0; tree.nodes.len()], vec![0; mesh.faces.len()]);
        for slot in (0..tree.nodes.len() * LANES).filter(|&slot| tree.is_used(slot)) {
            let child = tree.nodes[slot / LANES].children[slot % LANES];
            if child & LEAF == 0 {
                parents[child as usize] = slot as u32;
                continue;
            }
            for face in tree.leaves[(child ^ LEAF) as usize].faces {
                leaves.get_mut(face as usize).into_iter().for_each(|it| *it = slot as u32);
            }
        }
        Self::EightWide { tree, parents, leaves }
    }

    fn root(&self) -> u32 {
        u32::from(matches!(self, Self::Binary))
    }

    fn parent(&self, node: u32) -> Option<u32> {
        (node != self.root()).then(|| match self {
            Self::Binary => node / 2,
            Self::EightWide { parents, .. } => parents[node as usize / LANES],
        })
    }

    /// Of a node that has some.
    fn children(&self, node: u32) -> Vec<u32> {
        let Self::EightWide { tree, .. } = self else { return vec![2 * node, 2 * node + 1] };
        let first =
            tree.nodes[node as usize / LANES].children[node as usize % LANES] * LANES as u32;
        (first..first + LANES as u32).filter(|&slot| tree.is_used(slot as usize)).collect()
    }

    /// The nodes of one side that a stage is at, each with whether it is pruned.
    fn nodes_of(&self, stage: &Stage, side: usize) -> Vec<(u32, bool)> {
        let tested = stage.nodes.iter().filter(|it| it.0 == side).map(|it| (it.1, it.2));
        let Self::EightWide { leaves, .. } = self else { return tested.collect() };
        let faces = stage.faces.iter().filter(|it| it.0 == side && stage.nodes.is_empty());
        tested.chain(faces.map(|it| (leaves[it.1 as usize], false))).collect()
    }

    /// Gives a subtree's tips the next columns, and returns the column of its root.
    fn lay_out(&self, node: u32, depth: f32, layout: &mut Layout) -> f32 {
        let column = if layout.opened.contains(&node) {
            let children = self.children(node);
            let columns = children.iter().map(|&it| self.lay_out(it, depth + 1.0, layout));
            columns.sum::<f32>() / children.len() as f32
        } else {
            layout.size = [layout.size[0] + 1.0, layout.size[1].max(depth)];
            layout.size[0] - 0.5
        };
        layout.places.insert(node, [column, depth]);
        column
    }
}

#[derive(Default)]
struct Layout {
    /// The nodes whose children are drawn.
    opened: BTreeSet<u32>,
    /// Each node's column and depth.
    places: BTreeMap<u32, [f32; 2]>,
    /// The number of columns, and the greatest depth.
    size: [f32; 2],
}

/// At the stage whose index is `now`. Each tree has its body's colour.
pub(super) fn of(trees: [Numbering; 2], stages: &[Stage], now: usize, colors: [Rgb; 2]) -> Diagram {
    let first = now - now % STAGES_PER_DIAGRAM;
    let mut diagram = Diagram::default();
    let pen = |color, width| Pen { color, width, on_top: true };
    for (side, tree) in trees.iter().enumerate() {
        // An exact test in a binary tree is at the leaves of the stage before it.
        let nodes_at = |at: usize| match tree.nodes_of(&stages[at], side) {
            nodes if nodes.is_empty() && stages[at].is_hit.is_some() => {
                tree.nodes_of(&stages[at - 1], side)
            }
            nodes => nodes,
        };
        let ancestors = |node| std::iter::successors(tree.parent(node), |&it| tree.parent(it));
        let run = first..stages.len().min(first + STAGES_PER_DIAGRAM);
        let opened = run.flat_map(nodes_at).flat_map(|(node, _)| ancestors(node)).collect();
        let mut layout = Layout { opened, ..Layout::default() };
        tree.lay_out(tree.root(), 0.0, &mut layout);
        let place = |node: u32| {
            let [column, depth] = layout.places[&node];
            [0.52 * side as f32 + 0.48 * column / layout.size[0], depth / layout.size[1].max(1.0)]
        };
        let current = nodes_at(now);
        let path: BTreeSet<_> =
            current.iter().flat_map(|it| ancestors(it.0).chain([it.0])).collect();
        let tested: BTreeSet<_> = (first..now).flat_map(nodes_at).map(|it| it.0).collect();
        for &node in layout.places.keys() {
            let edge =
                if path.contains(&node) { pen(colors[side], 2.5) } else { pen(palette::GREY, 1.0) };
            diagram.edges.extend(tree.parent(node).map(|it| ([place(it), place(node)], edge)));
            let is_reached = tested.contains(&node) || path.contains(&node);
            diagram.dots.push((
                place(node),
                pen(if is_reached { colors[side] } else { palette::GREY }, 6.0),
            ));
        }
        for (node, is_pruned) in current {
            let color = match stages[now].is_hit {
                Some(true) => palette::RED,
                Some(false) => palette::YELLOW,
                None if is_pruned => palette::PINK,
                None => colors[side],
            };
            diagram
                .dots
                .extend([(place(node), pen(palette::INK, 16.0)), (place(node), pen(color, 12.0))]);
        }
    }
    diagram
}
