//! Contact points between shapes that are not both plain meshes.
//!
//! Each pair of convex pieces gives its closest points, and the corners of the region in which their
//! facing features overlap. A normal that points into a neighbouring triangle is an artefact of the
//! mesh's inner edges, and the triangle's own normal takes its place.

use super::approach::{RelativeStep, advanced};
use crate::math::{Pair, Vec3};
use crate::query::contact_point::Candidate;
use crate::query::context::Context;
use crate::query::convex;
use crate::query::convex::gap::Gap;
use crate::query::shape_pair::{Cores, ShapePair};
use crate::shape::convex::feature::Feature;
use crate::shape::convex::piece::Piece;
use crate::shape::convex::table::Convex;
use crate::shape::mesh::Mesh;
use crate::shape::mesh::topology::Role;
use crate::triangle::distance::on_triangle;
use crate::triangle::frame::normal;

/// Edges at a smaller sine than this are parallel, and touch only by their ends.
const PARALLEL: f64 = 1e-6;
/// Two lone edges lie along each other where they are this fraction of their length apart sideways.
const ALONGSIDE: f64 = 1e-3;
/// A neighbouring triangle may rise through a contact's plane by this sine.
const RISE: f64 = 1e-4;

/// A normal within this angle of a face's is that face's. Between curved pieces it is no more exact.
const SNAP: f64 = 1e-4;

/// Lengths are in the first shape's units.
#[derive(Clone, Copy)]
pub(super) struct Search {
    pub margin: f64,
    /// A mesh's core may be penetrated by no more than this.
    pub slop: f64,
    /// If the shapes are about to move, each normal is taken where they will meet.
    pub step: Option<RelativeStep>,
}

/// Adds the points that are within the margin. Returns a distance within which it found every point as
/// the shapes stand, if those stay right through a small motion, and otherwise 0.
pub(super) fn search(
    pair: &ShapePair,
    search: Search,
    found: &mut Vec<Candidate>,
    context: &mut Context,
) -> f64 {
    match &pair.cores {
        Cores::Convex(_) => of_pieces(pair, [0, 0], search, found, context),
        Cores::Mixed(mesh, plane) if plane.core.is_half_space() => {
            of_vertices(pair, mesh, plane, search.margin, found, context)
        }
        _ => {
            let (mut near, reach) = (Vec::new(), pair.reach() + search.margin);
            pair.near_pieces(reach, context, |numbers, _, _| {
                near.push(numbers);
                reach
            });
            let each = near.into_iter().map(|it| of_pieces(pair, it, search, found, context));
            each.fold(search.margin, f64::min)
        }
    }
}

/// A mesh touches a half-space with its vertices.
fn of_vertices(
    pair: &ShapePair,
    mesh: &Mesh,
    plane: &Piece,
    margin: f64,
    found: &mut Vec<Candidate>,
    context: &mut Context,
) -> f64 {
    let normal = -plane.axis();
    let level = plane.position.dot(&normal);
    let gap = |vertex: u32| level - mesh.vertices[vertex as usize].dot(&normal);
    let distance = gap(context.traverser.support_vertex(mesh, &normal)) - pair.reach();
    if distance > margin {
        return distance;
    }
    let candidate = |&vertex: &u32| {
        let point = mesh.vertices[vertex as usize];
        let points = [pair.radii[0], gap(vertex) - pair.radii[1]].map(|it| point + normal * it);
        Candidate { id: vertex.into(), points, normal, face_side: 1, radii: pair.radii }
    };
    let near = context.traverser.vertices_past(mesh, &normal, level - margin - pair.reach());
    found.extend(near.iter().map(candidate));
    margin
}

