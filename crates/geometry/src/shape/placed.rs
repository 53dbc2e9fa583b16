//! A shape in place: what every query takes.

use nalgebra::UnitQuaternion;

use super::any::{Core, Shape};
use super::mesh::Mesh;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::math::pose::Pose;

/// A core that is scaled, rotated and translated, and then grown by a radius.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub core: Core<'a>,
    /// In world units, with any padding.
    pub radius: f64,
    pub scale: f64,
    pub rotation: UnitQuaternion<f64>,
    pub position: Vec3,
}

/// A mesh that is scaled, then rotated, then translated.
#[derive(Clone, Copy)]
pub struct PlacedMesh<'a> {
    pub mesh: &'a Mesh,
    pub scale: f64,
    pub rotation: UnitQuaternion<f64>,
    pub position: Vec3,
}

impl<'a> From<PlacedMesh<'a>> for Placed<'a> {
    #[inline(always)]
    fn from(PlacedMesh { mesh, scale, rotation, position }: PlacedMesh<'a>) -> Self {
        Self { core: Core::Mesh(mesh), radius: 0.0, scale, rotation, position }
    }
}

impl PlacedMesh<'_> {
    /// A point of the mesh, in world coordinates.
    pub fn to_world(self, point: &Vec3) -> Vec3 {
        Placed::from(self).to_world(point)
    }
}

impl<'a> Placed<'a> {
    /// At scale 1.
    #[inline]
    pub fn new(shape: &'a Shape, &Pose { position, rotation }: &Pose) -> Self {
        Self { core: shape.core(), radius: shape.radius(), scale: 1.0, rotation, position }
    }

    /// The same, if it is a mesh with no padding.
    #[inline(always)]
    pub fn as_mesh(&self) -> Option<PlacedMesh<'a>> {
        let Self { core: Core::Mesh(mesh), radius: 0.0, scale, rotation, position } = *self else {
            return None;
        };
        (!mesh.is_points).then_some(PlacedMesh { mesh, scale, rotation, position })
    }

    /// A point of the shape, in world coordinates.
    #[inline]
    pub fn to_world(self, point: &Vec3) -> Vec3 {
        self.position + self.rotation * point * self.scale
    }

    /// A point of the world, in the shape's own coordinates.
    #[inline]
    pub fn to_local(self, point: &Vec3) -> Vec3 {
        self.rotation.inverse() * (point - self.position) / self.scale
    }

    /// The radius of its bounding sphere.
    #[inline]
    pub fn size(&self) -> f64 {
        self.scale * self.core.bounding_sphere().1 + self.radius
    }

    /// The centre and the radius of a sphere around it, with room for rounding.
    #[inline]
    pub fn bounding_sphere(self) -> (Vec3, f64) {
        let reach = self.scale * self.core.radius_about_origin() + self.radius;
        let rounding = 1e-12 * (self.position.amax() + reach);
        (self.to_world(&self.core.bounding_sphere().0), self.size() + rounding)
    }

    /// An AABB around it, slightly larger than the tightest.
    pub fn aabb(&self) -> Aabb {
        let Self { scale, position, radius, .. } = *self;
        let rotation = self.rotation.to_rotation_matrix();
        match self.core {
            Core::Mesh(mesh) => {
                let (mut aabb, growth) = (Aabb::EMPTY, radius * (1.0 + 1e-12));
                for k in 0..3 {
                    let [ahead, behind] =
                        mesh.support_bounds(&rotation.matrix().row(k).transpose());
                    aabb.min[k] = position[k] - scale * behind - growth;
                    aabb.max[k] = position[k] + scale * ahead + growth;
                }
                aabb
            }
            Core::Convex(primitive) => {
                let piece = primitive.piece(scale, &rotation, position);
                piece.aabb().inflated(radius + 1e-12 * (radius + piece.size()))
            }
        }
    }
}
