//! Overlapping pairs of AABBs, and the audit of a broad phase that is written in Python.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use collision_lab::{self as lab, Aabb, BroadPhase, Pairs, Workload};
use pyo3::prelude::*;

use crate::arrays::{Rows, Table, aabb_rows, rows, table};
use crate::errors::Raise;
use crate::simulation::Scene;
use crate::threads::{FEW_ITEMS, here, run};

#[pyclass(frozen, module = "collision_lab._native")]
pub struct PairFinder(Mutex<lab::PairFinder>);

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Comparison(lab::Comparison);

#[derive(FromPyObject)]
pub enum Work<'py> {
    Scene(PyRef<'py, Scene>),
    File(PathBuf),
}

/// A Python function from AABBs to pairs. After one exception, no instance is called again.
struct Hosted<'a> {
    find: Option<Py<PyAny>>,
    raised: &'a OnceLock<PyErr>,
}

#[pymethods]
impl PairFinder {
    #[new]
    fn new(broad_phase: &str) -> PyResult<Self> {
        Ok(Self(lab::PairFinder::new(broad_phase.parse().raise()?).into()))
    }

    fn find<'py>(&self, array: Rows<'py>) -> Table<'py, u32> {
        let aabb = |&[a, b, c, d, e, f]: &[f64; 6]| Aabb::new([a, b, c], [d, e, f]);
        let aabbs: Vec<_> = rows(&array)?.iter().map(aabb).collect();
        let pairs = run(array.py(), aabbs.len() <= FEW_ITEMS, |_| {
            let mut finder = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            finder.find(&aabbs).map(<[_]>::to_vec).raise()
        });
        table(array.py(), pairs?)
    }
}

fn call<T>(raised: &OnceLock<PyErr>, call: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
    let result = raised.get().is_none().then(|| Python::attach(call))?;
    result.map_err(|error| raised.set(error)).ok()
}

impl BroadPhase for Hosted<'_> {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        let found = self.find.as_ref().and_then(|find| {
            call(self.raised, |py| {
                let found: Rows<u32> =
                    find.bind(py).call1((table(py, aabb_rows(aabbs))?,))?.extract()?;
                rows(&found)?.iter().for_each(|&[a, b]| pairs.push(a as usize, b as usize));
                Ok(())
            })
        });
        if found.is_none() {
            // An invalid pair ends the audit.
            pairs.push(0, 0);
        }
    }
}

/// `make` gives a fresh function each time that it is called.
#[pyfunction]
pub fn audit(py: Python, name: &str, make: Py<PyAny>, work: Work) -> PyResult<Comparison> {
    let workload = match work {
        Work::Scene(scene) => scene.0.clone().into(),
        Work::File(path) => Workload::open(path).raise()?,
    };
    let raised = OnceLock::new();
    let fresh = || Hosted { find: call(&raised, |py| make.call0(py)), raised: &raised };
    let comparison = here(py, || lab::audit(name, fresh, &workload));
    raised.into_inner().map_or_else(|| comparison.raise().map(Comparison), Err)
}

#[pymethods]
impl Comparison {
    fn missed_pairs(&self) -> u64 {
        self.0.missed_pairs()
    }

    fn table(&self) -> String {
        self.0.to_string()
    }

    fn warning(&self) -> Option<String> {
        self.0.warning()
    }

    fn save_misses(&self, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
        self.0.save_misses(folder).raise()
    }
}
