//! Bounding volume hierarchies: how they are built, and their traversals.
//!
//! A mesh's tree has eight-wide nodes of oriented bounding boxes (OBBs) in f32. Traversals only cull.
//! Each has a margin for its own rounding error, so there are no false negatives, and the visitor's
//! f64 test decides.

pub mod aabb_tree;
pub(crate) mod axis_extents;
pub(crate) mod best_first;
pub(crate) mod buffers;
mod build;
mod collapse;
pub mod counts;
pub(crate) mod descent;
pub mod front;
pub(crate) mod lens;
mod obb;
mod one_tree;
pub mod pair;
mod partition;
mod points;
pub(crate) mod prism;
pub(crate) mod ray;
pub mod recording;
mod refine;
pub(crate) mod regions;
mod separating_plane;
pub(crate) mod size_mismatch;
pub(crate) mod slot;
pub(crate) mod support;
pub mod surface;
pub mod swept_box;
pub(crate) mod transform;
pub mod tree;
pub(crate) mod two_trees;
mod vertex_lanes;
