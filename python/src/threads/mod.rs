//! Runs work with the GIL released, and listens for Ctrl-C while it does.
//!
//! A call first waits for its [`Turn`], on its own thread. It then works there, or on a pool that no
//! other call is using. So no worker ever waits for another call, or takes up another call's work.

mod alarm;
mod global;
mod pools;
mod turn;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::errors::Raise;
use crate::warnings::issue_pending;

pub use pools::set_threads;
pub use turn::{Access, SIGNAL_POLL, Shared, Turn};

/// Points or rays between two looks at the stop flag.
const PROBES_PER_CHUNK: usize = 1 << 15;
/// Up to this many points, rays or AABBs are not worth handing to other threads.
pub const FEW_ITEMS: usize = 512;
/// The same for poses or configurations.
pub const FEW_POSES: usize = 8;

/// Makes a fork wait for the calls in progress, so that the child inherits no held lock and no
/// half-built cache.
pub fn register_at_fork(py: Python) -> PyResult<()> {
    #[pyfunction]
    fn after_in_child(py: Python) {
        turn::forget_other_threads(py);
        pools::forget(py);
        alarm::forget(py);
        turn::end_fork(py);
    }
    // Windows has no fork.
    let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? else { return Ok(()) };
    let hooks = [
        ("before", wrap_pyfunction!(turn::begin_fork, py)?),
        ("after_in_parent", wrap_pyfunction!(turn::end_fork, py)?),
        ("after_in_child", wrap_pyfunction!(after_in_child, py)?),
    ];
    register.call((), Some(&hooks.into_py_dict(py)?)).map(drop)
}

impl Turn<'_> {
    /// On one thread.
    pub fn here<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        if !pools::admit_small_call() {
            match pools::acquire_single(self.py) {
                Ok(pool) => return self.py.detach(|| pool.install(work)),
                Err(_) => pools::adopt(),
            }
        }
        self.py.detach(work)
    }

    /// On all threads, unless the work `is_small`. Its argument is set when a signal raises an
    /// exception.
    pub fn run<T: Send>(
        &self,
        is_small: bool,
        work: impl FnOnce(&AtomicBool) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        match is_small {
            true => self.here(|| work(&AtomicBool::new(false))),
            false => self.on_pool(|stop| work(stop)),
        }
    }

    /// Like `run`, for work whose size is only a guess. If it outlasts the alarm, it is stopped and
    /// begun again on all threads, which leaves the calling thread free to listen for signals.
    pub fn run_repeatable<T: Send>(
        &self,
        seems_small: bool,
        work: impl Fn(&Arc<AtomicBool>) -> PyResult<T> + Sync,
    ) -> PyResult<T> {
        if seems_small {
            let alarm = alarm::set(self.py)?;
            let result = self.here(|| work(&alarm));
            if result.is_ok() || !alarm.load(Ordering::Relaxed) {
                return result;
            }
        }
        self.on_pool(&work)
    }

    fn on_pool<T: Send>(
        &self,
        work: impl FnOnce(&Arc<AtomicBool>) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        let pool = pools::acquire_wide(self.py)?;
        let stop = &Arc::new(AtomicBool::new(false));
        self.py.detach(|| {
            let (sender, receiver) = mpsc::channel();
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| drop(sender.send(work(stop))));
                loop {
                    match receiver.recv_timeout(SIGNAL_POLL) {
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| py.check_signals())
                                .inspect_err(|_| stop.store(true, Ordering::Relaxed))?
                        }
                        done => {
                            return done.map_err(|it| PyRuntimeError::new_err(it.to_string()))?;
                        }
                    }
                }
            })
        })
    }

    /// Ends the turn before it issues the work's warnings, whose handlers may make calls of their own.
    pub fn finish<T>(self, answer: T) -> PyResult<T> {
        let py = self.py;
        drop(self);
        issue_pending(py).map(|()| answer)
    }
}

/// [`Turn::here`], for work that uses nothing [`Shared`].
pub fn here<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> T {
    Turn::without_claims(py).here(work)
}

/// Like [`here`], but always on the calling thread, for work that calls back into Python.
pub fn with_callbacks<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> T {
    pools::adopt();
    here(py, work)
}

/// [`Turn::run`], for work that uses nothing [`Shared`].
pub fn run<T: Send>(
    py: Python,
    is_small: bool,
    work: impl FnOnce(&AtomicBool) -> PyResult<T> + Send,
) -> PyResult<T> {
    let turn = Turn::take(py, [None; 2])?;
    let answer = turn.run(is_small, work)?;
    turn.finish(answer)
}

#[inline]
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
