//! Builds a mesh's eight-wide BVH from the top down, and fits each OBB to the leaves below it.

use nalgebra::Vector3;
use rayon::prelude::*;

use super::collapse::Hierarchy;
use super::obb::Obb;
use super::partition::{Item, Triangles, split_at};
use super::refine::{self, TriangleGroup};
use super::tree::{LEAF, Leaf, NO_FACE, Node, Tree};
use crate::math::simd::LANES;

/// Refining takes several times as long as the rest. In a mesh of more faces than this, the parts that are
/// regular gain too little from it.
pub(super) const MAX_WHOLLY_REFINED: usize = 30_000;
/// Above this many faces, the parts of the root are built on all threads.
const MIN_PARALLEL: usize = 20_000;
/// Resizing an aligned vector copies it. A larger tree keeps its spare room, whose pages are never touched.
const MAX_SHRUNK: usize = 100_000;

/// With `refines`, the OBBs and the lower levels are fitted to irregular triangles. The tree is the same
/// with or without `is_parallel`.
pub(crate) fn tree(
    vertices: &[Vector3<f32>],
    faces: &[[u32; 3]],
    refines: bool,
    is_parallel: bool,
) -> Tree {
    let mesh = Triangles { vertices, faces };
    let builder = |faces: usize| Builder { mesh, refines, tree: with_room_for(faces) };
    let (mut whole, all) = (builder(faces.len()), 0..faces.len() as u32);
    if !is_parallel || faces.len() <= MIN_PARALLEL || rayon::current_num_threads() == 1 {
        whole.node(&mut Vec::from_iter(all.map(|face| mesh.item(face))), 0, 0);
    } else {
        let mut items: Vec<_> = all.into_par_iter().map(|face| mesh.item(face)).collect();
        let mut parts = whole.parts(&mut items, true);
        // This thread builds its share in place, which saves copying it.
        let share = faces.len() / rayon::current_num_threads();
        let sum = |count: usize| parts[..count].iter().map(|part| part.len()).sum::<usize>();
        let own = (1..LANES).take_while(|&count| sum(count) <= share).count();
        let others = parts.split_off(own).into_par_iter().with_max_len(1).map(|part| {
            let mut apart = builder(part.len());
            apart.child(part, 0, 0);
            apart.tree
        });
        whole.tree.nodes.push(Node::EMPTY);
        let in_place =
            || (0..).zip(parts).for_each(|(lane, it)| whole.child(it, Tree::ROOT as usize, lane));
        let ((), subtrees) = rayon::join(in_place, || others.collect::<Vec<_>>());
        drop(items);
        (own..).zip(subtrees).for_each(|(lane, it)| whole.graft(it, lane));
        whole.attach(Tree::ROOT, &Obb::around_leaves(&whole.tree.leaves), 0, 0);
    }
    if faces.len() <= MAX_SHRUNK {
        whole.tree.nodes.shrink_to_fit();
        whole.tree.leaves.shrink_to_fit();
    }
    whole.tree
}

/// A tree with only its first node, and more room than so many faces are likely to need.
fn with_room_for(faces: usize) -> Tree {
    let mut nodes = Vec::with_capacity(faces / 16 + 2);
    nodes.push(Node::EMPTY);
    Tree { nodes, leaves: Vec::with_capacity(faces / 5 + 1) }
}

struct Builder<'a> {
    mesh: Triangles<'a>,
    refines: bool,
    /// The leaves below any node are one run.
    tree: Tree,
}

