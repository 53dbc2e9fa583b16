//! Simultaneous descent of both BVHs, testing one OBB against eight at each step. It handles any
//! depth of penetration.

use std::hint::select_unpredictable;

use super::counts::TestCounts;
use super::pair::{BvhPair, FaceVisitor};
use super::recording::{Observer, Outline, Stage};
use super::slot::{ObbTransform, PackedObb, Slot};
use super::transform::{RelativeTransform, RelativeTransforms};
use super::tree::{LEAF, Leaf, Node};
use crate::math::simd::*;
use crate::triangle::intersection_filter::IntersectionFilter;

/// The most pairs that are taken from the stack at once.
const BATCH: usize = 8;
/// Once a leaf is this many times the size of the other OBB, its triangles are tested against that
/// OBB.
const LARGE_LEAF: f32 = 3.5;

/// Pairs of slots, as a list for each mesh. Each list has room for a batch's children past its top.
#[derive(Default)]
pub(crate) struct Stack([Vec<u32>; 2]);

/// Whether `visit` stopped the search.
#[inline(always)]
pub(crate) fn search<S: Simd>(
    simd: S,
    pair: &BvhPair,
    transforms: &RelativeTransforms,
    stack: &mut Stack,
    counts: &mut TestCounts,
    observer: impl Observer,
    visit: FaceVisitor,
) -> bool {
    let transform = &transforms.from_a;
    descend(
        simd,
        pair,
        transforms,
        stack,
        counts,
        observer,
        #[inline(always)]
        |leaves, lanes| {
            crossings(simd, pair.leaves(leaves), transform, transform.margin, lanes, visit)
        },
    )
}

/// Visits the triangles in these lanes of two leaves that may intersect, until `visit` returns true.
#[inline(always)]
pub(crate) fn crossings<S: Simd>(
    simd: S,
    [a, b]: [&Leaf; 2],
    transform: &RelativeTransform,
    margin: f32,
    lanes: [u64; 2],
    visit: FaceVisitor,
) -> bool {
    let ours = IntersectionFilter::new(simd, Vec3x8::load_three(simd, &a.corners), margin);
    let theirs = IntersectionFilter::new(
        simd,
        transform.triangles(simd, Vec3x8::load_three(simd, &b.corners)),
        margin,
    );
    ours.any_pair(simd, &theirs, lanes, margin, |i, j| visit(a.faces[i], b.faces[j]))
}

/// Calls `at_leaves` with each pair of leaves that are within the transforms' margin, and the lanes
/// of each leaf that are near the other, until it returns true.
///
/// The CPU can overlap only short steps that do not depend on each other. So pairs are taken in batches,
/// and each stage is a loop of its own with no branch. A batch starts small, since the likeliest path often
/// finds a contact.
#[inline(always)]
pub(crate) fn descend<S: Simd>(
    simd: S,
    pair: &BvhPair,
    transforms: &RelativeTransforms,
    Stack(stack): &mut Stack,
    counts: &mut TestCounts,
    observer: impl Observer,
    mut at_leaves: impl FnMut([u32; 2], [u64; 2]) -> bool,
) -> bool {
    let mut batch = Batch::of_roots(simd, pair, transforms, observer);
    let (mut top, mut size, mut rounds) = (0, 1, 0);
    while size > 0 {
        let Kinds { mut live, of_leaves, uneven } = batch.classify(size);
        counts.volumes += (LANES as u32 * (live.count_ones() + uneven.count_ones())) as u64;
        for at in set_bits(live & uneven) {
            live ^= u64::from(!batch.reaches_large_leaf(at)) << at;
        }
        let (to_open, of_leaves) = (live & !of_leaves, live & of_leaves);
        for at in set_bits(to_open) {
            batch.transform_other(at);
        }
        for at in set_bits(to_open) {
            batch.test_children(at);
        }

        counts.volumes += u64::from(LANES as u32 * of_leaves.count_ones());
        let (mut near, mut found) = ([[0; 2]; BATCH], 0);
        for at in set_bits(of_leaves) {
            let lanes = batch.near_triangles(at);
            near[at % BATCH] = lanes;
            // The last of a batch was at the top of the stack, so it goes first.
            found |= u64::from((lanes[0] != 0) & (lanes[1] != 0)) << (BATCH - 1 - at);
        }
        for at in set_bits(found).map(|bit| (BATCH - 1 - bit) % BATCH) {
            let ([a, b], lanes) = (batch.slots(at), near[at]);
            counts.triangles += u64::from(lanes[0].count_ones() * lanes[1].count_ones());
            if at_leaves([a.child() ^ LEAF, b.child() ^ LEAF], lanes) {
                return true;
            }
        }

        if stack[0].len() < top + (BATCH + 1) * LANES {
            stack.iter_mut().for_each(|list| list.resize(2 * (top + (BATCH + 1) * LANES), 0));
        }
        for at in set_bits(to_open) {
            top += batch.push_children(at, stack, top);
        }
        rounds += 1;
        size = top.min(BATCH).min(1 + rounds / 2);
        top -= size;
        for (numbers, list) in batch.numbers.iter_mut().zip(&*stack) {
            numbers.copy_from_slice(&list[top..top + BATCH]);
        }
    }
    false
}