fn of_pieces(
    pair: &ShapePair,
    numbers: Pair,
    search: Search,
    found: &mut Vec<Candidate>,
    context: &mut Context,
) -> f64 {
    let [a, b] = pair.pieces(numbers);
    let gap = convex::signed_distance(&a, &b);
    if gap.distance > pair.reach() + search.margin {
        return gap.distance - pair.reach();
    }
    let gap = convex::with_witnesses(&a, &b, gap);
    let later = search.step.and_then(|step| advanced(pair, [&a, &b], &gap, &step, search.slop));
    let Some((offset, gap)) = later else {
        let is_steady = add_points(pair, numbers, [&a, &b], gap, search, found, context);
        return if is_steady { search.margin } else { 0.0 };
    };
    let (first, moved) = (found.len(), Piece { position: b.position + offset, ..b });
    add_points(&pair.moved(&offset), numbers, [&a, &moved], gap, search, found, context);
    found[first..].iter_mut().for_each(|it| it.points[1] -= offset);
    0.0
}

/// Returns whether the normal is a face's, which a small motion does not change.
fn add_points(
    pair: &ShapePair,
    numbers: Pair,
    [a, b]: [&Piece; 2],
    gap: Gap,
    Search { margin, slop, .. }: Search,
    found: &mut Vec<Candidate>,
    context: &mut Context,
) -> bool {
    let reach = pair.reach() + margin;
    let mut replaced = None;
    for side in 0..2 {
        let (sign, point) = ([1.0, -1.0][side], gap.points[side]);
        let standing = match (&pair.cores, side) {
            (Cores::Mixed(mesh, _), 0) => standing(mesh, numbers[0], &point, &gap.normal, context),
            (Cores::Meshes(meshes), 0) => {
                standing(meshes.a, numbers[0], &point, &gap.normal, context)
            }
            (Cores::Meshes(meshes), _) => {
                let outwards = -meshes.rotation.tr_mul(&gap.normal);
                match standing(meshes.b, numbers[1], &meshes.to_b(&point), &outwards, context) {
                    Standing::Inner(normal) => Standing::Inner(meshes.rotation * normal),
                    other => other,
                }
            }
            _ => Standing::Exposed,
        };
        match standing {
            Standing::Exposed => {}
            Standing::Inner(normal) => replaced = Some(normal * sign),
            Standing::Hidden => return true,
        }
    }
    let base = (u64::from(numbers[0]) << 32 | u64::from(numbers[1]))
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        << 16;
    let closest = |id: u64, normal: Vec3, face_side: usize| {
        let points = Gap { normal, ..gap }.grown(pair.radii).points;
        Candidate { id: id | 0xff, points, normal, face_side, radii: pair.radii }
    };
    let ball = [a, b].iter().position(|it| matches!(it.core, Convex::Point(_)));
    if let (Some(side), None) = (ball, replaced) {
        found.push(closest(base, gap.normal, 1 - side));
        return false;
    }
    let normal = replaced.unwrap_or(gap.normal);
    let lowest = if replaced.is_some() { -slop } else { gap.distance - slop };
    let features = [a.feature(&normal), b.feature(&-normal)];
    let on_face = |side: usize| {
        let own = features[side].normal.filter(|it| it.cross(&normal).norm() <= SNAP)?;
        Some((side, own * own.dot(&normal).signum()))
    };
    // Of two flush faces, the larger one's normal is the steadier.
    let larger =
        usize::from(b.core.is_half_space() || (!a.core.is_half_space() && b.size() > a.size()));
    let face = on_face(larger).or_else(|| on_face(1 - larger));
    let (face_side, normal) = face.unwrap_or((1, normal));
    let base = base | u64::from(features[0].id) << 12 | u64::from(features[1].id) << 8;
    let first = found.len();
    let mut add = |id: usize, [on_a, on_b]: [Vec3; 2]| {
        let is_repeat = |it: &Candidate| {
            (it.cores()[0] - on_a).norm() < slop
                && it.separation() + pair.reach() <= (on_b - on_a).dot(&normal) + 1e-3 * slop
        };
        if (lowest..=reach).contains(&(on_b - on_a).dot(&normal))
            && !found[first..].iter().any(is_repeat)
        {
            let points = [on_a + normal * pair.radii[0], on_b - normal * pair.radii[1]];
            found.push(Candidate {
                id: base | id as u64,
                points,
                normal,
                face_side,
                radii: pair.radii,
            });
        }
    };
    let slack = 1e-9 * (a.size() + b.size()).min(1e3 * pair.smaller_size());
    overlap_corners(&features, &normal, slack, &mut add);
    // Between flat features the closest points are one of those, or else a tie with them.
    let is_deepest =
        found[first..].iter().all(|it| it.separation() + pair.reach() > gap.distance + slack);
    if replaced.is_none() && is_deepest {
        found.push(closest(base, normal, face_side));
    }
    face.is_some()
}

