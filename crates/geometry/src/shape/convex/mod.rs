//! The convex cores of the exact shapes. A shape is its core, grown by a radius.
//!
//! To add one, implement `ConvexCore` in a file of its own, and list it in `table.rs`. Every query
//! then works on it.

pub mod contract;
pub mod cuboid;
pub mod cylinder;
pub mod feature;
pub mod half_space;
pub mod piece;
pub mod point;
pub mod segment;
pub mod table;
pub mod triangle;
