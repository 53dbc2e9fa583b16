//! Interrupting a query from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

/// Loops skip their remaining work once this is set, and the query then fails in `check`.
#[derive(Clone, Default)]
pub(super) struct StopFlag(pub Option<Arc<AtomicBool>>);

impl StopFlag {
    #[inline]
    pub fn is_set(&self) -> bool {
        self.0.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    pub fn check(&self) -> Result<()> {
        if self.is_set() { Err(Error::interrupted("the question was stopped")) } else { Ok(()) }
    }
}
