//! Shares the slabs among threads.

use rayon::prelude::*;

/// Fewer particles than this are not worth waking a thread for.
pub(super) const MIN_PARALLEL_PARTICLES: usize = 3000;

/// Does each task, on all threads if there are enough particles, and keeps their order.
pub(super) fn each<W: Send, T: Send>(
    particles: usize,
    work: Vec<W>,
    run: impl Fn(W) -> T + Sync + Send,
) -> Vec<T> {
    if particles < MIN_PARALLEL_PARTICLES || rayon::current_num_threads() == 1 {
        return work.into_iter().map(run).collect();
    }
    work.into_par_iter().with_max_len(1).map(run).collect()
}

/// The first parts of a slice, of these sizes.
pub(super) fn split<T>(mut all: &mut [T], sizes: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    sizes.map(|size| all.split_off_mut(..size).expect("the sizes fit the slice")).collect()
}
