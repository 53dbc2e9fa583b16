//! Triangulates a polygon of any shape, preserving its winding and every edge of its boundary.

use std::collections::HashMap;

use crate::math::Vec3;
use crate::shape::mesh::soup::{PAST_LIMIT, Soup};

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
    let point = |at: usize| vertices[index(at) as usize] - vertices[index(0) as usize];
    let fan_normal = |at: usize| point(at).cross(&point(at + 1));
    let normal: Vec3 = (1..count - 1).map(fan_normal).sum();
    // A fan is right if none of its triangles is flipped.
    if (1..count - 1).all(|at| fan_normal(at).dot(&normal) >= 0.0) {
        return faces.extend(fan);
    }
    let drop = normal.iamax();
    let flat = Vec::from_iter((0..count).map(|at| [1, 2].map(|k| point(at)[(drop + k) % 3])));
    let mut cut: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flat.iter().copied(), &[], &mut cut);
    if cut.is_empty() {
        return faces.extend(fan);
    }
    let first = faces.len();
    for triangle in cut.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|at| at as usize);
        let agrees =
            (point(b) - point(a)).cross(&(point(c) - point(a)))[drop] * normal[drop] >= 0.0;
        faces.push(if agrees { [a, b, c] } else { [a, c, b] }.map(index));
    }
    // earcut drops corners that are collinear or coincident in the projection. In space they may
    // be neither, and even a collinear one may be shared with the next face.
    let outline = (0..count).map(|at| [index(at), index(at + 1)]);
    if faces.len() - first != count - 2 && !has_boundary(vertices, &faces[first..], outline) {
        faces.truncate(first);
        faces.extend(clip_ears(&flat, normal[drop].signum()).into_iter().map(|it| it.map(index)));
    }
}

/// Whether the triangles' edges cancel in opposite pairs, leaving just those of `outline`.
fn has_boundary(
    vertices: &[Vec3],
    triangles: &[[u32; 3]],
    outline: impl Iterator<Item = [u32; 2]>,
) -> bool {
    let sides = triangles.iter().flat_map(|&[a, b, c]| [[b, a], [c, b], [a, c]]);
    let mut balance = HashMap::<_, i32>::new();
    for edge in outline.chain(sides) {
        let [from, to] =
            edge.map(|at| [0, 1, 2].map(|k| (vertices[at as usize][k] + 0.0).to_bits()));
        *balance.entry([from.min(to), from.max(to)]).or_default() += from.cmp(&to) as i32;
    }
    balance.values().all(|&uses| uses == 0)
}

/// Ear clipping that uses every corner, in quadratic time. `sense` is 1 if the polygon runs
/// anticlockwise, and otherwise -1.
fn clip_ears(points: &[[f64; 2]], sense: f64) -> Vec<[usize; 3]> {
    let area = |corners: [usize; 3]| {
        let [a, b, c] = corners.map(|at| robust::Coord { x: points[at][0], y: points[at][1] });
        sense * robust::orient2d(a, b, c)
    };
    let corner = |ring: &[usize], at: usize| {
        [ring.len() - 1, 0, 1].map(|step| ring[(at + step) % ring.len()])
    };
    let is_ear = |ring: &[usize], at: usize| {
        let [a, b, c] = corner(ring, at);
        let blocks = |&p: &usize| {
            [[c, a, p], [a, b, p], [b, c, p]].into_iter().all(|side| area(side) >= 0.0)
                && [a, b, c].iter().all(|&own| points[own] != points[p])
        };
        area([a, b, c]) > 0.0 && !ring.iter().any(blocks)
    };
    let mut ring = Vec::from_iter(0..points.len());
    let mut ears = Vec::from_iter((0..ring.len()).map(|at| is_ear(&ring, at)));
    let mut triangles = Vec::new();
    while ring.len() > 2 {
        // What is left may be flat or cross itself, and have no ear. The least corner goes then.
        let size = |at: &usize| area(corner(&ring, *at)).abs();
        let least = || (0..ring.len()).min_by(|a, b| size(a).total_cmp(&size(b)));
        let at = ears.iter().position(|&ear| ear).or_else(least).expect("the ring has corners");
        triangles.push(corner(&ring, at));
        ring.remove(at);
        ears.remove(at);
        for neighbour in [at + ring.len() - 1, at].map(|at| at % ring.len()) {
            ears[neighbour] = is_ear(&ring, neighbour);
        }
    }
    triangles
}

impl Soup {
    /// Adds a polygon of three or more corners, which are numbered from `base`.
    #[inline]
    pub(super) fn face(&mut self, corners: &[i64], base: i64) -> Result<(), String> {
        self.check_polygon(corners, base)?;
        if corners.len() > MAX_CORNERS {
            let count = corners.len();
            return Err(format!("a face has {count} vertices, more than 10,000, {PAST_LIMIT}"));
        }
        match *corners {
            [a, b, c] => self.faces.push([a, b, c].map(|corner| (corner - base) as u32)),
            _ => triangulate(&self.vertices, corners, base, &mut self.faces),
        }
        Ok(())
    }
}
