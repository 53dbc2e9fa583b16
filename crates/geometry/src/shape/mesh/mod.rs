//! Triangle meshes, and the data precomputed for each to make queries fast.

pub(crate) mod adjacency;
pub(crate) mod components;
pub(crate) mod convexity;
pub mod edges;
pub(crate) mod face_features;
pub(crate) mod feature_lanes;
pub(crate) mod features;
pub(crate) mod insets;
pub mod jagged;
pub mod mass;
pub mod primitives;
pub mod sag;
pub(crate) mod self_intersection;
mod solid;
pub mod soup;
pub mod topology;
mod triangle_mesh;
pub(crate) mod weld;

pub use triangle_mesh::Mesh;
