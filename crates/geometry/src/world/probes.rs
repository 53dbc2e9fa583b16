//! Points and rays against all of a world's objects, in batches.

use super::collision_world::CollisionWorld;
use super::filter::Filter;
use super::handle::Handle;
use crate::error::Result;
use crate::math::Vec3;
use crate::math::aabb::Aabb;

use crate::query::context::Context;
use crate::query::on_face::{OnFace, SurfacePoint};
use crate::query::point::placed::{closest_point, contains, signed_distance};
use crate::query::probe::{each, each_point};
use crate::query::ray::{Ray, cast};
use crate::shape::placed::Placed;

/// Points and rays are in world coordinates, and a batch runs on all threads. They meet the objects
/// that an object with their `filter` would. A question about points fails if a coordinate is not
/// from -1e30 to 1e30.
impl CollisionWorld {
    /// For each point, the closest point on any object's surface.
    pub fn closest_points(
        &self,
        points: &[[f64; 3]],
        filter: Filter,
    ) -> Result<Vec<Option<(Handle, SurfacePoint)>>> {
        each_point(points, |context, point| self.closest_point(context, point, filter))
    }

    /// For each point, the least of its signed distances from the objects: negative inside one, and
    /// infinite if there is none.
    pub fn signed_distances(&self, points: &[[f64; 3]], filter: Filter) -> Result<Vec<f64>> {
        each_point(points, |context, point| {
            let mut deepest = None;
            self.for_each_containing(context, point, filter, |context, _, placed| {
                let depth = -signed_distance(placed, point, context);
                deepest = Some(depth.max(deepest.unwrap_or(0.0)));
            });
            let outside = || {
                self.closest_point(context, point, filter).map_or(f64::INFINITY, |it| it.1.distance)
            };
            deepest.map_or_else(outside, |depth| 0.0 - depth)
        })
    }

    /// For each point, an object whose solid contains it. Of several, it is the least handle.
    pub fn containing(&self, points: &[[f64; 3]], filter: Filter) -> Result<Vec<Option<Handle>>> {
        each_point(points, |context, point| {
            let mut least = None;
            self.for_each_containing(context, point, filter, |_, slot, _| {
                least = Some(slot.min(least.unwrap_or(slot)))
            });
            least.map(|slot| self.handles.handle(slot))
        })
    }

    /// For each ray, the first object that it meets, and where. See
    /// [`Mesh::cast_rays`](crate::Mesh::cast_rays).
    pub fn cast_rays(&self, rays: &[Ray], filter: Filter) -> Vec<Option<(Handle, SurfacePoint)>> {
        each(rays, |context, ray| {
            let hit = |placed: &Placed, limit| cast(placed, ray, limit, context);
            self.nearest_by(filter, ray.max_distance, |aabb| entry(ray, aabb), hit)
        })
    }

    fn closest_point(
        &self,
        context: &mut Context,
        point: &Vec3,
        filter: Filter,
    ) -> Option<(Handle, SurfacePoint)> {
        let spot = Aabb::around([(*point).into()]);
        let closest = |placed: &Placed, limit| closest_point(placed, point, limit, context);
        self.nearest_by(filter, f64::INFINITY, |aabb| Some(aabb.distance_bound(&spot)), closest)
    }

    /// The least distance that `find` gives.
    fn nearest_by(
        &self,
        filter: Filter,
        limit: f64,
        bound: impl Fn(&Aabb) -> Option<f64>,
        mut find: impl FnMut(&Placed, f64) -> Option<OnFace>,
    ) -> Option<(Handle, SurfacePoint)> {
        let mut best: Option<(u32, OnFace)> = None;
        self.all().tree().nearest_first(filter, &bound, limit, &mut |index, limit| {
            let collider = &self.set.colliders[index];
            let placed = collider.placed();
            let is_met = filter.allows(self.filters.get(collider.slot));
            let found = is_met.then(|| find(&placed, limit)).flatten()?;
            let distance = found.distance;
            let is_better = distance < limit
                || (distance == limit && best.is_none_or(|best| collider.slot < best.0));
            is_better.then(|| {
                best = Some((collider.slot, found));
                distance
            })
        });
        best.map(|(slot, found)| (self.handles.handle(slot), found.into()))
    }

    /// Visits the slot and placement of each object that contains a point.
    fn for_each_containing(
        &self,
        context: &mut Context,
        point: &Vec3,
        filter: Filter,
        mut visit: impl FnMut(&mut Context, u32, &Placed),
    ) {
        let spot = Aabb::around([(*point).into()]);
        self.all().tree().any(filter, &|aabb| aabb.contains(&spot), &mut |index| {
            let collider = &self.set.colliders[index];
            let placed = collider.placed();
            if filter.allows(self.filters.get(collider.slot)) && contains(&placed, point, context) {
                visit(context, collider.slot, &placed);
            }
            false
        });
    }
}

/// A lower bound on how far a ray goes before it is in an AABB, if it ever is.
fn entry(ray: &Ray, aabb: &Aabb) -> Option<f64> {
    let (mut first, mut last) = (0.0, f64::INFINITY);
    for k in 0..3 {
        let (low, high) = (aabb.min[k] - ray.origin[k], aabb.max[k] - ray.origin[k]);
        if ray.direction[k] != 0.0 {
            let (a, b) = (low / ray.direction[k], high / ray.direction[k]);
            (first, last) = (a.min(b).max(first), a.max(b).min(last));
        } else if low > 0.0 || high < 0.0 {
            return None;
        }
    }
    Some(first * (1.0 - 1e-14)).filter(|&first| first <= last)
}
