//! Shapes, and shapes in place.

pub mod any;
pub mod collider;
pub mod convex;
pub mod mesh;
pub mod placed;
