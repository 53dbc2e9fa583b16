//! The assembly check.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use collision_lab::internal::Named;
use collision_lab::{Check, Error};
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::threads::run;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    paths: Vec<PathBuf>,
    against: Vec<PathBuf>,
    unit: Option<String>,
    up: Option<String>,
    split: bool,
    poses: Option<PathBuf>,
    continuous: bool,
    ignore: Option<PathBuf>,
    baseline: Option<PathBuf>,
    clearance: Option<f64>,
    tolerance: Option<f64>,
    report: Option<PathBuf>,
    srdf: Option<PathBuf>,
    package_dirs: Vec<PathBuf>,
    joints: Option<PathBuf>,
}

fn choice<T: Named>(option: &str, word: Option<String>) -> PyResult<Option<T>> {
    word.map(|word| T::from_name(&word, |cause| Error::at(option, cause))).transpose().raise()
}

/// The rows as JSON and as CSV, whether the check passed, its summary and its warnings.
#[pyfunction]
pub fn check(
    py: Python,
    options: Options,
) -> PyResult<(String, String, bool, String, Vec<String>)> {
    let mut check = Check::new(options.paths);
    check.against = options.against;
    check.unit = choice("unit", options.unit)?;
    check.up = choice("up", options.up)?;
    check.split = options.split;
    check.poses = options.poses;
    check.continuous = options.continuous;
    check.ignore = options.ignore;
    check.baseline = options.baseline;
    check.clearance = options.clearance;
    check.tolerance = options.tolerance;
    check.report = options.report;
    check.srdf = options.srdf;
    check.package_dirs = options.package_dirs;
    check.joints = options.joints;
    let result = run(py, false, |stop| check.run_until(&|| stop.load(Ordering::Relaxed)).raise())?;
    Ok((result.to_json(), result.to_csv(), result.passed, result.summary, result.warnings))
}
