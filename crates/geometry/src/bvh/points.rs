//! Builds the BVH of a point cloud: a k-d tree of AABBs, in the layout of a mesh's tree.
//!
//! Each point is a triangle whose corners coincide, so every traversal works on it.

use nalgebra::Vector3;

use super::tree::{LEAF, Leaf, NO_FACE, Node, Tree};
use crate::math::simd::{LANES, Lanes};

/// A point in the unit frame, and its index.
type Item = ([f32; 3], u32);
/// The least and the greatest corner.
type Corners = [[f32; 3]; 2];

pub(super) fn tree(points: &[Vector3<f32>]) -> Tree {
    let mut items: Vec<Item> = points.iter().map(|&it| it.into()).zip(0..).collect();
    let leaves = Vec::with_capacity(points.len().div_ceil(LANES));
    let mut tree = Tree { nodes: vec![Node::EMPTY], leaves };
    let bounds = around(items.iter().map(|it| [it.0; 2]));
    add_node(&mut tree, &mut items, bounds, [0, 0]);
    tree
}

/// The corners of the boxes a few levels down, whose convex hull encloses the points closely.
pub(super) fn hull_corners(tree: &Tree) -> Vec<Vector3<f32>> {
    let mut slots = vec![0];
    for _ in 0..2 {
        let below = |&slot: &usize| match tree.nodes[slot / LANES].children[slot % LANES] {
            child if child & LEAF == 0 => child as usize * LANES..(child as usize + 1) * LANES,
            _ => slot..slot + 1,
        };
        slots = slots.iter().flat_map(below).filter(|&slot| tree.is_used(slot)).collect();
    }
    let corner = |slot: usize, bits: usize| {
        let (node, lane) = (&tree.nodes[slot / LANES], slot % LANES);
        Vector3::from_fn(|k, _| {
            node.center[k][lane] + node.half[k][lane] * [-1.0, 1.0][bits >> k & 1]
        })
    };
    slots.iter().flat_map(|&slot| (0..8).map(move |bits| corner(slot, bits))).collect()
}

fn around(boxes: impl Iterator<Item = Corners>) -> Corners {
    let mut all = [[f32::MAX; 3], [f32::MIN; 3]];
    for [low, high] in boxes {
        for k in 0..3 {
            all[0][k] = if low[k] < all[0][k] { low[k] } else { all[0][k] };
            all[1][k] = if high[k] > all[1][k] { high[k] } else { all[1][k] };
        }
    }
    all
}

/// Makes a node of the items within `cell`, in one lane of a parent, and returns their AABB.
fn add_node(tree: &mut Tree, items: &mut [Item], cell: Corners, parent: [usize; 2]) -> Corners {
    let node = tree.nodes.len();
    tree.nodes.push(Node::EMPTY);
    // Every child but the last is a full subtree, so nearly every lane is used.
    let mut child_size = LANES;
    while child_size * LANES < items.len() {
        child_size *= LANES;
    }
    let bounds = split(tree, items, cell, child_size, [node, 0]);
    attach(tree, node as u32, bounds, parent)
}

/// Cuts the cell across its longest side until each part is one child, from a lane onwards.
fn split(
    tree: &mut Tree,
    items: &mut [Item],
    cell: Corners,
    child_size: usize,
    [node, lane]: [usize; 2],
) -> Corners {
    let children = items.len().div_ceil(child_size);
    if items.len() <= LANES {
        return add_leaf(tree, items, [node, lane]);
    } else if children == 1 {
        let cell = around(items.iter().map(|it| [it.0; 2]));
        return add_node(tree, items, cell, [node, lane]);
    }
    let axis = (Vector3::from(cell[1]) - Vector3::from(cell[0])).imax();
    let cut = children / 2 * child_size;
    // The sum is positive, so its bits are in the order of its value.
    let middle = items.select_nth_unstable_by_key(cut, |it| (it.0[axis] + 2.0).to_bits()).1.0[axis];
    let [mut lower, mut upper] = [cell; 2];
    (lower[1][axis], upper[0][axis]) = (middle, middle);
    let (first, second) = items.split_at_mut(cut);
    let first = split(tree, first, lower, child_size, [node, lane]);
    let second = split(tree, second, upper, child_size, [node, lane + children / 2]);
    around([first, second].into_iter())
}

fn add_leaf(tree: &mut Tree, items: &[Item], parent: [usize; 2]) -> Corners {
    let along =
        |k: usize| -> Lanes { std::array::from_fn(|at| items.get(at).unwrap_or(&items[0]).0[k]) };
    let faces = std::array::from_fn(|at| items.get(at).map_or(NO_FACE, |it| it.1));
    tree.leaves.push(Leaf { corners: [[0, 1, 2].map(along); 3], faces });
    let child = (tree.leaves.len() - 1) as u32 | LEAF;
    attach(tree, child, around(items.iter().map(|it| [it.0; 2])), parent)
}

fn attach(tree: &mut Tree, child: u32, bounds: Corners, [node, lane]: [usize; 2]) -> Corners {
    let node = &mut tree.nodes[node];
    node.children[lane] = child;
    for (k, (low, high)) in bounds[0].into_iter().zip(bounds[1]).enumerate() {
        node.center[k][lane] = (low + high) / 2.0;
        node.half[k][lane] = (high - low) / 2.0;
    }
    bounds
}
