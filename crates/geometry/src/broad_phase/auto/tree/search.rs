//! Searches the tree, testing 16 AABBs at a time.

use std::ops::Range;

use fearless_simd::{f64x8, u32x16};

use super::build::{Bvh16, MAX_HEIGHT};
use super::node::{Leaf16, Node16, WIDTH};
use crate::math::aabb::Aabb;
use crate::math::simd::{self, *};

/// How many scans are buffered before they are turned into pairs.
const BUFFERED: usize = 64;

/// One AABB's test against a leaf: its rank, the leaf's first rank, and a bit for each overlap.
/// Where a scan is stored never depends on what it found, so the next one need not wait for it.
type Scan = [u32; 3];

/// Sixteen AABBs in registers, as two halves of six columns.
#[derive(Clone, Copy)]
struct Aabbx16<S: Simd>([[f64x8<S>; 6]; 2]);

impl<S: Simd> Aabbx16<S> {
    /// From six columns that start `stride` values apart.
    #[inline(always)]
    fn load(simd: S, values: &[f64], stride: usize) -> Self {
        let values = &values[..5 * stride + WIDTH];
        let mut halves = [[f64x8::splat(simd, 0.0); 6]; 2];
        for (half, columns) in halves.iter_mut().enumerate() {
            for (k, column) in columns.iter_mut().enumerate() {
                *column = f64x8::from_slice(simd, &values[k * stride + 8 * half..][..8]);
            }
        }
        Self(halves)
    }

    /// A bit for each of the AABBs that overlaps `aabb`.
    #[inline(always)]
    fn overlapping(&self, Aabb { min, max }: &Aabb) -> u32 {
        let mut bits = 0;
        for (half, [a, b, c, d, e, f]) in self.0.into_iter().enumerate() {
            let below = a.simd_le(max[0]) & b.simd_le(max[1]) & c.simd_le(max[2]);
            let above = d.simd_ge(min[0]) & e.simd_ge(min[1]) & f.simd_ge(min[2]);
            bits |= ((below & above).to_bitmask() as u32) << (8 * half);
        }
        bits
    }
}

impl Leaf16 {
    #[inline(always)]
    fn lanes(&self) -> u32 {
        (1 << self.count) - 1
    }
}

/// A depth-first traversal to the leaves, from `first_leaf` on, whose bounds overlap an AABB.
struct LeafTraversal<'a> {
    tree: &'a Bvh16,
    aabb: &'a Aabb,
    first_leaf: usize,
    level: usize,
    node: usize,
    /// The children still to visit: of the current node, and of those above it.
    children: u32,
    above: [u32; MAX_HEIGHT],
}

impl<'a> LeafTraversal<'a> {
    #[inline(always)]
    fn new<S: Simd>(simd: S, tree: &'a Bvh16, aabb: &'a Aabb, first_leaf: usize) -> Self {
        let (level, above) = (tree.height - 1, [0; MAX_HEIGHT]);
        let mut traversal = Self { tree, aabb, first_leaf, level, node: 0, children: 0, above };
        if !tree.leaves.is_empty() {
            traversal.enter(simd);
        }
        traversal
    }

    #[inline(always)]
    fn enter<S: Simd>(&mut self, simd: S) {
        let Node16(columns) = &self.tree.levels[self.level][self.node];
        let first_child = self.first_leaf >> (WIDTH.ilog2() as usize * self.level);
        let skipped = first_child.saturating_sub(self.node * WIDTH);
        let overlapping = Aabbx16::load(simd, columns.as_flattened(), WIDTH).overlapping(self.aabb);
        self.children = overlapping >> skipped << skipped;
    }

    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S) -> Option<&'a Leaf16> {
        loop {
            while self.children == 0 {
                self.level += 1;
                if self.level == self.tree.height {
                    return None;
                }
                (self.node, self.children) = (self.node / WIDTH, self.above[self.level]);
            }
            let child = self.node * WIDTH + self.children.trailing_zeros() as usize;
            self.children &= self.children - 1;
            if self.level == 0 {
                return Some(&self.tree.leaves[child]);
            }
            self.above[self.level] = self.children;
            (self.level, self.node) = (self.level - 1, child);
            self.enter(simd);
        }
    }
}

