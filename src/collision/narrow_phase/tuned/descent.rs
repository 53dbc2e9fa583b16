//! Simultaneous descent of both BVHs, testing one OBB against eight at each step. It handles any
//! depth of penetration.

use super::Visit;
use super::filter::Triangles;
use super::view::{View, Views};
use crate::base::Vec3;
use crate::base::simd::*;
use crate::collision::mesh::ray::slabs;
use crate::collision::mesh::tree::{LEAF, Leaf, Node, Tree};
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::pair::MeshPair;
use crate::collision::narrow_phase::traversal::{Outline, Stage, Watcher};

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
    pub(super) fn size(&self) -> f32 {
        self.node.half.iter().map(|half| half[self.lane]).sum()
    }

    /// The centre and the radius of a sphere around it, in the unit frame.
    #[inline(always)]
    pub(super) fn sphere(&self) -> (Vec3, f64) {
        let pick = |lanes: &[Lanes; 3]| Vec3::from_fn(|k, _| lanes[k][self.lane].into());
        (pick(&self.node.center), pick(&self.node.half).norm() + 1e-6)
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
    /// Moved by `shift`, and enlarged by a ball and by a disc, which is its axis times its radius.
    #[inline(always)]
    pub(super) fn strayed(self, simd: S, shift: Wide<S>, disc: Wide<S>, ball: f32) -> Self {
        let [x, y, z] = disc.along(&self.axes).abs().0;
        let half = self.half.plus(Wide([y + z, z + x, x + y])).plus(Wide::splat(simd, [ball; 3]));
        Self { center: self.center.plus(shift), half, ..self }
    }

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

    /// The first and last times at which it may meet each of a node's OBBs, as it moves by `motion`.
    #[inline(always)]
    pub(super) fn meeting_times(&self, simd: S, node: &Node, motion: Wide<S>) -> [f32x8<S>; 2] {
        let [ours, theirs] = self.gaps(simd, node);
        let (axes, between) =
            (Wide::load_three(simd, &node.axes), Wide::load(simd, &node.center).minus(self.center));
        let (on_ours, on_theirs) = (between.along(&self.axes), between.along(&axes));
        let [a, b] = slabs(on_ours, on_ours.abs().minus(ours), motion.along(&self.axes));
        let [c, d] = slabs(on_theirs, on_theirs.abs().minus(theirs), motion.along(&axes));
        [a.max(c), b.min(d)]
    }

    /// The leaf's triangles that it may meet from time 0 to `limit`.
    #[inline(always)]
    pub(super) fn triangles_met(&self, simd: S, leaf: &Leaf, motion: Wide<S>, limit: f32) -> u64 {
        let [low, high] = self.triangle_bounds(simd, leaf);
        let half = high.minus(low).times(0.5).plus(self.half);
        let [first, last] = slabs(low.plus(high).times(0.5), half, motion.along(&self.axes));
        first.max(0.0).simd_le(last.min(limit)).to_bitmask() & leaf.used(simd)
    }

    /// Lower bounds on the distance to each of a node's OBBs.
    #[inline(always)]
    pub(super) fn distances(&self, simd: S, node: &Node) -> f32x8<S> {
        let [ours, theirs] = self.gaps(simd, node);
        let (axes, half) = (Wide::load_three(simd, &node.axes), Wide::load(simd, &node.half));
        let between = Wide::load(simd, &node.center).minus(self.center);
        let [x, y, z] = self.axes;
        let turned = [x.along(&axes), y.along(&axes), z.along(&axes)];
        // Projecting our centre onto their OBB, and that point onto ours, gives nearly the best axis.
        let center = between.along(&self.axes);
        let nearest = center.minus(between.along(&axes).clamped(half).along(&turned));
        let in_ours = nearest.minus(nearest.clamped(self.half));
        let in_theirs = in_ours.combining(&turned);
        let gap = in_ours.dot(center) - in_ours.abs().dot(self.half) - in_theirs.abs().dot(half);
        let gap = (gap / in_ours.dot(in_ours).max(1e-30).sqrt())
            .max(ours.positive_norm().max(theirs.positive_norm()));
        // Among OBBs that overlap, the deepest goes first.
        gap.simd_gt(0.0).select(gap, ours.max(theirs).max_element())
    }

    /// Lower bounds on the distance to each of a leaf's triangles.
    #[inline(always)]
    pub(super) fn triangle_distances(&self, simd: S, leaf: &Leaf) -> f32x8<S> {
        let [a, b, c] = self.local_triangles(simd, leaf);
        let middle = a.plus(b).plus(c).times(1.0 / 3.0);
        let axis = middle.minus(middle.clamped(self.half)).normalized();
        let along_axis = axis.dot(a).min(axis.dot(b)).min(axis.dot(c)) - axis.abs().dot(self.half);
        self.triangle_gaps(simd, leaf).positive_norm().max(along_axis)
    }

    /// The leaf's triangles that none of this OBB's faces rules out.
    #[inline(always)]
    fn triangles(&self, simd: S, leaf: &Leaf) -> u64 {
        self.triangle_gaps(simd, leaf).max_element().simd_le(0.0).to_bitmask() & leaf.used(simd)
    }

    /// Whether it may meet any of a leaf's triangles, by its own axes, their normals, and the normals
    /// of their edges in their planes.
    #[inline(always)]
    fn may_meet(&self, simd: S, leaf: &Leaf) -> bool {
        let corners @ [a, b, c] = self.local_triangles(simd, leaf);
        let (edges, mut gap) =
            ([b.minus(a), c.minus(b), a.minus(c)], self.triangle_gaps(simd, leaf).max_element());
        let normal = edges[0].cross(edges[1]);
        // Any axis is valid if all three corners are projected, however it was rounded.
        for axis in [normal, normal.cross(edges[0]), normal.cross(edges[1]), normal.cross(edges[2])]
        {
            let [p, q, r] = axis.along(&corners).0;
            // The constant keeps an axis that is too short for f32 from ruling anything out.
            gap =
                gap.max(p.min(q).min(r).max(-p.max(q).max(r)) - axis.abs().dot(self.half) - 1e-30);
        }
        gap.simd_le(0.0).to_bitmask() & leaf.used(simd) != 0
    }

    #[inline(always)]
    fn triangle_gaps(&self, simd: S, leaf: &Leaf) -> Wide<S> {
        let [low, high] = self.triangle_bounds(simd, leaf);
        low.max(high.times(-1.0)).minus(self.half)
    }

    /// The AABBs of a leaf's triangles, in this OBB's frame.
    #[inline(always)]
    fn triangle_bounds(&self, simd: S, leaf: &Leaf) -> [Wide<S>; 2] {
        let [a, b, c] = self.local_triangles(simd, leaf);
        [a.min(b).min(c), a.max(b).max(c)]
    }

    #[inline(always)]
    fn local_triangles(&self, simd: S, leaf: &Leaf) -> [Wide<S>; 3] {
        let [a, b, c] = Wide::load_three(simd, &leaf.corners);
        [
            a.minus(self.center).along(&self.axes),
            b.minus(self.center).along(&self.axes),
            c.minus(self.center).along(&self.axes),
        ]
    }
}

