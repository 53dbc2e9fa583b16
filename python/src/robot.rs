//! A robot, and its checker. A link is numbered from 0, and an obstacle from the number of links on.

use std::path::PathBuf;

use collision_lab::{self as lab, Pose, RobotOptions, RobotPart};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{Rows, Table, matrix, pose, table};
use crate::errors::Raise;
use crate::shape::Shape;
use crate::threads::{Access, Shared, Turn, go_on, run};
use crate::world::{CollisionWorld, State};

/// At most this many configurations are answered on the calling thread, and in one task.
const FEW_CONFIGURATIONS: usize = 32;

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Robot(lab::Robot);

#[pyclass(frozen, module = "collision_lab._native")]
pub struct RobotChecker {
    checker: Shared<lab::RobotChecker>,
    world: Py<CollisionWorld>,
}

/// A clearance's distance, pair, points, normal and gradient.
type Fields<'py> = (
    f64,
    i64,
    i64,
    Bound<'py, PyArray2<f64>>,
    Bound<'py, PyArray1<f64>>,
    Bound<'py, PyArray1<f64>>,
);

/// Rows of any width, copied.
struct Configurations {
    values: Vec<f64>,
    count: usize,
}

impl Configurations {
    fn of(array: &Rows) -> PyResult<Self> {
        match array.is_c_contiguous() {
            true => Ok(Self { values: array.as_slice()?.to_vec(), count: array.shape()[0] }),
            false => Err(PyValueError::new_err("expected contiguous rows")),
        }
    }

    fn row(&self, index: usize) -> &[f64] {
        let width = self.values.len() / self.count;
        &self.values[index * width..][..width]
    }
}

#[pymethods]
impl Robot {
    #[new]
    fn load(
        py: Python,
        urdf: PathBuf,
        srdf: Option<PathBuf>,
        package_dirs: Vec<PathBuf>,
        floating_base: bool,
    ) -> PyResult<Self> {
        let mut options = RobotOptions::default();
        (options.srdf, options.package_dirs, options.floating_base) =
            (srdf, package_dirs, floating_base);
        run(py, false, |_| lab::Robot::load_with(&urdf, &options).map(Self).raise())
    }

    #[staticmethod]
    fn combine(robots: Vec<(String, PyRef<Self>, Rows)>) -> PyResult<Self> {
        let placed =
            robots.iter().map(|(name, robot, at)| Ok((name.as_str(), &robot.0, pose(at)?)));
        lab::Robot::combine(&placed.collect::<PyResult<Vec<_>>>()?).map(Self).raise()
    }

    fn joints(&self) -> &[String] {
        self.0.joints()
    }

    fn links(&self) -> &[String] {
        self.0.links()
    }

    fn limits<'py>(&self, py: Python<'py>) -> Table<'py> {
        table(py, self.0.limits().to_vec())
    }

    fn link_poses<'py>(&self, array: Rows<'py>) -> Table<'py> {
        let (all, mut rows) = (Configurations::of(&array)?, Vec::new());
        for index in 0..all.count {
            rows.extend(self.0.link_poses(all.row(index)).raise()?.iter().map(matrix));
        }
        table(array.py(), rows)
    }

    fn sample_srdf(&self, py: Python, samples: usize, seed: u64) -> PyResult<String> {
        run(py, false, |_| self.0.sample_srdf(samples, seed).raise())
    }
}

fn numbers(checker: &lab::RobotChecker, state: &State, pair: Option<[RobotPart; 2]>) -> [f64; 2] {
    let number = |part| match part {
        RobotPart::Link(index) => index as f64,
        RobotPart::Obstacle(handle) => checker.names().len() as f64 + state.number(handle),
    };
    pair.map_or([-1.0; 2], |pair| pair.map(number))
}

/// A distance, a pair, two points, a normal and a gradient.
fn clearance_row(
    checker: &lab::RobotChecker,
    state: &State,
    q: &[f64],
) -> Result<Vec<f64>, lab::Error> {
    Ok(match checker.clearance(&state.world, q)? {
        Some(it) => {
            let pair = numbers(checker, state, Some(it.pair));
            [&[it.distance][..], &pair, it.points.as_flattened(), &it.normal, &it.gradient].concat()
        }
        None => [&[f64::INFINITY, -1.0, -1.0][..], &[f64::NAN; 9], &vec![0.0; q.len()]].concat(),
    })
}

/// A time, a pair, and whether it is resolved.
fn motion_row(
    checker: &lab::RobotChecker,
    state: &State,
    [start, end]: [&[f64]; 2],
) -> Result<[f64; 4], lab::Error> {
    let found = checker.check_motion(&state.world, start, end)?;
    let [a, b] = numbers(checker, state, found.pair);
    Ok([found.time, a, b, found.is_resolved.into()])
}

