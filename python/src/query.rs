//! Two shapes at many poses.

use collision_lab::{self as lab, Continuous, Impact, Motion, Pose};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{Rows, Table, pose, poses, row, table};
use crate::errors::Raise;
use crate::shape::Shape;
use crate::threads::{FEW_POSES, go_on, here, run};

/// A query starts from where the last one of its task ended, so the tasks must not depend on the
/// number of threads.
const TASKS: usize = 128;

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Query([lab::Shape; 2]);

type ShapeQuery = lab::Query<'static, lab::Shape>;
type Answer<T> = Result<T, lab::Error>;

pub fn continuous(margin: f64, tolerance: Option<f64>) -> PyResult<Continuous> {
    let options = Continuous::default().with_margin(margin).raise()?;
    tolerance.map_or(Ok(options), |it| options.with_tolerance(it).raise())
}

/// A time, two points, a normal, and whether it is resolved.
pub fn impact_row(impact: Option<Impact>) -> [f64; 11] {
    impact.map_or(row(&[&[f64::INFINITY], &[f64::NAN; 9], &[1.0]]), |it| {
        let normal = it.normal.unwrap_or([f64::NAN; 3]);
        row(&[&[it.time], it.points.as_flattened(), &normal, &[it.is_resolved.into()]])
    })
}

/// A depth, a translation and two witness points.
pub fn penetration_row(it: lab::Penetration) -> [f64; 10] {
    row(&[&[it.depth], &it.separation, it.points.unwrap_or([[f64::NAN; 3]; 2]).as_flattened()])
}

/// Two points, a normal and a separation per row.
pub fn manifold_table(py: Python<'_>, contacts: Vec<lab::Contact>) -> Table<'_> {
    let contact = |it: lab::Contact| row(&[it.points.as_flattened(), &it.normal, &[it.separation]]);
    table::<_, 10>(py, contacts.into_iter().map(contact).collect())
}

/// One row per item. Each task has a query of its own.
fn each<'py, Q, I: Sync, const N: usize>(
    py: Python<'py>,
    items: &[I],
    new_query: impl Fn() -> Q + Sync,
    answer: impl Fn(&mut Q, &I) -> Answer<[f64; N]> + Sync,
) -> Table<'py> {
    let size = items.len().div_ceil(TASKS).max(FEW_POSES);
    let mut rows = vec![[0.0; N]; items.len()];
    run(py, items.len() <= FEW_POSES, |stop| {
        items.par_chunks(size).zip(rows.par_chunks_mut(size)).try_for_each(|(items, rows)| {
            let mut query = new_query();
            for (item, row) in items.iter().zip(rows) {
                go_on(stop)?;
                *row = answer(&mut query, item).raise()?;
            }
            Ok(())
        })
    })?;
    table(py, rows)
}

impl Query {
    fn of_shapes(&self, pose: &Pose) -> ShapeQuery {
        lab::Query::of_shapes(self.0[0].clone(), self.0[1].clone(), pose)
    }

    fn meshes(&self, question: &str) -> PyResult<[&lab::Mesh; 2]> {
        match self.0.each_ref().map(lab::Shape::as_mesh) {
            [Some(a), Some(b)] => Ok([a, b]),
            _ => Err(PyValueError::new_err(format!("{question} needs two meshes"))),
        }
    }

    fn each_pose<'py, const N: usize>(
        &self,
        array: &Rows<'py>,
        answer: impl Fn(&mut ShapeQuery) -> Answer<[f64; N]> + Sync,
    ) -> Table<'py> {
        let new_query = || self.of_shapes(&Pose::default());
        each(array.py(), &poses(array)?, new_query, |query, pose| {
            query.set_pose(pose);
            answer(query)
        })
    }
}

#[pymethods]
impl Query {
    #[new]
    fn new(a: &Shape, b: &Shape) -> Self {
        Self([a.0.clone(), b.0.clone()])
    }

    fn relation<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose(&poses, |query| Ok([(query.relation() as u8).into()]))
    }

    fn in_contact<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose(&poses, |query| Ok([query.in_contact().into()]))
    }

    fn closest<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose::<7>(&poses, |query| {
            let it = query.closest();
            Ok(row(&[&[it.distance], &it.on_a, &it.on_b]))
        })
    }

    fn within<'py>(&self, poses: Rows<'py>, distance: f64) -> Table<'py> {
        self.each_pose(&poses, |query| Ok([query.within(distance).into()]))
    }

    fn penetration<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose(&poses, |query| query.penetration().map(penetration_row))
    }

    fn signed_distance<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose(&poses, |query| Ok([query.signed_distance()?]))
    }

    fn manifold<'py>(&self, array: Rows<'py>, margin: f64) -> Table<'py> {
        let (py, pose) = (array.py(), pose(&array)?);
        manifold_table(py, run(py, true, |_| self.of_shapes(&pose).manifold(margin).raise())?)
    }

    fn overlap_volume<'py>(&self, array: Rows<'py>) -> Table<'py> {
        let [a, b] = self.meshes("an overlap volume")?;
        let new_query = || lab::Query::new(a, b, &Pose::default());
        each(array.py(), &poses(&array)?, new_query, |query, pose| {
            query.set_pose(pose);
            Ok([query.overlap_volume().unwrap_or(f64::NAN)])
        })
    }

    /// Two triangles and a point per row.
    fn crossings<'py>(&self, array: Rows<'py>) -> Table<'py> {
        let (py, pose) = (array.py(), pose(&array)?);
        let [a, b] = self.meshes("a list of crossing triangles")?;
        let found = here(py, || lab::Query::new(a, b, &pose).crossing_points()).into_iter();
        table::<_, 5>(
            py,
            found.map(|(faces, point)| row(&[&faces.map(f64::from), &point])).collect(),
        )
    }

    fn crossing_curves(&self, array: Rows) -> PyResult<Vec<Vec<[f64; 3]>>> {
        let pose = pose(&array)?;
        let [a, b] = self.meshes("a crossing curve")?;
        Ok(here(array.py(), || lab::Query::new(a, b, &pose).crossing_curves()))
    }

    /// `ends` are the first shape's start and end, and then the second's.
    fn time_of_impact<'py>(
        &self,
        ends: [Rows<'py>; 4],
        margin: f64,
        tolerance: Option<f64>,
        screw: bool,
    ) -> Table<'py> {
        let between = if screw { Motion::screw } else { Motion::between };
        let motions = |side: usize| -> PyResult<Vec<Motion>> {
            let (from, to) = (poses(&ends[2 * side])?, poses(&ends[2 * side + 1])?);
            Ok(from.iter().zip(&to).map(|(from, to)| between(from, to)).collect())
        };
        let motions: Vec<_> = motions(0)?.into_iter().zip(motions(1)?).collect();
        let options = continuous(margin, tolerance)?;
        let new_query = || self.of_shapes(&Pose::default());
        each(ends[0].py(), &motions, new_query, |query, &both| {
            Ok(impact_row(query.time_of_impact(both.into(), options)))
        })
    }
}
