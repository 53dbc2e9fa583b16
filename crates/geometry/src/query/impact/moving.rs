//! A shape with its motion.

use crate::math::Vec3;
use crate::math::motion::Motion;
use crate::shape::any::Core;
use crate::shape::collider::Collider;
use crate::shape::mesh::Mesh;
use crate::shape::placed::Placed;

/// A shape, and the motion of its pivot.
#[derive(Clone, Copy)]
pub struct MovingShape<'a> {
    pub core: Core<'a>,
    /// The radius that the core is grown by, in world units.
    pub growth: f64,
    pub scale: f64,
    /// In the shape's own coordinates, as is the radius of a sphere about it that holds the core.
    pub pivot: Vec3,
    pub radius: f64,
    pub motion: Motion,
}

/// The same for a mesh's triangles.
#[derive(Clone, Copy)]
pub(crate) struct MovingMesh<'a> {
    pub mesh: &'a Mesh,
    pub scale: f64,
    pub pivot: Vec3,
    pub radius: f64,
    pub motion: Motion,
}

impl<'a> MovingShape<'a> {
    pub fn of(collider: &'a Collider, motion: Motion) -> Self {
        Self::new(&collider.placed(), collider.shape.pivot, collider.shape.bounding_radius, motion)
    }

    /// The motion takes the place of its pose.
    pub fn about_origin(shape: &Placed<'a>, motion: Motion) -> Self {
        Self::new(shape, Vec3::zeros(), shape.core.radius_about_origin(), motion)
    }

    /// `motion` is that of a frame at `origin`, about which the core has this radius.
    #[inline]
    fn new(shape: &Placed<'a>, origin: Vec3, radius: f64, motion: Motion) -> Self {
        let Placed { core, radius: growth, scale, .. } = *shape;
        let mut moving = Self { core, growth, scale, pivot: origin, radius, motion };
        if motion.pivot != Vec3::zeros() {
            moving.pivot += motion.pivot / scale;
            let (center, own_radius) = core.bounding_sphere();
            moving.radius = (center - moving.pivot).norm() + own_radius;
            moving.motion = motion.of_pivot();
        }
        moving
    }

    pub fn at(&self, time: f64) -> Placed<'a> {
        let pose = self.motion.at(time);
        let position = pose.position - pose.rotation * self.pivot * self.scale;
        Placed {
            core: self.core,
            radius: self.growth,
            scale: self.scale,
            rotation: pose.rotation,
            position,
        }
    }

    /// The radius of its bounding sphere.
    pub(super) fn size(&self) -> f64 {
        self.core.bounding_sphere().1 * self.scale + self.growth
    }

    #[inline]
    pub(super) fn as_mesh(&self) -> Option<MovingMesh<'a>> {
        let Self { core: Core::Mesh(mesh), scale, pivot, radius, motion, .. } = *self else {
            return None;
        };
        Some(MovingMesh { mesh, scale, pivot, radius, motion })
    }
}

impl<'a> MovingMesh<'a> {
    /// At scale 1, with its origin as the pivot.
    pub fn of(mesh: &'a Mesh, motion: Motion) -> Self {
        Self { mesh, scale: 1.0, pivot: Vec3::zeros(), radius: mesh.radius_about_origin, motion }
    }
}