impl RobotChecker {
    fn turn<'py>(&self, py: Python<'py>, access: Access) -> PyResult<Turn<'py>> {
        Turn::take(
            py,
            [Some(self.checker.claim(access)), Some(self.world.get().0.claim(Access::Read))],
        )
    }

    /// One question, on the calling thread.
    fn one<T: Send>(
        &self,
        py: Python,
        ask: impl FnOnce(&lab::RobotChecker, &State) -> Result<T, lab::Error> + Send,
    ) -> PyResult<T> {
        let turn = self.turn(py, Access::Read)?;
        let answer = py.detach(|| ask(&self.checker.read(), &self.world.get().0.read()));
        turn.finish(answer.raise()?)
    }

    /// A question for each index below `count`, on all threads if they are many.
    fn each<T: Send>(
        &self,
        py: Python,
        count: usize,
        ask: impl Fn(&lab::RobotChecker, &State, usize) -> Result<T, lab::Error> + Sync,
    ) -> PyResult<Vec<T>> {
        let turn = self.turn(py, Access::Read)?;
        let answers = turn.run(count <= FEW_CONFIGURATIONS, |stop| {
            let (checker, state) = (&*self.checker.read(), &*self.world.get().0.read());
            let answer = |index| {
                go_on(stop)?;
                ask(checker, state, index)
                    .map_err(|error| PyValueError::new_err(format!("row {index}: {error}")))
            };
            match count <= FEW_CONFIGURATIONS {
                true => (0..count).map(answer).collect(),
                false => (0..count)
                    .into_par_iter()
                    .with_min_len(FEW_CONFIGURATIONS / 4)
                    .map(answer)
                    .collect(),
            }
        })?;
        turn.finish(answers)
    }

    fn change(
        &self,
        py: Python,
        change: impl FnOnce(&mut lab::RobotChecker, &State) -> PyResult<()>,
    ) -> PyResult<()> {
        let _turn = self.turn(py, Access::Write)?;
        change(&mut self.checker.write(), &self.world.get().0.read())
    }
}

/// One configuration, unless the value is something else, such as an array of them.
fn single(value: &Bound<PyAny>) -> Option<Vec<f64>> {
    if let Ok(array) = value.cast::<PyArray1<f64>>() {
        return Some(PyReadonlyArray1::as_array(&array.try_readonly().ok()?).to_vec());
    }
    let is_flat = |it: &Bound<PyAny>| {
        it.get_item(0).is_ok_and(|first| first.is_instance_of::<pyo3::types::PyFloat>())
    };
    is_flat(value).then(|| value.extract().ok()).flatten()
}

#[pymethods]
impl RobotChecker {
    #[new]
    fn new(robot: &Robot, world: Py<CollisionWorld>) -> Self {
        Self { checker: Shared::new(lab::RobotChecker::new(&robot.0)), world }
    }

    /// These three give nothing unless they get single configurations.
    fn collides_at(&self, q: &Bound<PyAny>) -> PyResult<Option<bool>> {
        single(q)
            .map(|it| self.one(q.py(), |checker, state| checker.in_collision(&state.world, &it)))
            .transpose()
    }

    fn clearance_at<'py>(&self, q: &Bound<'py, PyAny>) -> PyResult<Option<Fields<'py>>> {
        let (py, Some(values)) = (q.py(), single(q)) else { return Ok(None) };
        let row = self.one(py, |checker, state| clearance_row(checker, state, &values))?;
        let points =
            PyArray2::from_array(py, &numpy::ndarray::aview2(row[3..9].as_chunks::<3>().0));
        let [normal, gradient] = [&row[9..12], &row[12..]].map(|it| PyArray1::from_slice(py, it));
        Ok(Some((row[0], row[1] as i64, row[2] as i64, points, normal, gradient)))
    }

    fn motion_between(
        &self,
        start: &Bound<PyAny>,
        end: &Bound<PyAny>,
    ) -> PyResult<Option<[f64; 4]>> {
        let Some((from, to)) = single(start).zip(single(end)) else { return Ok(None) };
        self.one(start.py(), |checker, state| motion_row(checker, state, [&from, &to])).map(Some)
    }

    fn in_collision<'py>(&self, array: Rows<'py>) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let all = Configurations::of(&array)?;
        let answers = self.each(array.py(), all.count, |checker, state, at| {
            checker.in_collision(&state.world, all.row(at))
        })?;
        Ok(PyArray1::from_vec(array.py(), answers))
    }

    fn clearance<'py>(&self, array: Rows<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let all = Configurations::of(&array)?;
        let rows = self.each(array.py(), all.count, |checker, state, at| {
            clearance_row(checker, state, all.row(at))
        })?;
        PyArray1::from_vec(array.py(), rows.concat()).reshape([all.count, 12 + array.shape()[1]])
    }

    fn check_motion<'py>(&self, start: Rows<'py>, end: Rows<'py>) -> Table<'py> {
        let (from, to) = (Configurations::of(&start)?, Configurations::of(&end)?);
        let ask =
            |checker: &_, state: &_, at| motion_row(checker, state, [from.row(at), to.row(at)]);
        table(start.py(), self.each(start.py(), from.count.min(to.count), ask)?)
    }

    fn set_padding(&self, py: Python, name: &str, padding: f64) -> PyResult<()> {
        self.change(py, |checker, _| checker.set_padding(name, padding).raise())
    }

    fn set_tolerance(&self, py: Python, tolerance: f64) -> PyResult<()> {
        self.change(py, |checker, _| checker.set_tolerance(tolerance).raise())
    }

    fn set_ignored(&self, py: Python, pair: [usize; 2], ignored: bool) -> PyResult<()> {
        self.change(py, |checker, state| {
            let [a, b] = pair.map(|number| match number.checked_sub(checker.names().len()) {
                Some(obstacle) => state.handle(obstacle).map(RobotPart::Obstacle),
                None => Ok(RobotPart::Link(number)),
            });
            checker.set_ignored(a?, b?, ignored);
            Ok(())
        })
    }

    fn attach(
        &self,
        name: &str,
        shape: &Shape,
        link: &str,
        at: Rows,
        touching: Vec<String>,
    ) -> PyResult<()> {
        let (pose, touching): (Pose, _) =
            (pose(&at)?, Vec::from_iter(touching.iter().map(String::as_str)));
        self.change(at.py(), |checker, _| {
            checker.attach(name, shape.0.clone(), link, pose, &touching).raise()
        })
    }

    fn detach(&self, py: Python, name: &str) -> PyResult<()> {
        self.change(py, |checker, _| checker.detach(name).raise())
    }
}
