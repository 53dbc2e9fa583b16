//! A point or a ray against one mesh, in the mesh's own coordinates.

use super::triangle::triangles_intersect;
use super::tuned::clusters;
use super::{Scratch, closest};
use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::collision::mesh::ray::RayCull;
use crate::collision::mesh::{Mesh, Triangle};
use crate::collision::predicates::{AxisRay, area_2d};

/// A point on a face, and how far it is from what was asked about.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OnFace {
    pub face: u32,
    pub point: Vec3,
    pub distance: f64,
}

/// Of two at one distance the lower face wins, so that the order of the search does not matter.
pub(super) fn keep_nearer(best: &mut Option<OnFace>, limit: &mut f64, found: OnFace) {
    if found.distance < *limit
        || (found.distance == *limit && best.is_none_or(|best| found.face < best.face))
    {
        (*best, *limit) = (Some(found), found.distance);
    }
}

pub(crate) fn closest_points(mesh: &Mesh, points: &[[f64; 3]]) -> Vec<OnFace> {
    clusters::closest_points(mesh, points, |_, _, found, answers| answers.copy_from_slice(found))
}

/// Each point has a ball around it that the surface stays out of. Two points whose balls overlap
/// are on one side of it, so most need no ray of their own.
pub(crate) fn signed_distances(mesh: &Mesh, points: &[[f64; 3]]) -> Vec<f64> {
    clusters::closest_points(mesh, points, |scratch, points, found, answers: &mut [f64]| {
        for (at, (point, &OnFace { distance, .. })) in points.iter().zip(found).enumerate() {
            let overlaps = |other: &usize| {
                let radii = (distance + found[*other].distance) * (1.0 - 1e-9) - mesh.margin();
                radii > 0.0 && (point - points[*other]).norm_squared() < radii * radii
            };
            let is_inside = match (0..at).rev().find(overlaps) {
                Some(other) => answers[other] < 0.0,
                None => scratch.contains_point(mesh, point),
            };
            answers[at] = if is_inside { 0.0 - distance } else { distance };
        }
    })
}

impl Scratch {
    /// The closest point of the surface, if it is within `limit`.
    pub fn closest_point(&mut self, mesh: &Mesh, to: &Vec3, mut limit: f64) -> Option<OnFace> {
        let mut best = None;
        self.faces_near(mesh, to, limit, |face| {
            let point = closest::on_triangle(to, &mesh.triangle(face));
            keep_nearer(
                &mut best,
                &mut limit,
                OnFace { face, point, distance: (point - to).norm() },
            );
            limit
        });
        best
    }

    /// Whether a point is in the solid or exactly on its surface.
    pub fn contains_point(&mut self, mesh: &Mesh, point: &Vec3) -> bool {
        let (spot, ray) =
            (Aabb::around([(*point).into()]), AxisRay::away_from(&mesh.center, *point, 1));
        let cull = mesh
            .components
            .may_hold(&spot)
            .then(|| RayCull::new(mesh, point, &ray.direction(), 0.0));
        let Some(cull) = cull.flatten() else { return false };
        let (mut winding, mut is_on) = (0, false);
        self.faces_along(mesh, &cull, |face| {
            if mesh.topology.bounds_solid(face) {
                let triangle = mesh.triangle(face);
                winding += ray.crossing(&triangle);
                is_on |= Aabb::around(triangle.map(Into::into)).contains(&spot)
                    && triangles_intersect(&[*point; 3], &triangle);
            }
        });
        is_on || mesh.topology.is_inside(winding)
    }

    /// Where a ray with a unit direction first meets the surface, if that is within `limit`.
    pub fn first_hit(
        &mut self,
        mesh: &Mesh,
        origin: &Vec3,
        direction: &Vec3,
        mut limit: f64,
    ) -> Option<OnFace> {
        let cull = RayCull::new(mesh, origin, direction, 0.0)?;
        let mut best = None;
        self.faces_ahead(mesh, &cull, limit, |face| {
            if let Some((point, distance)) = hit(origin, direction, &mesh.triangle(face)) {
                keep_nearer(&mut best, &mut limit, OnFace { face, point, distance });
            }
            limit
        });
        best
    }
}

/// The watertight test of Woop et al. (2013). Each vertex is projected along the ray in the same
/// way for every triangle, and the signs of the areas are exact, so no ray passes between two.
fn hit(origin: &Vec3, direction: &Vec3, triangle: &Triangle) -> Option<(Vec3, f64)> {
    let k = direction.iamax();
    let (i, j, slowness) = ((k + 1) % 3, (k + 2) % 3, 1.0 / direction[k]);
    let times = Vec3::from(triangle.map(|corner| (corner[k] - origin[k]) * slowness));
    let [a, b, c] =
        [0, 1, 2].map(|n| [i, j].map(|m| triangle[n][m] - origin[m] - direction[m] * times[n]));
    let weights =
        Vec3::from([(b, c), (c, a), (a, b)].map(|(from, to)| area_2d(from, to, [0.0; 2])));
    if (weights.min() < 0.0) == (weights.max() > 0.0) {
        return None;
    }
    let weights = weights / weights.sum();
    let point = triangle[0]
        + (triangle[1] - triangle[0]) * weights.y
        + (triangle[2] - triangle[0]) * weights.z;
    let distance = weights.dot(&times);
    (distance >= 0.0).then_some((point, distance))
}
