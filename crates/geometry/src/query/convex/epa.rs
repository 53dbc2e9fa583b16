//! The shortest translation that separates two convex sets, by the expanding polytope
//! algorithm (EPA). For a mesh the set is its convex hull.
//!
//! The sets overlap for just the translations in their Minkowski difference. A polytope inside
//! that is grown at its face nearest the origin, until that face is on the boundary. Which faces a
//! new point sees is decided exactly, so coplanar faces cannot break the polytope.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::math::Vec3;
use crate::math::predicates::orient_3d;

struct PolytopeFace {
    corners: [usize; 3],
    /// Across the edge from each corner to the next.
    neighbours: [usize; 3],
    normal: Vec3,
    is_removed: bool,
}

struct Polytope {
    points: Vec<Vec3>,
    faces: Vec<PolytopeFace>,
    /// Faces by their distance from the origin, as bits. One that has the origin outside counts as 0.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
}

/// When to stop on a curved set, which no polytope fills. The translation separates the sets anyway.
#[derive(Clone, Copy)]
pub(crate) struct Accuracy {
    pub tolerance: f64,
    pub max_steps: usize,
}

impl Accuracy {
    pub const EXACT: Self = Self { tolerance: 0.0, max_steps: usize::MAX };
}

/// The translation's length and direction, if it is shorter than `limit`. `support` gives the support
/// points of the Minkowski difference, and `guess` is a unit vector to start from.
pub(crate) fn separation(
    mut support: impl FnMut(&Vec3) -> Vec3,
    guess: &Vec3,
    limit: f64,
    Accuracy { tolerance, mut max_steps }: Accuracy,
) -> Option<(f64, Vec3)> {
    let mut best = (limit, None);
    let mut support = |direction: &Vec3| {
        let point = support(direction);
        let length = point.dot(direction).max(0.0);
        if length < best.0 {
            best = (length, Some(*direction));
        }
        (point, best.0)
    };
    if let Some(mut polytope) = Polytope::start(guess, &mut |direction| support(direction).0) {
        let mut shortest = limit;
        while let Some(Reverse((distance, face))) = polytope.queue.pop() {
            if f64::from_bits(distance) >= shortest * (1.0 - 1e-13) - tolerance || max_steps == 0 {
                break;
            } else if !polytope.faces[face].is_removed {
                let point;
                (point, shortest) = support(&polytope.faces[face].normal);
                polytope.expand(face, point);
                max_steps -= 1;
            }
        }
    }
    best.1.map(|direction| (best.0, direction))
}

impl Polytope {
    /// A tetrahedron, unless the Minkowski difference is flat.
    fn start(guess: &Vec3, support: &mut impl FnMut(&Vec3) -> Vec3) -> Option<Self> {
        let (a, b) = (support(guess), support(&-guess));
        let mut farthest = |direction: Vec3| {
            let direction = direction.try_normalize(0.0)?;
            let [ahead, behind] = [direction, -direction].map(|way| support(&way));
            Some(if (ahead - a).dot(&direction) >= (a - behind).dot(&direction) {
                ahead
            } else {
                behind
            })
        };
        let c = farthest((b - a).cross(&Vec3::ith((b - a).iamin(), 1.0)))?;
        let d = farthest((b - a).cross(&(c - a)))?;
        let points = match orient_3d(&a, &b, &c, &d) {
            0 => return None,
            1 => vec![a, b, c, d],
            _ => vec![b, a, c, d],
        };
        let mut polytope =
            Self { points, faces: Vec::with_capacity(256), queue: BinaryHeap::with_capacity(256) };
        polytope.add([0, 1, 2], [1, 2, 3]);
        polytope.add([1, 0, 3], [0, 3, 2]);
        polytope.add([2, 1, 3], [0, 1, 3]);
        polytope.add([0, 2, 3], [0, 2, 1]);
        Some(polytope)
    }

    fn add(&mut self, corners: [usize; 3], neighbours: [usize; 3]) {
        let [a, b, c] = corners.map(|at| self.points[at]);
        let normal = (b - a).cross(&(c - a)).try_normalize(0.0);
        let distance =
            |normal: Vec3| if normal.dot(&a) > 0.0 { normal.dot(&a).to_bits() } else { 0 };
        self.queue.extend(normal.map(|normal| Reverse((distance(normal), self.faces.len()))));
        self.faces.push(PolytopeFace {
            corners,
            neighbours,
            normal: normal.unwrap_or_default(),
            is_removed: false,
        });
    }

    fn sees(&self, point: &Vec3, face: usize) -> bool {
        let [a, b, c] = self.faces[face].corners.map(|at| &self.points[at]);
        orient_3d(a, b, c, point) < 0
    }

    /// Replaces the faces that a point sees by a cone from their outline, if it sees `face`.
    fn expand(&mut self, face: usize, point: Vec3) {
        if !self.sees(&point, face) {
            return;
        }
        self.faces[face].is_removed = true;
        let (mut seen, mut outline) = (vec![face], Vec::new());
        while let Some(face) = seen.pop() {
            let PolytopeFace { corners, neighbours, .. } = self.faces[face];
            for (k, other) in neighbours.into_iter().enumerate() {
                if self.faces[other].is_removed {
                } else if self.sees(&point, other) {
                    self.faces[other].is_removed = true;
                    seen.push(other);
                } else {
                    outline.push([corners[k], corners[(k + 1) % 3], other]);
                }
            }
        }
        outline.sort_unstable();
        let (apex, first) = (self.points.len(), self.faces.len());
        self.points.push(point);
        let starting_at = |corner| first + outline.partition_point(|edge| edge[0] < corner);
        for (face, &[from, to, other]) in (first..).zip(&outline) {
            self.add([from, to, apex], [other, starting_at(to), face]);
            let PolytopeFace { corners, neighbours, .. } = &mut self.faces[other];
            (0..3).filter(|&k| corners[k] == to).for_each(|k| neighbours[k] = face);
        }
        for face in first..self.faces.len() {
            let next = self.faces[face].neighbours[1];
            self.faces[next].neighbours[2] = face;
        }
    }
}
