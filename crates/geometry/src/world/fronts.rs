//! Each pair's BVTT front, from which its next distance query starts.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::bvh::front::FrontCache;
use crate::shape::collider::{Collider, SharedShape};

/// A query caches the fronts of at most this many pairs.
pub(super) const MAX_CACHED_FRONTS: usize = 4096;
/// A pair's front is dropped if this many queries have not needed it.
const LIFETIME: u64 = 8;

/// Each object's slot and the address of its shape.
type FrontKey = [(u32, usize); 2];

struct FrontEntry {
    cache: FrontCache,
    last_used: u64,
    /// These stop other shapes from being allocated at the key's addresses.
    _shapes: [Weak<SharedShape>; 2],
}

#[derive(Default)]
pub(super) struct FrontStore {
    entries: Mutex<HashMap<FrontKey, FrontEntry>>,
    queries: u64,
}

impl FrontStore {
    pub fn begin_query(&mut self) {
        self.queries += 1;
        if self.queries.is_multiple_of(LIFETIME) {
            self.entries().retain(|_, entry| entry.last_used + LIFETIME >= self.queries);
        }
    }

    /// Runs a query with the pair's cached front, or with an empty one unless the pair `is_cached`.
    pub fn with<T>(
        &self,
        pair: [&Collider; 2],
        is_cached: bool,
        query: impl FnOnce(&mut FrontCache) -> T,
    ) -> T {
        if !is_cached {
            return query(&mut FrontCache::default());
        }
        let key = pair.map(|it| (it.slot, Arc::as_ptr(&it.shape).addr()));
        let mut entry = self.entries().remove(&key).unwrap_or_else(|| FrontEntry {
            cache: FrontCache::default(),
            last_used: 0,
            _shapes: pair.map(|it| Arc::downgrade(&it.shape)),
        });
        let answer = query(&mut entry.cache);
        entry.last_used = self.queries;
        self.entries().insert(key, entry);
        answer
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<FrontKey, FrontEntry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
