//! The search for shallow penetration, which is the usual case for moving bodies.
//!
//! Each BVH is traversed on its own for the triangles that extend into the *lens*: the region where
//! the two meshes' bounds overlap. That takes one pass per level and few branches, where a
//! simultaneous descent would visit pairs of nodes.

use super::counts::TestCounts;
use super::pair::{BvhPair, FaceVisitor};
use super::recording::{Observed, Observer};
use super::regions::Cap;
use super::transform::RelativeTransforms;
use super::tree::{LEAF, Region, Tree};
use crate::math::simd::*;
use crate::triangle::intersection_filter::IntersectionFilter;

/// With more nodes, leaves or triangles than this in the lens, a simultaneous descent is faster.
const MAX_GATHERED: usize = 160;
/// A write of eight lanes may start at any index up to `MAX_GATHERED`.
const CAPACITY: usize = MAX_GATHERED + LANES;

#[derive(Default)]
pub(crate) struct Lens {
    pub a: Gathered,
    pub b: Gathered,
}

/// The part of one mesh that is in the lens.
pub(crate) struct Gathered {
    nodes: [u32; CAPACITY],
    leaves: [u32; CAPACITY],
    leaf_count: usize,
    /// The lanes that passed, for each node or leaf. All are tested before any is packed, because
    /// a store whose address depends on one test can hold up the loads of the next.
    near: [u8; CAPACITY],
    corners: [[[f32; CAPACITY]; 3]; 3],
    pub faces: [u32; CAPACITY],
    pub count: usize,
}

impl Default for Gathered {
    fn default() -> Self {
        let nodes = [0; CAPACITY];
        let leaves = [0; CAPACITY];
        let faces = [0; CAPACITY];
        Self {
            nodes,
            leaves,
            leaf_count: 0,
            near: [0; CAPACITY],
            corners: [[[0.0; CAPACITY]; 3]; 3],
            faces,
            count: 0,
        }
    }
}

impl Lens {
    /// Finds the triangles of each mesh that are in its cap. Returns `None` if there are too many.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &mut self,
        simd: S,
        pair: &BvhPair,
        [cap_a, cap_b]: &[Cap; 2],
        counts: &mut TestCounts,
        observer: impl Observer,
    ) -> Option<()> {
        let what = [
            "a node's OBBs against the lens where the bounds overlap",
            "a leaf's triangles against the lens",
        ];
        let cap_a = &Observed { region: cap_a, mesh: pair.meshes[0], side: 0, what, observer };
        let cap_b = &Observed { region: cap_b, mesh: pair.meshes[1], side: 1, what, observer };
        let Self { a, b } = self;
        a.find_leaves(simd, pair.trees[0], cap_a, counts)?;
        b.find_leaves(simd, pair.trees[1], cap_b, counts)?;
        if a.leaf_count == 0 || b.leaf_count == 0 {
            (a.count, b.count) = (0, 0);
            return Some(());
        }
        a.find_triangles(simd, pair.trees[0], cap_a, counts)?;
        b.find_triangles(simd, pair.trees[1], cap_b, counts)
    }

    /// Whether `visit` stopped the search. Returns `None`, and visits nothing, if the lens is too
    /// full.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "they are unrelated")]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        pair: &BvhPair,
        transforms: &RelativeTransforms,
        caps: &[Cap; 2],
        counts: &mut TestCounts,
        observer: impl Observer,
        visit: FaceVisitor,
    ) -> Option<bool> {
        self.gather(simd, pair, caps, counts, observer)?;
        let Self { a, b } = self;
        let transform = &transforms.from_a;
        let margin = transforms.from_a.margin;
        for first_b in (0..b.count).step_by(LANES) {
            let (corners, lanes_b) = b.block(simd, first_b);
            let block_b = IntersectionFilter::new(simd, transform.triangles(simd, corners), margin);
            for first_a in (0..a.count).step_by(LANES) {
                let (corners, lanes_a) = a.block(simd, first_a);
                let block_a = IntersectionFilter::new(simd, corners, margin);
                counts.triangles += u64::from(lanes_a.count_ones() * lanes_b.count_ones());
                let faces = |i, j| visit(a.faces[first_a + i], b.faces[first_b + j]);
                if block_a.any_pair(simd, &block_b, [lanes_a, lanes_b], margin, faces) {
                    return Some(true);
                }
            }
        }
        Some(false)
    }
}

impl Gathered {
    #[inline(always)]
    fn find_leaves<S: Simd>(
        &mut self,
        simd: S,
        tree: &Tree,
        cap: &impl Region,
        counts: &mut TestCounts,
    ) -> Option<()> {
        self.nodes[0] = Tree::ROOT;
        let mut visited = 0;
        let mut nodes = 1;
        let mut leaves = 0;
        while visited < nodes {
            let level = visited..nodes;
            for at in level.clone() {
                self.near[at] = cap.obbs(simd, &tree.nodes[self.nodes[at] as usize]) as u8;
            }
            visited = nodes;
            for at in level {
                let children =
                    u32x8::load_array_ref(simd, &tree.nodes[self.nodes[at] as usize].children);
                let near = u64::from(self.near[at]);
                let is_leaf = children.simd_ge(LEAF).to_bitmask();
                nodes += append(children, near & !is_leaf, &mut self.nodes[nodes..]);
                leaves += append(children ^ LEAF, near & is_leaf, &mut self.leaves[leaves..]);
                if nodes > MAX_GATHERED || leaves > MAX_GATHERED {
                    return None;
                }
            }
        }
        counts.volumes += (LANES * visited) as u64;
        self.leaf_count = leaves;
        Some(())
    }

    #[inline(always)]
    fn find_triangles<S: Simd>(
        &mut self,
        simd: S,
        tree: &Tree,
        cap: &impl Region,
        counts: &mut TestCounts,
    ) -> Option<()> {
        for (&leaf, near) in self.leaves[..self.leaf_count].iter().zip(&mut self.near) {
            let leaf = &tree.leaves[leaf as usize];
            *near = (cap.triangles(simd, leaf) & leaf.used(simd)) as u8;
        }
        let mut count = 0;
        for (&leaf, &near) in self.leaves[..self.leaf_count].iter().zip(&self.near) {
            if count > MAX_GATHERED {
                return None;
            }
            let leaf = &tree.leaves[leaf as usize];
            let near = u64::from(near);
            for (from, to) in
                leaf.corners.as_flattened().iter().zip(self.corners.as_flattened_mut())
            {
                append(load(simd, from), near, &mut to[count..]);
            }
            count +=
                append(u32x8::load_array_ref(simd, &leaf.faces), near, &mut self.faces[count..]);
        }
        counts.volumes += (LANES * self.leaf_count) as u64;
        self.count = count;
        Some(())
    }

    /// Eight gathered triangles, and a bit for each lane that holds one.
    #[inline(always)]
    pub fn block<S: Simd>(&self, simd: S, first: usize) -> ([Vec3x8<S>; 3], u64) {
        let mut corners = [[[0.0; LANES]; 3]; 3];
        for (to, from) in corners.as_flattened_mut().iter_mut().zip(self.corners.as_flattened()) {
            to.copy_from_slice(&from[first..first + LANES]);
        }
        (Vec3x8::load_three(simd, &corners), first_lanes(self.count - first))
    }
}
