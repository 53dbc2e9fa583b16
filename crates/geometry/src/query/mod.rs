//! One module per query. Each is a function of shapes in place and a [`Context`](context::Context).
//!
//! A module's first function takes two [`Placed`](crate::shape::placed::Placed) shapes and answers
//! in world coordinates. The functions below it are for two meshes, in the first one's coordinates.

pub mod bodies;
pub mod contact_point;
pub mod contains;
pub mod context;
pub mod convex;
pub mod curve_normals;
pub mod curves;
pub mod distance;
pub mod hull;
pub mod impact;
mod inset_pair;
pub mod intersect;
pub mod manifold;
pub mod offset;
pub mod on_face;
pub mod pair;
pub mod pairwise;
pub mod penetration;
pub(crate) mod point;
pub mod pool;
mod primitive_pair;
pub(crate) mod probe;
pub mod ray;
pub mod self_intersection;
mod shape_pair;
pub mod support;
pub mod thickness;
pub mod volume;
