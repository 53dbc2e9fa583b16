//! The six walls of the arena, each of which is a half-space.

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::math::pose::Pose;
use geometry::query::context::Context;
use geometry::query::support::vertices_past;
use geometry::shape::any::Shape;
use geometry::shape::collider::{Collider, SharedShape};

/// Where a pair names a body by its index, the walls have the six ids from this one on.
const FIRST_ID: u32 = u32::MAX - 6;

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

    pub(super) fn number(self) -> usize {
        2 * self.axis + usize::from(self.outwards > 0.0)
    }

    pub(super) fn id(self) -> u32 {
        FIRST_ID + self.number() as u32
    }

    pub(super) fn of_id(id: u32) -> Option<Self> {
        id.checked_sub(FIRST_ID).map(Self::numbered)
    }

    pub(super) fn reached_by(aabb: &Aabb, sides: &[f64; 3]) -> impl Iterator<Item = Self> {
        let reach = move |wall: &Self| {
            if wall.outwards > 0.0 { aabb.max[wall.axis] } else { -aabb.min[wall.axis] }
        };
        (0..6).map(Self::numbered).filter(move |wall| reach(wall) >= sides[wall.axis] / 2.0)
    }

    /// Each wall as a fixed body's collider, by number. An infinite arena has none.
    pub(super) fn colliders(sides: &[f64; 3]) -> Vec<Collider> {
        let collider = |wall: Self| {
            let shape =
                Shape::half_space((-wall.normal()).into()).expect("the normal is a unit vector");
            let [thickness, size] = [f64::INFINITY; 2];
            Collider {
                scale: 1.0,
                shape: SharedShape { thickness, size, ..SharedShape::of(shape) }.into(),
                slot: wall.id(),
                is_static: true,
                pose: Pose {
                    position: wall.normal() * (sides[wall.axis] / 2.0),
                    ..Pose::default()
                },
            }
        };
        (0..6).filter(|_| sides[0].is_finite()).map(Self::numbered).map(collider).collect()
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