impl Bvh16 {
    #[inline(always)]
    fn columns(&self, leaf: &Leaf16) -> &[f64] {
        bytemuck::cast_slice(&self.items[leaf.first as usize..])
    }

    /// Calls `found` with the index of each AABB that overlaps `aabb`.
    pub fn query(&self, aabb: &Aabb, mut found: impl FnMut(u32)) {
        self.any(aabb, |index| {
            found(index);
            false
        });
    }

    /// The same until `found` returns true.
    pub fn any(&self, aabb: &Aabb, mut found: impl FnMut(u32) -> bool) {
        dispatch!(simd::level(), simd => self.any_with(simd, aabb, &mut found))
    }

    #[inline(always)]
    fn any_with<S: Simd>(&self, simd: S, aabb: &Aabb, found: &mut impl FnMut(u32) -> bool) {
        let mut traversal = LeafTraversal::new(simd, self, aabb, 0);
        while let Some(leaf) = traversal.next(simd) {
            let members = Aabbx16::load(simd, self.columns(leaf), leaf.count as usize);
            for lane in set_bits((members.overlapping(aabb) & leaf.lanes()).into()) {
                if found(self.order[leaf.first as usize + lane]) {
                    return;
                }
            }
        }
    }

    /// Finds the overlapping pairs whose lower rank is in one of `leaves`. `found` takes them in
    /// batches, as two lists of ranks, and returns whether to go on.
    pub fn pairs(&self, leaves: Range<usize>, found: &mut dyn FnMut(&[u32], &[u32]) -> bool) {
        dispatch!(simd::level(), simd => self.pairs_with(simd, leaves, found))
    }

    #[inline(always)]
    fn pairs_with<S: Simd>(
        &self,
        simd: S,
        leaves: Range<usize>,
        found: &mut dyn FnMut(&[u32], &[u32]) -> bool,
    ) {
        let (mut scans, mut count) = ([Scan::default(); BUFFERED + WIDTH], 0);
        let mut ranks = [[0; (BUFFERED + WIDTH) * WIDTH]; 2];
        let mut own = [[0.0; WIDTH]; 6];
        for (index, leaf) in leaves.clone().zip(&self.leaves[leaves]) {
            for (k, column) in own.iter_mut().enumerate() {
                column.copy_from_slice(&self.columns(leaf)[k * leaf.count as usize..][..WIDTH]);
            }
            let mut traversal = LeafTraversal::new(simd, self, &leaf.bounds, index);
            while let Some(other) = traversal.next(simd) {
                let near =
                    Aabbx16::load(simd, own.as_flattened(), WIDTH).overlapping(&other.bounds);
                let members = Aabbx16::load(simd, self.columns(other), other.count as usize);
                // Within one leaf, each AABB is paired only with those after it.
                let any_order = if other.first == leaf.first { 0 } else { u32::MAX };
                for lane in set_bits((near & leaf.lanes()).into()) {
                    let [a, b, c, d, e, f] = &own;
                    let at = lane % WIDTH;
                    let aabb = Aabb::new([a[at], b[at], c[at]], [d[at], e[at], f[at]]);
                    let hits = members.overlapping(&aabb) & other.lanes() & (!1 << at | any_order);
                    scans[count] = [leaf.first + at as u32, other.first, hits];
                    count += 1;
                }
                if count >= BUFFERED {
                    if !report(simd, &scans[..count], &mut ranks, found) {
                        return;
                    }
                    count = 0;
                }
            }
        }
        report(simd, &scans[..count], &mut ranks, found);
    }
}

/// Turns scans into pairs of ranks, with no branch, and hands them to `found`.
#[inline(always)]
fn report<S: Simd>(
    simd: S,
    scans: &[Scan],
    [lower, higher]: &mut [[u32; (BUFFERED + WIDTH) * WIDTH]; 2],
    found: &mut dyn FnMut(&[u32], &[u32]) -> bool,
) -> bool {
    let mut count = 0;
    for &[rank, first, hits] in scans {
        u32x16::splat(simd, rank).store_slice(&mut lower[count..count + WIDTH]);
        let out = &mut higher[count..count + WIDTH];
        let low = append_indices(simd, first, hits.into(), out);
        count += low + append_indices(simd, first + 8, (hits >> 8).into(), &mut out[low..]);
    }
    found(&lower[..count], &higher[..count])
}
