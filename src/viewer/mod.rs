//! Watching a simulation. Only `graphics` needs kiss3d; the rest is tested with no display.

#[cfg_attr(
    not(feature = "viewer"),
    allow(dead_code, reason = "built and tested without its only user")
)]
pub(crate) mod control;
#[cfg_attr(
    not(feature = "viewer"),
    allow(dead_code, reason = "built and tested without its only user")
)]
pub(crate) mod debug_draw;
pub(crate) mod gltf;
#[cfg(feature = "viewer")]
pub(crate) mod graphics;
