//! Vectors, AABBs, poses and motions, SIMD, exact predicates, and small general algorithms.

pub mod aabb;
pub mod cell_sort;
pub mod disjoint_sets;
pub mod half_spaces;
pub(crate) mod limits;
pub mod motion;
pub mod pose;
pub mod predicates;
pub mod quaternion_lanes;
pub mod simd;

use rayon::prelude::*;

pub type Vec3 = nalgebra::Vector3<f64>;
pub type Triangle = [Vec3; 3];
/// The indices of two things, such as AABBs or objects.
pub type Pair = [u32; 2];

/// For a few nanoseconds of work on each item. A short slice stays on the calling thread.
pub(crate) fn in_tasks<T: Sync>(items: &[T]) -> impl IndexedParallelIterator<Item = &T> {
    items.par_iter().with_min_len(1 << 14)
}
