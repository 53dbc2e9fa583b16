//! The threads that parallel iterators run on.
//!
//! rayon's global pool is never used: its threads would be missing in a forked process.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::global::Global;

/// Beyond this many large calls at once the cores are busy, and a further call gets one thread.
const MAX_WIDE_POOLS: usize = 4;

/// A pool is idle if its list holds the only reference to it.
struct Pools {
    /// Of each wide pool. 0 stands for rayon's default.
    threads: usize,
    wide: Vec<Arc<ThreadPool>>,
    single: Vec<Arc<ThreadPool>>,
}

static POOLS: Global<Pools> =
    Global(Mutex::new(Pools { threads: 0, wide: Vec::new(), single: Vec::new() }));
static ADOPTED_THREADS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static SMALL_CALLS: Cell<u64> = const { Cell::new(0) };
}

/// A pool of one thread, for one call alone.
pub fn acquire_single(py: Python) -> PyResult<Arc<ThreadPool>> {
    acquire(&mut POOLS.lock(py).single, 1)
}

/// A pool of all threads, for one call alone. In a shared one, a worker that waits for a task could
/// take up another call's endless job, and its own call would never end.
pub fn acquire_wide(py: Python) -> PyResult<Arc<ThreadPool>> {
    let Pools { threads, wide, single } = &mut *POOLS.lock(py);
    match wide.len() < MAX_WIDE_POOLS || wide.iter().any(is_idle) {
        true => acquire(wide, *threads),
        false => acquire(single, 1),
    }
}

fn acquire(pools: &mut Vec<Arc<ThreadPool>>, threads: usize) -> PyResult<Arc<ThreadPool>> {
    if let Some(pool) = pools.iter().find(|pool| is_idle(pool)) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = Arc::new(pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?);
    pools.push(pool.clone());
    Ok(pool)
}

fn is_idle(pool: &Arc<ThreadPool>) -> bool {
    Arc::strong_count(pool) == 1
}

#[pyfunction]
pub fn set_threads(py: Python, threads: usize) {
    let mut pools = POOLS.lock(py);
    pools.threads = threads;
    pools.wide.clear();
}

/// In a forked process, dropping a pool would signal threads that do not exist.
pub fn forget(py: Python) {
    let Pools { wide, single, .. } = &mut *POOLS.lock(py);
    wide.drain(..).chain(single.drain(..)).for_each(std::mem::forget);
}

/// Makes the calling thread a pool of one, so that parallel iterators run in place on it. rayon
/// never frees the 7.5 KB that this takes.
pub fn adopt() {
    if let Ok(pool) = ThreadPoolBuilder::new().num_threads(1).use_current_thread().build() {
        ADOPTED_THREADS.fetch_add(1, Ordering::Relaxed);
        std::mem::forget(pool);
    }
}

/// Counts a small call, and says whether it may run in place. Once n threads are adopted, another
/// must make n² calls first. So busy threads soon run in place, and any number of threads that make
/// k calls each leak only √k adoptions in all.
pub fn admit_small_call() -> bool {
    let is_in_pool = || rayon::current_thread_index().is_some();
    if !is_in_pool() {
        let calls = SMALL_CALLS.replace(SMALL_CALLS.get() + 1);
        if calls >= ADOPTED_THREADS.load(Ordering::Relaxed).pow(2) {
            adopt();
        }
    }
    is_in_pool()
}
