//! Stops a broad phase in the middle of a frame, from another thread, so that the code being timed
//! never reads a clock.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use geometry::broad_phase::Stop;

/// How often the deadline is checked.
const PERIOD: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Watchdog {
    /// `expired` changes only under this lock, so one deadline cannot stop the next call.
    deadline: Mutex<Option<Instant>>,
    expired: AtomicBool,
}

impl Watchdog {
    /// Keeps a watchdog's thread running for the length of `work`.
    pub fn during<T>(work: impl FnOnce(&Self) -> T) -> T {
        let watchdog = &Self::default();
        std::thread::scope(|scope| {
            let (_alive, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                    let deadline = watchdog.deadline();
                    if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                        watchdog.expired.store(true, Relaxed);
                    }
                }
            });
            work(watchdog)
        })
    }

    /// Returns a signal that is raised after `seconds`, which may be infinite.
    pub fn arm(&self, seconds: f64) -> Stop<'_> {
        let mut deadline = self.deadline();
        let wait = Duration::try_from_secs_f64(seconds.max(0.0));
        *deadline = wait.ok().and_then(|wait| Instant::now().checked_add(wait));
        self.expired.store(false, Relaxed);
        Stop(&self.expired)
    }

    fn deadline(&self) -> MutexGuard<'_, Option<Instant>> {
        self.deadline.lock().expect("no holder panics")
    }
}
