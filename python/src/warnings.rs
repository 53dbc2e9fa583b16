//! Warns when an answer might have differed, had an open mesh been closed.
//!
//! A query notices that on any thread and without the GIL, so the warning waits here until the call ends.

use std::ffi::CString;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;

/// Locked only in a turn or with the GIL held, and so never at a fork.
/// Each comes with its mesh's flag that it has warned.
static PENDING: Mutex<Vec<(String, Arc<AtomicBool>)>> = Mutex::new(Vec::new());
/// Spares every other call the lock.
static HAS_PENDING: AtomicBool = AtomicBool::new(false);

pyo3::create_exception!(
    collision_lab,
    OpenMeshWarning,
    pyo3::exceptions::PyUserWarning,
    "Something lies within the AABB of an open mesh, which has no inside there."
);

/// Makes a mesh warn once, under this name.
pub fn watch(mesh: &collision_lab::Mesh, name: String) {
    let has_warned = Arc::new(AtomicBool::new(false));
    mesh.on_missing_inside(move || {
        if !has_warned.load(Ordering::Relaxed) && !has_warned.swap(true, Ordering::Relaxed) {
            PENDING.lock().unwrap_or_else(PoisonError::into_inner).push((
                format!(
                    "containment cannot be decided, because {name} is open and has no inside: \
                 something lies within its AABB, and is reported as outside it"
                ),
                has_warned.clone(),
            ));
            HAS_PENDING.store(true, Ordering::Release);
        }
    });
}

/// For a simulation, in which an open mesh is a shell by design. Those meshes may warn again later.
pub fn withdraw_pending() {
    let mut pending = PENDING.lock().unwrap_or_else(PoisonError::into_inner);
    pending.drain(..).for_each(|(_, has_warned)| has_warned.store(false, Ordering::Relaxed));
}

/// It fails if the user has made warnings errors.
pub fn issue_pending(py: Python) -> PyResult<()> {
    if !HAS_PENDING.load(Ordering::Relaxed) || !HAS_PENDING.swap(false, Ordering::Acquire) {
        return Ok(());
    }
    let messages = std::mem::take(&mut *PENDING.lock().unwrap_or_else(PoisonError::into_inner));
    let category = py.get_type::<OpenMeshWarning>();
    messages.into_iter().try_for_each(|(it, _)| PyErr::warn(py, &category, &CString::new(it)?, 2))
}
