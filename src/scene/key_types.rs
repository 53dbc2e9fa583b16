//! Collects each key's type and range as the reader asks for it, while a schema is being made.

use std::cell::RefCell;

use serde_json::{Map, Value};

thread_local! {
    static NOTES: RefCell<Option<Map<String, Value>>> = RefCell::default();
}

/// Records what a key may hold, if a schema is being made.
pub(super) fn note(prefix: &str, key: &str, shape: impl FnOnce() -> Value) {
    NOTES.with_borrow_mut(|notes| {
        notes.as_mut().map(|notes| notes.insert(format!("{prefix}{key}"), shape()))
    });
}

/// Runs `read`, and returns the JSON Schema of each key that it asked for, by path.
pub(super) fn recording<T>(read: impl FnOnce() -> T) -> (T, Map<String, Value>) {
    NOTES.set(Some(Map::new()));
    (read(), NOTES.take().unwrap_or_default())
}