/// The most pairs that are taken from the stack at once.
const BATCH: usize = 8;
/// A leaf that is this many times the size of the other OBB has its triangles tested against that.
const LARGE_LEAF: f32 = 3.5;

/// Pairs of slots, as a list for each mesh. Each list has room for a batch's children past its top.
#[derive(Default)]
pub(super) struct Stack([Vec<u32>; 2]);

/// Whether `visit` stopped the search. `skips` prunes a pair of slots.
#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    pair: &MeshPair,
    views: &Views,
    stack: &mut Stack,
    counts: (&mut TestCounts, impl Watcher),
    skips: impl Fn([u32; 2]) -> bool,
    visit: Visit,
) -> bool {
    let view = &views.from_a;
    descend(
        simd,
        pair,
        views,
        stack,
        counts,
        skips,
        #[inline(always)]
        |leaves, lanes| crossings(simd, pair, (view, view.margin), (leaves, lanes), visit),
    )
}

/// Visits the triangles in these lanes of two leaves that may intersect, until it is told to stop.
#[inline(always)]
pub(super) fn crossings<S: Simd>(
    simd: S,
    pair: &MeshPair,
    (view, margin): (&View, f32),
    (leaves, lanes): ([u32; 2], [u64; 2]),
    visit: Visit,
) -> bool {
    let (a, b) = (&pair.a.tree.leaves[leaves[0] as usize], &pair.b.tree.leaves[leaves[1] as usize]);
    let ours = Triangles::new(simd, Wide::load_three(simd, &a.corners), margin);
    let theirs =
        Triangles::new(simd, view.triangles(simd, Wide::load_three(simd, &b.corners)), margin);
    ours.any_pair(simd, &theirs, lanes, margin, |i, j| visit(a.faces[i], b.faces[j]))
}