/// Some pairs of slots, and what the stages have found out about each.
struct Batch<'a, S: Simd, O> {
    simd: S,
    observer: O,
    pair: &'a BvhPair<'a>,
    nodes: [&'a [Node]; 2],
    /// The second mesh's unit, in the first one's.
    scale: f32,
    seen_from: [ObbTransform<S>; 2],
    numbers: [[u32; BATCH]; 2],
    /// The side that is to be opened, and its node.
    opened: [(usize, u32); BATCH],
    /// The OBB of the other side, in that node's frame.
    others: [PackedObb; BATCH],
    /// The gaps from it to the node's OBBs.
    gaps: [Lanes; BATCH],
}

/// A bit for each pair of a batch.
#[derive(Default)]
struct Kinds {
    live: u64,
    of_leaves: u64,
    /// One is a leaf, and much the larger.
    uneven: u64,
}

impl<'a, S: Simd, O: Observer> Batch<'a, S, O> {
    #[inline(always)]
    fn of_roots(simd: S, pair: &'a BvhPair, transforms: &RelativeTransforms, observer: O) -> Self {
        let RelativeTransforms { from_a, from_b, .. } = transforms;
        Self {
            simd,
            observer,
            pair,
            nodes: [&pair.trees[0].nodes, &pair.trees[1].nodes],
            scale: from_a.scale,
            seen_from: [ObbTransform::new(simd, from_a), ObbTransform::new(simd, from_b)],
            numbers: [[0; BATCH]; 2],
            opened: [(0, 0); BATCH],
            others: [PackedObb::default(); BATCH],
            gaps: [[0.0; LANES]; BATCH],
        }
    }

    #[inline(always)]
    fn numbers(&self, at: usize) -> [u32; 2] {
        [self.numbers[0][at % BATCH], self.numbers[1][at % BATCH]]
    }

