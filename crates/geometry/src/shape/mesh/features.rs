//! The vertices and edges at which a mesh can touch another. It is built when first used.
//!
//! Each such feature is owned by one of its triangles, so a search over pairs of triangles meets
//! each pair of features once.

use super::edges::{EdgeTable, HalfEdge};
use super::face_features::FaceFeatures;
use super::feature_lanes::FeatureLanes;
use super::topology::{Role, Topology};
use crate::bvh::surface::Surface;
use crate::math::Vec3;

/// An edge that bends by less than this many radians is flat. It is above the rounding of f32 files.
const FLAT: f64 = 1e-6;
/// A vertex's inset is at most this many times as long as that of a face.
pub(crate) const MAX_INSET: f64 = 2.0;

pub struct Features {
    pub faces: Vec<FaceFeatures>,
    pub lanes: FeatureLanes,
    /// For each vertex, a move that takes the solid's surface about one unit inwards.
    pub insets: Vec<Vec3>,
    starts: Vec<u32>,
    neighbors: Vec<u32>,
}

impl Features {
    pub(super) fn of(mesh: &Surface, topology: &Topology, insets: &[Vec3]) -> Self {
        let describe = |face: u32| {
            let (corners, role) = (topology.outward_corners(mesh, face), topology.role(face));
            let [a, b, c] = corners.map(|at| mesh.vertices[at as usize] - mesh.center);
            let is_solid = role == Role::Solid;
            let across = (b - a).cross(&(c - a));
            // A needle's normal is only rounding error.
            let normal = across.try_normalize(1e-9 * (b - a).norm() * (c - a).norm());
            let normal = normal.filter(|_| matches!(role, Role::Solid | Role::Loose));
            let (normal, wings) = (normal.unwrap_or_default(), [2, 0, 1].map(|k| corners[k]));
            FaceFeatures { normal, corners, wings, is_solid, ..FaceFeatures::default() }
        };
        let mut faces: Vec<_> = (0..mesh.faces.len() as u32).map(describe).collect();
        let mut edges = mark_edges(mesh, &mut faces);
        edges.extend_from_within(..);
        let count = edges.len() / 2;
        edges[count..].iter_mut().for_each(|edge| edge.reverse());
        edges.sort_unstable();
        let mut starts = vec![0; mesh.vertices.len() + 1];
        edges.iter().for_each(|edge| starts[edge[0] as usize + 1] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);

        Self {
            lanes: FeatureLanes::of(mesh, &faces),
            faces,
            insets: insets.iter().map(|inset| inset.cap_magnitude(MAX_INSET)).collect(),
            starts,
            neighbors: edges.iter().map(|edge| edge[1]).collect(),
        }
    }

    /// The vertices that share an edge with one.
    #[inline]
    pub fn neighbors(&self, vertex: u32) -> &[u32] {
        let [start, end] = [vertex, vertex + 1].map(|at| self.starts[at as usize] as usize);
        &self.neighbors[start..end]
    }
}

/// Finds the ridges, gives each of them and their ends an owner, and lists every edge once.
fn mark_edges(mesh: &Surface, faces: &mut [FaceFeatures]) -> Vec<[u32; 2]> {
    let mut table = EdgeTable::of(&Vec::from_iter(faces.iter().map(|face| face.corners)));
    table.retain(|face| faces[face].normal != Vec3::zeros());
    let (mut edges, mut is_owned) = (Vec::new(), vec![false; mesh.vertices.len()]);
    for sharing in table.iter() {
        edges.push(sharing[0].ends);
        let mut owners = sharing;
        if let [
            HalfEdge { ends, face: first, corner: i, .. },
            HalfEdge { face: second, corner: j, .. },
        ] = *sharing
        {
            let [ours, theirs] = faces
                .get_disjoint_mut([first as usize, second as usize])
                .expect("a triangle with an area has three different edges");
            std::mem::swap(&mut ours.wings[usize::from(i)], &mut theirs.wings[usize::from(j)]);
            let [from, to, wing] =
                [ends[0], ends[1], ours.wings[usize::from(i)]].map(|at| mesh.vertices[at as usize]);
            let rise = (wing - from).dot(&ours.normal)
                / (wing - from).cross(&(to - from).normalize()).norm();
            let is_ridge = if ours.is_solid && theirs.is_solid { -rise } else { rise.abs() } > FLAT;
            if !is_ridge {
                continue;
            }
            theirs.ridges |= 1 << j;
            owners = &sharing[..1];
        }
        for &HalfEdge { face, corner: k, .. } in owners {
            let face = &mut faces[face as usize];
            face.ridges |= 1 << k;
            face.own_edges |= 1 << k;
            for k in [k, (k + 1) % 3] {
                let is_taken = &mut is_owned[face.corners[usize::from(k)] as usize];
                face.own_corners |= u8::from(!std::mem::replace(is_taken, true)) << k;
            }
        }
    }
    edges
}
