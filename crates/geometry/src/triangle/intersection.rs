//! The exact triangle intersection test: whether two triangles share a point, with no rounding
//! error.
//!
//! Every branch rests on the sign of a determinant. Where plain f64 leaves one in doubt, `robust`
//! computes it exactly. Coplanar, touching and zero-area triangles are answered as exactly as any
//! others.

use crate::math::predicates::{self, Point2, orient_2d};
use crate::math::{Triangle, Vec3};

const EDGES: [(usize, usize); 3] = [(0, 1), (1, 2), (2, 0)];
/// A determinant of differences up to `size` has six terms, each rounded eight times, so it is off
/// by less than 5.4e-15 · size³.
const ERROR_FACTOR: f64 = 1e-14;

pub fn triangles_intersect(a: &Triangle, b: &Triangle) -> bool {
    // Two triangles intersect exactly when an edge of one intersects the other.
    in_general_position(a, b).unwrap_or_else(|| edge_intersects(a, b) || edge_intersects(b, a))
}

/// The answer, if no sign that it needs is in doubt.
#[inline]
fn in_general_position(a: &Triangle, b: &Triangle) -> Option<bool> {
    let (mut low, mut high) = (a[0], a[0]);
    for corner in [&a[1], &a[2], &b[0], &b[1], &b[2]] {
        low = low.zip_map(corner, |p, q| if p < q { p } else { q });
        high = high.zip_map(corner, |p, q| if p > q { p } else { q });
    }
    let size = (high - low).max();
    if size > 1e100 {
        return None;
    }
    // The constant covers underflow.
    let error = ERROR_FACTOR * size * size * size + 1e-300;
    // A bit for each value that is certainly positive, and for each that is certainly negative.
    let signs = |values: &[f64]| {
        values.iter().rev().fold([0, 0], |[above, below], &value| {
            [above << 1 | usize::from(value > error), below << 1 | usize::from(value < -error)]
        })
    };
    let sides = |[p, q, r]: &Triangle, [origin, u, v]: &Triangle| {
        let normal = (u - origin).cross(&(v - origin));
        signs(&[(p - origin).dot(&normal), (q - origin).dot(&normal), (r - origin).dot(&normal)])
    };
    let (of_a, of_b) = (sides(a, b), sides(b, a));
    if of_a.contains(&0b111) || of_b.contains(&0b111) {
        return Some(false);
    } else if (of_a[0] | of_a[1]) & (of_b[0] | of_b[1]) != 0b111 {
        return None;
    }
    // Two edges of each run from its lone corner across the other's plane, and mark an interval on
    // the line that the planes share. How two edges pass gives their order along that line.
    const LONE: [usize; 8] = [0, 0, 1, 2, 2, 1, 0, 0];
    let (i, j) = (LONE[of_a[0]], LONE[of_b[0]]);
    let between = b[j] - a[i];
    let (p, q) = ((a[(i + 1) % 3] - a[i]).cross(&between), (a[(i + 2) % 3] - a[i]).cross(&between));
    let (r, s) = (b[(j + 1) % 3] - b[j], b[(j + 2) % 3] - b[j]);
    match signs(&[p.dot(&r), p.dot(&s), q.dot(&r), q.dot(&s)]) {
        [0b1111, _] | [_, 0b1111] => Some(false),
        [0, _] | [_, 0] => None,
        _ => Some(true),
    }
}

/// Exact arithmetic is slowest where the answer is 0, as it is for any repeated point.
fn orient_3d(a: &Vec3, b: &Vec3, c: &Vec3, d: &Vec3) -> i8 {
    if a == b || a == c || b == c || c == d { 0 } else { predicates::orient_3d(a, b, c, d) }
}

/// Whether an edge of `outline` intersects `face`.
fn edge_intersects(outline: &Triangle, face @ [a, b, c]: &Triangle) -> bool {
    let sides = outline.each_ref().map(|corner| orient_3d(a, b, c, corner));
    EDGES.into_iter().any(|(from, to)| {
        if sides[from] * sides[to] > 0 {
            return false;
        }
        let (p, q) = (&outline[from], &outline[to]);
        let passes = [orient_3d(p, q, a, b), orient_3d(p, q, b, c), orient_3d(p, q, c, a)];
        if sides[from] != sides[to] {
            return !(passes.contains(&1) && passes.contains(&-1));
        }
        // The edge is in the face's plane, or the face has no area and so no plane. Figures in one
        // plane intersect if all three of their axis projections do, as one projection is one-to-one.
        passes == [0; 3]
            && EDGES.into_iter().all(|(u, v)| {
                let project = |point: &Vec3| [point[u], point[v]];
                segment_intersects_2d(project(p), project(q), face.each_ref().map(project))
            })
    })
}

