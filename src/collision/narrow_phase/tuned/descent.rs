//! Simultaneous descent of both BVHs, testing one OBB against eight at each step. It handles any
//! depth of penetration.

use super::Visit;
use super::filter::Triangles;
use super::view::{View, Views};
use crate::base::simd::*;
use crate::collision::mesh::ray::slabs;
use crate::collision::mesh::tree::{LEAF, Leaf, Node, Tree};
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::pair::MeshPair;

/// One lane of one node, numbered `node · 8 + lane`.
pub(super) struct Slot<'a> {
    node: &'a Node,
    lane: usize,
}

impl<'a> Slot<'a> {
    #[inline(always)]
    pub(super) fn new(tree: &'a Tree, number: u32) -> Self {
        Self { node: &tree.nodes[number as usize / LANES], lane: number as usize % LANES }
    }

    #[inline(always)]
    pub(super) fn child(&self) -> u32 {
        self.node.children[self.lane]
    }

    #[inline(always)]
    fn size(&self) -> f32 {
        self.node.half.iter().map(|half| half[self.lane]).sum()
    }

    /// Which of two to descend into: the larger, unless it is a leaf. Neither, if both are leaves.
    #[inline(always)]
    pub(super) fn to_descend([a, b]: &[Self; 2], from_a: &View) -> Option<usize> {
        let (a_is_leaf, b_is_leaf) = (a.child() & LEAF != 0, b.child() & LEAF != 0);
        let b_is_larger = a.size() < b.size() * from_a.scale;
        (!(a_is_leaf & b_is_leaf)).then_some(usize::from(!b_is_leaf & (b_is_larger | a_is_leaf)))
    }

    /// This OBB in all eight lanes, in the other mesh's frame.
    #[inline(always)]
    pub(super) fn transformed<S: Simd>(&self, simd: S, view: &View) -> TransformedObb<S> {
        let [x, y, z] = Wide::pick_three(simd, &self.node.axes, self.lane);
        let half = Wide::pick(simd, &self.node.half, self.lane).times(view.scale);
        TransformedObb {
            center: view.point(simd, Wide::pick(simd, &self.node.center, self.lane)),
            axes: [view.direction(simd, x), view.direction(simd, y), view.direction(simd, z)],
            half: half.plus(Wide::splat(simd, [view.margin; 3])),
        }
    }
}

pub(super) struct TransformedObb<S: Simd> {
    center: Wide<S>,
    axes: [Wide<S>; 3],
    half: Wide<S>,
}

impl<S: Simd> TransformedObb<S> {
    /// The gap to each of a node's OBBs along the six face axes of the separating axis test. The
    /// nine edge axes would cost more than they cull.
    #[inline(always)]
    fn gaps(&self, simd: S, node: &Node) -> [Wide<S>; 2] {
        let (axes, half) = (Wide::load_three(simd, &node.axes), Wide::load(simd, &node.half));
        let between = Wide::load(simd, &node.center).minus(self.center);
        let [x, y, z] = self.axes;
        let turned = [x.along(&axes).abs(), y.along(&axes).abs(), z.along(&axes).abs()];
        let ours = between.along(&self.axes).abs().minus(self.half).minus(half.along(&turned));
        let mut theirs = between.along(&axes).abs().minus(half);
        for (k, gap) in theirs.0.iter_mut().enumerate() {
            *gap -= self.half.dot(Wide([turned[0].0[k], turned[1].0[k], turned[2].0[k]]));
        }
        [ours, theirs]
    }

    /// The first and last times at which it may meet each of a node's OBBs, at a constant velocity.
    #[inline(always)]
    pub(super) fn meeting_times(&self, simd: S, node: &Node, velocity: Wide<S>) -> [f32x8<S>; 2] {
        let [ours, theirs] = self.gaps(simd, node);
        let (axes, between) =
            (Wide::load_three(simd, &node.axes), Wide::load(simd, &node.center).minus(self.center));
        let (on_ours, on_theirs) = (between.along(&self.axes), between.along(&axes));
        let [a, b] = slabs(on_ours, on_ours.abs().minus(ours), velocity.along(&self.axes));
        let [c, d] = slabs(on_theirs, on_theirs.abs().minus(theirs), velocity.along(&axes));
        [a.max(c), b.min(d)]
    }

    /// The leaf's triangles that it may meet from time 0 to `limit`.
    #[inline(always)]
    pub(super) fn triangles_met(&self, simd: S, leaf: &Leaf, velocity: Wide<S>, limit: f32) -> u64 {
        let [low, high] = self.triangle_bounds(simd, leaf);
        let half = high.minus(low).times(0.5).plus(self.half);
        let [first, last] = slabs(low.plus(high).times(0.5), half, velocity.along(&self.axes));
        first.max(0.0).simd_le(last.min(limit)).to_bitmask() & leaf.used(simd)
    }

