//! Fast, exact 3D collision detection on triangle meshes, primitives and point clouds.
//!
//! [`Query`] answers questions about two shapes, [`CollisionWorld`] about many, and [`PairFinder`]
//! runs a broad phase on any AABBs. The default feature `files` adds the readers of mesh files.
//!
//! Everything shown here stays compatible in later releases. The hidden items are for the
//! `collision-lab` crate of the same version, and any release may change them.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[doc(hidden)]
pub mod broad_phase;
#[doc(hidden)]
pub mod bvh;
#[doc(hidden)]
pub mod error;
#[cfg(feature = "files")]
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod math;
#[doc(hidden)]
pub mod named;
#[doc(hidden)]
pub mod query;
#[doc(hidden)]
pub mod shape;
#[cfg(test)]
mod testing;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod triangle;
#[doc(hidden)]
pub mod world;

#[doc(inline)]
pub use {
    broad_phase::{BroadPhase, BroadPhaseKind, PairFinder, Pairs},
    error::{Error, ErrorKind},
    math::{aabb::Aabb, motion::Motion, pose::Pose},
    query::impact::options::{Continuous, Impact},
    query::manifold::contacts::Contact,
    query::pairwise::{Closest, Query},
    query::{intersect::Relation, on_face::SurfacePoint, penetration::Penetration, ray::Ray},
    shape::any::Shape,
    shape::mesh::{Mesh, mass::MassProperties},
    world::{Against, Batch, CollisionWorld, Filter, Handle, Object, Proximity},
};
