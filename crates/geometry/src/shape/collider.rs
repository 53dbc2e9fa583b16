//! An object's geometry and where it is: what the broad and narrow phases work on.

use std::sync::Arc;

use super::any::{Core, Primitive, Shape};
use super::convex::table::Convex;
use super::mesh::Mesh;
use super::placed::{Placed, PlacedMesh};
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::math::motion::Motion;
use crate::math::pose::Pose;

/// The contact margin, as a fraction of the size.
const CONTACT_MARGIN: f64 = 0.02;

/// A shape that colliders share, with its pivot and bounding sphere.
pub struct SharedShape {
    pub source: Shape,
    /// In world units, whatever the scale.
    pub padding: f64,
    /// The point, in the shape's own coordinates, that a collider's position refers to.
    pub pivot: Vec3,
    /// The radius of the bounding sphere about the pivot, without the padding.
    pub bounding_radius: f64,
    /// A jagged sphere, whose AABB is the cube around its bounding sphere.
    pub is_sphere: bool,
    /// 1 if the triangles face outwards, -1 if inwards, and 0 for a shell, which has no outside.
    pub facing: f64,
    /// For a simulation, three times the volume per area, which is a ball's radius. It is 0 for a shell.
    pub thickness: f64,
    /// For a simulation, the length that its tolerances are fractions of: its thickness, or for a shell
    /// a quarter of the root of its area.
    pub size: f64,
    /// What stands for a shape that is no mesh, where it is drawn or its triangles are wanted.
    pub stand_in: Option<Arc<Mesh>>,
}

/// The rotation is last, so that all that a bounding-sphere test reads is adjacent in memory.
#[derive(Clone)]
#[repr(C)]
pub struct Collider {
    pub scale: f64,
    pub shape: Arc<SharedShape>,
    /// Its entry in its world's table of handles.
    pub slot: u32,
    pub is_static: bool,
    /// The pose of the shape's pivot.
    pub pose: Pose,
}

impl SharedShape {
    /// With the shape's own origin as the pivot, and no padding.
    pub fn of(shape: impl Into<Shape>) -> Self {
        let source: Shape = shape.into();
        // The margin keeps rounding in the sphere test from losing a touch at the farthest point.
        let bounding_radius =
            (source.core().radius_about_origin() + source.radius()) * (1.0 + 1e-12);
        let pivot = Vec3::zeros();
        Self {
            source,
            padding: 0.0,
            pivot,
            bounding_radius,
            is_sphere: false,
            facing: 0.0,
            thickness: 0.0,
            size: 0.0,
            stand_in: None,
        }
    }

    /// For a caller that made it of a mesh, or gave it a stand-in.
    #[inline]
    pub fn mesh(&self) -> &Arc<Mesh> {
        self.source.as_mesh().or(self.stand_in.as_ref()).expect("the shape has a mesh")
    }
}

impl Collider {
    #[inline]
    pub fn bounding_radius(&self) -> f64 {
        self.scale * self.shape.bounding_radius + self.shape.padding
    }

    #[inline]
    pub fn thickness(&self) -> f64 {
        self.scale * self.shape.thickness
    }

    #[inline]
    pub fn size(&self) -> f64 {
        self.scale * self.shape.size
    }

    /// Features this near each other are in contact, whatever the motion.
    #[inline]
    pub fn contact_margin(&self) -> f64 {
        CONTACT_MARGIN * self.size()
    }

    /// The part of an angular velocity that changes the space it fills: none for a sphere, and none
    /// about the axis of a cylinder.
    #[inline]
    pub fn visible_spin(&self, spin: &Vec3) -> Vec3 {
        match self.shape.source.core() {
            Core::Convex(Primitive { core: Convex::Point(_), .. }) => Vec3::zeros(),
            Core::Convex(primitive) if primitive.core.is_axisymmetric() => {
                let axis = self.pose.rotation * primitive.own_piece().axis();
                spin - axis * axis.dot(spin)
            }
            _ => *spin,
        }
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
        let SharedShape { source, pivot, padding, .. } = &*self.shape;
        let origin = match *pivot == Vec3::zeros() {
            true => position,
            false => position - rotation * pivot * self.scale,
        };
        let radius = source.radius() * self.scale + padding;
        Placed { core: source.core(), radius, scale: self.scale, rotation, position: origin }
    }

    /// See [`SharedShape::mesh`].
    #[inline]
    pub fn placed_mesh(&self) -> PlacedMesh<'_> {
        self.placed_mesh_at(&self.pose)
    }

    #[inline]
    pub fn placed_mesh_at(&self, pose: &Pose) -> PlacedMesh<'_> {
        let Placed { scale, rotation, position, .. } = self.placed_at(pose);
        PlacedMesh { mesh: self.shape.mesh(), scale, rotation, position }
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

    fn tight_aabb(&self, pose: &Pose) -> Aabb {
        self.placed_at(pose).aabb()
    }

    /// An AABB around the collider throughout a motion of its pivot.
    pub fn swept_aabb(&self, motion: &Motion) -> Aabb {
        let start = motion.of_pivot().start.position;
        let radius = self.bounding_radius() + motion.pivot.norm();
        let ends = [start, start + motion.translation];
        let [first, last] = ends.map(|center| Aabb::cube(center.into(), radius));
        let of_sphere = first.union(&last);
        if self.shape.is_sphere && motion.pivot == Vec3::zeros() {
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

/// Reads what the bounding-sphere test needs of some colliders. The loop is so short that the processor waits
/// for many of them at once.
#[inline(always)]
pub fn prefetch<'a>(colliders: impl Iterator<Item = &'a Collider>) {
    let bits = |it: &Collider| it.scale.to_bits() ^ it.pose.position.z.to_bits();
    std::hint::black_box(colliders.fold(0, |all, it| all ^ bits(it)));
}
