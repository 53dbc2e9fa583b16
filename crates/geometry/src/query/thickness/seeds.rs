//! Points on the edges and vertices of two solids' overlap, each with a direction into it.

use foldhash::{HashSet, HashSetExt};

use crate::math::Vec3;
use crate::query::contains::winding_number;
use crate::query::context::Context;
use crate::query::inset_pair::InsetPair;
use crate::triangle::crossing::Segment;
use crate::triangle::frame::normal;

/// Faces whose unit normals have a sum shorter than this cross in a thin wedge. If that wedge grows
/// thick, it does so at another seed.
const THIN_WEDGE: f64 = 0.4;

/// In the first mesh's coordinates.
pub(super) struct Seed {
    /// On this side's surface, and in the other's solid or on its surface too.
    pub point: Vec3,
    pub side: usize,
    pub is_on_both: bool,
    /// A unit vector.
    pub direction: Vec3,
}

/// Where an edge, from one vertex to another, passes through the other surface.
struct Piercing {
    edge: [u32; 2],
    /// The distance along the edge, times the edge's length.
    along: f64,
    enters: bool,
    point: Vec3,
}

pub(super) struct Seeds {
    pub seeds: Vec<Seed>,
    /// Each side's faces that bound the overlap.
    pub faces: [Vec<u32>; 2],
}

impl Seeds {
    pub fn of(surfaces: &InsetPair, segments: &[Segment], context: &mut Context) -> Self {
        let mut seeds = Vec::new();
        let faces = [0, 1].map(|side| {
            let mut faces = add_edges_and_vertices(surfaces, side, segments, &mut seeds, context);
            faces.extend(segments.iter().map(|segment| segment.faces[side]));
            faces.sort_unstable();
            faces.dedup();
            faces
        });
        for Segment { faces, ends } in segments {
            let outwards = unit_normal(surfaces, 0, faces[0]) + unit_normal(surfaces, 1, faces[1]);
            let point = (ends[0].point + ends[1].point) / 2.0;
            let seed = |it: Vec3| Seed { point, side: 0, is_on_both: true, direction: -it };
            seeds.extend(outwards.try_normalize(THIN_WEDGE).map(seed));
        }
        Self { seeds, faces }
    }
}

fn unit_normal(surfaces: &InsetPair, side: usize, face: u32) -> Vec3 {
    normal(&surfaces.triangle(side, face)).try_normalize(0.0).unwrap_or_default()
}

/// The middle of each inside stretch of one side's pierced edges, and each of its inside vertices. Returns
/// the faces around those vertices.
fn add_edges_and_vertices(
    surfaces: &InsetPair,
    side: usize,
    segments: &[Segment],
    seeds: &mut Vec<Seed>,
    context: &mut Context,
) -> Vec<u32> {
    let mesh = surfaces.mesh(side);
    let faces_at = |vertex: u32| mesh.adjacency().faces_at(vertex);
    let mut add = |point: Vec3, outwards: Vec3| {
        let seed = |it: Vec3| Seed { point, side, is_on_both: false, direction: -it };
        seeds.extend(outwards.try_normalize(0.0).map(seed));
    };
    // Each edge is listed in both directions, since it is in two faces.
    let piercings = piercings(surfaces, side, segments);
    let mut inside = Vec::new();
    for on_edge in piercings.chunk_by(|a, b| a.edge == b.edge) {
        let [from, to] = on_edge[0].edge;
        let [few, many] =
            if faces_at(from).len() < faces_at(to).len() { [from, to] } else { [to, from] };
        let sharing =
            faces_at(few).iter().filter(|&&face| mesh.faces[face as usize].contains(&many));
        let outwards = || sharing.clone().map(|&face| unit_normal(surfaces, side, face)).sum();
        for (index, entry) in on_edge.iter().enumerate().filter(|it| it.1.enters) {
            match on_edge.get(index + 1) {
                Some(exit) if from < to => add((entry.point + exit.point) / 2.0, outwards()),
                Some(_) => {}
                None => {
                    add((entry.point + surfaces.vertex(side, to)) / 2.0, outwards());
                    inside.push(to);
                }
            }
        }
    }
    surfaces.any_enclosed(side, None, |vertex| {
        inside.push(vertex);
        false
    });
    // Rounding can swap two piercings that are nearly at one point, so each start is confirmed.
    let (mut seen, mut faces) = (HashSet::new(), Vec::new());
    for start in inside {
        if !seen.insert(start) || winding_number(surfaces, side, start, context) == 0 {
            continue;
        }
        let mut stack = vec![start];
        while let Some(vertex) = stack.pop() {
            let mut outwards = Vec3::zeros();
            for &face in faces_at(vertex) {
                let corners = mesh.outward_corners(face);
                let corner = corners.iter().position(|&it| it == vertex).unwrap_or(0);
                let [a, b, c] = [0, 1, 2].map(|k| surfaces.vertex(side, corners[(corner + k) % 3]));
                let (cross, dot) = ((b - a).cross(&(c - a)), (b - a).dot(&(c - a)));
                let angle = libm::atan2(cross.norm(), dot);
                outwards += cross.try_normalize(0.0).unwrap_or_default() * angle;
                let edge = [vertex, corners[(corner + 1) % 3]];
                let is_pierced = piercings.binary_search_by_key(&edge, |it| it.edge).is_ok();
                stack.extend((!is_pierced && seen.insert(edge[1])).then_some(edge[1]));
            }
            add(surfaces.vertex(side, vertex), outwards);
            faces.extend(faces_at(vertex));
        }
    }
    faces
}

/// Those of one side's edges, in order along each edge.
fn piercings(surfaces: &InsetPair, side: usize, segments: &[Segment]) -> Vec<Piercing> {
    let mut all = Vec::new();
    for Segment { faces, ends } in segments {
        for end in ends.iter().filter(|end| end.side == side) {
            let corners = surfaces.mesh(side).outward_corners(faces[side]);
            let edge = [corners[end.corner], corners[(end.corner + 1) % 3]];
            let [from, to] = edge.map(|vertex| surfaces.vertex(side, vertex));
            let along = (end.point - from).dot(&(to - from));
            all.push(Piercing { edge, along, enters: end.enters, point: end.point });
        }
    }
    all.sort_unstable_by(|a, b| a.edge.cmp(&b.edge).then(a.along.total_cmp(&b.along)));
    all
}
