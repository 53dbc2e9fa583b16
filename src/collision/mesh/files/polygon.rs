//! Triangulates a polygon of any shape, preserving its winding.

use crate::base::Vec3;

/// Triangulating a concave face can take time quadratic in its corners.
pub(super) const MAX_CORNERS: usize = 10_000;

pub(super) fn triangulate(
    vertices: &[Vec3],
    corners: &[i64],
    base: i64,
    faces: &mut Vec<[u32; 3]>,
) {
    let (count, index) = (corners.len(), |at: usize| (corners[at % corners.len()] - base) as u32);
    let fan = (1..count - 1).map(|at| [index(0), index(at), index(at + 1)]);
    if count == 3 {
        return faces.extend(fan);
    }
    let point = |at: usize| vertices[index(at) as usize] - vertices[index(0) as usize];
    let fan_normal = |at: usize| point(at).cross(&point(at + 1));
    let normal: Vec3 = (1..count - 1).map(fan_normal).sum();
    // A fan is right if none of its triangles is flipped.
    if (1..count - 1).all(|at| fan_normal(at).dot(&normal) >= 0.0) {
        return faces.extend(fan);
    }
    let drop = normal.iamax();
    let flat = (0..count).map(|at| [1, 2].map(|k| point(at)[(drop + k) % 3]));
    let mut cut: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut cut);
    if cut.is_empty() {
        return faces.extend(fan);
    }
    for triangle in cut.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|at| at as usize);
        let agrees =
            (point(b) - point(a)).cross(&(point(c) - point(a)))[drop] * normal[drop] >= 0.0;
        faces.push(if agrees { [a, b, c] } else { [a, c, b] }.map(index));
    }
}
