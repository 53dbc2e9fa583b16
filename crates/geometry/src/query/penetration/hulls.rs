//! The penetration of shapes that are convex or nearly so, from their convex hulls.
//!
//! The hulls' shortest translation separates the shapes too. If it leaves the hulls touching at a point of
//! both true surfaces, it is locally shortest for the shapes, and they have no hollow to offer a better one.

use crate::math::Vec3;
use crate::query::context::Context;
use crate::query::convex::epa;
use crate::query::convex::gap::Gap;
use crate::query::intersect::in_contact;
use crate::query::shape_pair::{Cores, ShapePair};
use crate::shape::mesh::Mesh;
use crate::shape::mesh::convexity::MAX_EXCESS;
use crate::shape::placed::Placed;
use crate::triangle::distance::on_triangle;

/// A depth under this fraction of the smaller radius is left to the search that tells touching from overlap.
const MIN_DEPTH: f64 = 1e-6;

pub(super) enum HullAnswer {
    Final(Gap),
    /// The hulls' translation. They touch over a shallow dent, so it has only to be shortened.
    Start(Vec3),
    /// A shape is not convex, or the cores barely overlap.
    None,
}

pub(super) fn overlap([a, b]: [&Placed; 2], pair: &ShapePair, context: &mut Context) -> HullAnswer {
    let is_convex = match &pair.cores {
        Cores::Convex(_) => false,
        Cores::Mixed(mesh, piece) => !piece.core.is_half_space() && mesh.is_nearly_convex(),
        Cores::Meshes(meshes) => meshes.a.is_nearly_convex() && meshes.b.is_nearly_convex(),
    };
    if !is_convex {
        return HullAnswer::None;
    }
    let [(center_a, radius_a), (center_b, radius_b)] = pair.spheres();
    if (center_b - center_a).norm() > radius_a + radius_b {
        return HullAnswer::None;
    }
    let guess = (center_b - center_a).try_normalize(0.0).unwrap_or(Vec3::x());
    let (size, rounding) = (pair.smaller_size(), 2e-14 * pair.extent());
    let accuracy = epa::Accuracy { tolerance: 1e-11 * size + rounding, max_steps: 1000 };
    let support = |direction: &Vec3| pair.support_points(direction, context);
    let found = epa::separation_with_witness(support, &guess, accuracy);
    let Some((depth, normal, on_a)) = found.filter(|it| it.0 > MIN_DEPTH * size + 10.0 * rounding)
    else {
        return HullAnswer::None;
    };
    // Hulls can overlap by this much within the shapes' dents alone.
    if depth < 2.0 * MAX_EXCESS * (radius_a + radius_b) && !in_contact(a, b, context) {
        return HullAnswer::None;
    }
    let (on_b, near) = (on_a - normal * depth, 10.0 * accuracy.tolerance);
    let mut is_on = |mesh: &Mesh, point: Vec3, near: f64| {
        let is_near = |face| (on_triangle(&point, &mesh.triangle(face)) - point).norm() <= near;
        context.traverser.any_face_within(mesh, mesh.tree(), &point, near, is_near)
    };
    let are_true = match &pair.cores {
        Cores::Meshes(it) => {
            is_on(it.a, on_a, near) && is_on(it.b, it.to_b(&on_b), near / it.scale)
        }
        Cores::Mixed(mesh, _) => is_on(mesh, on_a, near),
        Cores::Convex(_) => true,
    };
    match are_true {
        true => HullAnswer::Final(
            Gap { distance: -depth, normal, points: [on_a, on_b] }.grown(pair.radii),
        ),
        false => HullAnswer::Start(normal * (depth + pair.reach())),
    }
}
