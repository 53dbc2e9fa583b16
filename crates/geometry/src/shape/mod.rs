//! Shapes, and shapes in place.

pub mod collider;
pub mod mesh;
