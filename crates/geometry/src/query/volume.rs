//! The volume that two solids share, with no boolean mesh.
//!
//! By the divergence theorem it is a sum over the part of each surface that is inside the other.
//! Such a part of a triangle is outlined by crossing segments and by stretches of its own edges, and
//! each of those adds one tetrahedron, whose other corners are an origin and the triangle's first
//! corner. Of the triangle's edges, only the one opposite that corner then has any volume.

use nalgebra::Matrix3;

use super::contains::winding_number;
use super::context::Context;
use super::curves::crossing_segments;
use super::inset_pair::InsetPair;
use super::pair::MeshPair;
use crate::math::Vec3;
use crate::shape::placed::PlacedMesh;

use crate::triangle::crossing::Segment;

#[derive(Default)]
pub struct Overlap {
    pub volume: f64,
    /// The volume's gradient with respect to a translation of the first solid. Moving the second
    /// solid this way lowers the volume fastest.
    pub gradient: Vec3,
    /// The covariance of the curves along which the surfaces cross.
    pub spread: Matrix3<f64>,
}

/// The other solid's winding number about a vertex, plus this. 0 then stands for one that is not known.
const KNOWN: i32 = 1 << 30;

/// A triangle that the other surface crosses.
struct Crossed {
    face: u32,
    /// By how much the other solid's winding number grows along the edge from each corner.
    changes: [i32; 3],
}

/// There is none unless both meshes are closed .
pub fn overlap_volume(a: &PlacedMesh, b: &PlacedMesh, context: &mut Context) -> Option<f64> {
    Some(mesh_overlap_volume(&MeshPair::new(a, b), context)? * a.scale.powi(3))
}

/// The same in the first mesh's units.
pub(crate) fn mesh_overlap_volume(pair: &MeshPair, context: &mut Context) -> Option<f64> {
    Some(overlap(&InsetPair::exact(&pair.boundaries()?), context).volume)
}

/// For two closed, consistently wound meshes, it is the integral of the product of their winding numbers.
pub(crate) fn overlap(surfaces: &InsetPair, context: &mut Context) -> Overlap {
    let Some(segments) = crossing_segments(surfaces, context) else {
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
    let mut sum = 0.0;
    let mut gradient = Vec3::zeros();
    for Segment { faces, ends } in &segments {
        let first =
            |side: usize| surfaces.vertex(side, surfaces.mesh(side).faces[faces[side] as usize][0]);
        let area = (ends[0].point - origin).cross(&(ends[1].point - origin));
        sum += (first(0) - first(1)).dot(&area);
        gradient += area / 2.0;

        for end in ends.iter().filter(|end| end.corner == 1) {
            let inside = if end.enters { end.behind } else { end.behind - 1.0 };
            sum += inside * cone(surfaces, end.side, faces[end.side], &origin);
        }
    }
    for side in 0..2 {
        sum += sum_from_corners(surfaces, side, &segments, &origin, context);
    }
    Overlap { volume: (sum / 6.0).max(0.0), gradient, spread: spread(&segments, &origin) }
}

/// Six times the volume between a face and the origin.
fn cone(surfaces: &InsetPair, side: usize, face: u32, origin: &Vec3) -> f64 {
    let [a, b, c] = surfaces.triangle(side, face);
    (a - origin).dot(&(b - a).cross(&(c - a)))
}

/// The terms of one side's edges that begin inside the other solid.
///
/// A region of vertices that are inside either borders a crossed triangle or is a whole component. So
/// winding numbers spread from one ray per such place: through crossed triangles, and on from every
/// vertex that is inside.
fn sum_from_corners(
    surfaces: &InsetPair,
    side: usize,
    segments: &[Segment],
    origin: &Vec3,
    context: &mut Context,
) -> f64 {
    let mesh = surfaces.mesh(side);
    let mut crossed: Vec<Crossed> = Vec::with_capacity(segments.len());
    for Segment { faces, ends } in segments {
        let mut changes = [0; 3];
        for end in ends.iter().filter(|end| end.side == side) {
            changes[end.corner] += if end.enters { 1 } else { -1 };
        }
        crossed.push(Crossed { face: faces[side], changes });
    }
    crossed.sort_unstable_by_key(|it| it.face);
    crossed.dedup_by(|next, kept| {
        if next.face == kept.face {
            (0..3).for_each(|k| kept.changes[k] += next.changes[k]);
        }
        next.face == kept.face
    });
    let mut seeds: Vec<u32> = crossed.iter().map(|it| mesh.faces[it.face as usize][0]).collect();
    surfaces.any_enclosed(side, None, |vertex| {
        seeds.push(vertex);
        false
    });

    let mut windings = std::mem::take(&mut context.windings);
    windings.resize(windings.len().max(mesh.vertices.len()), 0);
    let mut reached = Vec::new();
    let mut done = 0;
    let mut sum = 0.0;
    for seed in seeds {
        if windings[seed as usize] == 0 {
            windings[seed as usize] = KNOWN + winding_number(surfaces, side, seed, context);
            reached.push(seed);
        }
        while let Some(&vertex) = reached.get(done) {
            let winding = windings[vertex as usize] - KNOWN;
            done += 1;
            for &face in mesh.adjacency().faces_at(vertex) {
                let corners = mesh.outward_corners(face);
                let corner =
                    usize::from(corners[1] == vertex) + 2 * usize::from(corners[2] == vertex);
                if corner == 1 && winding != 0 {
                    sum += f64::from(winding) * cone(surfaces, side, face, origin);
                }
                let next = corners[(corner + 1) % 3];
                if windings[next as usize] != 0 {
                    continue;
                }
                let found = crossed.binary_search_by_key(&face, |it| it.face);
                if found.is_ok() || winding != 0 {
                    let change = found.map_or(0, |at| crossed[at].changes[corner]);
                    windings[next as usize] = KNOWN + winding + change;
                    reached.push(next);
                }
            }
        }
    }
    reached.into_iter().for_each(|vertex| windings[vertex as usize] = 0);
    context.windings = windings;
    sum
}

fn spread(segments: &[Segment], origin: &Vec3) -> Matrix3<f64> {
    let mut length = 0.0;
    let mut first = Vec3::zeros();
    let mut second = Matrix3::zeros();
    for Segment { ends: [from, to], .. } in segments {
        let along = to.point - from.point;
        let middle = from.point + along / 2.0 - origin;
        length += along.norm();
        first += middle * along.norm();
        second += (middle * middle.transpose() + along * along.transpose() / 12.0) * along.norm();
    }
    let length = length.max(f64::MIN_POSITIVE);
    (second - first * first.transpose() / length) / length
}
