//! Where a ray first hits a shape.

use super::context::Context;
use super::on_face::{OnFace, keep_nearer};
use crate::bvh::ray::RayCull;
use crate::error::{Error, Result};
use crate::math::Vec3;
use crate::math::pose::check_range;
use crate::shape::mesh::Mesh;
use crate::triangle::ray::ray_hit;

/// A half-line, or its first part up to a maximum distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub(crate) origin: Vec3,
    /// Of length 1.
    pub(crate) direction: Vec3,
    pub(crate) max_distance: f64,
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

/// Where a ray with a unit direction first hits the surface, if that is within `limit`.
pub(crate) fn first_hit(
    mesh: &Mesh,
    origin: &Vec3,
    direction: &Vec3,
    mut limit: f64,
    context: &mut Context,
) -> Option<OnFace> {
    let cull = RayCull::new(mesh, origin, direction, 0.0)?;
    let mut best = None;
    context.traverser.faces_ahead(mesh, &cull, limit, |face| {
        if let Some((point, distance)) = ray_hit(origin, direction, &mesh.triangle(face)) {
            keep_nearer(&mut best, &mut limit, OnFace { face, point, distance });
        }
        limit
    });
    best
}
