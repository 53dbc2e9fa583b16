//! A mesh.

use std::path::PathBuf;
use std::sync::Arc;

use collision_lab as lab;
use pyo3::prelude::*;

use crate::arrays::{Rows, Table, row, rows, table};
use crate::errors::Raise;
use crate::shape::Shape;
use crate::threads::{FEW_ITEMS, here, run};
use crate::warnings::watch;

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Mesh(pub Arc<lab::Mesh>);

#[pymethods]
impl Mesh {
    #[new]
    fn new(py: Python, vertices: Rows, faces: Rows<u32>) -> PyResult<Self> {
        let (vertices, faces) = (rows(&vertices)?.to_vec(), rows(&faces)?.to_vec());
        let mesh = run(py, faces.len() <= FEW_ITEMS, |_| lab::Mesh::new(&vertices, &faces).raise());
        let mesh = mesh?;
        watch(&mesh, format!("a mesh of {} triangles", faces.len()));
        Ok(Self(mesh.into()))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        let mesh = run(py, false, |_| lab::Mesh::load(&path).raise())?;
        watch(&mesh, format!("{path:?}"));
        Ok(Self(mesh.into()))
    }

    fn vertices<'py>(&self, py: Python<'py>) -> Table<'py> {
        table(py, self.0.vertices().to_vec())
    }

    fn faces<'py>(&self, py: Python<'py>) -> Table<'py, u32> {
        table(py, self.0.triangles().to_vec())
    }

    fn shape(&self) -> Shape {
        Shape(self.0.clone().into())
    }

    fn scaled(&self, py: Python, factors: [f64; 3]) -> PyResult<Self> {
        let faces = self.0.triangles().len();
        let mesh = run(py, faces <= FEW_ITEMS, |_| self.0.scaled(factors).raise())?;
        watch(&mesh, format!("a mesh of {faces} triangles"));
        Ok(Self(mesh.into()))
    }

    fn is_closed(&self, py: Python) -> bool {
        here(py, || self.0.is_closed())
    }

    fn notes(&self, py: Python) -> Vec<String> {
        here(py, || self.0.notes().to_vec())
    }

    fn unit(&self) -> Option<&'static str> {
        self.0.unit()
    }

    fn mass_properties(&self, py: Python) -> (f64, Option<f64>, [f64; 12]) {
        let it = here(py, || self.0.mass_properties());
        (it.area, it.volume, row(&[&it.center_of_mass, it.inertia.as_flattened()]))
    }

    fn self_intersections<'py>(&self, py: Python<'py>) -> Table<'py, u32> {
        table(py, run(py, false, |_| Ok(self.0.self_intersections()))?)
    }
}
