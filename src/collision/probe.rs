//! Points and rays against one mesh, in batches.

use rayon::prelude::*;

use super::mesh::Mesh;
use super::narrow_phase::{self, OnFace, Scratch};
use super::pose::check_range;
use crate::base::Vec3;
use crate::base::error::{Error, Result};

/// Points or rays per task.
const TASK_SIZE: usize = 256;

/// A half-line, or a stretch at its start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub(crate) origin: Vec3,
    /// Of length 1.
    pub(crate) direction: Vec3,
    pub(crate) max_distance: f64,
}

/// A point on a mesh's surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SurfacePoint {
    /// Where it is.
    pub point: [f64; 3],
    /// How far it is from the point that was asked about, or from the ray's origin.
    pub distance: f64,
    /// A triangle that it is on, numbered from 0.
    pub triangle: u32,
}

impl Ray {
    /// `direction` may have any length but zero. It fails if a number is not from -1e30 to 1e30.
    pub fn new(origin: [f64; 3], direction: [f64; 3]) -> Result<Self> {
        check_range(origin.iter().chain(&direction))?;
        let direction = Vec3::from(direction).try_normalize(1e-100);
        let direction = direction.ok_or_else(|| Error::new("a ray's direction cannot be zero"))?;
        Ok(Self { origin: origin.into(), direction, max_distance: f64::INFINITY })
    }

    /// The same ray, which hits nothing farther than this from its origin.
    pub fn with_max_distance(self, max_distance: f64) -> Self {
        Self { max_distance, ..self }
    }
}

impl From<OnFace> for SurfacePoint {
    fn from(OnFace { face, point, distance }: OnFace) -> Self {
        Self { point: point.into(), distance, triangle: face }
    }
}

/// Answers each item, on all threads.
pub(super) fn each<I: Sync, T: Send>(
    items: &[I],
    answer: impl Fn(&mut Scratch, &I) -> T + Send + Sync,
) -> Vec<T> {
    items.par_iter().with_min_len(TASK_SIZE).map_init(Scratch::default, answer).collect()
}

pub(super) fn each_point<T: Send>(
    points: &[[f64; 3]],
    answer: impl Fn(&mut Scratch, &Vec3) -> T + Sync,
) -> Result<Vec<T>> {
    check_points(points)?;
    Ok(each(points, |scratch, &point| answer(scratch, &point.into())))
}

fn check_points(points: &[[f64; 3]]) -> Result<()> {
    // One pass with no branch, as nearly every batch is sound.
    if points.as_flattened().iter().fold(true, |all, part| all & (part.abs() <= 1e30)) {
        return Ok(());
    }
    let check = |(index, point)| {
        check_range(point).map_err(|error| error.placed(format_args!("point {index}")))
    };
    points.iter().enumerate().try_for_each(check)
}

/// Points and rays are in the mesh's own coordinates, and a batch runs on all threads. A question
/// about points fails if a coordinate is not from -1e30 to 1e30.
///
/// ```
/// use collision_lab::{Mesh, Ray};
///
/// let corners = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 4.0]];
/// let solid = Mesh::new(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])?;
/// assert_eq!(solid.signed_distances(&[[1.0, 1.0, 0.5], [1.0, 1.0, -2.0]])?, [-0.5, 2.0]);
/// let hits = solid.cast_rays(&[Ray::new([1.0, 1.0, -3.0], [0.0, 0.0, 1.0])?]);
/// assert_eq!(hits[0].map(|hit| (hit.triangle, hit.distance)), Some((0, 3.0)));
/// # Ok::<(), collision_lab::Error>(())
/// ```
impl Mesh {
    /// For each point, the closest point of the surface.
    pub fn closest_points(&self, points: &[[f64; 3]]) -> Result<Vec<SurfacePoint>> {
        check_points(points)?;
        Ok(narrow_phase::closest_points(self, points).into_iter().map(Into::into).collect())
    }

    /// For each point, its distance from the surface, which is negative inside the solid.
    pub fn signed_distances(&self, points: &[[f64; 3]]) -> Result<Vec<f64>> {
        check_points(points).map(|()| narrow_phase::signed_distances(self, points))
    }

    /// For each point, exactly whether it is in the solid or on its boundary. A mesh with no closed
    /// piece contains none.
    pub fn contains(&self, points: &[[f64; 3]]) -> Result<Vec<bool>> {
        each_point(points, |scratch, point| scratch.contains_point(self, point))
    }

    /// For each ray, where it first meets the surface, from either side. No ray slips between two
    /// triangles that share an edge. One that lies in a triangle's plane does not hit that triangle.
    pub fn cast_rays(&self, rays: &[Ray]) -> Vec<Option<SurfacePoint>> {
        each(rays, |scratch, ray| {
            scratch.first_hit(self, &ray.origin, &ray.direction, ray.max_distance).map(Into::into)
        })
    }

    /// The pairs of its triangles that cross or touch, exactly and in order. It does not count a
    /// shared vertex or edge, a triangle that repeats another, or one with no area.
    pub fn self_intersections(&self) -> Vec<[u32; 2]> {
        self.self_intersections_up_to(usize::MAX)
    }

    pub(crate) fn self_intersections_up_to(&self, limit: usize) -> Vec<[u32; 2]> {
        let mut pairs = Vec::new();
        Scratch::default().self_intersections(self, &mut |pair| {
            pairs.push(pair);
            pairs.len() == limit
        });
        pairs.sort_unstable();
        pairs
    }
}
