//! Whether two solids only touch, although their inset surfaces intersect.
//!
//! At a saddle, or where a solid touches itself, no move of a vertex takes all its triangles inwards. So
//! here each triangle is moved into its solid on its own. The solids overlap if such a triangle meets
//! the other one.

use crate::math::Triangle;
use crate::query::contains::contains_point;
use crate::query::context::Context;
use crate::query::inset_pair::InsetPair;
use crate::query::point::nearest::closest_point;
use crate::shape::mesh::topology::Role;
use crate::triangle::frame::normal;
use crate::triangle::intersection::triangles_intersect;

/// A triangle's edges are drawn in by this many times its inset, which keeps it inside any wedge of
/// more than 3 degrees.
const EDGE_INSET: f64 = 20.0;

pub(super) fn only_touch(surfaces: &InsetPair, context: &mut Context) -> bool {
    let exact = InsetPair::exact(&surfaces.pair);
    let depth = 2.0 * surfaces.inset;
    let mut near = Vec::new();
    let crosses = context.search(&exact.pair, &mut |a, b| {
        let faces = [a, b];
        let roles = [0, 1].map(|side| exact.mesh(side).topology().role(faces[side]));
        if roles.contains(&Role::Loose) {
            // A sheet has no inside to move into.
            let [a, b] = surfaces.triangles(faces);
            return triangles_intersect(&a, &b);
        }
        let triangles = exact.triangles(faces);
        (0..2).filter(|&side| roles[side] == Role::Solid).any(|side| {
            near.push((side, faces[side]));
            sunk(&triangles[side], depth)
                .is_some_and(|it| triangles_intersect(&it, &triangles[1 - side]))
        })
    });
    if crosses == Some(true) {
        return false;
    }
    near.sort_unstable();
    near.dedup();
    let is_buried = |&(side, face): &(usize, u32)| {
        sunk(&exact.triangle(side, face), depth).is_some_and(|[a, b, c]| {
            let middle = (a + b + c) / 3.0;
            let local = if side == 0 { exact.pair.to_b(&middle) } else { middle };
            contains_point(exact.mesh(1 - side), &local, context)
        })
    };
    if near.iter().any(is_buried) {
        return false;
    }
    // A component that is nowhere near the other surface may be wholly inside.
    !(0..2).any(|side| {
        let outer = exact.mesh(1 - side);
        let limit = depth / [exact.pair.scale, 1.0][side];
        exact.any_enclosed(side, None, |vertex| {
            let point = exact.in_other(side, &exact.mesh(side).vertices[vertex as usize]);
            contains_point(outer, &point, context)
                && closest_point(outer, &point, limit, context).is_none()
        })
    })
}

/// An outward-facing triangle, moved inwards and shrunk about its incentre, unless it is too narrow.
fn sunk(triangle @ [a, b, c]: &Triangle, depth: f64) -> Option<Triangle> {
    let lengths = [b - c, c - a, a - b].map(|edge| edge.norm());
    let perimeter: f64 = lengths.iter().sum();
    let center = a + ((b - a) * lengths[1] + (c - a) * lengths[2]) / perimeter;
    let normal = normal(triangle);
    let shrinkage = EDGE_INSET * depth * perimeter / normal.norm();
    (shrinkage < 1.0)
        .then(|| triangle.map(|it| it + (center - it) * shrinkage - normal.normalize() * depth))
}
