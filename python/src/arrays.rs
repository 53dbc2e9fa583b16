//! Arrays in and out. What comes in is copied, since Python may change it once the GIL is released.

use collision_lab::{Aabb, Error, Pose, Ray, SurfacePoint};
use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub type Rows<'py, T = f64> = PyReadonlyArray2<'py, T>;
pub type Table<'py, T = f64> = PyResult<Bound<'py, PyArray2<T>>>;

pub fn table<T: Element, const N: usize>(py: Python<'_>, rows: Vec<[T; N]>) -> Table<'_, T> {
    let shape = [rows.len(), N];
    PyArray1::from_vec(py, rows.into_flattened()).reshape(shape)
}

/// A row from its parts, which must fill it.
pub fn row<const N: usize>(parts: &[&[f64]]) -> [f64; N] {
    let mut values = parts.iter().copied().flatten();
    std::array::from_fn(|_| *values.next().expect("the parts fill the row"))
}

pub fn rows<'a, T: Element, const N: usize>(array: &'a Rows<T>) -> PyResult<&'a [[T; N]]> {
    match array.shape()[1] == N && array.is_c_contiguous() {
        true => Ok(array.as_slice()?.as_chunks().0),
        false => Err(PyValueError::new_err(format!("expected contiguous rows of {N} numbers"))),
    }
}

/// Converts each row, and names the first that fails.
fn each<T, const N: usize>(
    array: &Rows,
    noun: &str,
    convert: impl Fn(&[f64; N]) -> Result<T, Error>,
) -> PyResult<Vec<T>> {
    let rows = rows(array)?;
    let placed = |index, error| match rows.len() {
        1 => PyValueError::new_err(format!("{noun}: {error}")),
        _ => PyValueError::new_err(format!("{noun} {index}: {error}")),
    };
    let mut items = Vec::with_capacity(rows.len());
    for (index, row) in rows.iter().enumerate() {
        items.push(convert(row).map_err(|error| placed(index, error))?);
    }
    Ok(items)
}

/// Each row is a matrix, or a position and a quaternion.
pub fn poses(array: &Rows) -> PyResult<Vec<Pose>> {
    match array.shape()[1] {
        7 => each(array, "pose", |&[x, y, z, i, j, k, w]| Pose::new([x, y, z], [i, j, k, w])),
        _ => each(array, "pose", |row: &[f64; 16]| {
            Pose::from_matrix(std::array::from_fn(|k| row.as_chunks().0[k]))
        }),
    }
}

pub fn pose(array: &Rows) -> PyResult<Pose> {
    poses(array)?.pop().ok_or_else(|| PyValueError::new_err("expected a pose"))
}

pub fn matrix(pose: &Pose) -> [f64; 16] {
    row(&[pose.matrix().as_flattened()])
}

#[pyfunction]
pub fn matrices<'py>(array: Rows<'py>) -> Table<'py> {
    table(array.py(), poses(&array)?.iter().map(matrix).collect())
}

/// Each row is an origin, a direction and a greatest distance.
pub fn rays(array: &Rows) -> PyResult<Vec<Ray>> {
    each(array, "ray", |&[x, y, z, dx, dy, dz, limit]| {
        Ok(Ray::new([x, y, z], [dx, dy, dz])?.with_max_distance(limit))
    })
}

/// A point, a distance, a triangle and an object.
pub fn surface_row(found: Option<(f64, SurfacePoint)>) -> [f64; 6] {
    found.map_or(row(&[&[f64::NAN; 3], &[f64::INFINITY, -1.0, -1.0]]), |(object, it)| {
        row(&[&it.point, &[it.distance, it.triangle.into(), object]])
    })
}

pub fn aabb_rows(aabbs: &[Aabb]) -> Vec<[f64; 6]> {
    aabbs.iter().map(|it| row(&[&it.min, &it.max])).collect()
}
