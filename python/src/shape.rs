//! Any shape, and points and rays against it.

use collision_lab as lab;
use pyo3::prelude::*;

use crate::arrays::{Rows, Table, rays, rows, surface_row, table};
use crate::errors::Raise;
use crate::threads::{FEW_ITEMS, in_chunks, run};

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Shape(pub lab::Shape);

fn probe<'py, I: Sync, const N: usize>(
    py: Python<'py>,
    items: Vec<I>,
    answer: impl Fn(&[I]) -> Result<Vec<[f64; N]>, lab::Error> + Send,
) -> Table<'py> {
    let items = &items;
    table(py, run(py, items.len() <= FEW_ITEMS, |stop| in_chunks(items, stop, answer))?)
}

#[pymethods]
impl Shape {
    #[staticmethod]
    fn sphere(radius: f64) -> PyResult<Self> {
        lab::Shape::sphere(radius).map(Self).raise()
    }

    #[staticmethod]
    fn cuboid(size: [f64; 3]) -> PyResult<Self> {
        lab::Shape::cuboid(size).map(Self).raise()
    }

    #[staticmethod]
    fn cylinder(radius: f64, length: f64) -> PyResult<Self> {
        lab::Shape::cylinder(radius, length).map(Self).raise()
    }

    #[staticmethod]
    fn capsule(radius: f64, length: f64) -> PyResult<Self> {
        lab::Shape::capsule(radius, length).map(Self).raise()
    }

    #[staticmethod]
    fn half_space(normal: [f64; 3]) -> PyResult<Self> {
        lab::Shape::half_space(normal).map(Self).raise()
    }

    /// Nothing else may hold `points`, which are read without the GIL.
    #[staticmethod]
    fn point_cloud(points: Rows, radius: f64) -> PyResult<Self> {
        let (py, points) = (points.py(), rows(&points)?);
        let build = |_: &_| lab::Shape::point_cloud(points, radius).map(Self).raise();
        run(py, points.len() <= FEW_ITEMS, build)
    }

    fn bounds(&self) -> [[f64; 3]; 2] {
        [self.0.bounds().min, self.0.bounds().max]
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
