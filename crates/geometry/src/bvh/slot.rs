//! One OBB of a tree, and its tests against eight OBBs or triangles of another.

use super::transform::RelativeTransform;
use super::tree::{LEAF, Leaf, Node, Tree};
use crate::math::Vec3;
use crate::math::simd::*;

/// One lane of one node, numbered `node · 8 + lane`.
pub(crate) struct Slot<'a> {
    pub node: &'a Node,
    pub lane: usize,
}

impl<'a> Slot<'a> {
    #[inline(always)]
    pub(crate) fn new(tree: &'a Tree, number: u32) -> Self {
        Self::among(&tree.nodes, number)
    }

    #[inline(always)]
    pub(crate) fn among(nodes: &'a [Node], number: u32) -> Self {
        Self { node: &nodes[number as usize / LANES], lane: number as usize % LANES }
    }

    #[inline(always)]
    pub(crate) fn child(&self) -> u32 {
        self.node.children[self.lane]
    }

    #[inline(always)]
    pub(crate) fn size(&self) -> f32 {
        self.node.half.iter().map(|half| half[self.lane]).sum()
    }

    /// The centre and the radius of a sphere around its OBB, in the unit frame.
    #[inline(always)]
    pub(crate) fn sphere(&self) -> (Vec3, f64) {
        let pick = |lanes: &[Lanes; 3]| Vec3::from_fn(|k, _| lanes[k][self.lane].into());
        (pick(&self.node.center), pick(&self.node.half).norm() + 1e-6)
    }

    /// Which of two slots to descend into: the larger, unless it is a leaf. Neither, if both are
    /// leaves.
    #[inline(always)]
    pub(crate) fn to_descend([a, b]: &[Self; 2], from_a: &RelativeTransform) -> Option<usize> {
        let (a_is_leaf, b_is_leaf) = (a.child() & LEAF != 0, b.child() & LEAF != 0);
        let b_is_larger = a.size() < b.size() * from_a.scale;
        (!(a_is_leaf & b_is_leaf)).then_some(usize::from(!b_is_leaf & (b_is_larger | a_is_leaf)))
    }

    /// This OBB in all eight lanes, in the other mesh's frame.
    #[inline(always)]
    pub(crate) fn transformed<S: Simd>(
        &self,
        simd: S,
        transform: &RelativeTransform,
    ) -> TransformedObb<S> {
        let [x, y, z] = Vec3x8::pick_three(simd, &self.node.axes, self.lane);
        let half = Vec3x8::pick(simd, &self.node.half, self.lane) * transform.scale;
        TransformedObb {
            center: transform.point(simd, Vec3x8::pick(simd, &self.node.center, self.lane)),
            axes: [
                transform.direction(simd, x),
                transform.direction(simd, y),
                transform.direction(simd, z),
            ],
            half: half + Vec3x8::splat(simd, [transform.margin; 3]),
        }
    }
}

/// A transform that takes an OBB's centre and its three axes in four lanes. It is quicker than
/// [`Slot::transformed`] once it is used a few times.
pub(crate) struct ObbTransform<S: Simd> {
    /// A row of the matrix, then the shift. Only the centre's lane is scaled and shifted.
    rows: [[f32x4<S>; 4]; 3],
    scale: f32x4<S>,
    margin: f32x4<S>,
}

impl<S: Simd> ObbTransform<S> {
    #[inline(always)]
    pub fn new(
        simd: S,
        &RelativeTransform { rows, scale, shift, margin }: &RelativeTransform,
    ) -> Self {
        let scales = f32x4::load_array(simd, [scale, 1.0, 1.0, 1.0]);
        let mut wide = [[scales; 4]; 3];
        for (k, [a, b, c]) in rows.into_iter().enumerate() {
            let shift = f32x4::load_array(simd, [shift[k], 0.0, 0.0, 0.0]);
            wide[k] = [scales * a, scales * b, scales * c, shift];
        }
        Self { rows: wide, scale: f32x4::splat(simd, scale), margin: f32x4::splat(simd, margin) }
    }