    #[inline(always)]
    fn slot(&self, side: usize, at: usize) -> Slot<'a> {
        Slot::among(self.nodes[side % 2], self.numbers[side % 2][at % BATCH])
    }

    #[inline(always)]
    fn slots(&self, at: usize) -> [Slot<'a>; 2] {
        [self.slot(0, at), self.slot(1, at)]
    }

    #[inline(always)]
    fn leaf(&self, side: usize, at: usize) -> &'a Leaf {
        &self.pair.trees[side].leaves[(self.slot(side, at).child() ^ LEAF) as usize]
    }

    /// The OBB of the other side, in the frame of this one.
    #[inline(always)]
    fn seen_from(&self, side: usize, at: usize) -> PackedObb {
        self.seen_from[side % 2].apply(self.simd, &self.slot(side ^ 1, at))
    }

    /// Also chooses which slot of each pair to open: the larger, unless it is a leaf.
    #[inline(always)]
    fn classify(&mut self, size: usize) -> Kinds {
        let mut kinds = Kinds::default();
        for at in 0..size {
            let [a, b] = self.slots(at);
            let (size_a, size_b) = (a.size(), b.size() * self.scale);
            let (a_is_leaf, b_is_leaf) = (a.child() & LEAF != 0, b.child() & LEAF != 0);
            let is_uneven = (a_is_leaf & (size_a > LARGE_LEAF * size_b))
                | (b_is_leaf & (size_b > LARGE_LEAF * size_a));
            kinds.live |= u64::from(!self.observer.skips(self.numbers(at))) << at;
            kinds.of_leaves |= u64::from(a_is_leaf & b_is_leaf) << at;
            kinds.uneven |= u64::from(is_uneven) << at;
            let opens_b = !b_is_leaf & ((size_a < size_b) | a_is_leaf);
            self.opened[at % BATCH] =
                (usize::from(opens_b), select_unpredictable(opens_b, b.child(), a.child()));
        }
        kinds
    }

    /// A triangle fills at most half of its leaf's OBB, so a much smaller OBB often misses it.
    #[inline(always)]
    fn reaches_large_leaf(&self, at: usize) -> bool {
        let [a, b] = self.slots(at);
        let large = usize::from(b.size() * self.scale > a.size());
        let small = self.seen_from(large, at).splat(self.simd);
        let reaches = small.may_overlap(self.simd, self.leaf(large, at));
        if !reaches {
            let what = "a large leaf's triangles against a small OBB";
            self.observer.see(|| self.stage(at, what, true));
        }
        reaches
    }

    #[inline(always)]
    fn transform_other(&mut self, at: usize) {
        self.others[at % BATCH] = self.seen_from(self.opened[at % BATCH].0, at);
    }

    #[inline(always)]
    fn test_children(&mut self, at: usize) {
        let (open, node) = self.opened[at % BATCH];
        let node = &self.nodes[open % 2][node as usize];
        let [ours, theirs] = self.others[at % BATCH].splat(self.simd).gaps(self.simd, node);
        let gaps = ours.max(theirs).max_element();
        self.gaps[at % BATCH] = gaps.to_array();
        let near = gaps.simd_lt(0.0).to_bitmask();
        self.observer.see(|| {
            let what = "a node's OBBs against one of the other tree";
            let stage = Stage::of_node(what, (open, self.pair.meshes[open]), node, near);
            stage.against(1 - open, self.outline(1 - open, at), self.numbers(at)[1 - open])
        });
    }

    /// The lanes of each of two leaves that are near the other's OBB.
    #[inline(always)]
    fn near_triangles(&self, at: usize) -> [u64; 2] {
        let lanes = [
            self.seen_from(0, at).splat(self.simd).triangles(self.simd, self.leaf(0, at)),
            self.seen_from(1, at).splat(self.simd).triangles(self.simd, self.leaf(1, at)),
        ];
        self.observer.see(|| {
            let what = "each leaf's triangles against the other's OBB";
            let stage = self.stage(at, what, lanes.contains(&0));
            (0..2).fold(stage, |it, side| it.reaching(side, self.leaf(side, at), lanes[side]))
        });
        lanes
    }

    /// Writes the children that overlap from `top` on, and counts them. The deepest overlap goes last, as it is
    /// the likeliest to hold a contact.
    #[inline(always)]
    fn push_children(&self, at: usize, stack: &mut [Vec<u32>; 2], top: usize) -> usize {
        let (open, node) = self.opened[at % BATCH];
        let (open, first) = (open % 2, node * LANES as u32);
        // As integers, the negative gaps are the greatest. Each takes its lane in its lowest bits.
        let bits: u32x8<S> = load(self.simd, &self.gaps[at % BATCH]).bitcast();
        let lanes = u32x8::from_fn(self.simd, |lane| lane as u32);
        let deepest = ((bits & !(LANES as u32 - 1)) | lanes).reduce_max() % LANES as u32;
        let near = bits.bitcast::<i32x8<S>>().simd_lt(0).to_bitmask();
        let others =
            append_indices(self.simd, first, near & !(1 << deepest), &mut stack[open][top..]);
        stack[open][top + others] = first + deepest;
        stack[1 - open][top..top + LANES].fill(self.numbers[1 - open][at % BATCH]);
        near.count_ones() as usize
    }

    fn outline(&self, side: usize, at: usize) -> Outline {
        let Slot { node, lane } = self.slot(side, at);
        Outline::of_lane(self.pair.meshes[side], node, lane)
    }

    fn stage(&self, at: usize, what: &'static str, is_pruned: bool) -> Stage {
        let outlines = [self.outline(0, at), self.outline(1, at)];
        Stage::of_volumes(what, outlines, is_pruned).at(self.numbers(at))
    }
}
