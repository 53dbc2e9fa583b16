//! An object's geometry and where it is: what the broad and narrow phases work on.

use std::sync::Arc;

use nalgebra::UnitQuaternion;

use super::mesh::Mesh;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::math::motion::Motion;
use crate::math::pose::Pose;

/// A mesh that is scaled, then rotated, then translated.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub mesh: &'a Mesh,
    pub scale: f64,
    pub rotation: UnitQuaternion<f64>,
    pub position: Vec3,
}

/// A mesh that colliders share, with its pivot and bounding sphere.
pub struct Shape {
    pub mesh: Arc<Mesh>,
    /// The point, in the mesh's own coordinates, that a collider's position refers to.
    pub pivot: Vec3,
    /// The radius of the bounding sphere about the pivot.
    pub bounding_radius: f64,
    /// A jagged sphere, whose AABB is the cube around its bounding sphere.
    pub is_sphere: bool,
    /// 1 if the triangles face outwards, -1 if inwards, and 0 for a shell, which has no outside.
    pub facing: f64,
}

/// The rotation is last, so that all that a bounding-sphere test reads is adjacent in memory.
#[derive(Clone)]
#[repr(C)]
pub struct Collider {
    pub scale: f64,
    pub shape: Arc<Shape>,
    /// Its entry in its world's table of handles.
    pub slot: u32,
    pub is_static: bool,
    /// The pose of the shape's pivot.
    pub pose: Pose,
}

impl Placed<'_> {
    /// The centre and the radius of a sphere around it, with room for rounding.
    #[inline]
    pub fn bounding_sphere(self) -> (Vec3, f64) {
        let rounding = 1e-12 * (self.position.amax() + self.scale * self.mesh.radius_about_origin);
        (self.to_world(&self.mesh.center), self.scale * self.mesh.radius + rounding)
    }

    /// A point of the mesh, in world coordinates.
    pub fn to_world(self, point: &Vec3) -> Vec3 {
        self.position + self.rotation * point * self.scale
    }

    /// A point of the world, in the mesh's own coordinates.
    pub fn to_local(self, point: &Vec3) -> Vec3 {
        self.rotation.inverse() * (point - self.position) / self.scale
    }
}

impl Shape {
    /// With the mesh's own origin as the pivot.
    pub fn of(mesh: Arc<Mesh>) -> Self {
        // The margin keeps rounding in the sphere test from losing a touch at the farthest vertex.
        let bounding_radius = mesh.radius_about_origin * (1.0 + 1e-12);
        Self { mesh, pivot: Vec3::zeros(), bounding_radius, is_sphere: false, facing: 0.0 }
    }
}

impl Collider {
    #[inline]
    pub fn bounding_radius(&self) -> f64 {
        self.scale * self.shape.bounding_radius
    }

    #[inline]
    pub fn spheres_overlap(&self, other: &Self) -> bool {
        (self.pose.position - other.pose.position).norm_squared()
            <= (self.bounding_radius() + other.bounding_radius()).powi(2)
    }

    #[inline]
    pub fn placed(&self) -> Placed<'_> {
        self.placed_at(&self.pose)
    }

    #[inline]
    pub fn placed_at(&self, &Pose { position, rotation }: &Pose) -> Placed<'_> {
        let Shape { mesh, pivot, .. } = &*self.shape;
        let origin = match *pivot == Vec3::zeros() {
            true => position,
            false => position - rotation * pivot * self.scale,
        };
        Placed { mesh, scale: self.scale, rotation, position: origin }
    }

    #[inline]
    pub fn aabb(&self) -> Aabb {
        let mut aabb = Aabb::default();
        self.write_aabb(&mut aabb);
        aabb
    }

    /// In a loop this is faster than `aabb`, whose result is copied through the stack.
    #[inline]
    pub fn write_aabb(&self, aabb: &mut Aabb) {
        match self.shape.is_sphere {
            true => *aabb = Aabb::cube(self.pose.position.into(), self.bounding_radius()),
            false => *aabb = self.tight_aabb(&self.pose),
        }
    }

    pub(super) fn tight_aabb(&self, pose: &Pose) -> Aabb {
        let Placed { mesh, scale, rotation, position } = self.placed_at(pose);
        let rows = rotation.to_rotation_matrix().into_inner();
        let face = |k: usize, sign: f64| {
            position[k] + sign * scale * mesh.support_bound(&(rows.row(k).transpose() * sign))
        };
        Aabb::new([0, 1, 2].map(|k| face(k, -1.0)), [0, 1, 2].map(|k| face(k, 1.0)))
    }
}

impl Collider {
    /// An AABB around the collider throughout a motion of its pivot.
    pub fn swept_aabb(&self, motion: &Motion) -> Aabb {
        let start = motion.start.position;
        let radius = self.bounding_radius();
        let ends = [start, start + motion.translation];
        let [first, last] = ends.map(|center| Aabb::cube(center.into(), radius));
        let of_sphere = first.union(&last);
        if self.shape.is_sphere {
            return of_sphere;
        }
        // A path deviates from its chord by at most an eighth of its greatest acceleration.
        let deviation = radius * motion.rotation.norm_squared() / 8.0;
        let of_ends = self.tight_aabb(&motion.start).union(&self.tight_aabb(&motion.at(1.0)));
        let Aabb { min, max, .. } = of_ends.inflated(deviation);
        let min = Vec3::from(min).sup(&of_sphere.min.into());
        Aabb::new(min.into(), Vec3::from(max).inf(&of_sphere.max.into()).into())
    }
}
