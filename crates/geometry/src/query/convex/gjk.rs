//! The distance between two bounded convex pieces, by the Gilbert–Johnson–Keerthi algorithm (GJK).
//!
//! A simplex within their Minkowski difference gives an upper bound, and the support point in the
//! direction of its nearest point gives a lower bound. The simplex takes that point in, until the
//! bounds meet.

use super::gap::{DistanceGoal, Gap};
use crate::math::Vec3;
use crate::shape::convex::contract::Projection;
use crate::shape::convex::piece::Piece;

/// A curved pair's bounds must agree to this fraction of the smaller piece's size.
pub(super) const TOLERANCE: f64 = 1e-11;
const MAX_STEPS: usize = 100;

/// Points of `b` minus points of `a`, with the latter.
#[derive(Clone, Copy, Default)]
struct Simplex {
    points: [Vec3; 4],
    on_a: [Vec3; 4],
    count: usize,
}

/// The point of a simplex that is nearest the origin.
#[derive(Clone, Copy)]
struct Nearest {
    point: Vec3,
    /// Its barycentric coordinates. A corner that is not needed has 0.
    weights: [f64; 4],
}

/// Returns `None` once the distance is known to be past the goal's limit.
pub(super) fn closest(a: &Piece, b: &Piece, goal: DistanceGoal) -> Option<Gap> {
    let (sizes, between) = ([a.size(), b.size()], b.position - a.position);
    let rounding = 4.0 * f64::EPSILON * (sizes[0] + sizes[1] + a.position.amax() + between.amax());
    let tolerance = rounding + TOLERANCE * sizes[0].min(sizes[1]);
    let enough = if goal.any { goal.limit.max(rounding) } else { rounding };
    if goal.any {
        // Projecting one centre on to the other piece and back decides most pairs.
        let on_a = nearest_point(a, &b.position);
        let Projection { distance, normal } = b.project(&on_a);
        if distance <= goal.limit {
            let distance = distance.max(0.0);
            return Some(Gap {
                distance,
                normal: -normal,
                points: [on_a, on_a - normal * distance],
            });
        } else if (a.support(&-normal) - b.support(&normal)).dot(&normal) > goal.limit + rounding {
            return None;
        }
    }
    let mut simplex = Simplex { points: [between; 4], on_a: [a.position; 4], count: 1 };
    let mut nearest = Nearest { point: between, weights: [1.0, 0.0, 0.0, 0.0] };
    let (mut upper, mut lower, mut normal) = (between.norm(), f64::MIN, Vec3::x());
    for _ in 0..MAX_STEPS {
        if upper <= enough {
            break;
        }
        let direction = nearest.point * upper.recip();
        let on_a = a.support(&direction);
        let point = b.support(&-direction) - on_a;
        let bound = point.dot(&direction);
        if bound > goal.limit + rounding {
            return None;
        } else if bound > lower {
            (lower, normal) = (bound, direction);
        }
        if upper - lower <= tolerance.min(1e-3 * upper).max(rounding) {
            break;
        }
        (simplex.points[simplex.count], simplex.on_a[simplex.count]) = (point, on_a);
        let next = simplex.nearest_with_last();
        let distance = next.point.norm();
        // Near the end, a step can turn the direction while the distance falls by less than rounding.
        if distance > upper + rounding || next.weights[simplex.count] == 0.0 {
            break;
        }
        (upper, nearest) = (distance, simplex.keep(next));
    }
    let on_a: Vec3 = (0..simplex.count).map(|k| simplex.on_a[k] * nearest.weights[k]).sum();
    // They count as touching unless a plane was found between them.
    Some(match upper <= rounding || (lower <= 0.0 && upper > enough) {
        true => Gap { distance: 0.0, normal, points: [on_a; 2] },
        false => Gap { distance: upper, normal, points: [on_a, on_a + nearest.point] },
    })
}

/// A plane between two convex sets, as its unit normal and the gap along that. `support` gives the point of
/// their difference that is least along a unit direction.
///
/// The search begins with `normal`. It ends once the gap is over `enough`, or no gap can be over `futile`,
/// or the gap's excess over `growth` is within a fiftieth of the greatest.
#[inline]
pub(crate) fn separation(
    mut support: impl FnMut(&Vec3) -> Vec3,
    mut normal: Vec3,
    [futile, enough]: [f64; 2],
    growth: f64,
) -> (Vec3, f64) {
    let (mut simplex, mut best, mut upper) =
        (Simplex::default(), (normal, f64::MIN), f64::INFINITY);
    for _ in 0..MAX_STEPS / 4 {
        let point = support(&normal);
        if point.dot(&normal) > best.1 {
            best = (normal, point.dot(&normal));
        }
        if best.1 > enough || (upper - best.1 <= 0.02 * (upper - growth).abs() && simplex.count > 0)
        {
            break;
        }
        simplex.points[simplex.count] = point;
        let next = match simplex.count {
            0 => Nearest { point, weights: [1.0, 0.0, 0.0, 0.0] },
            _ => simplex.nearest_with_last(),
        };
        let distance = next.point.norm();
        if distance >= upper || distance <= futile.max(0.0) {
            break;
        }
        simplex.keep(next);
        (upper, normal) = (distance, next.point / distance);
    }
    best
}

