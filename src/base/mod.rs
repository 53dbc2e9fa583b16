//! What every other layer shares: vector types, SIMD, the GPU device, errors and text.

pub(crate) mod aabb;
pub(crate) mod cell_sort;
pub(crate) mod disjoint;
pub(crate) mod error;
pub(crate) mod gpu;
pub(crate) mod half_spaces;
pub(crate) mod named;
pub(crate) mod simd;
pub(crate) mod text;

pub(crate) type Vec3 = nalgebra::Vector3<f64>;
