//! Two meshes at many poses.

use std::sync::Arc;

use collision_lab::{self as lab, Continuous, Impact, Motion, Pose, Relation};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{Rows, Table, pose, poses, row, table};
use crate::errors::Raise;
use crate::mesh::Mesh;
use crate::threads::{FEW_POSES, go_on, here, run};

/// A query starts from where the last one of its task ended, so the tasks must not depend on the
/// number of threads.
const TASKS: usize = 128;

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Query([Arc<lab::Mesh>; 2]);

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

impl Query {
    fn at(&self, pose: &Pose) -> lab::Query<'_> {
        lab::Query::new(&self.0[0], &self.0[1], pose)
    }

    fn each<'py, I: Sync, const N: usize>(
        &self,
        py: Python<'py>,
        items: &[I],
        answer: impl Fn(&mut lab::Query, &I) -> [f64; N] + Sync,
    ) -> Table<'py> {
        let size = items.len().div_ceil(TASKS).max(FEW_POSES);
        let mut rows = vec![[0.0; N]; items.len()];
        run(py, items.len() <= FEW_POSES, |stop| {
            items.par_chunks(size).zip(rows.par_chunks_mut(size)).try_for_each(|(items, rows)| {
                let mut query = self.at(&Pose::default());
                let mut both = items.iter().zip(rows);
                both.try_for_each(|(item, row)| {
                    go_on(stop).map(|()| *row = answer(&mut query, item))
                })
            })
        })?;
        table(py, rows)
    }

    fn each_pose<'py, const N: usize>(
        &self,
        array: &Rows<'py>,
        answer: impl Fn(&mut lab::Query) -> [f64; N] + Sync,
    ) -> Table<'py> {
        self.each(array.py(), &poses(array)?, |query, pose| {
            query.set_pose(pose);
            answer(query)
        })
    }
}

#[pymethods]
impl Query {
    #[new]
    fn new(a: &Mesh, b: &Mesh) -> Self {
        Self([a.0.clone(), b.0.clone()])
    }

    fn relation<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose(&poses, |query| [(query.relation() as u8).into()])
    }

    fn closest<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose::<7>(&poses, |query| {
            let it = query.closest();
            row(&[&[it.distance], &it.on_a, &it.on_b])
        })
    }

    fn within<'py>(&self, poses: Rows<'py>, distance: f64) -> Table<'py> {
        self.each_pose(&poses, |query| [query.within(distance).into()])
    }

    fn penetration<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose(&poses, |query| penetration_row(query.penetration()))
    }

    fn signed_distance<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose(&poses, |query| match query.relation() {
            Relation::Apart => [query.closest().distance],
            _ => [0.0 - query.penetration().depth],
        })
    }

    fn overlap_volume<'py>(&self, poses: Rows<'py>) -> Table<'py> {
        self.each_pose(&poses, |query| [query.overlap_volume().unwrap_or(f64::NAN)])
    }

    /// Two triangles and a point per row.
    fn crossings<'py>(&self, array: Rows<'py>) -> Table<'py> {
        let (py, pose) = (array.py(), pose(&array)?);
        let found = here(py, || self.at(&pose).crossing_points()).into_iter();
        table::<_, 5>(
            py,
            found.map(|(faces, point)| row(&[&faces.map(f64::from), &point])).collect(),
        )
    }

    fn crossing_curves(&self, array: Rows) -> PyResult<Vec<Vec<[f64; 3]>>> {
        let pose = pose(&array)?;
        Ok(here(array.py(), || self.at(&pose).crossing_curves()))
    }

    /// `ends` are the first mesh's start and end, and then the second's.
    fn time_of_impact<'py>(
        &self,
        ends: [Rows<'py>; 4],
        margin: f64,
        tolerance: Option<f64>,
    ) -> Table<'py> {
        let motions = |side: usize| -> PyResult<Vec<Motion>> {
            let (from, to) = (poses(&ends[2 * side])?, poses(&ends[2 * side + 1])?);
            Ok(from.iter().zip(&to).map(|(from, to)| Motion::between(from, to)).collect())
        };
        let motions: Vec<_> = motions(0)?.into_iter().zip(motions(1)?).collect();
        let options = continuous(margin, tolerance)?;
        self.each(ends[0].py(), &motions, |query, &both| {
            impact_row(query.time_of_impact(both.into(), options))
        })
    }
}
