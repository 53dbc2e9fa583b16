//! The six walls of the arena, each of which is a half-space.

use geometry::math::Vec3;
use geometry::query::context::Context;
use geometry::query::support::vertices_past;
use geometry::shape::collider::Collider;

#[derive(Clone, Copy)]
pub(crate) struct Wall {
    pub axis: usize,
    /// 1 or -1.
    pub outwards: f64,
}

impl Wall {
    /// They are numbered from 0 to 5: -x, +x, -y, +y, -z and +z.
    pub(super) fn numbered(number: u32) -> Self {
        Self { axis: number as usize / 2, outwards: [-1.0, 1.0][number as usize % 2] }
    }

    /// Out of the arena.
    pub(super) fn normal(self) -> Vec3 {
        Vec3::ith(self.axis, self.outwards)
    }
}

/// The nearer of the two walls across `axis`, if the body's mesh reaches it, and by how much. A moving
/// body is never wide enough to reach both.
#[inline(always)]
pub(super) fn contact(
    collider: &Collider,
    sides: &[f64; 3],
    axis: usize,
    context: &mut Context,
) -> Option<(Wall, f64)> {
    let along = collider.pose.position[axis];
    let offset = sides[axis] / 2.0 - along.abs();
    if collider.bounding_radius() < offset || collider.is_static {
        return None;
    }
    let wall = Wall { axis, outwards: along.signum() };
    Some((wall, penetration(collider, wall.normal(), offset, context)?))
}

/// Into the half-space that begins `offset` along `normal` from the collider's position.
#[inline(never)]
fn penetration(
    collider: &Collider,
    normal: Vec3,
    offset: f64,
    context: &mut Context,
) -> Option<f64> {
    let (mesh, pivot) = (collider.shape.mesh(), &collider.shape.pivot);
    let rotation = collider.pose.rotation;
    let direction = rotation.inverse() * normal;
    let limit = offset / collider.scale + pivot.dot(&direction);
    let past = vertices_past(mesh, &direction, limit, context).iter();
    let arms =
        past.map(|&vertex| rotation * (mesh.vertices[vertex as usize] - pivot) * collider.scale);
    arms.map(|arm| (arm.dot(&normal) - offset).max(0.0)).reduce(f64::max)
}
