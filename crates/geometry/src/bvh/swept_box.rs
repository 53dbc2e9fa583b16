//! The search of one BVH for the faces near a convex shape, which a swept box stands for.
//!
//! Each bound is the gap along a few separating axes. The box is measured from the mesh's centre, so
//! a face of it that is near the mesh keeps its precision in f32, however large the box is.

use nalgebra::Matrix3;

use super::best_first::{Bounds, nearest_on_edges, search};
use super::buffers::Traverser;
use super::slot::Slot;
use super::surface::Surface;
use super::tree::{LEAF, Leaf, Node, Region, Tree};
use crate::math::Vec3;
use crate::math::simd::*;

/// Lengths in the unit frame are cut off here, to stay within the range of f32.
const FAR: f64 = 1e12;
/// Covers the relative rounding of a length.
const ROUNDING: f64 = 2e-6;

/// A box that is swept by a disc in the xy plane. It encloses a convex shape.
#[derive(Clone, Copy)]
pub struct SweptBox {
    pub low: Vec3,
    pub high: Vec3,
    pub disc: f64,
}

impl SweptBox {
    pub fn centered(half: Vec3, disc: f64) -> Self {
        Self { low: -half, high: half, disc }
    }

    /// How far it reaches from the origin.
    #[inline]
    pub fn radius(&self) -> f64 {
        let corner = self.low.abs().sup(&self.high.abs());
        match self.disc > 0.0 {
            true => ((corner.xy().norm() + self.disc).powi(2) + corner.z * corner.z).sqrt(),
            false => corner.norm(),
        }
    }
}

/// The distance from a swept box, in the mesh's unit frame turned to the box's axes.
struct BoxDistance {
    axes: [[f32; 3]; 3],
    low: [f32; 3],
    high: [f32; 3],
    disc: f32,
}

/// The triangles that are wholly within a box.
struct Enclosed(BoxDistance);

impl Region for Enclosed {
    #[inline(always)]
    fn obbs<S: Simd>(&self, simd: S, node: &Node) -> u64 {
        let mut overlaps = load(simd, &node.half[0]).simd_ge(0.0);
        for k in 0..3 {
            let (middle, reach) = node.interval(simd, Vec3x8::splat(simd, self.0.axes[k]));
            overlaps &=
                (middle + reach).simd_ge(self.0.low[k]) & (middle - reach).simd_le(self.0.high[k]);
        }
        overlaps.to_bitmask()
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        let axes = Vec3x8::splat_three(simd, &self.0.axes);
        let [a, b, c] = Vec3x8::load_three(simd, &leaf.corners);
        let [a, b, c] = [a.along(&axes), b.along(&axes), c.along(&axes)];
        let is_above = Vec3x8::splat(simd, self.0.low).all_le(a.min(b).min(c));
        (is_above & a.max(b).max(c).all_le(Vec3x8::splat(simd, self.0.high))).to_bitmask()
    }
}

/// Visits the faces of a tree in a mesh's unit frame that may be wholly within a box, until `visit` returns
/// true. The box has no disc, and must include the mesh's margin.
pub(crate) fn any_face_enclosed(
    mesh: &Surface,
    tree: &Tree,
    bounds: &SweptBox,
    (rotation, position): (&Matrix3<f64>, &Vec3),
    visit: &mut dyn FnMut(u32) -> bool,
) -> bool {
    let (region, stack) =
        (&Enclosed(BoxDistance::new(mesh, bounds, rotation, position)), &mut vec![0; 64]);
    dispatch!(level(), simd => tree.any_face_in(simd, region, stack, visit))
}

impl BoxDistance {
    #[inline(always)]
    fn new(mesh: &Surface, bounds: &SweptBox, rotation: &Matrix3<f64>, position: &Vec3) -> Self {
        let (offset, unit) = (rotation.tr_mul(&(position - mesh.center)), 1.0 / mesh.radius);
        let disc = if bounds.disc * unit < FAR { bounds.disc } else { 0.0 };
        let sweep = Vec3::new(1.0, 1.0, 0.0) * (bounds.disc - disc);
        let corner = |corner: Vec3, sign: f64| {
            let exact = (corner + offset + sweep * sign) * unit;
            let rounded =
                exact + (exact.abs() * ROUNDING).add_scalar(1e-15 * offset.amax() * unit) * sign;
            rounded.map(|it| it.clamp(-FAR, FAR) as f32).into()
        };
        Self {
            axes: rotation.cast::<f32>().into(),
            low: corner(bounds.low, -1.0),
            high: corner(bounds.high, 1.0),
            disc: (disc * unit * (1.0 + ROUNDING)) as f32,
        }
    }

    /// The vector to each point from the nearest point of the swept box.
    #[inline(always)]
    fn offset<S: Simd>(&self, simd: S, point: Vec3x8<S>) -> Vec3x8<S> {
        let nearest = point.max(Vec3x8::splat(simd, self.low)).min(Vec3x8::splat(simd, self.high));
        let [x, y, z] = (point - nearest).0;
        if self.disc == 0.0 {
            return Vec3x8([x, y, z]);
        }
        let beyond = (-(x.mul_add(x, y * y).max(1e-30).sqrt().recip() * self.disc) + 1.0).max(0.0);
        Vec3x8([x * beyond, y * beyond, z])
    }

