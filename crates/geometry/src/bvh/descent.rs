//! Simultaneous descent of both BVHs, testing one OBB against eight at each step. It handles any
//! depth of penetration.

use super::counts::TestCounts;
use super::pair::{BvhPair, FaceVisitor};
use super::recording::{Observer, Outline, Stage};
use super::slot::Slot;
use super::transform::{RelativeTransform, RelativeTransforms};
use super::tree::{LEAF, Leaf};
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
/// The CPU can overlap steps that do not depend on each other. So once the likeliest path has found
/// no contact, pairs are taken in batches, and their results are stored with no branch.
#[inline(always)]
pub(crate) fn descend<S: Simd>(
    simd: S,
    &BvhPair { meshes, trees }: &BvhPair,
    transforms: &RelativeTransforms,
    Stack(stack): &mut Stack,
    counts: &mut TestCounts,
    observer: impl Observer,
    mut at_leaves: impl FnMut([u32; 2], [u64; 2]) -> bool,
) -> bool {
    let seen_from = [&transforms.from_a, &transforms.from_b];
    let transform = &transforms.from_a;
    let mut batch = [[0; 2]; BATCH];
    let mut top = 0;
    let mut size = 1;
    let mut rounds = 0;
    let mut leaf_pairs = [([0; 2], [0; 2]); BATCH];
    while size > 0 {
        if stack[0].len() < top + (BATCH + 1) * LANES {
            stack.iter_mut().for_each(|list| list.resize(2 * (top + (BATCH + 1) * LANES), 0));
        }
        let mut found = 0;
        for &numbers in batch[..size].iter().filter(|&&numbers| !observer.skips(numbers)) {
            let slots = [Slot::new(trees[0], numbers[0]), Slot::new(trees[1], numbers[1])];
            let outline =
                |side: usize| Outline::of_lane(meshes[side], slots[side].node, slots[side].lane);
            let both = |what, is_pruned| {
                Stage::of_volumes(what, [outline(0), outline(1)], is_pruned).at(numbers)
            };
            counts.volumes += LANES as u64;
            // A triangle fills at most half of its leaf's OBB, so a much smaller OBB often misses it.
            let sizes = [slots[0].size(), slots[1].size() * transform.scale];
            let large = usize::from(sizes[1] > sizes[0]);
            if (slots[large].child() & LEAF != 0) & (sizes[large] > LARGE_LEAF * sizes[1 - large]) {
                let leaf = &trees[large].leaves[(slots[large].child() ^ LEAF) as usize];
                counts.volumes += LANES as u64;
                if !slots[1 - large].transformed(simd, seen_from[large]).may_overlap(simd, leaf) {
                    observer.see(|| both("a large leaf's triangles against a small OBB", true));
                    continue;
                }
            }
            let Some(open) = Slot::to_descend(&slots, transform) else {
                let leaves = [slots[0].child() ^ LEAF, slots[1].child() ^ LEAF];
                let lanes = [
                    slots[1]
                        .transformed(simd, &transforms.from_a)
                        .triangles(simd, &trees[0].leaves[leaves[0] as usize]),
                    slots[0]
                        .transformed(simd, &transforms.from_b)
                        .triangles(simd, &trees[1].leaves[leaves[1] as usize]),
                ];
                counts.volumes += LANES as u64;
                observer.see(|| {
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
            observer.see(|| {
                let what = "a node's OBBs against one of the other tree";
                let node = &trees[open].nodes[node as usize];
                Stage::of_node(what, (open, meshes[open]), node, near).against(
                    1 - open,
                    outline(1 - open),
                    numbers[1 - open],
                )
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
