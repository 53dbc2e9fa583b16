//! Quick, exact proofs that two triangles are apart, from their projections along a coordinate axis.
//!
//! Neighbours on a surface are nearly coplanar, which is where the test in space is slowest.

use super::frame::normal;
use crate::math::predicates::{Point2, orient_2d, project};
use crate::math::{Triangle, Vec3};

/// Whether a coordinate plane passes strictly between them.
#[inline]
pub(crate) fn aabbs_are_apart([a, b, c]: &Triangle, [p, q, r]: &Triangle) -> bool {
    let is_before = |high: Vec3, low: Vec3| (high.x < low.x) | (high.y < low.y) | (high.z < low.z);
    let (least, most) =
        (|p: f64, q: f64| if p < q { p } else { q }, |p: f64, q: f64| if p > q { p } else { q });
    is_before(a.zip_map(b, most).zip_map(c, most), p.zip_map(q, least).zip_map(r, least))
        | is_before(p.zip_map(q, most).zip_map(r, most), a.zip_map(b, least).zip_map(c, least))
}

/// Whether two triangles are seen to share no point beyond their last `shared` corners, which are the
/// same in both. They are seen along the axis nearest the first one's normal.
pub(crate) fn projections_are_apart(first: &Triangle, second: &Triangle, shared: usize) -> bool {
    let axis = normal(first).iamax();
    let [p, q] = [first, second].map(|corners| corners.each_ref().map(|it| project(it, axis)));
    let turn = orient_2d(p[0], p[1], p[2]);
    // The first triangle then has only one point behind each point of its projection.
    if turn == 0 {
        return false;
    }
    match shared {
        0 => {
            is_beyond_an_edge(&p, turn, &q)
                || is_beyond_an_edge(&q, orient_2d(q[0], q[1], q[2]), &p)
        }
        1 => {
            is_beside_sector(&p, turn, &q) || is_beside_sector(&q, orient_2d(q[0], q[1], q[2]), &p)
        }
        _ => orient_2d(q[0], p[1], p[2]) == -turn,
    }
}

/// `turn` is the orientation of `own`.
fn is_beyond_an_edge(own: &[Point2; 3], turn: i8, other: &[Point2; 3]) -> bool {
    turn != 0
        && (0..3).any(|k| other.iter().all(|&it| orient_2d(own[k], own[(k + 1) % 3], it) == -turn))
}

/// Whether `other` meets `own` only at their last corner.
fn is_beside_sector(own: &[Point2; 3], turn: i8, other: &[Point2; 3]) -> bool {
    let apex = own[2];
    let is_outside = |end: Point2, inward: i8, point: Point2| match orient_2d(apex, end, point) {
        0 => (0..2).all(|k| point[k] == apex[k] || (point[k] < apex[k]) != (end[k] < apex[k])),
        side => side != inward,
    };
    let edges = [(own[0], turn), (own[1], -turn)];
    turn != 0
        && edges
            .into_iter()
            .any(|(end, inward)| other[..2].iter().all(|&it| is_outside(end, inward, it)))
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::triangle::intersection::triangles_intersect;

    #[test]
    fn what_is_seen_to_be_apart_is_apart_in_space() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut proofs = [0; 2];
        for round in 0..40_000 {
            let mut corner = |_| Vec3::from_fn(|_, _| f64::from(rng.random_range(-2..=2)));
            let (p, mut q): (Triangle, Triangle) =
                (std::array::from_fn(&mut corner), std::array::from_fn(&mut corner));
            let shared = round % 2;
            q[2] = if shared == 1 { p[2] } else { q[2] };
            if normal(&q) != Vec3::zeros() && projections_are_apart(&p, &q, shared) {
                let far = |it: &Triangle| if shared == 1 { [it[0], it[1], it[1]] } else { *it };
                assert!(
                    !triangles_intersect(&far(&p), &q) && !triangles_intersect(&far(&q), &p),
                    "{p:?} {q:?}"
                );
                proofs[shared] += 1;
            }
        }
        assert!(proofs.iter().all(|&count| count > 1000), "{proofs:?}");
    }
}