    /// The least and the greatest extent of the swept box along each direction.
    #[inline(always)]
    fn extents<S: Simd>(&self, Vec3x8([x, y, z]): Vec3x8<S>) -> [f32x8<S>; 2] {
        let low = Vec3x8([x * self.low[0], y * self.low[1], z * self.low[2]]);
        let high = Vec3x8([x * self.high[0], y * self.high[1], z * self.high[2]]);
        let ([a, b, c], [d, e, f]) = (low.min(high).0, low.max(high).0);
        if self.disc == 0.0 {
            return [a + b + c, d + e + f];
        }
        let disc = x.mul_add(x, y * y).sqrt() * self.disc;
        [a + b + c - disc, d + e + f + disc]
    }

    /// The gaps to an AABB along the box's own axes.
    #[inline(always)]
    fn gaps<S: Simd>(&self, simd: S, low: Vec3x8<S>, high: Vec3x8<S>) -> Vec3x8<S> {
        let gaps = (low - Vec3x8::splat(simd, self.high)).max(Vec3x8::splat(simd, self.low) - high);
        gaps - Vec3x8::splat(simd, [self.disc, self.disc, 0.0])
    }
}

/// Joins a bound with the gaps along three orthogonal axes. Where nothing separates, it is the
/// greatest gap, so that the deepest overlap goes first.
#[inline(always)]
fn joined<S: Simd>(bound: f32x8<S>, gaps: Vec3x8<S>, limit: f32) -> (f32x8<S>, u64) {
    let bound = bound.max(gaps.positive_norm());
    let bound = bound.simd_gt(0.0).select(bound, gaps.max_element());
    (bound, bound.simd_le(limit).to_bitmask())
}

impl Bounds for BoxDistance {
    #[inline(always)]
    fn of_obbs<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (f32x8<S>, u64) {
        let frame = Vec3x8::splat_three(simd, &self.axes);
        let center = Vec3x8::load(simd, &node.center).along(&frame);
        let [u, v, w] = Vec3x8::load_three(simd, &node.axes);
        let axes = [u.along(&frame), v.along(&frame), w.along(&frame)];
        let half = Vec3x8::load(simd, &node.half);
        let reach = half.combining(&[axes[0].abs(), axes[1].abs(), axes[2].abs()]);
        let ours = self.gaps(simd, center - reach, center + reach);
        let mut theirs = center.along(&axes);
        for (k, gap) in theirs.0.iter_mut().enumerate() {
            let [low, high] = self.extents(axes[k]);
            *gap = (*gap - high).max(low - *gap) - half.0[k];
        }
        // Projecting their centre onto us, and that point onto them, gives nearly the best axis.
        let nearest =
            center - self.offset(simd, center).along(&axes).clamped(half).combining(&axes);
        let axis = self.offset(simd, nearest).normalized();
        let along_axis =
            axis.dot(center) - axis.along(&axes).abs().dot(half) - self.extents(axis)[1];
        joined(along_axis.max(theirs.positive_norm()), ours, limit)
    }

    #[inline(always)]
    fn of_triangles<S: Simd>(&self, simd: S, leaf: &Leaf, limit: f32) -> (f32x8<S>, u64) {
        let frame = Vec3x8::splat_three(simd, &self.axes);
        let [a, b, c] = Vec3x8::load_three(simd, &leaf.corners);
        let corners @ [a, b, c] = [a.along(&frame), b.along(&frame), c.along(&frame)];
        let middle = (a + b + c) * (1.0 / 3.0);
        let ours = middle - self.offset(simd, middle);
        let nearest = ours + nearest_on_edges(simd, &[a - ours, b - ours, c - ours]);
        let mut bound = f32x8::splat(simd, 0.0);
        for axis in [self.offset(simd, nearest), (b - a).cross(c - a)] {
            let axis = axis.normalized();
            let ([p, q, r], [low, high]) = (axis.along(&corners).0, self.extents(axis));
            bound = bound.max(p.min(q).min(r) - high).max(low - p.max(q).max(r));
        }
        joined(bound, self.gaps(simd, a.min(b).min(c), a.max(b).max(c)), limit)
    }
}

/// The same for a point cloud, whose nodes are AABBs and whose triangles are points.
struct CloudDistance {
    of_box: BoxDistance,
    /// The swept box's own AABB.
    low: [f32; 3],
    high: [f32; 3],
}

impl CloudDistance {
    #[inline(always)]
    fn new(of_box: BoxDistance) -> Self {
        let (mut low, mut high) = ([0.0; 3], [0.0; 3]);
        for k in 0..3 {
            let along = [0, 1, 2].map(|axis| of_box.axes[axis][k]);
            let disc = (along[0] * along[0] + along[1] * along[1]).sqrt() * of_box.disc;
            (low[k], high[k]) = (-disc, disc);
            for (axis, along) in along.into_iter().enumerate() {
                let [a, b] = [of_box.low[axis] * along, of_box.high[axis] * along];
                (low[k], high[k]) = (low[k] + a.min(b), high[k] + a.max(b));
            }
        }
        Self { of_box, low, high }
    }
}

