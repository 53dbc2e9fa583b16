//! Scratch space for tasks that run in parallel.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Scratch;

/// Grows to one [`Scratch`] per task that runs at once, so a steady frame allocates none. No lock
/// is held while one is in use, so a query may start inside another.
#[derive(Default)]
pub(crate) struct ScratchPool(Mutex<Vec<Scratch>>);

/// Takes its scratch space on first use, and returns it when dropped.
pub(crate) struct ScratchGuard<'a> {
    pool: &'a ScratchPool,
    scratch: Option<Scratch>,
}

impl ScratchPool {
    pub fn guard(&self) -> ScratchGuard<'_> {
        ScratchGuard { pool: self, scratch: None }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Scratch>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ScratchGuard<'_> {
    #[inline]
    pub fn get(&mut self) -> &mut Scratch {
        self.scratch.get_or_insert_with(|| self.pool.idle().pop().unwrap_or_default())
    }
}

impl Drop for ScratchGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(scratch) = self.scratch.take() {
            self.pool.idle().push(scratch);
        }
    }
}
