//! `collision_lab._native`. It takes contiguous arrays with one row per item, and gives the same back.
//! The Python files beside it check shapes, name the columns and hold the documentation.
#![forbid(unsafe_code)]

mod arrays;
mod audits;
mod broad_phase;
mod check;
mod errors;
mod mesh;
mod narrow_phase;
mod query;
mod robot;
mod shape;
mod simulation;
mod threads;
mod warnings;
mod world;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        arrays::matrices,
        broad_phase::{Comparison, PairFinder, audit},
        check::check,
        mesh::Mesh,
        narrow_phase::{NarrowComparison, audit_narrow_phase},
        query::Query,
        robot::{Robot, RobotChecker},
        shape::Shape,
        simulation::{Scene, World},
        threads::set_threads,
        warnings::OpenMeshWarning,
        world::CollisionWorld,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        crate::threads::register_at_fork(module.py())
    }

    #[pyfunction]
    fn main(py: Python, command: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| collision_lab::internal::main_hosted(command, arguments))
    }
}