#[inline(always)]
fn nearest_point(piece: &Piece, point: &Vec3) -> Vec3 {
    let Projection { distance, normal } = piece.project(point);
    point - normal * distance.max(0.0)
}

impl Nearest {
    #[inline(always)]
    fn nearer(self, other: Self) -> Self {
        if other.point.norm_squared() < self.point.norm_squared() { other } else { self }
    }
}

impl Simplex {
    /// Drops the corners that have no weight.
    #[inline(always)]
    fn keep(&mut self, mut nearest: Nearest) -> Nearest {
        let mut kept = 0;
        for k in 0..=self.count {
            (self.points[kept], self.on_a[kept]) = (self.points[k], self.on_a[k]);
            nearest.weights[kept] = nearest.weights[k];
            kept += usize::from(nearest.weights[k] > 0.0);
        }
        self.count = kept;
        nearest
    }

    /// With one more corner, past its count. Only the faces at that corner can be nearer than before.
    #[inline(always)]
    fn nearest_with_last(&self) -> Nearest {
        match self.count {
            1 => self.on_edge(1, 0),
            2 => self.on_triangle(2, 0, 1),
            _ => self.in_tetrahedron(),
        }
    }

    #[inline(always)]
    fn on_edge(&self, i: usize, j: usize) -> Nearest {
        let (start, edge) = (self.points[i], self.points[j] - self.points[i]);
        let (along, square) = (-start.dot(&edge), edge.norm_squared());
        let (point, share) = if along <= 0.0 {
            (start, 0.0)
        } else if along >= square {
            (self.points[j], 1.0)
        } else {
            // This stays perpendicular to the edge, however near the origin it is.
            let per_square = square.recip();
            (edge.cross(&start.cross(&edge)) * per_square, along * per_square)
        };
        let mut weights = [0.0; 4];
        (weights[i], weights[j]) = (1.0 - share, share);
        Nearest { point, weights }
    }

    #[inline]
    fn on_triangle(&self, i: usize, j: usize, k: usize) -> Nearest {
        let corner = self.points[i];
        let (u, v) = (self.points[j] - corner, self.points[k] - corner);
        // The normal of a sliver is most exact from its shortest edge.
        let across = v - u;
        let is_shortest = across.norm_squared() < u.norm_squared().min(v.norm_squared());
        let normal = u.cross(if is_shortest { &across } else { &v });
        let square = normal.norm_squared();
        let [of_j, of_k] = [v.cross(&corner), corner.cross(&u)].map(|it| it.dot(&normal));
        if of_j > 0.0 && of_k > 0.0 && of_j + of_k < square {
            let (mut weights, per_square) = ([0.0; 4], square.recip());
            (weights[j], weights[k]) = (of_j * per_square, of_k * per_square);
            weights[i] = (square - (of_j + of_k)) * per_square;
            return Nearest { point: normal * (normal.dot(&corner) * per_square), weights };
        }
        match (of_j > 0.0, of_k > 0.0) {
            (true, false) => self.on_edge(i, j),
            (false, true) => self.on_edge(i, k),
            _ => self.on_edge(i, j).nearer(self.on_edge(i, k)),
        }
    }

    fn in_tetrahedron(&self) -> Nearest {
        let apex = self.points[3];
        let edges = [0, 1, 2].map(|k| self.points[k] - apex);
        let normals = [0, 1, 2].map(|k| edges[(k + 1) % 3].cross(&edges[(k + 2) % 3]));
        let volume = normals[0].dot(&edges[0]);
        let is_flat =
            volume * volume <= 1e-28 * edges.iter().map(Vec3::norm_squared).product::<f64>();
        let per_volume = -volume.recip();
        let shares = normals.map(|normal| normal.dot(&apex) * per_volume);
        let mut best: Option<Nearest> = None;
        for k in (0..3).filter(|&k| is_flat || shares[k] <= 0.0) {
            let found = self.on_triangle(3, (k + 1) % 3, (k + 2) % 3);
            best = Some(best.map_or(found, |best| best.nearer(found)));
        }
        best.unwrap_or_else(|| match 1.0 - shares.iter().sum::<f64>() {
            rest if rest > 0.0 => {
                Nearest { point: Vec3::zeros(), weights: [shares[0], shares[1], shares[2], rest] }
            }
            _ => self.on_triangle(0, 1, 2),
        })
    }
}
