//! A mesh, and points and rays against it.

use std::path::PathBuf;
use std::sync::Arc;

use collision_lab as lab;
use pyo3::prelude::*;

use crate::arrays::{Rows, Table, rays, row, rows, surface_row, table};
use crate::errors::Raise;
use crate::threads::{FEW_ITEMS, here, in_chunks, run};
use crate::warnings::watch;

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Mesh(pub Arc<lab::Mesh>);

fn probe<'py, I: Sync, const N: usize>(
    py: Python<'py>,
    items: Vec<I>,
    answer: impl Fn(&[I]) -> Result<Vec<[f64; N]>, lab::Error> + Send,
) -> Table<'py> {
    let items = &items;
    table(py, run(py, items.len() <= FEW_ITEMS, |stop| in_chunks(items, stop, answer))?)
}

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

    fn bounds(&self) -> [[f64; 3]; 2] {
        [self.0.bounds().min, self.0.bounds().max]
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

    fn closest_points<'py>(&self, points: Rows<'py>) -> Table<'py> {
        probe(points.py(), rows(&points)?.to_vec(), |points| {
            let found = self.0.closest_points(points)?.into_iter();
            Ok(found.map(|it| surface_row(Some((0.0, it)))).collect())
        })
    }

    fn signed_distances<'py>(&self, points: Rows<'py>) -> Table<'py> {
        probe(points.py(), rows(&points)?.to_vec(), |points| {
            Ok(self.0.signed_distances(points)?.into_iter().map(|it| [it]).collect())
        })
    }

    fn contains<'py>(&self, points: Rows<'py>) -> Table<'py> {
        probe(points.py(), rows(&points)?.to_vec(), |points| {
            Ok(self.0.contains(points)?.into_iter().map(|it| [it.into()]).collect())
        })
    }

    fn cast_rays<'py>(&self, array: Rows<'py>) -> Table<'py> {
        probe(array.py(), rays(&array)?, |rays| {
            let hits = self.0.cast_rays(rays).into_iter();
            Ok(hits.map(|hit| surface_row(hit.map(|it| (0.0, it)))).collect())
        })
    }
}
