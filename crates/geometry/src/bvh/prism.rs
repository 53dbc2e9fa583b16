//! One triangle of a large mesh, as planes in a small mesh's unit frame.

use fearless_simd::f64x4;

use super::tree::{Leaf, Node, Region};
use crate::math::simd::*;
use crate::math::{Triangle, Vec3};
use crate::triangle::frame::TriangleFrame;

/// Extents are clamped to this, so that their squares are finite in f32.
const FAR: f64 = 1e15;

/// A triangle's plane and the planes through its edges.
pub(crate) struct Prism {
    /// The normal, and then the edges' inward normals, which are orthogonal to it.
    pub(crate) axes: [[f32; 3]; 4],
    /// The triangle's least extent along each axis, and its greatest along the normal, with margins.
    pub(crate) low: [f32; 4],
    pub(crate) high: f32,
}

/// A lower bound on a triangle's extent along a unit axis.
#[inline]
pub(crate) fn least_extent([a, b, c]: &Triangle, axis: &Vec3, margin: f64) -> f32 {
    let lesser = |a: f64, b: f64| if a < b { a } else { b };
    (lesser(lesser(axis.dot(a), axis.dot(b)), axis.dot(c)) - margin).clamp(-FAR, FAR) as f32
}

#[inline(always)]
fn axes_of(normal: Vec3, [a, b, c]: &[Vec3; 3]) -> [Vec3; 4] {
    [normal, normal.cross(a), normal.cross(b), normal.cross(c)]
}

/// A triangle with no area has no normal, so any direction perpendicular to its line is used.
#[cold]
fn axes_of_sliver(triangle: &Triangle, edges: &[Vec3; 3]) -> [Vec3; 4] {
    let [base, height] = TriangleFrame::of(triangle).axes;
    if height.norm_squared() > 1e-24 * base.norm_squared() {
        return axes_of(base.cross(&height), edges);
    }
    let line = base.try_normalize(1e-100).unwrap_or(Vec3::x());
    let normal = line.cross(&Vec3::ith(line.iamin(), 1.0));
    axes_of(normal, &[line, -line, Vec3::zeros()])
}

impl Prism {
    /// An axis of zero rules nothing out, and any other is valid, as all the corners are projected.
    #[inline(always)]
    pub(crate) fn of<S: Simd>(simd: S, triangle @ [a, b, c]: &Triangle, margin: f64) -> Self {
        let edges = [b - a, c - b, a - c];
        let normal = edges[0].cross(&edges[1]);
        let longest = edges.iter().fold(0.0, |most: f64, edge| most.max(edge.norm_squared()));
        let axes = match normal.norm_squared() > 1e-12 * longest * longest {
            true => axes_of(normal, &edges),
            false => axes_of_sliver(triangle, &edges),
        };
        // One lane for each axis.
        let [n, u, v, w] = axes;
        let x = f64x4::load_array(simd, [n.x, u.x, v.x, w.x]);
        let y = f64x4::load_array(simd, [n.y, u.y, v.y, w.y]);
        let z = f64x4::load_array(simd, [n.z, u.z, v.z, w.z]);
        let square = x * x + y * y + z * z;
        let is_ordinary = square.simd_ge(1e-200) & square.simd_lt(1e200);
        let factor = is_ordinary.select(square.sqrt().recip(), f64x4::splat(simd, 0.0));
        let (x, y, z) = (x * factor, y * factor, z * factor);
        let [p, q, r] =
            [x * a.x + y * a.y + z * a.z, x * b.x + y * b.y + z * b.z, x * c.x + y * c.y + z * c.z];
        let low = (p.min(q).min(r) - margin).max(-FAR).min(FAR);
        let high = (p.max(q).max(r) + margin).max(-FAR).min(FAR);
        let mut prism = Self { axes: [[0.0; 3]; 4], low: [0.0; 4], high: high[0] as f32 };
        for at in 0..4 {
            prism.axes[at] = [x[at] as f32, y[at] as f32, z[at] as f32];
            prism.low[at] = low[at] as f32;
        }
        prism
    }

    /// Whether its edges pass outside the unit ball, so that only its plane can rule anything out.
    #[inline(always)]
    fn is_wide(&self) -> bool {
        (self.low[1] < -1.0) & (self.low[2] < -1.0) & (self.low[3] < -1.0)
    }

    /// Which side of its plane a point of the unit frame is on, if that is certain.
    #[inline]
    pub fn side(&self, [x, y, z]: [f32; 3]) -> Option<bool> {
        let height = self.axes[0][0] * x + self.axes[0][1] * y + self.axes[0][2] * z;
        ((height > self.high) | (height < self.low[0])).then_some(height > self.high)
    }
}

impl Region for Prism {
    #[inline(always)]
    fn obbs<S: Simd>(&self, simd: S, node: &Node) -> u64 {
        let (middle, reach) = node.interval(simd, Vec3x8::splat(simd, self.axes[0]));
        let mut overlaps = (middle + reach).simd_ge(self.low[0])
            & (middle - reach).simd_le(self.high)
            & load(simd, &node.half[0]).simd_ge(0.0);
        if !self.is_wide() {
            for at in 1..4 {
                overlaps &=
                    node.support(simd, Vec3x8::splat(simd, self.axes[at])).simd_ge(self.low[at]);
            }
        }
        overlaps.to_bitmask()
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        let corners = Vec3x8::load_three(simd, &leaf.corners);
        let [a, b, c] = Vec3x8::splat(simd, self.axes[0]).along(&corners).0;
        let mut overlaps =
            a.max(b).max(c).simd_ge(self.low[0]) & a.min(b).min(c).simd_le(self.high);
        if !self.is_wide() {
            for at in 1..4 {
                overlaps &=
                    leaf.support(simd, Vec3x8::splat(simd, self.axes[at])).simd_ge(self.low[at]);
            }
        }
        overlaps.to_bitmask()
    }
}
