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
    corners: [u32; 3],
    /// Across the edge from each corner to the next.
    neighbours: [u32; 3],
    /// Not normalised.
    normal: Vec3,
    /// A bound on the rounding of the normal's product with a vector, per unit of that vector's 1-norm.
    rounding: f64,
    is_removed: bool,
}

#[derive(Clone, Copy)]
struct Corner {
    point: Vec3,
    /// The point of the first set that gives it.
    on_a: Vec3,
    /// The newest face whose first corner it is.
    face: u32,
}

struct Polytope {
    corners: Vec<Corner>,
    faces: Vec<PolytopeFace>,
    /// Faces by their squared distance from the origin, as bits. One that has the origin outside counts as 0.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    /// No face at this squared distance or more will be expanded.
    limit: f64,
    /// A face that is not removed, and is likely to be the nearest.
    latest: u32,
    /// The faces that a new point sees.
    seen: Vec<u32>,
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
    accuracy: Accuracy,
) -> Option<(f64, Vec3)> {
    search(|direction| [support(direction), Vec3::zeros()], guess, limit, accuracy).0
}

/// The same with no limit, and with the point of the first set that the second then touches. `support` gives
/// a point of each set. There is no answer if they do not overlap.
pub(crate) fn separation_with_witness(
    support: impl FnMut(&Vec3) -> [Vec3; 2],
    guess: &Vec3,
    accuracy: Accuracy,
) -> Option<(f64, Vec3, Vec3)> {
    let (best, polytope) = search(support, guess, f64::INFINITY, accuracy);
    let (length, direction) = best.filter(|it| it.0 > 0.0)?;
    Some((length, direction, polytope?.witness(&direction)?))
}

#[inline(always)]
fn search(
    mut support: impl FnMut(&Vec3) -> [Vec3; 2],
    guess: &Vec3,
    limit: f64,
    Accuracy { tolerance, mut max_steps }: Accuracy,
) -> (Option<(f64, Vec3)>, Option<Polytope>) {
    let mut best = (limit, None);
    let mut support = |direction: &Vec3| {
        let [on_a, on_b] = support(direction);
        let length = (on_a - on_b).dot(direction).max(0.0);
        if length < best.0 {
            best = (length, Some(*direction));
        }
        (Corner { point: on_a - on_b, on_a, face: 0 }, best.0)
    };
    let mut polytope = Polytope::start(guess, &mut |direction| support(direction).0);
    if let Some(polytope) = &mut polytope {
        let limit_for = |shortest: f64| (shortest * (1.0 - 1e-13) - tolerance).max(0.0).powi(2);
        polytope.limit = limit_for(limit);
        while let Some(Reverse((square, face))) = polytope.queue.pop() {
            if f64::from_bits(square) >= polytope.limit || max_steps == 0 {
                break;
            } else if !polytope.face(face).is_removed {
                let (corner, shortest) = support(&polytope.face(face).normal.normalize());
                (polytope.limit, polytope.latest) = (limit_for(shortest), face);
                if f64::from_bits(square) < polytope.limit {
                    polytope.expand(face, corner);
                }
                max_steps -= 1;
            }
        }
    }
    (best.1.map(|direction| (best.0, direction)), polytope)
}

impl Polytope {
    /// A tetrahedron, unless the Minkowski difference is flat.
    fn start(guess: &Vec3, support: &mut impl FnMut(&Vec3) -> Corner) -> Option<Self> {
        let (a, b) = (support(guess), support(&-guess));
        let line = b.point - a.point;
        // The origin's side is tried first, and is enough unless it is thin.
        let mut beside = |direction: Vec3| {
            let direction = direction.try_normalize(0.0)? * -direction.dot(&a.point).signum();
            let height = |it: &Corner| (it.point - a.point).dot(&direction).abs();
            let ahead = support(&direction);
            let behind = (height(&ahead) <= 0.01 * line.amax()).then(|| support(&-direction));
            Some(behind.filter(|it| height(it) > height(&ahead)).unwrap_or(ahead))
        };
        let c = beside(line.cross(&Vec3::ith(line.iamin(), 1.0)))?;
        let d = beside(line.cross(&(c.point - a.point)))?;
        let mut corners = Vec::with_capacity(24);
        corners.extend(match orient_3d(&a.point, &b.point, &c.point, &d.point) {
            0 => return None,
            1 => [a, b, c, d],
            _ => [b, a, c, d],
        });
        let mut polytope = Self {
            corners,
            faces: Vec::with_capacity(128),
            queue: BinaryHeap::with_capacity(64),
            limit: f64::INFINITY,
            latest: 0,
            seen: Vec::with_capacity(16),
        };
        polytope.add([0, 1, 2], [1, 2, 3]);
        polytope.add([1, 0, 3], [0, 3, 2]);
        polytope.add([2, 1, 3], [0, 1, 3]);
        polytope.add([0, 2, 3], [0, 2, 1]);
        Some(polytope)
    }

