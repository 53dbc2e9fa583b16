//! Prunes a distance search whose f32 bounds are too coarse to break near-ties, as between parallel
//! faces, or two fans hub to hub.
//!
//! Along one axis, it finds in f64 how far every subtree of both meshes reaches. That takes a pass
//! over all the triangles, so the search asks for it only after doing about as much work itself.

use super::pair::SurfacePair;
use super::surface::Surface;
use super::tree::LEAF;
use crate::math::simd::LANES;
use crate::math::{Triangle, Vec3};
use crate::triangle::distance::{ClosestPoints, on_triangle};
use crate::triangle::frame::normal;

/// Distances that differ by this fraction of the meshes' extent are equal up to rounding.
const ROUNDING: f64 = 2e-14;

#[derive(Default)]
pub(crate) struct AxisExtents {
    /// For each slot of each mesh, its extent towards the other.
    extents: [Vec<f64>; 2],
    rounding: f64,
}

impl AxisExtents {
    /// The steps of a search that cost as much as one `measure`.
    pub fn cost(pair: &SurfacePair) -> usize {
        256 + (pair.a.faces.len() + pair.b.faces.len()) / 4
    }

    /// Takes the axis from the closest points of two triangles. If `snaps`, a triangle's normal
    /// replaces an axis that is nearly parallel to it, since flat faces tie along their normal.
    pub fn measure(
        &mut self,
        pair: &SurfacePair,
        [on_a, on_b]: &ClosestPoints,
        triangles: &[Triangle; 2],
        snaps: bool,
    ) {
        let line = (on_b - on_a).try_normalize(0.0).unwrap_or(Vec3::x());
        let normals = triangles
            .iter()
            .map(normal)
            .filter(|it| snaps && it.dot(&line).abs() > 0.999 * it.norm());
        let largest = normals.max_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()));
        let axis = largest.map_or(line, |it| it.normalize() * it.dot(&line).signum());
        let backwards = -pair.rotation.tr_mul(&axis) * pair.scale;
        fill(&mut self.extents[0], pair.a, &axis, 0.0);
        fill(&mut self.extents[1], pair.b, &backwards, -pair.shift.dot(&axis));
        self.rounding = ROUNDING
            * (pair.a.radius_about_origin
                + pair.b.radius_about_origin * pair.scale
                + pair.shift.amax());
    }

    /// A lower bound on the distance between two slots, if the extents show that they are apart
    /// and, up to rounding, no nearer than `best`.
    /// Until some pair `is_reached` at `best`, that is only a limit, and a pair that ties with it counts.
    pub fn bound(&self, [a, b]: [u32; 2], best: f64, is_reached: bool) -> Option<f64> {
        let gap = -self.extents[0][a as usize] - self.extents[1][b as usize];
        let least = if is_reached { best - self.rounding } else { best + self.rounding };
        (gap > self.rounding && gap >= least).then_some(gap)
    }
}

/// The face of the second mesh that is nearest a point, from a pass over all of them.
pub(crate) fn nearest_face(pair: &SurfacePair, point: &Vec3) -> u32 {
    let point = pair.to_b(point);
    let gaps =
        pair.b.corners().map(|triangle| (on_triangle(&point, &triangle) - point).norm_squared());
    gaps.zip(0..).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |nearest| nearest.1)
}

fn fill(extents: &mut Vec<f64>, mesh: &Surface, direction: &Vec3, offset: f64) {
    let tree = mesh.tree();
    extents.clear();
    extents.resize(tree.nodes.len() * LANES, f64::MIN);
    // A node is stored before its descendants, so the reverse order fills children first.
    for slot in (0..extents.len()).rev().filter(|&slot| tree.is_used(slot)) {
        let child = tree.nodes[slot / LANES].children[slot % LANES];
        extents[slot] = if child & LEAF == 0 {
            extents[child as usize * LANES..][..LANES].iter().copied().fold(f64::MIN, f64::max)
        } else {
            let faces = tree.leaves[(child ^ LEAF) as usize].faces.iter();
            let corners = faces.filter_map(|&face| mesh.faces.get(face as usize)).flatten();
            corners.map(|&at| mesh.vertices[at as usize].dot(direction)).fold(f64::MIN, f64::max)
                + offset
        };
    }
}
