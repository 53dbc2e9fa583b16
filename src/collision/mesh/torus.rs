//! A torus: the lab's own non-convex shape.

use std::f64::consts::TAU;

use super::Mesh;
use crate::base::Vec3;

/// A ring of radius 0.7 about the y axis, with a tube of radius 0.3, in `around` × `across` quads.
pub(crate) fn torus(around: u32, across: u32) -> Mesh {
    let (mut vertices, mut faces) = (Vec::new(), Vec::new());
    let at = |i: u32, j: u32| i % around * across + j % across;
    let turn = |step: u32, steps: u32| libm::sincos(TAU * f64::from(step) / f64::from(steps));
    for (i, j) in (0..around).flat_map(|i| (0..across).map(move |j| (i, j))) {
        let ((sin, cos), (up, out)) = (turn(i, around), turn(j, across));
        vertices.push(Vec3::new((0.7 + 0.3 * out) * cos, 0.3 * up, (0.7 + 0.3 * out) * sin));
        faces.push([at(i, j), at(i, j + 1), at(i + 1, j)]);
        faces.push([at(i + 1, j), at(i, j + 1), at(i + 1, j + 1)]);
    }
    Mesh::build(vertices, faces)
}