    #[inline(always)]
    fn face(&self, index: u32) -> &PolytopeFace {
        &self.faces[index as usize]
    }

    #[inline(always)]
    fn point(&self, corner: u32) -> &Vec3 {
        &self.corners[corner as usize].point
    }

    #[inline(always)]
    fn add(&mut self, corners @ [a, b, c]: [u32; 3], neighbours: [u32; 3]) {
        let a = self.point(a);
        let (u, v) = (self.point(b) - a, self.point(c) - a);
        let (normal, rounding) = (u.cross(&v), 4e-15 * u.abs().sum() * v.abs().sum() + 1e-200);
        let (height, length_squared) = (normal.dot(a).max(0.0), normal.norm_squared());
        if height * height < self.limit * length_squared {
            let square = height * height / length_squared;
            self.queue.push(Reverse((square.to_bits(), self.faces.len() as u32)));
        }
        self.faces.push(PolytopeFace { corners, neighbours, normal, rounding, is_removed: false });
    }

    /// The point of the first set that belongs to where a ray from the origin leaves. It walks from face to
    /// face, across the edge that the ray is farthest beyond.
    fn witness(&self, direction: &Vec3) -> Option<Vec3> {
        let mut face = self.face(self.latest);
        for _ in 0..self.faces.len() {
            let [a, b, c] = face.corners.map(|at| &self.corners[at as usize]);
            let area = |p: &Corner, q: &Corner| p.point.cross(&q.point).dot(direction);
            let areas = Vec3::new(area(a, b), area(b, c), area(c, a));
            if areas.min() > -1e-9 * areas.sum() && areas.sum() > 0.0 {
                let is_facing = face.normal.dot(direction) > 0.95 * face.normal.norm();
                let weighted = c.on_a * areas.x + a.on_a * areas.y + b.on_a * areas.z;
                return is_facing.then(|| weighted / areas.sum());
            }
            face = self.face(face.neighbours[areas.imin()]);
        }
        None
    }

    #[inline(always)]
    fn sees(&self, point: &Vec3, face: u32) -> bool {
        let &PolytopeFace { corners: [a, b, c], normal, rounding, .. } = self.face(face);
        let offset = point - self.point(a);
        match normal.dot(&offset) {
            height if height.abs() > rounding * offset.abs().sum() => height > 0.0,
            _ => orient_3d(self.point(a), self.point(b), self.point(c), point) < 0,
        }
    }

    /// Replaces the faces that a corner sees by a cone from their outline, if it sees `face`.
    fn expand(&mut self, face: u32, corner: Corner) {
        if !self.sees(&corner.point, face) {
            return;
        }
        let (apex, first) = (self.corners.len() as u32, self.faces.len() as u32);
        self.corners.push(corner);
        self.faces[face as usize].is_removed = true;
        self.seen.push(face);
        while let Some(face) = self.seen.pop() {
            let &PolytopeFace { corners: [a, b, c], neighbours: [p, q, r], .. } = self.face(face);
            for (from, to, other) in [(a, b, p), (b, c, q), (c, a, r)] {
                if self.face(other).is_removed {
                } else if self.sees(&corner.point, other) {
                    self.faces[other as usize].is_removed = true;
                    self.seen.push(other);
                } else {
                    let new = self.faces.len() as u32;
                    self.add([from, to, apex], [other, 0, 0]);
                    self.corners[from as usize].face = new;
                    let PolytopeFace { corners, neighbours, .. } = &mut self.faces[other as usize];
                    neighbours[usize::from(corners[1] == to) + 2 * usize::from(corners[2] == to)] =
                        new;
                }
            }
        }
        for face in first..self.faces.len() as u32 {
            let next = self.corners[self.face(face).corners[1] as usize].face;
            self.faces[face as usize].neighbours[1] = next;
            self.faces[next as usize].neighbours[2] = face;
        }
        self.latest = first;
    }
}