/// Seen along the normal: each feature's corners that lie over the other, and their edges' crossings.
fn overlap_corners(
    features: &[Feature; 2],
    normal: &Vec3,
    slack: f64,
    add: &mut impl FnMut(usize, [Vec3; 2]),
) {
    let are_edges = features.iter().all(|it| it.corners().len() == 2);
    for (side, other) in [(0, &features[1]), (1, &features[0])] {
        for (at, corner) in features[side].corners().iter().enumerate() {
            let alongside = || {
                let (start, edge) = other.edges().next().filter(|_| are_edges)?;
                let along = (corner - start).dot(&edge) / edge.norm_squared();
                let foot = start + edge * along;
                let is_over = (foot - corner).cross(normal).norm() <= ALONGSIDE * edge.norm();
                (is_over && (-1e-9..=1.0 + 1e-9).contains(&along)).then_some(foot)
            };
            if let Some(foot) = other.pierced(corner, normal, slack).or_else(alongside) {
                add(8 * side + at, if side == 0 { [*corner, foot] } else { [foot, *corner] });
            }
        }
    }
    for (i, (p, u)) in features[0].edges().enumerate() {
        for (j, (q, v)) in features[1].edges().enumerate() {
            let area = u.cross(&v).dot(normal);
            let [s, t] = [v, u].map(|edge| (q - p).cross(&edge).dot(normal) / area);
            let is_across = area * area > PARALLEL * PARALLEL * u.norm_squared() * v.norm_squared();
            if is_across && (0.0..=1.0).contains(&s) && (0.0..=1.0).contains(&t) {
                add(16 + 8 * i + j, [p + u * s, q + v * t]);
            }
        }
    }
}

/// Whether a point of a triangle can touch something that lies in a given direction.
enum Standing {
    Exposed,
    /// A neighbouring triangle is in the way. This is the triangle's own normal, on that side.
    Inner(Vec3),
    /// The mesh's own solid is in the way.
    Hidden,
}

fn standing(
    mesh: &Mesh,
    face: u32,
    point: &Vec3,
    outwards: &Vec3,
    context: &mut Context,
) -> Standing {
    if mesh.is_points {
        return Standing::Exposed;
    }
    let corners = mesh.outward_corners(face).map(|at| mesh.vertices[at as usize]);
    let (Some(own), role) = (normal(&corners).try_normalize(0.0), mesh.topology().role(face))
    else {
        return Standing::Exposed;
    };
    let cosine = own.dot(outwards);
    if role == Role::Solid && cosine < -RISE {
        return Standing::Hidden;
    } else if cosine.abs() > 1.0 - RISE * RISE / 2.0 {
        return Standing::Exposed;
    }
    let touching = 1e-6 * (corners[1] - corners[0]).norm().min((corners[2] - corners[0]).norm());
    let rises = |other: u32| {
        let triangle = mesh.triangle(other);
        let is_above = |corner: &Vec3| {
            (corner - point).dot(outwards) > RISE * (corner - point).norm() + touching
        };
        triangle.iter().any(is_above) && (on_triangle(point, &triangle) - point).norm() <= touching
    };
    match context.traverser.any_face_within(mesh, mesh.tree(), point, touching, rises) {
        true => Standing::Inner(own * cosine.signum()),
        false => Standing::Exposed,
    }
}
