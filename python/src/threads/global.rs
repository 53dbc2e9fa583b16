//! Process-wide state.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

/// It is locked only with the GIL held, and so never at a fork.
pub struct Global<T>(pub Mutex<T>);

impl<T> Global<T> {
    pub fn lock(&self, _: Python) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
