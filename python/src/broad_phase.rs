//! Overlapping pairs of AABBs, and the audit of a broad phase that is written in Python.

use std::path::PathBuf;

use collision_lab::{self as lab, Aabb, BroadPhase, Pairs};
use pyo3::prelude::*;

use crate::arrays::{Rows, Table, aabb_rows, rows, table};
use crate::audits::{Callbacks, Work};
use crate::errors::Raise;
use crate::threads::{Access, FEW_ITEMS, Shared, here, with_callbacks};

#[pyclass(frozen, module = "collision_lab._native")]
pub struct PairFinder(Shared<lab::PairFinder>);

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Comparison(lab::Comparison);

/// A Python function from AABBs to pairs.
struct Hosted<'a> {
    find: Option<Py<PyAny>>,
    callbacks: &'a Callbacks,
}

#[pymethods]
impl PairFinder {
    #[new]
    fn new(broad_phase: &str) -> PyResult<Self> {
        Ok(Self(Shared::new(lab::PairFinder::new(broad_phase.parse().raise()?))))
    }

    fn find<'py>(&self, array: Rows<'py>) -> Table<'py, u32> {
        let aabb = |&[a, b, c, d, e, f]: &[f64; 6]| Aabb::new([a, b, c], [d, e, f]);
        let aabbs: Vec<_> = rows(&array)?.iter().map(aabb).collect();
        let pairs = self.0.turn(array.py(), Access::Write)?.run(aabbs.len() <= FEW_ITEMS, |_| {
            self.0.write().find(&aabbs).map(<[_]>::to_vec).raise()
        });
        table(array.py(), pairs?)
    }
}

impl BroadPhase for Hosted<'_> {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        let found = self.find.as_ref().and_then(|find| {
            self.callbacks.call(|py| {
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
    let workload = work.open(py)?;
    let callbacks = Callbacks::default();
    let fresh = || Hosted { find: callbacks.call(|py| make.call0(py)), callbacks: &callbacks };
    let comparison = with_callbacks(py, || lab::audit(name, fresh, &workload));
    callbacks.finish(comparison).map(Comparison)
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

    fn save_misses(&self, py: Python, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
        here(py, || self.0.save_misses(folder)).raise()
    }
}