fn segment_intersects_2d(p: Point2, q: Point2, face: [Point2; 3]) -> bool {
    let turns = EDGES.map(|(i, j)| orient_2d(face[i], face[j], p));
    turns == [1; 3]
        || turns == [-1; 3]
        || EDGES.into_iter().any(|(i, j)| segments_intersect(p, q, face[i], face[j]))
}

fn segments_intersect(p: Point2, q: Point2, a: Point2, b: Point2) -> bool {
    (0..2).all(|k| p[k].min(q[k]) <= a[k].max(b[k]) && a[k].min(b[k]) <= p[k].max(q[k]))
        && orient_2d(p, q, a) * orient_2d(p, q, b) <= 0
        && orient_2d(a, b, p) * orient_2d(a, b, q) <= 0
}

#[cfg(test)]
mod tests {
    use nalgebra::Vector3;
    use rand::RngExt;

    use super::*;
    use crate::testing::rng;

    type IntVec3 = Vector3<i64>;

    /// Separating axes in integers. The axes include every direction in which the closest features
    /// of two triangles can lie apart, whatever their area.
    fn separated(a: [IntVec3; 3], b: [IntVec3; 3]) -> bool {
        let edges: Vec<_> = [a, b].iter().flat_map(|t| EDGES.map(|(i, j)| t[j] - t[i])).collect();
        let mut axes: Vec<_> = a.iter().flat_map(|p| b.map(|q| q - p)).collect();
        for edge in &edges {
            axes.extend(edges.iter().map(|other| edge.cross(other)));
            axes.extend(a.iter().flat_map(|p| b.map(|q| edge.cross(&(q - p)).cross(edge))));
        }
        axes.iter().any(|axis| {
            let (a, b) = (a.map(|p| p.dot(axis)), b.map(|p| p.dot(axis)));
            a.iter().max() < b.iter().min() || b.iter().max() < a.iter().min()
        })
    }

    #[test]
    fn agrees_with_integer_geometry_on_lattices_full_of_degenerate_cases() {
        let rng = &mut rng(1);
        let mut met = 0;
        for trial in 0..60_000 {
            let span = [[2, 2, 2], [3, 3, 3], [5, 5, 1], [7, 1, 1], [9, 9, 9]][trial % 5];
            let mut triangle = || {
                let mut corners =
                    [(); 3].map(|()| IntVec3::from_fn(|k, _| rng.random_range(0..span[k])));
                match rng.random_range(0..8) {
                    0 => corners[2] = corners[1] * 2 - corners[0],
                    1 => corners = [corners[0]; 3],
                    _ => {}
                }
                // A shear takes the flat cases off the coordinate planes.
                corners.map(|c| c + IntVec3::new(0, c.x, c.x - c.y) * (trial as i64 % 2))
            };
            let (a, b) = (triangle(), triangle());
            let scale = [1.0, 2f64.powi(-40), 2f64.powi(40)][trial % 3];
            let real = |t: [IntVec3; 3]| t.map(|p| p.map(|c| (c as f64 + 1e9) * scale));
            let meet = triangles_intersect(&real(a), &real(b));
            assert_eq!(meet, !separated(a, b), "{a:?} {b:?}");
            met += usize::from(meet);
        }
        assert!((15_000..45_000).contains(&met), "{met}");
    }

    #[test]
    fn plain_arithmetic_answers_only_what_exact_arithmetic_confirms() {
        let rng = &mut rng(2);
        let mut answered = [0; 3];
        for trial in 0..60_000 {
            let size = [1.0, 1e-60, 1e60][trial % 3];
            let mut point = || Vec3::from_fn(|_, _| rng.random_range(-size..size));
            let a = [(); 3].map(|()| point());
            let mut b = [(); 3].map(|()| point());
            let offset = point();
            // A corner near the other's face, or an edge near its edge, down to the last digit.
            let offset = offset * 0.1f64.powi(rng.random_range(0..19));
            match trial % 2 {
                0 => b[0] = (a[0] + a[1] + a[2]) / 3.0 + offset,
                _ => b[0] = a[0] + a[1] - b[1] + offset,
            }
            let exact = edge_intersects(&a, &b) || edge_intersects(&b, &a);
            let plain = in_general_position(&a, &b);
            assert!(plain.is_none_or(|it| it == exact), "{a:?} {b:?}");
            answered[plain.map_or(2, usize::from)] += 1;
        }
        assert!(answered.iter().all(|&count| count > 5_000), "{answered:?}");
    }

    #[test]
    fn the_smallest_gap_is_a_gap() {
        let floor = [Vec3::new(0., 0., 1.), Vec3::new(1., 0., 1.), Vec3::new(0., 1., 1.)];
        let spike = |z| [Vec3::new(0.2, 0.2, z), Vec3::new(0., 0., 2.), Vec3::new(1., 0., 2.)];
        assert!(triangles_intersect(&floor, &spike(1.0)));
        assert!(!triangles_intersect(&floor, &spike(1f64.next_up())));
    }
}
