//! The reference's own idea of what is inside a mesh. It reads the triangles as they are, and shares
//! nothing with the library's shells.
//!
//! Rays in many directions vote, and the generalised winding number confirms that no large opening is in
//! sight. Where they disagree, as at the bottom of a bin, being inside is a matter of convention.

use std::f64::consts::{PI, TAU};

use geometry::math::aabb::Aabb;
use geometry::math::predicates::orient_3d;
use geometry::math::{Triangle, Vec3};
use geometry::query::contains::is_contained;
use geometry::query::context::Context;
use geometry::query::pair::MeshPair;

const RAYS: u32 = 32;
/// A point is outside if this many rays meet nothing.
const ESCAPES: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Enclosure {
    Outside,
    Undecided,
    Inside,
}

/// Whether one mesh holds a connected part of the other, given that their surfaces do not meet.
pub(super) fn is_enclosed(pair: &MeshPair) -> bool {
    let of_b: Vec<Triangle> =
        (0..pair.b.faces.len() as u32).map(|it| pair.triangle_of_b(it)).collect();
    let sides = [(pair.a, pair.a.corners().collect()), (pair.b, of_b)];
    let mut verdict = Enclosure::Outside;
    for (side, (inner, _)) in sides.iter().enumerate() {
        let outer = &sides[1 - side].1;
        let bounds = Aabb::around(outer.as_flattened().iter().map(|&it| it.into()));
        for component in &inner.components.list {
            let points = component.extremes.map(|at| inner.vertices[at as usize]);
            let points = points.map(|it| if side == 0 { it } else { pair.to_a(&it) });
            if bounds.contains(&Aabb::around(points.map(Into::into))) {
                match judge(outer, &points[3], 4.0 * bounds.longest_side()) {
                    Enclosure::Inside => return true,
                    Enclosure::Undecided => verdict = Enclosure::Undecided,
                    Enclosure::Outside => {}
                }
            }
        }
    }
    // Only a convention can decide, so the library's documented one does.
    verdict == Enclosure::Undecided && is_contained(pair, &mut Context::default())
}

/// A ray of `length` leaves the triangles' AABB.
fn judge(triangles: &[Triangle], point: &Vec3, length: f64) -> Enclosure {
    let [mut inside, mut outside, mut escapes] = [0; 3];
    for ray in 0..RAYS {
        // A spherical Fibonacci lattice, in an order that spreads the first few rays.
        let number = f64::from(ray * 13 % RAYS);
        let height = 1.0 - (2.0 * number + 1.0) / f64::from(RAYS);
        let (sine, cosine) = libm::sincos(0.3 + number * TAU * 0.618_034);
        let width = (1.0 - height * height).sqrt();
        let end = point + Vec3::new(width * cosine, width * sine, height) * length;
        let Some(mut crossings) = crossings(triangles, point, &end) else { continue };
        let winding: i32 = crossings.iter().map(|it| it.1).sum();
        // Parity needs no winding, but counts a double-sided triangle once.
        crossings.sort_unstable();
        crossings.dedup_by_key(|it| it.0);
        escapes += u32::from(crossings.is_empty());
        if escapes == ESCAPES {
            return Enclosure::Outside;
        }
        *if winding != 0 || crossings.len() % 2 == 1 { &mut inside } else { &mut outside } += 1;
    }
    let winding = generalised_winding_number(triangles, point);
    match (inside, outside) {
        _ if (winding - winding.round()).abs() > 1e-3 => Enclosure::Undecided,
        (1.., 0) => Enclosure::Inside,
        (0, 1..) => Enclosure::Outside,
        _ => Enclosure::Undecided,
    }
}

/// The corners of each triangle that a segment crosses, and which way it does. There is no answer if it
/// grazes one.
fn crossings(triangles: &[Triangle], from: &Vec3, to: &Vec3) -> Option<Vec<([[u64; 3]; 3], i32)>> {
    let mut found = Vec::new();
    for [a, b, c] in triangles {
        let [start, end] = [from, to].map(|it| orient_3d(a, b, c, it));
        if start == end || start == 0 {
            continue;
        }
        let passes = [(a, b), (b, c), (c, a)].map(|(p, q)| orient_3d(from, to, p, q));
        if !(passes.contains(&1) && passes.contains(&-1)) {
            if passes.contains(&0) {
                return None;
            }
            let mut corners = [a, b, c].map(|it| [it.x, it.y, it.z].map(f64::to_bits));
            corners.sort_unstable();
            found.push((corners, start.into()));
        }
    }
    Some(found)
}

/// The triangles' signed solid angle about a point, in whole spheres (Van Oosterom and Strackee, 1983).
fn generalised_winding_number(triangles: &[Triangle], point: &Vec3) -> f64 {
    let half_angle = |triangle: &Triangle| {
        let [a, b, c] = triangle.map(|corner| (corner - point).normalize());
        a.dot(&b.cross(&c)).atan2(1.0 + a.dot(&b) + b.dot(&c) + c.dot(&a))
    };
    triangles.iter().map(half_angle).sum::<f64>() / (2.0 * PI)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuboid;

    #[test]
    fn rays_decide_for_sound_and_defective_solids_but_not_for_a_bin() {
        let cube = |half| Vec::from_iter(cuboid([half; 3]).corners());
        let turned = |triangles: Vec<Triangle>| {
            Vec::from_iter(triangles.into_iter().map(|[a, b, c]| [a, c, b]))
        };
        let [a, b, c] = cube(1.0)[0];
        let t_junction =
            [&[[a, a.lerp(&b, 0.3), c], [a.lerp(&b, 0.3), b, c]], &cube(1.0)[1..]].concat();
        for (triangles, expected) in [
            (cube(1.0), Enclosure::Inside),
            (t_junction, Enclosure::Inside),
            ([cube(1.0), cube(2.0)].concat(), Enclosure::Inside),
            ([cube(1.0), turned(cube(1.0))].concat(), Enclosure::Inside),
            ([cube(2.0), turned(cube(1.0))].concat(), Enclosure::Outside),
            (cube(1.0)[..4].to_vec(), Enclosure::Outside),
            (cube(1.0)[2..].to_vec(), Enclosure::Undecided),
        ] {
            assert_eq!(judge(&triangles, &Vec3::new(0.1, 0.2, 0.3), 20.0), expected);
        }
    }
}
