//! The penetration of two bounded convex pieces that overlap, by the separating axis test.
//!
//! Each face of two polytopes' Minkowski difference is spanned by two of their edges, so those pairs
//! give every axis that could be the best. A cylinder adds a few more. For two cylinders the
//! result is a bound, which EPA lowers.

use super::gap::Gap;
use super::{cylinder_axes, epa};
use crate::math::Vec3;
use crate::shape::convex::piece::Piece;
use crate::shape::convex::table::Convex;

/// EPA's bounds must agree to this fraction of the smaller piece's size.
const TOLERANCE: f64 = 1e-10;

/// Its points are NaN.
pub(super) fn penetration(a: &Piece, b: &Piece) -> Gap {
    let (mut edges, mut count) = ([Vec3::zeros(); 6], 0);
    for piece in [a, b] {
        for edge in piece.core.edges().into_iter().filter(|&edge| edge != Vec3::zeros()) {
            (edges[count], count) = (piece.rotation * edge, count + 1);
        }
    }
    let support = |direction: &Vec3| a.support(direction) - b.support(&-direction);
    let (mut depth, mut normal) = (f64::INFINITY, Vec3::x());
    let mut test = |axis: Vec3| {
        let Some(axis) = axis.try_normalize(1e-150) else { return depth };
        let ([a_low, a_high], [b_low, b_high]) = (a.extents(&axis), b.extents(&axis));
        for (overlap, sign) in [(a_high - b_low, 1.0), (b_high - a_low, -1.0)] {
            if overlap < depth {
                (depth, normal) = (overlap, axis * sign);
            }
        }
        depth
    };
    for (at, edge) in edges[..count].iter().enumerate() {
        edges[..at].iter().for_each(|other| _ = test(edge.cross(other)));
    }
    // Parallel edges span no face.
    test(edges[0].cross(&Vec3::ith(edges[0].iamin(), 1.0)));
    let cylinder = [(a, b), (b, a)].into_iter().find_map(|(own, other)| match own.core {
        Convex::Cylinder(cylinder) if other.core.is_polytope() => Some((cylinder, own, other)),
        _ => None,
    });
    if let Some((cylinder, own, other)) = cylinder {
        test(own.rotation.column(0).into());
        cylinder_axes::each(cylinder, own, other, test(own.axis()), &mut test);
    } else if !(a.core.is_polytope() && b.core.is_polytope()) {
        for edge in &edges[..count] {
            test(*edge);
            test(edge.cross(&(b.position - a.position)).cross(edge));
        }
        let accuracy =
            epa::Accuracy { tolerance: TOLERANCE * a.size().min(b.size()), max_steps: 256 };
        (depth, normal) =
            epa::separation(support, &normal, depth, accuracy).unwrap_or((depth, normal));
    }
    Gap { distance: 0.0 - depth.max(0.0), normal, points: [Vec3::repeat(f64::NAN); 2] }
}
