//! The exact triangle intersection test: whether two triangles share a point, with no rounding
//! error.
//!
//! Every branch rests on the sign of a determinant, which `robust` computes exactly. Coplanar,
//! touching and zero-area triangles are answered as exactly as any others.

use crate::base::Vec3;
use crate::collision::mesh::Triangle;
use crate::collision::predicates::{Point2, orient_2d, orient_3d};

const EDGES: [(usize, usize); 3] = [(0, 1), (1, 2), (2, 0)];

/// Two triangles meet exactly when an edge of one meets the other.
pub(super) fn triangles_intersect(a: &Triangle, b: &Triangle) -> bool {
    edge_intersects(a, b) || edge_intersects(b, a)
}

/// Whether an edge of `outline` meets `face`.
fn edge_intersects(outline: &Triangle, face: &Triangle) -> bool {
    let [a, b, c] = face;
    let sides = [
        orient_3d(a, b, c, &outline[0]),
        orient_3d(a, b, c, &outline[1]),
        orient_3d(a, b, c, &outline[2]),
    ];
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
        // plane meet if all three of their axis projections do, as one of those is a faithful copy.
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
    fn the_smallest_gap_is_a_gap() {
        let floor = [Vec3::new(0., 0., 1.), Vec3::new(1., 0., 1.), Vec3::new(0., 1., 1.)];
        let spike = |z| [Vec3::new(0.2, 0.2, z), Vec3::new(0., 0., 2.), Vec3::new(1., 0., 2.)];
        assert!(triangles_intersect(&floor, &spike(1.0)));
        assert!(!triangles_intersect(&floor, &spike(1f64.next_up())));
    }
}