    #[inline(always)]
    pub fn apply(&self, simd: S, &Slot { node, lane }: &Slot) -> PackedObb {
        let Node { center, axes: [x, y, z], half, .. } = node;
        let mut old = [self.scale; 3];
        for (k, row) in old.iter_mut().enumerate() {
            *row = f32x4::load_array(simd, [center[k][lane], x[k][lane], y[k][lane], z[k][lane]]);
        }
        let mut new = PackedObb::default();
        for (row, [a, b, c, shift]) in new.0.iter_mut().zip(self.rows) {
            *row = old[2].mul_add(c, old[1].mul_add(b, old[0].mul_add(a, shift))).to_array();
        }
        let half = f32x4::load_array(simd, [half[0][lane], half[1][lane], half[2][lane], 0.0]);
        new.0[3] = half.mul_add(self.scale, self.margin).to_array();
        new
    }
}

/// The x, the y and the z of an OBB's centre and axes, and then its half-extents.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct PackedObb([[f32; 4]; 4]);

impl PackedObb {
    #[inline(always)]
    pub fn splat<S: Simd>(&self, simd: S) -> TransformedObb<S> {
        let [x, y, z, half] = &self.0;
        let axes = [[x[1], y[1], z[1]], [x[2], y[2], z[2]], [x[3], y[3], z[3]]];
        TransformedObb {
            center: Vec3x8::splat(simd, [x[0], y[0], z[0]]),
            axes: Vec3x8::splat_three(simd, &axes),
            half: Vec3x8::splat(simd, [half[0], half[1], half[2]]),
        }
    }
}

/// One OBB in all eight lanes.
pub(crate) struct TransformedObb<S: Simd> {
    center: Vec3x8<S>,
    axes: [Vec3x8<S>; 3],
    half: Vec3x8<S>,
}

impl<S: Simd> TransformedObb<S> {
    /// Moved by `shift`, and enlarged by a ball and by a disc, which is its axis times its radius.
    #[inline(always)]
    pub(crate) fn inflated(self, simd: S, shift: Vec3x8<S>, disc: Vec3x8<S>, ball: f32) -> Self {
        let [x, y, z] = disc.along(&self.axes).abs().0;
        let half = self.half + Vec3x8([y + z, z + x, x + y]) + Vec3x8::splat(simd, [ball; 3]);
        Self { center: self.center + shift, half, ..self }
    }

    /// The gap to each of a node's OBBs along the six face axes of the separating axis test. The
    /// nine edge axes would cost more than they cull.
    #[inline(always)]
    pub fn gaps(&self, simd: S, node: &Node) -> [Vec3x8<S>; 2] {
        let axes = Vec3x8::load_three(simd, &node.axes);
        let half = Vec3x8::load(simd, &node.half);
        let between = (Vec3x8::load(simd, &node.center) - self.center).along(&axes);
        let (mut ours, mut theirs) = (self.half, between.abs() - half);
        // One of our axes at a time, so that few values are live at once.
        for (i, gap) in ours.0.iter_mut().enumerate() {
            let (axis, own) = (self.axes[i].along(&axes), self.half.0[i]);
            *gap = between.dot(axis).abs() - own;
            for (k, cosine) in axis.abs().0.into_iter().enumerate() {
                *gap = (-cosine).mul_add(half.0[k], *gap);
                theirs.0[k] = (-cosine).mul_add(own, theirs.0[k]);
            }
        }
        [ours, theirs]
    }

    /// The first and last times at which this OBB may overlap each of a node's, as it moves by
    /// `motion`.
    #[inline(always)]
    pub(crate) fn overlap_times(&self, simd: S, node: &Node, motion: Vec3x8<S>) -> [f32x8<S>; 2] {
        let [ours, theirs] = self.gaps(simd, node);
        let axes = Vec3x8::load_three(simd, &node.axes);
        let between = Vec3x8::load(simd, &node.center) - self.center;
        let (on_ours, on_theirs) = (between.along(&self.axes), between.along(&axes));
        let [a, b] = slabs(on_ours, on_ours.abs() - ours, motion.along(&self.axes));
        let [c, d] = slabs(on_theirs, on_theirs.abs() - theirs, motion.along(&axes));
        [a.max(c), b.min(d)]
    }

