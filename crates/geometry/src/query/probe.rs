//! Points and rays against one shape, in batches.

use rayon::prelude::*;

use super::contains::contains_point;
use super::context::Context;
use super::on_face::SurfacePoint;
use super::point::{self, placed};
use super::ray::{Ray, cast, first_hit};
use super::self_intersection::self_intersections;
use crate::error::Result;
use crate::math::Vec3;
use crate::math::limits::check_points;
use crate::math::pose::Pose;
use crate::shape::any::Shape;
use crate::shape::mesh::Mesh;
use crate::shape::placed::Placed;

/// Points or rays per task.
const TASK_SIZE: usize = 256;

/// Answers each item, on all threads.
pub(crate) fn each<I: Sync, T: Send>(
    items: &[I],
    answer: impl Fn(&mut Context, &I) -> T + Send + Sync,
) -> Vec<T> {
    items.par_iter().with_min_len(TASK_SIZE).map_init(Context::default, answer).collect()
}

pub(crate) fn each_point<T: Send>(
    points: &[[f64; 3]],
    answer: impl Fn(&mut Context, &Vec3) -> T + Sync,
) -> Result<Vec<T>> {
    check_points(points)?;
    Ok(each(points, |context, &point| answer(context, &point.into())))
}

/// Points and rays are in the mesh's own coordinates, and a batch runs on all threads. A point
/// query fails if a coordinate is not from -1e30 to 1e30.
///
/// ```
/// use collision_lab_geometry::{Mesh, Ray};
///
/// let corners = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 4.0]];
/// let solid = Mesh::new(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])?;
/// assert_eq!(solid.signed_distances(&[[1.0, 1.0, 0.5], [1.0, 1.0, -2.0]])?, [-0.5, 2.0]);
/// let hits = solid.cast_rays(&[Ray::new([1.0, 1.0, -3.0], [0.0, 0.0, 1.0])?]);
/// assert_eq!(hits[0].map(|hit| (hit.triangle, hit.distance)), Some((0, 3.0)));
/// # Ok::<(), collision_lab_geometry::Error>(())
/// ```
impl Mesh {
    /// For each point, the closest point of the surface.
    pub fn closest_points(&self, points: &[[f64; 3]]) -> Result<Vec<SurfacePoint>> {
        check_points(points)?;
        Ok(point::closest_points(self, points).into_iter().map(Into::into).collect())
    }

    /// For each point, its distance from the surface. Inside the solid it is minus the distance from
    /// the solid's boundary, which leaves out buried walls.
    pub fn signed_distances(&self, points: &[[f64; 3]]) -> Result<Vec<f64>> {
        check_points(points).map(|()| point::signed_distances(self, points))
    }

    /// For each point, exactly whether it is in the solid or on its boundary. A mesh that
    /// encloses nothing contains none.
    pub fn contains(&self, points: &[[f64; 3]]) -> Result<Vec<bool>> {
        each_point(points, |context, point| contains_point(self, point, context))
    }

    /// For each ray, where it first hits the surface, from either side. No ray slips between two
    /// triangles that share an edge. One that lies in a triangle's plane does not hit that triangle.
    pub fn cast_rays(&self, rays: &[Ray]) -> Vec<Option<SurfacePoint>> {
        each(rays, |context, ray| {
            first_hit(self, &ray.origin, &ray.direction, ray.max_distance, context).map(Into::into)
        })
    }

    /// The pairs of its triangles that cross or touch, exactly and in order. It does not count a
    /// shared vertex or edge, a triangle that repeats another, or one with no area.
    pub fn self_intersections(&self) -> Vec<[u32; 2]> {
        self.self_intersections_up_to(usize::MAX)
    }

    #[doc(hidden)]
    pub fn self_intersections_up_to(&self, limit: usize) -> Vec<[u32; 2]> {
        let mut pairs = Vec::new();
        self_intersections(self, &mut Context::default(), &mut |pair| {
            pairs.push(pair);
            pairs.len() == limit
        });
        pairs.sort_unstable();
        pairs
    }
}

/// The same as for a [`Mesh`], for any shape. Inside a point cloud, distances are measured from the
/// ball of the nearest point.
impl Shape {
    /// For each point, the closest point of the surface.
    pub fn closest_points(&self, points: &[[f64; 3]]) -> Result<Vec<SurfacePoint>> {
        if let Some(mesh) = self.as_mesh() {
            return mesh.closest_points(points);
        }
        self.each_point(points, |shape, point, context| {
            let found = placed::closest_point(shape, point, f64::INFINITY, context);
            found.expect("a surface is within an infinite distance").into()
        })
    }

    /// For each point, its distance from the surface, which is negative inside.
    pub fn signed_distances(&self, points: &[[f64; 3]]) -> Result<Vec<f64>> {
        match self.as_mesh() {
            Some(mesh) => mesh.signed_distances(points),
            None => self.each_point(points, placed::signed_distance),
        }
    }

    /// For each point, whether it is in the solid or on its boundary.
    pub fn contains(&self, points: &[[f64; 3]]) -> Result<Vec<bool>> {
        self.each_point(points, placed::contains)
    }

    /// For each ray, where it first hits the surface, from either side.
    pub fn cast_rays(&self, rays: &[Ray]) -> Vec<Option<SurfacePoint>> {
        let shape = Placed::new(self, &Pose::default());
        match self.as_mesh() {
            Some(mesh) => mesh.cast_rays(rays),
            None => each(rays, |context, ray| {
                cast(&shape, ray, ray.max_distance, context).map(Into::into)
            }),
        }
    }

    fn each_point<T: Send>(
        &self,
        points: &[[f64; 3]],
        answer: impl Fn(&Placed, &Vec3, &mut Context) -> T + Sync,
    ) -> Result<Vec<T>> {
        let shape = Placed::new(self, &Pose::default());
        each_point(points, |context, point| answer(&shape, point, context))
    }
}
