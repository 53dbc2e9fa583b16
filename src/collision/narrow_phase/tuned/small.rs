//! A small mesh beside a much larger one.
//!
//! In the large mesh's unit frame, f32 has too few digits for the small one's triangles. But few of
//! the large one's triangles come near. Their planes are moved to the small mesh's frame in f64, and
//! its BVH is searched for each of them.

use super::{Scratch, Visit};
use crate::base::Vec3;
use crate::base::simd::*;
use crate::collision::mesh::tree::{Leaf, Node, Region};
use crate::collision::mesh::{Fit, Triangle};
use crate::collision::narrow_phase::TestCounts;
use crate::collision::narrow_phase::closest::Face;
use crate::collision::narrow_phase::pair::MeshPair;
use crate::collision::narrow_phase::traversal::{Stage, Watched, Watcher};

/// The least ratio of radii for a user's large mesh, and for a generated one, which is finer.
const RATIOS: [f64; 2] = [5.0, 30.0];
/// With more triangles near the small mesh than this, a simultaneous descent is faster.
const MAX_NEAR: usize = 32;

/// The triangles of the large mesh that may reach the small one's bounding sphere.
pub(in super::super) struct Nearby {
    /// Which mesh is the small one.
    pub side: usize,
    faces: [u32; MAX_NEAR],
    count: usize,
}

/// A triangle's plane and the planes through its edges, in the small mesh's unit frame.
pub(in super::super) struct Prism {
    /// The normal, and then the edges' inward normals.
    axes: [[f32; 3]; 4],
    /// The triangle's least extent along each axis, and its greatest along the normal, with margins.
    low: [f32; 4],
    high: f32,
}

impl Scratch {
    /// Returns `None` unless one mesh is much the smaller, and few triangles are near it.
    #[inline]
    pub(in super::super) fn nearby(&mut self, pair: &MeshPair) -> Option<Nearby> {
        let radii = [pair.a.radius, pair.b.radius * pair.scale];
        let side = usize::from(radii[1] < radii[0]);
        let is_unequal = radii[1 - side]
            > radii[side] * RATIOS[usize::from([pair.b, pair.a][side].fit == Fit::Generated)];
        if is_unequal { self.gather(pair, side) } else { None }
    }

    #[inline(never)]
    fn gather(&mut self, pair: &MeshPair, side: usize) -> Option<Nearby> {
        let (large, center, radius) = match side {
            0 => (pair.b, pair.to_b(&pair.a.center), (pair.a.radius + rounding(pair)) / pair.scale),
            _ => (pair.a, pair.to_a(&pair.b.center), pair.b.radius * pair.scale + rounding(pair)),
        };
        let mut nearby = Nearby { side, faces: [0; MAX_NEAR], count: 0 };
        self.faces_near(large, &center, radius, |face| {
            nearby.faces[nearby.count % MAX_NEAR] = face;
            nearby.count += 1;
            if nearby.count > MAX_NEAR { 0.0 } else { radius }
        });
        (nearby.count <= MAX_NEAR).then_some(nearby)
    }

    /// Whether `visit` stopped the search.
    #[inline(never)]
    pub(super) fn search_nearby(
        &mut self,
        pair: &MeshPair,
        nearby: &Nearby,
        (counts, watcher): (&mut TestCounts, impl Watcher),
        visit: Visit,
    ) -> bool {
        let (side, mesh) = (nearby.side, [pair.a, pair.b][nearby.side]);
        nearby.prisms(pair).any(|(face, prism)| {
            counts.volumes += LANES as u64;
            let what = "a triangle of the large mesh that is near the small one";
            watcher.see(|| Stage { what, faces: vec![(1 - side, face)], ..Stage::default() });
            let what = ["a node's OBBs against that triangle", "a leaf against that triangle"];
            let prism = Watched { region: &prism, mesh, side, what, watcher };
            dispatch!(self.level, simd => mesh.tree.any_face_in(simd, &prism, &mut self.stack, |own| {
                counts.triangles += 1;
                if nearby.side == 0 { visit(own, face) } else { visit(face, own) }
            }))
        })
    }
}

/// A bound on the f64 rounding of the deciding test, and on any inset, in the first mesh's units.
fn rounding(pair: &MeshPair) -> f64 {
    1e-12 * (pair.a.radius_about_origin + pair.b.radius_about_origin * pair.scale)
}

impl Nearby {
    pub fn prisms(&self, pair: &MeshPair) -> impl Iterator<Item = (u32, Prism)> {
        let small = [pair.a, pair.b][self.side];
        let margin =
            (small.margin() + rounding(pair) / [1.0, pair.scale][self.side]) / small.radius;
        self.faces[..self.count].iter().map(move |&face| {
            let corners = match self.side {
                0 => pair.triangle_of_b(face),
                _ => pair.a.triangle(face).map(|corner| pair.to_b(&corner)),
            };
            (face, Prism::of(&corners.map(|corner| (corner - small.center) / small.radius), margin))
        })
    }
}

impl Prism {
    fn of(triangle @ [a, b, c]: &Triangle, margin: f64) -> Self {
        // An axis of zero rules nothing out, and any other is valid, as all the corners are projected.
        let unit = |axis: Vec3| {
            if axis.norm_squared() > 1e-200 { axis.normalize() } else { Vec3::zeros() }
        };
        let [base, height] = Face::of(triangle).axes;
        let normal = unit(base.cross(&height));
        let axes = [
            normal,
            unit(normal.cross(&(b - a))),
            unit(normal.cross(&(c - b))),
            unit(normal.cross(&(a - c))),
        ];
        let least = |axis: Vec3| {
            (axis.dot(a).min(axis.dot(b)).min(axis.dot(c)) - margin).clamp(-2.0, 2.0) as f32
        };
        Self {
            axes: axes.map(|axis| axis.cast::<f32>().into()),
            low: axes.map(least),
            high: -least(-normal),
        }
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
        let mut meets =
            node.support(simd, Wide::splat(simd, self.axes[0]).times(-1.0)).simd_ge(-self.high);
        for (&axis, &low) in self.axes.iter().zip(&self.low) {
            meets &= node.support(simd, Wide::splat(simd, axis)).simd_ge(low);
        }
        (meets & load(simd, &node.half[0]).simd_ge(0.0)).to_bitmask()
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, simd: S, leaf: &Leaf) -> u64 {
        let mut meets =
            leaf.support(simd, Wide::splat(simd, self.axes[0]).times(-1.0)).simd_ge(-self.high);
        for (&axis, &low) in self.axes.iter().zip(&self.low) {
            meets &= leaf.support(simd, Wide::splat(simd, axis)).simd_ge(low);
        }
        meets.to_bitmask()
    }
}
