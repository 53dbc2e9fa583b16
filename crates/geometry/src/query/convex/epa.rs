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
    /// Not normalised.
    normal: Vec3,
    /// A bound on the rounding of the normal's product with a vector, per unit of that vector's 1-norm.
    rounding: f64,
    is_removed: bool,
}

struct Polytope {
    points: Vec<Vec3>,
    faces: Vec<PolytopeFace>,
    /// Faces by their squared distance from the origin, as bits. One that has the origin outside counts as 0.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
    /// No face at this squared distance or more will be expanded.
    limit: f64,
    /// The buffers of an expansion.
    seen: Vec<usize>,
    outline: Vec<[usize; 3]>,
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
    support: impl FnMut(&Vec3) -> Vec3,
    guess: &Vec3,
    limit: f64,
    accuracy: Accuracy,
) -> Option<(f64, Vec3)> {
    search(support, guess, limit, accuracy).0
}

/// The same with no limit, and with the point of the first set that the second then touches. `support` gives
/// a point of each set. There is no answer if they do not overlap.
pub(crate) fn separation_with_witness(
    mut support: impl FnMut(&Vec3) -> [Vec3; 2],
    guess: &Vec3,
    accuracy: Accuracy,
) -> Option<(f64, Vec3, Vec3)> {
    let mut found = Vec::with_capacity(64);
    let difference = |direction: &Vec3| {
        let [on_a, on_b] = support(direction);
        found.push([on_a - on_b, on_a]);
        on_a - on_b
    };
    let (best, polytope) = search(difference, guess, f64::INFINITY, accuracy);
    let (length, direction) = best.filter(|it| it.0 > 0.0)?;
    let mut witness = Vec3::zeros();
    for (corner, weight) in polytope?.crossed_by(&direction)? {
        witness += found.iter().find(|it| it[0] == corner)?[1] * weight;
    }
    Some((length, direction, witness))
}

#[inline(always)]
fn search(
    mut support: impl FnMut(&Vec3) -> Vec3,
    guess: &Vec3,
    limit: f64,
    Accuracy { tolerance, mut max_steps }: Accuracy,
) -> (Option<(f64, Vec3)>, Option<Polytope>) {
    let mut best = (limit, None);
    let mut support = |direction: &Vec3| {
        let point = support(direction);
        let length = point.dot(direction).max(0.0);
        if length < best.0 {
            best = (length, Some(*direction));
        }
        (point, best.0)
    };
    let mut polytope = Polytope::start(guess, &mut |direction| support(direction).0);
    if let Some(polytope) = &mut polytope {
        let limit_for = |shortest: f64| (shortest * (1.0 - 1e-13) - tolerance).max(0.0).powi(2);
        polytope.limit = limit_for(limit);
        while let Some(Reverse((square, face))) = polytope.queue.pop() {
            if f64::from_bits(square) >= polytope.limit || max_steps == 0 {
                break;
            } else if !polytope.faces[face].is_removed {
                let (point, shortest) = support(&polytope.faces[face].normal.normalize());
                polytope.limit = limit_for(shortest);
                polytope.expand(face, point);
                max_steps -= 1;
            }
        }
    }
    (best.1.map(|direction| (best.0, direction)), polytope)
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
        let mut points = match orient_3d(&a, &b, &c, &d) {
            0 => return None,
            1 => vec![a, b, c, d],
            _ => vec![b, a, c, d],
        };
        points.reserve(60);
        let mut polytope = Self {
            points,
            faces: Vec::with_capacity(256),
            queue: BinaryHeap::with_capacity(256),
            limit: f64::INFINITY,
            seen: Vec::with_capacity(16),
            outline: Vec::with_capacity(16),
        };
        polytope.add([0, 1, 2], [1, 2, 3]);
        polytope.add([1, 0, 3], [0, 3, 2]);
        polytope.add([2, 1, 3], [0, 1, 3]);
        polytope.add([0, 2, 3], [0, 2, 1]);
        Some(polytope)
    }

    #[inline(always)]
    fn add(&mut self, corners: [usize; 3], neighbours: [usize; 3]) {
        let [a, b, c] = [self.points[corners[0]], self.points[corners[1]], self.points[corners[2]]];
        let (normal, rounding) =
            ((b - a).cross(&(c - a)), 4e-15 * (b - a).amax() * (c - a).amax() + 1e-200);
        let (height, length_squared) = (normal.dot(&a).max(0.0), normal.norm_squared());
        if height * height < self.limit * length_squared {
            let square = height * height / length_squared;
            self.queue.push(Reverse((square.to_bits(), self.faces.len())));
        }
        self.faces.push(PolytopeFace { corners, neighbours, normal, rounding, is_removed: false });
    }

    /// The corners of the face that a ray from the origin leaves by, with their barycentric weights there.
    fn crossed_by(&self, direction: &Vec3) -> Option<[(Vec3, f64); 3]> {
        let ahead = self.faces.iter().filter(|it| {
            !it.is_removed
                && it.normal.dot(direction) > 0.0
                && it.normal.dot(direction).powi(2) > 0.9 * it.normal.norm_squared()
        });
        let weighted = ahead.filter_map(|face| {
            let corners = face.corners.map(|at| self.points[at]);
            let area = |k: usize| corners[(k + 1) % 3].cross(&corners[(k + 2) % 3]).dot(direction);
            let areas = Vec3::from_fn(|k, _| area(k));
            (areas.sum() > 0.0).then(|| (corners, areas / areas.sum()))
        });
        let (corners, weights) = weighted.max_by(|a, b| a.1.min().total_cmp(&b.1.min()))?;
        (weights.min() > -1e-9).then(|| [0, 1, 2].map(|k| (corners[k], weights[k])))
    }

    #[inline(always)]
    fn sees(&self, point: &Vec3, face: usize) -> bool {
        let [a, b, c] = self.faces[face].corners.map(|at| &self.points[at]);
        let (PolytopeFace { normal, rounding, .. }, offset) = (&self.faces[face], point - a);
        match normal.dot(&offset) {
            height if height.abs() > rounding * offset.abs().sum() => height > 0.0,
            _ => orient_3d(a, b, c, point) < 0,
        }
    }

    /// Replaces the faces that a point sees by a cone from their outline, if it sees `face`.
    fn expand(&mut self, face: usize, point: Vec3) {
        if !self.sees(&point, face) {
            return;
        }
        self.faces[face].is_removed = true;
        let mut outline = std::mem::take(&mut self.outline);
        outline.clear();
        self.seen.push(face);
        while let Some(face) = self.seen.pop() {
            let PolytopeFace { corners, neighbours, .. } = self.faces[face];
            for (k, other) in neighbours.into_iter().enumerate() {
                if self.faces[other].is_removed {
                } else if self.sees(&point, other) {
                    self.faces[other].is_removed = true;
                    self.seen.push(other);
                } else {
                    outline.push([corners[k], corners[(k + 1) % 3], other]);
                }
            }
        }
        outline.sort_unstable_by_key(|edge| edge[0]);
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
        self.outline = outline;
    }
}
