//! The volume that two solids share, with no boolean mesh.
//!
//! By the divergence theorem it is a sum over the part of each surface that is inside the other.
//! Such a part of a triangle is outlined by crossing segments and by stretches of its own edges, and
//! each of those adds one tetrahedron, whose other corners are an origin and the triangle's first
//! corner. Of the triangle's edges, only the one opposite that corner then has any volume.

use super::contains::winding_number;
use super::context::Context;
use super::curves::crossing_segments;
use super::inset_pair::InsetPair;
use super::pair::MeshPair;
use crate::math::Vec3;
use crate::shape::collider::Placed;
use crate::shape::mesh::topology::Role;
use crate::triangle::crossing::Segment;

#[derive(Default)]
pub struct Overlap {
    pub volume: f64,
    /// The volume's gradient with respect to a translation of the first solid. Moving the second
    /// solid this way lowers the volume fastest.
    pub gradient: Vec3,
    /// The length of the curves along which the surfaces cross.
    pub perimeter: f64,
}

/// By how much the other solid's winding number grows along a face's edge, from one of its corners.
type Change = ((u32, usize), i32);

/// There is none unless both meshes are closed and can be oriented.
pub fn overlap_volume(a: &Placed, b: &Placed, context: &mut Context) -> Option<f64> {
    Some(mesh_overlap_volume(&MeshPair::new(a, b), context)? * a.scale.powi(3))
}

/// The same in the first mesh's units.
pub(crate) fn mesh_overlap_volume(pair: &MeshPair, context: &mut Context) -> Option<f64> {
    pair.is_solid().then(|| overlap(&InsetPair::exact(pair), context).volume)
}

pub(crate) fn overlap(surfaces: &InsetPair, context: &mut Context) -> Overlap {
    let Some(segments) = crossing_segments(surfaces, |role| role == Role::Solid, context) else {
        return Overlap::default();
    };
    // Any origin serves, and one in the overlap loses the fewest digits.
    let pair = &surfaces.pair;
    let smaller = if pair.a.radius < pair.b.radius * pair.scale {
        pair.a.center
    } else {
        pair.to_a(&pair.b.center)
    };
    let origin = segments.first().map_or(smaller, |segment| segment.ends[0].point);
    let (mut sum, mut gradient, mut perimeter) = (0.0, Vec3::zeros(), 0.0);
    for Segment { faces, ends } in &segments {
        let first =
            |side: usize| surfaces.vertex(side, surfaces.mesh(side).faces[faces[side] as usize][0]);
        let area = (ends[0].point - origin).cross(&(ends[1].point - origin));
        sum += (first(0) - first(1)).dot(&area);
        gradient += area / 2.0;
        perimeter += (ends[1].point - ends[0].point).norm();
        for end in ends.iter().filter(|end| end.corner == 1) {
            let inside = if end.enters { end.behind } else { end.behind - 1.0 };
            sum += inside * cone(surfaces, end.side, faces[end.side], &origin);
        }
    }
    for side in 0..2 {
        sum += sum_from_corners(surfaces, side, &segments, &origin, context);
    }
    Overlap { volume: (sum / 6.0).max(0.0), gradient, perimeter }
}

/// The terms of one side's edges that begin inside the other solid. Those vertices are found by
/// one ray for each region of them, and a flood fill from there.
fn sum_from_corners(
    surfaces: &InsetPair,
    side: usize,
    segments: &[Segment],
    origin: &Vec3,
    context: &mut Context,
) -> f64 {
    let (mesh, mut changes, mut seeds) = (surfaces.mesh(side), Vec::<Change>::new(), Vec::new());
    for Segment { faces, ends } in segments {
        let own = ends.iter().filter(|end| end.side == side);
        changes.extend(own.map(|end| ((faces[side], end.corner), if end.enters { 1 } else { -1 })));
    }
    changes.sort_unstable();
    changes.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
    changes.retain(|change| change.1 != 0);
    surfaces.any_enclosed(side, None, |vertex| {
        seeds.push(vertex);
        false
    });

    let mut windings = std::mem::take(&mut context.windings);
    windings.resize(windings.len().max(mesh.vertices.len()), 0);
    let (mut inside, mut done, mut sum) = (Vec::new(), 0, 0.0);
    // Of an edge along which the winding number grows, the end is inside or else the start is.
    let rising = changes.iter().filter(|change| change.1 > 0).map(|&((face, corner), change)| {
        let corners = mesh.outward_corners(face);
        (corners[(corner + 1) % 3], Some((corners[corner], change)))
    });
    for (vertex, before) in rising.chain(seeds.into_iter().map(|seed| (seed, None))) {
        if windings[vertex as usize] != 0 {
            continue;
        }
        let (vertex, winding) = match (winding_number(surfaces, side, vertex, context), before) {
            (0, Some((start, change))) if windings[start as usize] == 0 => (start, -change),
            (0, _) => continue,
            (winding, _) => (vertex, winding),
        };
        windings[vertex as usize] = winding;
        inside.push(vertex);
        while let Some(&vertex) = inside.get(done) {
            let winding = windings[vertex as usize];
            done += 1;
            for &face in mesh.adjacency().faces_at(vertex) {
                let corners = mesh.outward_corners(face);
                let corner =
                    usize::from(corners[1] == vertex) + 2 * usize::from(corners[2] == vertex);
                if corner == 1 {
                    sum += f64::from(winding) * cone(surfaces, side, face, origin);
                }
                let next = corners[(corner + 1) % 3];
                if windings[next as usize] == 0 {
                    let change = changes.binary_search_by_key(&(face, corner), |change| change.0);
                    windings[next as usize] = winding + change.map_or(0, |at| changes[at].1);
                    inside.extend((windings[next as usize] != 0).then_some(next));
                }
            }
        }
    }
    inside.into_iter().for_each(|vertex| windings[vertex as usize] = 0);
    context.windings = windings;
    sum
}

/// Six times the volume between a face and the origin.
fn cone(surfaces: &InsetPair, side: usize, face: u32, origin: &Vec3) -> f64 {
    let [a, b, c] = surfaces.triangle(side, face);
    (a - origin).dot(&(b - a).cross(&(c - a)))
}