    /// Lower bounds on the distance to each of a node's OBBs.
    #[inline(always)]
    pub(super) fn distances(&self, simd: S, node: &Node) -> f32x8<S> {
        let [ours, theirs] = self.gaps(simd, node);
        let back = self.center.minus(Wide::load(simd, &node.center)).normalized();
        let along_centres = back.dot(self.center)
            - self.half.dot(back.along(&self.axes).abs())
            - node.support(simd, back);
        ours.positive_norm().max(theirs.positive_norm()).max(along_centres)
    }

    /// Lower bounds on the distance to each of a leaf's triangles.
    #[inline(always)]
    pub(super) fn triangle_distances(&self, simd: S, leaf: &Leaf) -> f32x8<S> {
        self.triangle_gaps(simd, leaf).positive_norm()
    }

    /// The leaf's triangles that none of this OBB's faces rules out.
    #[inline(always)]
    fn triangles(&self, simd: S, leaf: &Leaf) -> u64 {
        self.triangle_gaps(simd, leaf).max_element().simd_le(0.0).to_bitmask() & leaf.used(simd)
    }

    #[inline(always)]
    fn triangle_gaps(&self, simd: S, leaf: &Leaf) -> Wide<S> {
        let [low, high] = self.triangle_bounds(simd, leaf);
        low.max(high.times(-1.0)).minus(self.half)
    }

    /// The AABBs of a leaf's triangles, in this OBB's frame.
    #[inline(always)]
    fn triangle_bounds(&self, simd: S, leaf: &Leaf) -> [Wide<S>; 2] {
        let [a, b, c] = Wide::load_three(simd, &leaf.corners);
        let a = a.minus(self.center).along(&self.axes);
        let b = b.minus(self.center).along(&self.axes);
        let c = c.minus(self.center).along(&self.axes);
        [a.min(b).min(c), a.max(b).max(c)]
    }
}

/// Whether `visit` stopped the search. `stack` is scratch space, and `skips` prunes a pair of slots.
#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    pair: &MeshPair,
    views: &Views,
    stack: &mut Vec<[u32; 2]>,
    counts: &mut TestCounts,
    skips: impl Fn([u32; 2]) -> bool,
    visit: Visit,
) -> bool {
    let (trees, seen_from) = ([&pair.a.tree, &pair.b.tree], [&views.from_a, &views.from_b]);
    let (view, margin) = (&views.from_a, views.from_a.margin);
    stack.clear();
    stack.push([0, 0]);
    while let Some(numbers) = stack.pop() {
        if skips(numbers) {
            continue;
        }
        let slots = [Slot::new(trees[0], numbers[0]), Slot::new(trees[1], numbers[1])];
        let [a, b] = &slots;
        if let Some(open) = Slot::to_descend(&slots, view) {
            let node = slots[open].child();
            let other = slots[1 - open].transformed(simd, seen_from[open]);
            let [ours, theirs] = other.gaps(simd, &trees[open].nodes[node as usize]);
            let gaps = ours.max(theirs).max_element();
            counts.volumes += LANES as u64;
            // The deepest overlap goes on the stack last, as it is the likeliest to hold a contact.
            let (near, deepest) =
                (gaps.simd_le(0.0).to_bitmask(), gaps.simd_eq(gaps.reduce_min()).to_bitmask());
            for bit in set_bits(near & !deepest | (near & deepest) << LANES) {
                let child = node * LANES as u32 + (bit % LANES) as u32;
                stack.push(std::hint::select_unpredictable(
                    open == 0,
                    [child, numbers[1]],
                    [numbers[0], child],
                ));
            }
            continue;
        }

        let leaf_a = &trees[0].leaves[(a.child() ^ LEAF) as usize];
        let leaf_b = &trees[1].leaves[(b.child() ^ LEAF) as usize];
        let lanes_a = b.transformed(simd, &views.from_a).triangles(simd, leaf_a);
        counts.volumes += LANES as u64;
        if lanes_a == 0 {
            continue;
        }
        let lanes_b = a.transformed(simd, &views.from_b).triangles(simd, leaf_b);
        counts.volumes += LANES as u64;
        if lanes_b == 0 {
            continue;
        }
        let block_a = Triangles::new(simd, Wide::load_three(simd, &leaf_a.corners), margin);
        let moved = view.triangles(simd, Wide::load_three(simd, &leaf_b.corners));
        let block_b = Triangles::new(simd, moved, margin);
        counts.triangles += u64::from(lanes_a.count_ones() * lanes_b.count_ones());
        let faces = |i: usize, j: usize| visit(leaf_a.faces[i], leaf_b.faces[j]);
        if block_a.any_pair(simd, &block_b, [lanes_a, lanes_b], margin, faces) {
            return true;
        }
    }
    false
}
