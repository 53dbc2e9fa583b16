//! The textbook narrow phases: one binary BVH, with a choice of bounding volume. They are plain on
//! purpose. All three split a mesh in the same way, so only the volume differs between them.

mod aabb;
mod bvh;
mod obb;
mod sphere;

pub(super) type SphereTree = bvh::Bvh<sphere::Sphere>;
pub(super) type AabbTree = bvh::Bvh<aabb::LocalAabb>;
pub(super) type ObbTree = bvh::Bvh<obb::Obb>;
