//! The features that each leaf of a mesh's tree owns, in f32 in its unit frame, laid out for SIMD.

use super::face_features::FaceFeatures;
use crate::bvh::surface::Surface;
use crate::math::Vec3;
use crate::math::simd::*;

/// The planes of a leaf's triangles, and those through their edges that face away from them.
#[derive(Default)]
#[repr(align(32))]
pub struct FaceLanes {
    pub normal: [Lanes; 3],
    pub level: Lanes,
    pub borders: [[Lanes; 3]; 3],
    pub limits: [Lanes; 3],
}

/// Up to eight edges.
#[derive(Default)]
#[repr(align(32))]
pub struct EdgeLanes {
    pub middle: [Lanes; 3],
    pub direction: [Lanes; 3],
    /// Half the length.
    pub half: Lanes,
    /// Unit vectors across each edge, into the two faces at it.
    pub wings: [[Lanes; 3]; 2],
    /// Edge `k` of face `f` is `3·f + k`.
    pub numbers: [u32; LANES],
    /// The bit of each owner's lane in the leaf, or 0 if there is no edge.
    owners: [u32; LANES],
}

pub struct OwnedVertex {
    pub position: [f32; 3],
    /// Numbered like the edge that leaves it.
    pub corner: u32,
}

#[derive(Default)]
pub struct FeatureLanes {
    pub faces: Vec<FaceLanes>,
    edges: Vec<EdgeLanes>,
    vertices: Vec<OwnedVertex>,
    /// Where each leaf's edges and vertices start.
    starts: Vec<[u32; 2]>,
}

fn put(lanes: &mut [Lanes; 3], lane: usize, vector: Vec3) {
    (0..3).for_each(|k| lanes[k][lane] = vector[k] as f32);
}

impl EdgeLanes {
    /// The edges of the triangles in some lanes of the leaf.
    #[inline(always)]
    pub fn owned_by<S: Simd>(&self, simd: S, triangles: u64) -> u64 {
        (u32x8::load_array_ref(simd, &self.owners) & triangles as u32).simd_ne(0).to_bitmask()
    }
}

impl FeatureLanes {
    pub(super) fn of(mesh: &Surface, features: &[FaceFeatures]) -> Self {
        let unit = |vertex: u32| (mesh.vertices[vertex as usize] - mesh.center) / mesh.radius;
        let mut all = Self { starts: vec![[0; 2]], ..Self::default() };
        for leaf in &mesh.tree().leaves {
            let mut faces = FaceLanes { level: [f32::MAX; LANES], ..FaceLanes::default() };
            let mut edges = 0;
            for (lane, &number) in leaf.faces.iter().enumerate() {
                let Some(face) =
                    features.get(number as usize).filter(|it| it.normal != Vec3::zeros())
                else {
                    continue;
                };
                let corners = face.corners.map(unit);
                put(&mut faces.normal, lane, face.normal);
                faces.level[lane] = corners[0].dot(&face.normal) as f32;
                for k in 0..3 {
                    let (from, edge) = (corners[k], corners[(k + 1) % 3] - corners[k]);
                    let direction = edge.normalize();
                    let outwards = direction.cross(&face.normal);
                    put(&mut faces.borders[k], lane, outwards);
                    faces.limits[k][lane] = from.dot(&outwards) as f32;
                    let corner = 3 * number + k as u32;
                    if face.own_corners >> k & 1 == 1 {
                        all.vertices
                            .push(OwnedVertex { position: from.cast::<f32>().into(), corner });
                    }
                    if face.own_edges >> k & 1 == 0 {
                        continue;
                    }
                    all.edges.extend((edges % LANES == 0).then(EdgeLanes::default));
                    let (own, at) = (all.edges.last_mut().expect("one was added"), edges % LANES);
                    let wing = direction.cross(&(unit(face.wings[k]) - from)).cross(&direction);
                    put(&mut own.middle, at, from + edge / 2.0);
                    put(&mut own.direction, at, direction);
                    put(&mut own.wings[0], at, -outwards);
                    put(&mut own.wings[1], at, wing.normalize());
                    (own.half[at], own.numbers[at], own.owners[at]) =
                        (edge.norm() as f32 / 2.0, corner, 1 << lane);
                    edges += 1;
                }
            }
            all.faces.push(faces);
            all.starts.push([all.edges.len() as u32, all.vertices.len() as u32]);
        }
        all
    }

    #[inline(always)]
    fn range(&self, leaf: u32, kind: usize) -> std::ops::Range<usize> {
        self.starts[leaf as usize][kind] as usize..self.starts[leaf as usize + 1][kind] as usize
    }

    #[inline(always)]
    pub fn edges(&self, leaf: u32) -> &[EdgeLanes] {
        &self.edges[self.range(leaf, 0)]
    }

    #[inline(always)]
    pub fn vertices(&self, leaf: u32) -> &[OwnedVertex] {
        &self.vertices[self.range(leaf, 1)]
    }
}
