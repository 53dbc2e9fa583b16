//! The audit of a narrow phase that is written in Python.

use std::path::PathBuf;

use collision_lab::internal::audit_narrow_phase_with_progress;
use collision_lab::{self as lab, Error, NarrowPhase, Pose};
use pyo3::prelude::*;

use crate::arrays::table;
use crate::audits::{Callbacks, Work};
use crate::errors::Raise;
use crate::mesh::Mesh;
use crate::threads::{here, with_callbacks};

#[pyclass(frozen, module = "collision_lab._native")]
pub struct NarrowComparison(lab::NarrowComparison);

struct Hosted<'a> {
    build: Py<PyAny>,
    in_contact: Py<PyAny>,
    is_conservative: bool,
    callbacks: &'a Callbacks,
}

impl NarrowPhase for Hosted<'_> {
    /// `None` after an exception.
    type Model = Option<Py<PyAny>>;

    fn build(&mut self, mesh: &lab::Mesh) -> Self::Model {
        // Python may keep its mesh for longer than the audit does.
        let copy = Mesh(mesh.mapped(|vertex| *vertex).into());
        self.callbacks.call(|py| self.build.call1(py, (copy,)))
    }

    fn in_contact(&mut self, a: &Self::Model, b: &Self::Model, pose: &Pose) -> bool {
        let answer = self.callbacks.call(|py| {
            self.in_contact.call1(py, (a, b, table(py, pose.matrix().to_vec())?))?.extract(py)
        });
        answer.unwrap_or(false)
    }

    fn is_conservative(&self) -> bool {
        self.is_conservative
    }
}

#[pyfunction]
pub fn audit_narrow_phase(
    py: Python,
    name: &str,
    build: Py<PyAny>,
    in_contact: Py<PyAny>,
    is_conservative: bool,
    work: Work,
) -> PyResult<NarrowComparison> {
    let workload = work.open(py)?;
    let callbacks = Callbacks::default();
    let phase = Hosted { build, in_contact, is_conservative, callbacks: &callbacks };
    let comparison = with_callbacks(py, || {
        audit_narrow_phase_with_progress(name, phase, &workload, &mut |_, _| {
            let checked = callbacks.call(|py| py.check_signals());
            checked.ok_or_else(|| Error::interrupted("Python raised an exception"))
        })
    });
    callbacks.finish(comparison).map(NarrowComparison)
}

#[pymethods]
impl NarrowComparison {
    fn wrong_answers(&self) -> u64 {
        self.0.wrong_answers()
    }

    fn table(&self) -> String {
        self.0.to_string()
    }

    fn warning(&self) -> Option<String> {
        self.0.warning()
    }

    fn save_wrong_answers(&self, py: Python, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
        here(py, || self.0.save_wrong_answers(folder)).raise()
    }
}
