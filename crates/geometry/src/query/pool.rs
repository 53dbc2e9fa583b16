//! Contexts for tasks that run in parallel.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::context::Context;
use crate::bvh::counts::TestCounts;

/// Grows to one [`Context`] per task that runs at once, so a steady frame allocates none. No lock
/// is held while one is in use, so a query may start inside another.
#[derive(Default)]
pub struct ContextPool(Mutex<Vec<Context>>);

/// A context, which goes back to its pool when this is dropped.
pub struct ContextGuard<'a> {
    pool: &'a ContextPool,
    context: Context,
}

impl ContextPool {
    /// Its counts start at zero.
    pub fn guard(&self) -> ContextGuard<'_> {
        let mut context = self.idle().pop().unwrap_or_default();
        context.counts = TestCounts::default();
        ContextGuard { pool: self, context }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Context>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Deref for ContextGuard<'_> {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        &self.context
    }
}

impl DerefMut for ContextGuard<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Context {
        &mut self.context
    }
}

impl Drop for ContextGuard<'_> {
    fn drop(&mut self) {
        self.pool.idle().push(std::mem::take(&mut self.context));
    }
}
