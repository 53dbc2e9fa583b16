//! The solid that a mesh means: the points about which its shells have a winding number other than 0.
//!
//! [`resolve`] makes the shells, which are closed and consistently wound. That is all that a test for
//! containment needs:
//!
//! 1. `orientation` winds the triangles consistently wherever they are not.
//! 2. `gaps` fills every crack and hole, and `holes` drops the shells that needed a large filling.
//! 3. `cavities` turns over the shells that face inwards without being cavities.
//!
//! [`boundary`] then cuts the shells where they cross (`cells`), and keeps what has the solid on one side
//! only. Volumes and distances from the inside need that.
//!
//! Both run inside a `OnceLock`, so they must not use rayon: a worker that waits for a task could
//! steal one that asks for the same lock.

mod as_given;
mod boundary;
mod cavities;
mod cells;
mod gaps;
mod holes;
mod orientation;
mod polygons;
mod resolve;
mod shells;

pub(super) use boundary::{Boundary, boundary};
pub(super) use resolve::{Solid, resolve};
