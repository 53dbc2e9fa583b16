//! Builds a mesh's BVH: parry makes a binary one, and this collapses it into an eight-wide one.

use nalgebra::Vector3;
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhNodeIndex, TraversalAction};
use parry3d::shape::TriMesh;

use super::obb::{Corners, Obb};
use super::refine::{self, TriangleGroup};
use super::tree::{LEAF, Leaf, NO_FACE, Node, Tree};
use crate::math::simd::LANES;

/// Refining takes several times as long as the rest, so it stops after this many triangles.
const MAX_REFINED: usize = 30_000;

/// With `refines`, the OBBs and the lower levels are fitted to irregular triangles.
pub(crate) fn tree(vertices: &[Vector3<f32>], faces: &[[u32; 3]], refines: bool) -> Tree {
    let points = vertices.iter().map(|v| Vector::new(v.x, v.y, v.z)).collect();
    let mut binary = BinaryTree::default();
    let root =
        binary.read(TriMesh::new(points, faces.to_vec()).expect("a mesh has a face").bvh(), None);
    let mut collapser = Collapser {
        binary: &binary,
        vertices,
        faces,
        budget: if refines { MAX_REFINED } else { 0 },
        gathered: Vec::with_capacity(faces.len()),
        tree: Tree { nodes: vec![Node::EMPTY], leaves: Vec::new() },
    };
    collapser.collapse(binary.branches[root as usize], 0, 0);
    collapser.tree.nodes.shrink_to_fit();
    collapser.tree.leaves.shrink_to_fit();
    collapser.tree
}

/// A subtree of parry's BVH: a run of the faces in depth-first order, and where its halves are.
#[derive(Clone, Copy)]
struct Branch {
    first: u32,
    faces: u32,
    halves: [u32; 2],
}

#[derive(Default)]
struct BinaryTree {
    order: Vec<u32>,
    branches: Vec<Branch>,
}

impl BinaryTree {
    /// Reads the subtree at `index`, or the whole BVH, and returns the number of its branch.
    fn read(&mut self, bvh: &Bvh, index: Option<BvhNodeIndex>) -> u32 {
        let first = self.order.len() as u32;
        let mut below = [None; 2];
        bvh.traverse_indexed(index, |node, at| {
            if Some(at) == index {
                self.order.extend(node.leaf_data());
                return TraversalAction::Continue;
            }
            below[usize::from(below[0].is_some())] = Some(at);
            TraversalAction::Prune
        });
        let halves = below.map(|half| half.map_or(0, |half| self.read(bvh, Some(half))));
        self.branches.push(Branch { first, faces: self.order.len() as u32 - first, halves });
        self.branches.len() as u32 - 1
    }

    /// Splits the largest part until there are eight.
    fn split(&self, branch: Branch) -> Vec<Branch> {
        let mut parts = vec![branch];
        while parts.len() < LANES {
            parts.sort_by_key(|part| part.faces);
            let fullest = parts.pop().expect("there is a part");
            parts.extend(fullest.halves.map(|half| self.branches[half as usize]));
        }
        parts
    }

    fn faces_below(&self, branch: Branch) -> Vec<u32> {
        self.order[branch.first as usize..][..branch.faces as usize].to_vec()
    }
}

struct Collapser<'a> {
    binary: &'a BinaryTree,
    vertices: &'a [Vector3<f32>],
    faces: &'a [[u32; 3]],
    /// The triangles collapsed so far, in order, so those below any node are one run.
    gathered: Vec<Corners>,
    tree: Tree,
    /// How many more triangles may be refined.
    budget: usize,
}

impl Collapser<'_> {
    /// Makes a node of `branch`, and attaches it to one lane of `parent`.
    fn collapse(&mut self, branch: Branch, parent: usize, lane: usize) {
        if branch.faces as usize <= refine::MAX_FACES.min(self.budget) {
            let faces = self.binary.faces_below(branch);
            let part =
                TriangleGroup::new(faces.iter().map(|&face| self.corners(face)).collect(), faces);
            if part.is_worth_refining() {
                self.budget -= part.faces.len();
                return self.refine(part, parent, lane);
            }
        }
        let node = self.tree.nodes.len();
        let first = self.gathered.len();
        self.tree.nodes.push(Node::EMPTY);
        if branch.faces as usize <= LANES * LANES {
            self.pack(&mut self.binary.faces_below(branch), node, 0);
        } else {
            for (lane, part) in self.binary.split(branch).into_iter().enumerate() {
                if part.faces as usize <= LANES {
                    self.leaf(&self.binary.faces_below(part), None, node, lane);
                } else {
                    self.collapse(part, node, lane);
                }
            }
        }
        self.attach(node as u32, &Obb::around(&self.gathered[first..]), parent, lane);
    }

    /// Like `collapse`, but with the splits of `refine` in place of parry's.
    fn refine(&mut self, part: TriangleGroup, parent: usize, lane: usize) {
        let node = self.tree.nodes.len();
        self.tree.nodes.push(Node::EMPTY);
        self.attach(node as u32, &part.obb(), parent, lane);
        for (lane, part) in part.split().into_iter().enumerate() {
            if part.is_leaf() {
                self.leaf(&part.faces, Some(part.obb()), node, lane);
            } else {
                self.refine(part, node, lane);
            }
        }
    }

    fn corners(&self, face: u32) -> Corners {
        self.faces[face as usize].map(|corner| self.vertices[corner as usize])
    }

    /// Cuts a few faces into as few leaves as will hold them, from `lane` onwards. parry's own
    /// cuts would leave about a third of the lanes empty.
    fn pack(&mut self, faces: &mut [u32], node: usize, lane: usize) {
        let leaves = faces.len().div_ceil(LANES);
        if leaves == 1 {
            return self.leaf(faces, None, node, lane);
        }
        let centroid = |face: u32| self.corners(face).iter().sum::<Vector3<f32>>();
        let mut centroids: Vec<_> = faces.iter().map(|&face| (centroid(face), face)).collect();
        let start = (centroids[0].0, centroids[0].0);
        let (low, high) = centroids.iter().fold(start, |(l, h), (m, _)| (l.inf(m), h.sup(m)));
        let axis = (high - low).imax();
        let cut = faces.len() * (leaves / 2) / leaves;
        centroids.select_nth_unstable_by(cut, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        faces.iter_mut().zip(centroids).for_each(|(face, (_, sorted))| *face = sorted);
        let (left, right) = faces.split_at_mut(cut);
        self.pack(left, node, lane);
        self.pack(right, node, lane + cut.div_ceil(LANES));
    }

    fn leaf(&mut self, faces: &[u32], obb: Option<Obb>, node: usize, lane: usize) {
        let first = self.gathered.len();
        let mut leaf = Leaf { faces: [NO_FACE; LANES], ..Leaf::default() };
        leaf.faces[..faces.len()].copy_from_slice(faces);
        for slot in 0..LANES {
            let corners = self.corners(*faces.get(slot).unwrap_or(&faces[0]));
            for (lanes, corner) in leaf.corners.iter_mut().zip(corners) {
                (0..3).for_each(|k| lanes[k][slot] = corner[k]);
            }
            self.gathered.extend((slot < faces.len()).then_some(corners));
        }
        let obb = obb.unwrap_or_else(|| Obb::around(&self.gathered[first..]));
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
}
