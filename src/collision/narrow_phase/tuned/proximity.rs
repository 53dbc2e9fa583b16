//! Simultaneous descent of both BVHs, for all the pairs of triangles within a distance.

use super::descent::Slot;
use super::distance::Block;
use super::view::Views;
use crate::base::simd::*;
use crate::collision::mesh::tree::LEAF;
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::pair::MeshPair;

/// Called with the faces of two leaves. Bit `8·i + j` says that face `i` of the first may be near
/// face `j` of the second.
pub(in super::super) type Visit<'a> = &'a mut dyn FnMut([&[u32; LANES]; 2], u64);

#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    pair: &MeshPair,
    distance: f64,
    stack: &mut Vec<(f32, [u32; 2])>,
    counts: &mut TestCounts,
    visit: Visit,
) {
    let views = Views::at_any_distance(pair);
    let (trees, seen_from) = ([&pair.a.tree, &pair.b.tree], [&views.from_a, &views.from_b]);
    let view = &views.from_a;
    let cutoff = (distance / views.unit) as f32 + 4.0 * view.margin;
    let cutoffs = [cutoff, cutoff / view.scale];
    stack.clear();
    stack.push((0.0, [0, 0]));
    while let Some((_, numbers)) = stack.pop() {
        let slots = [Slot::new(trees[0], numbers[0]), Slot::new(trees[1], numbers[1])];
        counts.volumes += LANES as u64;
        if let Some(open) = Slot::to_descend(&slots, view) {
            let number = slots[open].child();
            let node = &trees[open].nodes[number as usize];
            let bounds = slots[1 - open].transformed(simd, seen_from[open]).distances(simd, node);
            let used = load(simd, &node.half[0]).simd_ge(0.0);
            for lane in set_bits((bounds.simd_le(cutoffs[open]) & used).to_bitmask()) {
                let mut next = numbers;
                next[open] = number * LANES as u32 + lane as u32;
                stack.push((0.0, next));
            }
            continue;
        }

        let [a, b] = [0, 1].map(|side| &trees[side].leaves[(slots[side].child() ^ LEAF) as usize]);
        let of_a = slots[1].transformed(simd, view).triangle_distances(simd, a);
        let of_b = slots[0].transformed(simd, &views.from_b).triangle_distances(simd, b);
        let lanes_a = of_a.simd_le(cutoffs[0]).to_bitmask() & a.used(simd);
        let lanes_b = of_b.simd_le(cutoffs[1]).to_bitmask() & b.used(simd);
        if lanes_a == 0 || lanes_b == 0 {
            continue;
        }
        let ours = Block::new(Wide::load_three(simd, &a.corners));
        let theirs = Block::new(view.triangles(simd, Wide::load_three(simd, &b.corners)));
        let mut near = 0;
        for i in set_bits(lanes_a) {
            let bounds = ours.bounds_to(simd, i, &theirs, [0.0; 3]);
            near |= (bounds.simd_le(cutoff).to_bitmask() & lanes_b) << (i * LANES);
            counts.triangles += u64::from(lanes_b.count_ones());
        }
        if near != 0 {
            visit([&a.faces, &b.faces], near);
        }
    }
}
