//! What the distance queries on each pair of objects keep for the next question.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::bvh::front::FrontCache;
use crate::shape::collider::Collider;
use crate::shape::mesh::Mesh;

/// A question about more pairs than this keeps nothing.
pub(super) const MAX_REMEMBERED: usize = 4096;
/// A pair is forgotten if this many questions have not needed it.
const LIFETIME: u64 = 8;

/// Each object's slot and the address of its mesh.
type Key = [(u32, usize); 2];

struct Entry {
    cache: FrontCache,
    last_used: u64,
    /// These keep the addresses from passing to other meshes.
    _meshes: [Weak<Mesh>; 2],
}

#[derive(Default)]
pub(super) struct Memories {
    entries: Mutex<HashMap<Key, Entry>>,
    questions: u64,
}

impl Memories {
    pub fn begin_question(&mut self) {
        self.questions += 1;
        if self.questions.is_multiple_of(LIFETIME) {
            self.entries().retain(|_, entry| entry.last_used + LIFETIME >= self.questions);
        }
    }

    /// Runs a query with the pair's memory if it `remembers`, and otherwise with a blank one.
    pub fn with<T>(
        &self,
        pair: [&Collider; 2],
        remembers: bool,
        query: impl FnOnce(&mut FrontCache) -> T,
    ) -> T {
        if !remembers {
            return query(&mut FrontCache::default());
        }
        let key = pair.map(|it| (it.slot, Arc::as_ptr(&it.shape.mesh).addr()));
        let mut entry = self.entries().remove(&key).unwrap_or_else(|| Entry {
            cache: FrontCache::default(),
            last_used: 0,
            _meshes: pair.map(|it| Arc::downgrade(&it.shape.mesh)),
        });
        let answer = query(&mut entry.cache);
        entry.last_used = self.questions;
        self.entries().insert(key, entry);
        answer
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<Key, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
