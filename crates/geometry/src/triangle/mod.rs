//! Tests on single triangles. Each f64 test that decides an answer has an f32 filter beside it, which
//! culls eight pairs at once and has no false negatives.

pub mod crossing;
pub mod distance;
pub(crate) mod distance_filter;
pub mod frame;
pub mod intersection;
pub(crate) mod intersection_filter;
pub(crate) mod piercing;
pub(crate) mod projection;
pub(crate) mod ray;
pub(crate) mod sweep;
pub(crate) mod sweep_filter;