/// Gives `at_leaves` each pair of leaves within the views' margin, with the lanes of each that are
/// near the other, until it returns true.
///
/// One step must wait for the last only if it takes that one's result. So once the likeliest path
/// has found no contact, pairs are taken several at a time, and their results stored with no branch.
#[inline(always)]
pub(super) fn descend<S: Simd>(
    simd: S,
    pair: &MeshPair,
    views: &Views,
    Stack(stack): &mut Stack,
    (counts, watcher): (&mut TestCounts, impl Watcher),
    skips: impl Fn([u32; 2]) -> bool,
    mut at_leaves: impl FnMut([u32; 2], [u64; 2]) -> bool,
) -> bool {
    let (trees, seen_from) = ([&pair.a.tree, &pair.b.tree], [&views.from_a, &views.from_b]);
    let view = &views.from_a;
    let (mut batch, mut top, mut size, mut rounds) = ([[0; 2]; BATCH], 0, 1, 0);
    let mut leaf_pairs = [([0; 2], [0; 2]); BATCH];
    while size > 0 {
        if stack[0].len() < top + (BATCH + 1) * LANES {
            stack.iter_mut().for_each(|list| list.resize(2 * (top + (BATCH + 1) * LANES), 0));
        }
        let mut found = 0;
        for &numbers in batch[..size].iter().filter(|&&numbers| !skips(numbers)) {
            let slots = [Slot::new(trees[0], numbers[0]), Slot::new(trees[1], numbers[1])];
            let meshes = [pair.a, pair.b];
            let outline =
                |side: usize| Outline::of_lane(meshes[side], slots[side].node, slots[side].lane);
            let both =
                |what, is_pruned| Stage::of_volumes(what, [outline(0), outline(1)], is_pruned);
            counts.volumes += LANES as u64;
            // A triangle fills at most half of its leaf's OBB, which matters to a much smaller one.
            let sizes = [slots[0].size(), slots[1].size() * view.scale];
            let large = usize::from(sizes[1] > sizes[0]);
            if (slots[large].child() & LEAF != 0) & (sizes[large] > LARGE_LEAF * sizes[1 - large]) {
                let leaf = &trees[large].leaves[(slots[large].child() ^ LEAF) as usize];
                counts.volumes += LANES as u64;
                if !slots[1 - large].transformed(simd, seen_from[large]).may_meet(simd, leaf) {
                    watcher.see(|| both("a large leaf's triangles against a small OBB", true));
                    continue;
                }
            }
            let Some(open) = Slot::to_descend(&slots, view) else {
                let leaves = [slots[0].child() ^ LEAF, slots[1].child() ^ LEAF];
                let lanes = [
                    slots[1]
                        .transformed(simd, &views.from_a)
                        .triangles(simd, &trees[0].leaves[leaves[0] as usize]),
                    slots[0]
                        .transformed(simd, &views.from_b)
                        .triangles(simd, &trees[1].leaves[leaves[1] as usize]),
                ];
                counts.volumes += LANES as u64;
                watcher.see(|| {
                    let stage =
                        both("each leaf's triangles against the other's OBB", lanes.contains(&0));
                    (0..2).fold(stage, |it, side| {
                        it.reaching(side, &trees[side].leaves[leaves[side] as usize], lanes[side])
                    })
                });
                leaf_pairs[found % BATCH] = (leaves, lanes);
                found += usize::from((lanes[0] != 0) & (lanes[1] != 0));
                continue;
            };
            let node = slots[open].child();
            let other = slots[1 - open].transformed(simd, seen_from[open]);
            let [ours, theirs] = other.gaps(simd, &trees[open].nodes[node as usize]);
            let gaps = ours.max(theirs).max_element();
            // The deepest overlap goes on the stack last, as it is the likeliest to hold a contact.
            let near = gaps.simd_le(0.0).to_bitmask();
            watcher.see(|| {
                let (what, node) = (
                    "a node's OBBs against one of the other tree",
                    &trees[open].nodes[node as usize],
                );
                Stage {
                    against: Some((1 - open, outline(1 - open))),
                    ..Stage::of_node(what, (open, meshes[open]), node, near)
                }
            });
            let deepest =
                gaps.simd_eq(gaps.reduce_min()).to_bitmask().trailing_zeros() % LANES as u32;
            let first = node * LANES as u32;
            let others =
                append_indices(simd, first, near & !(1 << deepest), &mut stack[open][top..]);
            stack[open][top + others] = first + deepest;
            stack[1 - open][top..top + LANES].fill(numbers[1 - open]);
            top += near.count_ones() as usize;
        }

        for &(leaves, lanes) in leaf_pairs[..found].iter().rev() {
            counts.triangles += u64::from(lanes[0].count_ones() * lanes[1].count_ones());
            if at_leaves(leaves, lanes) {
                return true;
            }
        }
        rounds += 1;
        size = top.min(BATCH).min(1 + rounds);
        top -= size;
        let [of_a, of_b] = [&stack[0][top..top + BATCH], &stack[1][top..top + BATCH]];
        batch = std::array::from_fn(|at| [of_a[at], of_b[at]]);
    }
    false
}