    /// The leaf's triangles that this OBB may overlap from time 0 to `limit`.
    #[inline(always)]
    pub(crate) fn triangles_swept(
        &self,
        simd: S,
        leaf: &Leaf,
        motion: Vec3x8<S>,
        limit: f32,
    ) -> u64 {
        let [low, high] = self.triangle_bounds(simd, leaf);
        let half = (high - low) * 0.5 + self.half;
        let [first, last] = slabs((low + high) * 0.5, half, motion.along(&self.axes));
        first.max(0.0).simd_le(last.min(limit)).to_bitmask() & leaf.used(simd)
    }

    /// Lower bounds on the distance to each of a node's OBBs.
    #[inline(always)]
    pub(crate) fn distances(&self, simd: S, node: &Node) -> f32x8<S> {
        let [ours, theirs] = self.gaps(simd, node);
        let axes = Vec3x8::load_three(simd, &node.axes);
        let half = Vec3x8::load(simd, &node.half);
        let between = Vec3x8::load(simd, &node.center) - self.center;
        let [x, y, z] = self.axes;
        let rotated = [x.along(&axes), y.along(&axes), z.along(&axes)];
        // Projecting our centre onto their OBB, and that point onto ours, gives nearly the best axis.
        let center = between.along(&self.axes);
        let nearest = center - between.along(&axes).clamped(half).along(&rotated);
        let in_ours = nearest - nearest.clamped(self.half);
        let in_theirs = in_ours.combining(&rotated);
        let gap = in_ours.dot(center) - in_ours.abs().dot(self.half) - in_theirs.abs().dot(half);
        let gap = (gap / in_ours.dot(in_ours).max(1e-30).sqrt())
            .max(ours.positive_norm().max(theirs.positive_norm()));
        // Among OBBs that overlap, the deepest goes first.
        gap.simd_gt(0.0).select(gap, ours.max(theirs).max_element())
    }

    /// Lower bounds on the distance to each of a leaf's triangles.
    #[inline(always)]
    pub(crate) fn triangle_distances(&self, simd: S, leaf: &Leaf) -> f32x8<S> {
        let [a, b, c] = self.local_triangles(simd, leaf);
        let middle = (a + b + c) * (1.0 / 3.0);
        let axis = (middle - middle.clamped(self.half)).normalized();
        let along_axis = axis.dot(a).min(axis.dot(b)).min(axis.dot(c)) - axis.abs().dot(self.half);
        self.triangle_gaps(simd, leaf).positive_norm().max(along_axis)
    }

    /// The leaf's triangles that none of this OBB's faces rules out.
    #[inline(always)]
    pub fn triangles(&self, simd: S, leaf: &Leaf) -> u64 {
        self.triangle_gaps(simd, leaf).max_element().simd_le(0.0).to_bitmask() & leaf.used(simd)
    }

    /// Whether this OBB may overlap any of a leaf's triangles. The separating axes are its own axes,
    /// the triangles' normals, and the in-plane normals of their edges.
    #[inline(always)]
    pub fn may_overlap(&self, simd: S, leaf: &Leaf) -> bool {
        let corners @ [a, b, c] = self.local_triangles(simd, leaf);
        let edges = [b - a, c - b, a - c];
        let mut gap = self.triangle_gaps(simd, leaf).max_element();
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
    fn triangle_gaps(&self, simd: S, leaf: &Leaf) -> Vec3x8<S> {
        let [low, high] = self.triangle_bounds(simd, leaf);
        low.max(-high) - self.half
    }

    /// The AABBs of a leaf's triangles, in this OBB's frame.
    #[inline(always)]
    fn triangle_bounds(&self, simd: S, leaf: &Leaf) -> [Vec3x8<S>; 2] {
        let [a, b, c] = self.local_triangles(simd, leaf);
        [a.min(b).min(c), a.max(b).max(c)]
    }

    #[inline(always)]
    fn local_triangles(&self, simd: S, leaf: &Leaf) -> [Vec3x8<S>; 3] {
        let [a, b, c] = Vec3x8::load_three(simd, &leaf.corners);
        [
            (a - self.center).along(&self.axes),
            (b - self.center).along(&self.axes),
            (c - self.center).along(&self.axes),
        ]
    }
}

/// A pair of slots, and the time interval in which their OBBs may be near each other.
#[derive(Clone, Copy)]
pub(crate) struct TimedPair {
    pub slots: [u32; 2],
    pub span: [f64; 2],
}
