//! Runs work with the GIL released, and listens for Ctrl-C while it does.
//!
//! rayon's global pool is never used: its threads would be missing in a forked process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::Raise;
use crate::warnings::issue_pending;

const SIGNAL_POLL: Duration = Duration::from_millis(50);
/// Points or rays between two looks at the stop flag.
const PROBES_PER_CHUNK: usize = 1 << 15;
/// Up to this many points, rays or AABBs are not worth handing to other threads.
pub const FEW_ITEMS: usize = 512;
/// The same for poses or configurations.
pub const FEW_POSES: usize = 8;

struct Shared {
    /// 0 stands for rayon's default.
    threads: usize,
    /// With the process that its threads are in.
    pool: Option<(u32, Arc<ThreadPool>)>,
}

/// Locked only with the GIL held, and so never at a fork.
static SHARED: Mutex<Shared> = Mutex::new(Shared { threads: 0, pool: None });

thread_local! {
    /// A pool of the calling thread alone, so that parallel iterators run in place.
    static OWN: Option<ThreadPool> =
        ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().ok();
}

fn shared<T>(_: Python, with: impl FnOnce(&mut Shared) -> T) -> T {
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    // Dropping a pool from before a fork would signal threads that do not exist.
    std::mem::forget(shared.pool.take_if(|pool| pool.0 != std::process::id()));
    with(&mut shared)
}

#[pyfunction]
pub fn set_threads(py: Python, threads: usize) {
    shared(py, |shared| *shared = Shared { threads, pool: None });
}

fn pool(py: Python) -> PyResult<Arc<ThreadPool>> {
    shared(py, |shared| {
        if let Some((_, pool)) = &shared.pool {
            return Ok(pool.clone());
        }
        let pool = ThreadPoolBuilder::new().num_threads(shared.threads).build();
        let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
        Ok(shared.pool.insert((std::process::id(), pool.into())).1.clone())
    })
}

/// On the calling thread alone.
pub fn here<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| OWN.with(|_| work()))
}

/// On all threads, unless the work `is_small`. Its argument is set when a signal raises an exception.
pub fn run<T: Send>(
    py: Python,
    is_small: bool,
    work: impl FnOnce(&AtomicBool) -> PyResult<T> + Send,
) -> PyResult<T> {
    let result = run_detached(py, is_small, work)?;
    issue_pending(py).map(|()| result)
}

fn run_detached<T: Send>(
    py: Python,
    is_small: bool,
    work: impl FnOnce(&AtomicBool) -> PyResult<T> + Send,
) -> PyResult<T> {
    let stop = &AtomicBool::new(false);
    if is_small {
        return here(py, || work(stop));
    }
    let pool = pool(py)?;
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(stop))));
            loop {
                match receiver.recv_timeout(SIGNAL_POLL) {
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| stop.store(true, Ordering::Relaxed))?,
                    done => {
                        return done.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
                    }
                }
            }
        })
    })
}

pub fn go_on(stop: &AtomicBool) -> PyResult<()> {
    if stop.load(Ordering::Relaxed) { Err(PyKeyboardInterrupt::new_err(())) } else { Ok(()) }
}

/// One answer per point or ray, from a function that is itself parallel.
pub fn in_chunks<I, T>(
    items: &[I],
    stop: &AtomicBool,
    answer: impl Fn(&[I]) -> Result<Vec<T>, collision_lab::Error>,
) -> PyResult<Vec<T>> {
    let mut answers = Vec::with_capacity(items.len());
    for chunk in items.chunks(PROBES_PER_CHUNK) {
        go_on(stop)?;
        answers.append(&mut answer(chunk).raise()?);
    }
    Ok(answers)
}
