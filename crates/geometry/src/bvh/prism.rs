//! One triangle of a large mesh, as planes in a small mesh's unit frame.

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
    pub(crate) fn of(triangle @ [a, b, c]: &Triangle, margin: f64) -> Self {
        let edges = [b - a, c - b, a - c];
        let normal = edges[0].cross(&edges[1]);
        let longest = edges.iter().fold(0.0, |most: f64, edge| most.max(edge.norm_squared()));
        let mut axes = match normal.norm_squared() > 1e-12 * longest * longest {
            true => axes_of(normal, &edges),
            false => axes_of_sliver(triangle, &edges),
        };
        let mut prism = Self { axes: [[0.0; 3]; 4], low: [0.0; 4], high: 0.0 };
        for (at, axis) in axes.iter_mut().enumerate() {
            let square = axis.norm_squared();
            *axis *= if (1e-200..1e200).contains(&square) { 1.0 / square.sqrt() } else { 0.0 };
            prism.axes[at] = [axis.x as f32, axis.y as f32, axis.z as f32];
            prism.low[at] = least_extent(triangle, axis, margin);
        }
        Self { high: -least_extent(triangle, &-axes[0], margin), ..prism }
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
        let mut overlaps =
            node.support(simd, -Vec3x8::splat(simd, self.axes[0])).simd_ge(-self.high);
        for (&axis, &low) in self.axes.iter().zip(&self.low) {
            overlaps &= node.support(simd, Vec3x8::splat(simd, axis)).simd_ge(low);
        }
        (overlaps & load(simd, &node.half[0]).simd_ge(0.0)).to_bitmask()
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        let mut overlaps =
            leaf.support(simd, -Vec3x8::splat(simd, self.axes[0])).simd_ge(-self.high);
        for (&axis, &low) in self.axes.iter().zip(&self.low) {
            overlaps &= leaf.support(simd, Vec3x8::splat(simd, axis)).simd_ge(low);
        }
        overlaps.to_bitmask()
    }
}
