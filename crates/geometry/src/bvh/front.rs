//! The front cache: what a distance query keeps for the next one on the same two meshes.
//!
//! A search ends at a *front* of the bounding volume test tree (BVTT): the pairs of subtrees that it
//! pruned, each with a lower bound on its distance. A motion lowers a bound by at most the farthest
//! that it moves any point, so after a small one the next search reopens only the closest pairs.

use nalgebra::Matrix3;

use super::pair::SurfacePair;
use super::transform::RelativeTransforms;
use crate::math::Vec3;

/// A motion of more than this fraction of the smaller radius starts a new search.
const MAX_MOTION: f64 = 0.1;
/// A front only grows, so it is dropped once it is this many times its first size.
const MAX_GROWTH: usize = 3;

/// A pair of slots, and which children of the one to be opened are yet to be searched.
#[derive(Clone, Copy)]
pub(crate) struct FrontNode {
    /// A lower bound on the distance, in the first mesh's unit frame.
    pub bound: f32,
    pub slots: [u32; 2],
    pub lanes: u8,
}

#[derive(Default)]
pub struct FrontCache {
    /// The last query's rotation, the second mesh's centre, and the two meshes' units.
    last: Option<(Matrix3<f64>, Vec3, [f64; 2])>,
    /// The closest pair of faces in the last query.
    pub(crate) faces: Option<[u32; 2]>,
    /// Either empty, or it covers every pair of triangles.
    pub(crate) front: Vec<FrontNode>,
    first_size: usize,
}

impl FrontCache {
    pub fn clear(&mut self) {
        (self.last, self.faces) = (None, None);
        self.front.clear();
    }

    /// Updates the front's bounds for a new pose, and returns whether that pose is near the last one.
    #[inline]
    pub(crate) fn advance(&mut self, pair: &SurfacePair, transforms: &RelativeTransforms) -> bool {
        let center = pair.to_a(&pair.b.center) - pair.a.center;
        let units = [transforms.unit, transforms.from_a.scale.into()];
        let (radius_a, radius_b) = (pair.a.radius, pair.b.radius * pair.scale);
        let last = self.last.replace((pair.rotation, center, units)).filter(|last| last.2 == units);
        // Either mesh can be taken as the one that moved.
        let motion = last.map_or(f64::INFINITY, |(rotation, before, _)| {
            let angle = (pair.rotation - rotation).norm() / std::f64::consts::SQRT_2;
            let of_a = (pair.rotation.tr_mul(&center) - rotation.tr_mul(&before)).norm();
            (of_a + angle * radius_a).min((center - before).norm() + angle * radius_b)
        });
        let is_near = motion <= MAX_MOTION * radius_a.min(radius_b);
        self.first_size = if self.first_size == 0 { self.front.len() } else { self.first_size };
        if !is_near || self.front.is_empty() || self.front.len() > MAX_GROWTH * self.first_size {
            self.front.clear();
            self.first_size = 0;
        }
        // The margin covers the rounding of the subtraction, however often it is done.
        let loss = (motion / transforms.unit) as f32 + transforms.from_a.margin / 8.0;
        self.front.iter_mut().for_each(|node| node.bound -= loss);
        self.faces = self.faces.filter(|_| is_near);
        is_near
    }
}