impl Bounds for CloudDistance {
    #[inline(always)]
    fn of_obbs<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (f32x8<S>, u64) {
        let frame @ [u, v, w] = Vec3x8::splat_three(simd, &self.of_box.axes);
        let (own, half) = (Vec3x8::load(simd, &node.center), Vec3x8::load(simd, &node.half));
        let (center, reach) = (own.along(&frame), half.along(&[u.abs(), v.abs(), w.abs()]));
        let [low, high] = [self.low, self.high].map(
            #[inline(always)]
            |it| Vec3x8::splat(simd, it),
        );
        let theirs = ((own - high).max(low - own) - half).positive_norm();
        let offset = self.of_box.offset(simd, center);
        let of_sphere = offset.dot(offset).sqrt() * 0.999_99 - half.dot(half).sqrt();
        joined(theirs.max(of_sphere), self.of_box.gaps(simd, center - reach, center + reach), limit)
    }

    #[inline(always)]
    fn of_triangles<S: Simd>(&self, simd: S, leaf: &Leaf, limit: f32) -> (f32x8<S>, u64) {
        let frame = Vec3x8::splat_three(simd, &self.of_box.axes);
        let offset = self.of_box.offset(simd, Vec3x8::load(simd, &leaf.corners[0]).along(&frame));
        let bound = offset.dot(offset).sqrt() * 0.999_99;
        (bound, bound.simd_le(limit).to_bitmask())
    }
}

impl Traverser {
    /// Visits the faces that may be within `limit` of a swept box, the nearest first. `visit` returns
    /// the new limit, or a negative one to stop.
    pub(crate) fn faces_near_box(
        &mut self,
        mesh: &Surface,
        bounds: &SweptBox,
        (rotation, position): (&Matrix3<f64>, &Vec3),
        limit: f64,
        mut visit: impl FnMut(u32) -> f64,
    ) {
        let cost = BoxDistance::new(mesh, bounds, rotation, position);
        let (margin, unit) = (2.0 * mesh.margin(), (1.0 + ROUNDING) / mesh.radius);
        let local = |limit: f64| match limit < 0.0 {
            true => f32::MIN,
            false => (((limit + margin) * unit) as f32).min(f32::MAX),
        };
        let stack = &mut self.bounded;
        let visit = |face: u32, _| local(visit(face));
        match mesh.is_points {
            true => {
                dispatch!(self.level, simd => search(simd, mesh.tree(), &CloudDistance::new(cost), stack, local(limit), visit))
            }
            false => {
                dispatch!(self.level, simd => search(simd, mesh.tree(), &cost, stack, local(limit), visit))
            }
        }
    }
}

/// A subtree, by one of its faces and a sphere around it. A leaf is one point.
pub(crate) struct Subtree {
    pub face: u32,
    pub center: Vec3,
    pub radius: f64,
    pub is_leaf: bool,
}

/// What a traversal does after a visit.
#[derive(PartialEq)]
pub(crate) enum Descent {
    Enter,
    Skip,
    Stop,
}

/// Visits the subtrees of a point cloud that may meet a swept box, from the top down.
pub(crate) fn subtrees_in_box(
    level: Level,
    cloud: &Surface,
    bounds: &SweptBox,
    (rotation, position): (&Matrix3<f64>, &Vec3),
    visit: &mut dyn FnMut(Subtree) -> Descent,
) {
    let cost = BoxDistance::new(cloud, bounds, rotation, position);
    let limit = (2.0 * cloud.margin() / cloud.radius) as f32;
    let (tree, mut stack) = (cloud.tree(), vec![Tree::ROOT]);
    while let Some(child) = stack.pop() {
        if child & LEAF != 0 {
            let leaf = &tree.leaves[(child ^ LEAF) as usize];
            let lanes =
                dispatch!(level, simd => cost.of_triangles(simd, leaf, limit).1 & leaf.used(simd));
            let point = |face: u32| Subtree {
                face,
                center: cloud.vertices[face as usize],
                radius: 0.0,
                is_leaf: true,
            };
            if set_bits(lanes).any(|lane| visit(point(leaf.faces[lane])) == Descent::Stop) {
                return;
            }
            continue;
        }
        let node = &tree.nodes[child as usize];
        let lanes = dispatch!(level, simd => cost.of_obbs(simd, node, limit).1);
        for lane in set_bits(lanes).filter(|&lane| node.half[0][lane] >= 0.0) {
            let (center, radius) = Slot { node, lane }.sphere();
            let mut first = node.children[lane];
            while first & LEAF == 0 {
                first = tree.nodes[first as usize].children[0];
            }
            let face = tree.leaves[(first ^ LEAF) as usize].faces[0];
            let center = cloud.center + center * cloud.radius;
            match visit(Subtree { face, center, radius: radius * cloud.radius, is_leaf: false }) {
                Descent::Enter => stack.push(node.children[lane]),
                Descent::Skip => {}
                Descent::Stop => return,
            }
        }
    }
}