impl Builder<'_> {
    /// Splits the largest part until there are eight.
    fn parts<'i>(&self, items: &'i mut [Item], is_parallel: bool) -> Vec<&'i mut [Item]> {
        let mut parts = Vec::with_capacity(LANES);
        parts.push(items);
        while parts.len() < LANES {
            parts.sort_by_key(|part| part.len());
            let largest = parts.pop().expect("there is a part");
            // One that is nearly as large is split at the same time.
            let has_room = parts.len() + 3 <= LANES;
            let second = parts.pop_if(|it| has_room && 3 * it.len() > 2 * largest.len());
            let split = |part: &'i mut [Item]| self.mesh.split(part);
            let (first, second) = match is_parallel {
                true => rayon::join(move || split(largest), move || second.map(split)),
                false => (split(largest), second.map(split)),
            };
            parts.extend([first].into_iter().chain(second).flat_map(<[_; 2]>::from));
        }
        parts
    }

    /// Attaches a leaf or a node of some items to one lane of `parent`.
    fn child(&mut self, items: &mut [Item], parent: usize, lane: usize) {
        match items.len() <= LANES {
            true => self.leaf(items.iter().map(|it| it.face), None, parent, lane),
            false => self.node(items, parent, lane),
        }
    }

    fn node(&mut self, items: &mut [Item], parent: usize, lane: usize) {
        if let Some(group) = self.worth_refining(items) {
            return self.refine(&Hierarchy::of(group), parent, lane);
        }
        let (node, first) = (self.tree.nodes.len(), self.tree.leaves.len());
        self.tree.nodes.push(Node::EMPTY);
        if items.len() <= LANES * LANES {
            self.pack(items, node, 0);
        } else {
            self.parts(items, false)
                .into_iter()
                .enumerate()
                .for_each(|(lane, it)| self.child(it, node, lane));
        }
        self.attach(node as u32, &Obb::around_leaves(&self.tree.leaves[first..]), parent, lane);
    }

    fn worth_refining(&self, items: &[Item]) -> Option<TriangleGroup> {
        let triangles = || items.iter().map(|it| self.mesh.corners(it.face));
        let is_small_mesh = self.mesh.faces.len() <= MAX_WHOLLY_REFINED;
        let may_gain = || is_small_mesh || refine::has_large_slivers(triangles().step_by(5));
        (self.refines && items.len() <= refine::MAX_FACES && may_gain())
            .then(|| {
                TriangleGroup::new(triangles().collect(), items.iter().map(|it| it.face).collect())
            })
            .filter(TriangleGroup::is_worth_refining)
    }

    /// Like `node`, but with the splits of `refine`.
    fn refine(&mut self, part: &Hierarchy, parent: usize, lane: usize) {
        let node = self.tree.nodes.len();
        self.tree.nodes.push(Node::EMPTY);
        self.attach(node as u32, &part.group.obb(), parent, lane);
        for (lane, part) in part.children().into_iter().enumerate() {
            if part.is_leaf() {
                self.leaf(part.group.faces.iter().copied(), Some(part.group.obb()), node, lane);
            } else {
                self.refine(part, node, lane);
            }
        }
    }

    /// Cuts a few faces into as few leaves as will hold them, from `lane` onwards. The SAH's own cuts would
    /// leave about a third of the lanes empty.
    fn pack(&mut self, items: &mut [Item], node: usize, lane: usize) {
        let leaves = items.len().div_ceil(LANES);
        if leaves == 1 {
            return self.child(items, node, lane);
        }
        let cut = items.len() * (leaves / 2) / leaves;
        let (left, right) = split_at(items, cut);
        self.pack(left, node, lane);
        self.pack(right, node, lane + cut.div_ceil(LANES));
    }

    fn leaf(
        &mut self,
        faces: impl Iterator<Item = u32>,
        obb: Option<Obb>,
        node: usize,
        lane: usize,
    ) {
        let mut leaf = Leaf { faces: [NO_FACE; LANES], ..Leaf::default() };
        leaf.faces.iter_mut().zip(faces).for_each(|(slot, face)| *slot = face);
        for (slot, face) in leaf.faces.into_iter().enumerate() {
            let corners = self.mesh.corners(if face == NO_FACE { leaf.faces[0] } else { face });
            for (lanes, corner) in leaf.corners.iter_mut().zip(corners) {
                (0..3).for_each(|k| lanes[k][slot] = corner[k]);
            }
        }
        let obb = obb.unwrap_or_else(|| Obb::around_leaves(std::slice::from_ref(&leaf)));
        self.attach(self.tree.leaves.len() as u32 | LEAF, &obb, node, lane);
        self.tree.leaves.push(leaf);
    }

    /// Fills a lane with `child` and its OBB.
    fn attach(&mut self, child: u32, fit: &Obb, node: usize, lane: usize) {
        let node = &mut self.tree.nodes[node];
        node.children[lane] = child;
        for k in 0..3 {
            node.center[k][lane] = fit.center[k];
            node.half[k][lane] = fit.half[k];
            (0..3).for_each(|axis| node.axes[axis][k][lane] = fit.axes[(axis, k)]);
        }
    }

    /// Makes a tree that was built apart into a child of the root.
    fn graft(&mut self, mut subtree: Tree, lane: usize) {
        let offsets = [self.tree.nodes.len() - 1, self.tree.leaves.len()].map(|it| it as u32);
        for node in &mut subtree.nodes {
            for lane in (0..LANES).filter(|&lane| node.half[0][lane] >= 0.0) {
                node.children[lane] += offsets[usize::from(node.children[lane] & LEAF != 0)];
            }
        }
        let top = &subtree.nodes[0];
        let first = |lanes: &[[f32; LANES]; 3]| Vector3::from(lanes.map(|it| it[0]));
        let axes =
            nalgebra::Matrix3::from_rows(&top.axes.each_ref().map(|it| first(it).transpose()));
        let obb = Obb { center: first(&top.center), axes, half: first(&top.half) };
        self.attach(top.children[0], &obb, Tree::ROOT as usize, lane);
        self.tree.nodes.par_extend(subtree.nodes[1..].par_iter().cloned());
        self.tree.leaves.par_extend(subtree.leaves.par_iter().cloned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{point, rng};

    #[test]
    fn any_number_of_threads_builds_one_tree_that_holds_each_face_once() {
        let (rng, count) = (&mut rng(1), MIN_PARALLEL as u32 + 5000);
        let mut triangle = |_| {
            let center = point(rng, 0.5);
            [(); 3].map(|()| (center + point(rng, 0.01)).cast::<f32>())
        };
        let vertices = Vec::from_iter((0..count).flat_map(&mut triangle));
        let faces = Vec::from_iter((0..count).map(|face| [0, 1, 2].map(|k| 3 * face + k)));
        let [one, two, five] = [1, 2, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let Tree { nodes, leaves } = pool.install(|| tree(&vertices, &faces, false, true));
            let nodes = nodes.iter().map(|it| (it.children, it.center, it.axes, it.half));
            (Vec::from_iter(nodes), Vec::from_iter(leaves.iter().flat_map(|it| it.faces)))
        });
        assert!(one == two && one == five);
        let mut held = Vec::from_iter(one.1.into_iter().filter(|&face| face != NO_FACE));
        held.sort_unstable();
        assert!(held.into_iter().eq(0..count));
    }
}
