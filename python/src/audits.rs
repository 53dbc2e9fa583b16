//! What the audits of a broad phase and a narrow phase share.

use std::path::PathBuf;
use std::sync::OnceLock;

use collision_lab::{Error, Workload};
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::simulation::Scene;
use crate::threads::here;

#[derive(FromPyObject)]
pub enum Work<'py> {
    Scene(PyRef<'py, Scene>),
    File(PathBuf),
}

/// An audit's calls into Python. After one exception, it makes no more.
#[derive(Default)]
pub struct Callbacks(OnceLock<PyErr>);

impl Work<'_> {
    pub fn open(self, py: Python) -> PyResult<Workload> {
        match self {
            Self::Scene(scene) => Ok(scene.0.clone().into()),
            Self::File(path) => here(py, || Workload::open(path)).raise(),
        }
    }
}

impl Callbacks {
    pub fn call<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        let result = self.0.get().is_none().then(|| Python::attach(call))?;
        result.map_err(|error| self.0.set(error)).ok()
    }

    /// The exception if there was one, or else the audit's outcome.
    pub fn finish<T>(self, outcome: Result<T, Error>) -> PyResult<T> {
        self.0.into_inner().map_or_else(|| outcome.raise(), Err)
    }
}
