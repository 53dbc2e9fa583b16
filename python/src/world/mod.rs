//! A collision world. Answers name objects by number, and `other` is the world that they are tested against.

mod properties;
mod state;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use collision_lab::{self as lab, Against, Batch, Filter, Handle, Impact, Object, Pose, Proximity};
use numpy::{PyArray2, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{Rows, Table, matrix, pose, poses, rays, row, rows, surface_row, table};
use crate::errors::Raise;
use crate::query::{continuous, impact_row, manifold_table, penetration_row};
use crate::shape::Shape;
use crate::threads::{Access, FEW_ITEMS, FEW_POSES, Shared, Turn, in_chunks};
use properties::Properties;
use state::Other;
pub use state::State;

#[pyclass(frozen, module = "collision_lab._native")]
pub struct CollisionWorld(pub Shared<State>);

/// The numbers of the objects that move, their poses in each configuration, and the other world.
type Plan<'py> = (Vec<usize>, Rows<'py>, Option<PyRef<'py, CollisionWorld>>);
/// Each object's number and properties, and the ignored pairs.
type Saved = (Vec<(usize, Properties)>, Vec<[usize; 2]>);
/// What is found of two objects, after their numbers.
type Found<const N: usize> = ([Handle; 2], [f64; N]);

fn proximity(it: Proximity) -> Found<7> {
    (it.objects, row(&[&[it.distance], it.points.as_flattened()]))
}

fn penetration((objects, it): ([Handle; 2], lab::Penetration)) -> Found<10> {
    (objects, penetration_row(it))
}

fn impact((objects, it): ([Handle; 2], Impact)) -> Found<11> {
    (objects, impact_row(Some(it)))
}

impl CollisionWorld {
    /// Waits for this world and the other, and does work that `seems_small` for worlds of that size.
    fn run<T: Send>(
        &self,
        py: Python,
        access: Access,
        other: Option<&Self>,
        seems_small: impl FnOnce(usize) -> bool,
        work: impl Fn(Other, &Arc<AtomicBool>) -> PyResult<T> + Sync,
    ) -> PyResult<T> {
        let other = other.filter(|&other| !std::ptr::eq(other, self)).map(|other| &other.0);
        let claims = [Some(self.0.claim(access)), other.map(|it| it.claim(Access::Read))];
        let turn = Turn::take(py, claims)?;
        // Between two worlds, the work goes by the smaller.
        let size = |state: &Shared<State>| state.read().world.len();
        let objects = size(&self.0).min(other.map_or(usize::MAX, size));
        let answer = turn.run_repeatable(seems_small(objects), |stop| {
            work(Other(other.map(Shared::read).as_deref()), stop)
        })?;
        turn.finish(answer)
    }

    /// A question about the objects where they are.
    fn question<T: Send>(
        &self,
        py: Python,
        other: Option<&Self>,
        ask: impl Fn(&mut State, Other) -> PyResult<T> + Sync,
    ) -> PyResult<T> {
        let seems_small = |objects| objects <= FEW_ITEMS;
        self.run(py, Access::Write, other, seems_small, |other, stop| {
            let mut state = self.0.write();
            state.world.set_stop(Some(stop.clone()));
            let answer = ask(&mut state, other);
            state.world.set_stop(None);
            answer
        })
    }

    /// Rows of two objects and what is found of them.
    fn ask<'py, const N: usize, const WIDTH: usize>(
        &self,
        py: Python<'py>,
        other: Option<&Self>,
        ask: impl Fn(&mut lab::CollisionWorld, Against) -> PyResult<Vec<Found<N>>> + Sync,
    ) -> Table<'py> {
        let rows = self.question(py, other, |state, other| {
            let found = ask(&mut state.world, other.against())?.into_iter();
            Ok(found.map(|(objects, rest)| row(&[&state.numbers(other, objects), &rest])).collect())
        })?;
        table::<_, WIDTH>(py, rows)
    }

    fn in_batch<T: Send>(
        &self,
        (objects, array, other): &Plan,
        ask: impl Fn(Batch, &State, Other) -> PyResult<T> + Sync,
    ) -> PyResult<T> {
        let poses = poses(array)?;
        let seems_small = |_| poses.len() <= FEW_POSES * objects.len();
        self.run(array.py(), Access::Read, other.as_deref(), seems_small, |other, stop| {
            let state = self.0.read();
            let objects = state.handles(objects)?;
            ask(state.world.batch(&objects, &poses).raise()?.with_stop(stop), &state, other)
        })
    }

    /// Rows of a configuration, two objects and what is found of them.
    fn ask_batch<'py, List: IntoIterator, const N: usize, const WIDTH: usize>(
        &self,
        plan: &Plan<'py>,
        ask: impl Fn(Batch, Against) -> Result<Vec<List>, lab::Error> + Sync,
        convert: fn(List::Item) -> Found<N>,
    ) -> Table<'py> {
        let rows = self.in_batch(plan, |batch, state, other| {
            let lists = ask(batch, other.against()).raise()?.into_iter().enumerate();
            let rows = lists.flat_map(|(at, list)| {
                list.into_iter().map(convert).map(move |(objects, rest)| {
                    row(&[&[at as f64], &state.numbers(other, objects), &rest])
                })
            });
            Ok(rows.collect())
        })?;
        table::<_, WIDTH>(plan.1.py(), rows)
    }

    fn probe<'py, I: Sync, const N: usize>(
        &self,
        py: Python<'py>,
        items: Vec<I>,
        (groups, mask): (u32, u32),
        answer: impl Fn(&State, &[I], Filter) -> Result<Vec<[f64; N]>, lab::Error> + Sync,
    ) -> Table<'py> {
        let turn = self.0.turn(py, Access::Read)?;
        let rows = turn.run(items.len() <= FEW_ITEMS, |stop| {
            let state = self.0.read();
            in_chunks(&items, stop, |items| answer(&state, items, Filter::new(groups, mask)))
        })?;
        table(py, turn.finish(rows)?)
    }

    /// Quick work, which keeps the GIL and must not use rayon.
    fn with_state<T>(
        &self,
        py: Python,
        work: impl FnOnce(&mut State) -> PyResult<T>,
    ) -> PyResult<T> {
        let _turn = self.0.turn(py, Access::Write)?;
        work(&mut self.0.write())
    }

    fn change(
        &self,
        py: Python,
        index: usize,
        change: impl FnOnce(&mut lab::CollisionWorld, Handle) -> Result<(), lab::Error>,
    ) -> PyResult<()> {
        self.with_state(py, |state| {
            let handle = state.handle(index)?;
            change(&mut state.world, handle).raise()
        })
    }

    fn of_pair<T: Send>(
        &self,
        py: Python,
        [a, b]: [usize; 2],
        ask: impl FnOnce(&lab::CollisionWorld, Handle, Handle) -> Result<T, lab::Error> + Send,
    ) -> PyResult<T> {
        self.0.turn(py, Access::Read)?.here(|| {
            let state = self.0.read();
            ask(&state.world, state.handle(a)?, state.handle(b)?).raise()
        })
    }
}

#[pymethods]
impl CollisionWorld {
    /// With the objects and the ignored pairs that `saved` gave.
    #[new]
    fn new(
        broad_phase: &str,
        objects: Vec<(usize, PyRef<Shape>, Properties)>,
        ignored: Vec<[usize; 2]>,
    ) -> PyResult<Self> {
        let world = lab::CollisionWorld::with_broad_phase(broad_phase.parse().raise()?);
        let objects = objects.into_iter().map(|(index, shape, properties)| {
            Ok((index, properties.apply(Object::new(shape.0.clone()))?))
        });
        let mut state = State::new(world, objects.collect::<PyResult<_>>()?)?;
        ignored.into_iter().try_for_each(|pair| state.set_ignored(pair, true))?;
        Ok(Self(Shared::new(state)))
    }

    fn saved(&self, py: Python) -> PyResult<Saved> {
        let _turn = self.0.turn(py, Access::Read)?;
        let state = self.0.read();
        let objects = state.objects()?.into_iter().map(|(index, it)| (index, Properties::of(&it)));
        Ok((objects.collect(), state.ignored_pairs()))
    }

    fn add(
        &self,
        shape: &Shape,
        at: Rows,
        scale: f64,
        padding: f64,
        is_static: bool,
        filter: (u32, u32),
    ) -> PyResult<()> {
        let object = Object::new(shape.0.clone()).with_pose(pose(&at)?).with_scale(scale);
        let object = object
            .with_padding(padding)
            .with_static(is_static)
            .with_filter(Filter::new(filter.0, filter.1));
        self.with_state(at.py(), |state| state.add(object))
    }

    fn remove(&self, py: Python, index: usize) -> PyResult<()> {
        self.with_state(py, |state| state.remove(index))
    }

    fn pose(&self, py: Python, index: usize) -> PyResult<[f64; 16]> {
        let _turn = self.0.turn(py, Access::Read)?;
        Ok(matrix(&self.0.read().object(index)?.pose))
    }

    /// Does nothing, and says so, unless it is given a rigid 4 × 4 array of f64.
    fn try_set_pose(&self, index: usize, value: &Bound<PyAny>) -> PyResult<bool> {
        // Copying 16 numbers is quicker than borrowing them.
        let array = value.cast::<PyArray2<f64>>().ok();
        let array = array.filter(|it| it.shape() == [4, 4] && it.is_c_contiguous());
        let pose = array.and_then(|array| {
            Pose::from_matrix(array.to_vec().ok()?.as_chunks().0.try_into().ok()?).ok()
        });
        let Some(pose) = pose else { return Ok(false) };
        self.change(value.py(), index, |world, it| world.set_pose(it, pose)).map(|()| true)
    }

    fn set_poses(&self, indices: Vec<usize>, array: Rows) -> PyResult<()> {
        let poses = poses(&array)?;
        self.with_state(array.py(), |state| {
            let mut both = state.handles(&indices)?.into_iter().zip(poses);
            both.try_for_each(|(object, pose)| state.world.set_pose(object, pose)).raise()
        })
    }

    /// Changes both or neither.
    fn set_scaled_shape(
        &self,
        py: Python,
        index: usize,
        shape: &Shape,
        scale: f64,
    ) -> PyResult<()> {
        self.change(py, index, |world, it| {
            world.set_scale(it, scale)?;
            world.set_shape(it, shape.0.clone())
        })
    }

    fn set_padding(&self, py: Python, index: usize, padding: f64) -> PyResult<()> {
        self.change(py, index, |world, it| world.set_padding(it, padding))
    }

    fn set_static(&self, py: Python, index: usize, is_static: bool) -> PyResult<()> {
        self.change(py, index, |world, it| world.set_static(it, is_static))
    }

    fn set_filter(&self, py: Python, index: usize, filter: (u32, u32)) -> PyResult<()> {
        self.change(py, index, |world, it| world.set_filter(it, Filter::new(filter.0, filter.1)))
    }

    fn set_ignored(&self, py: Python, a: usize, b: usize, ignored: bool) -> PyResult<()> {
        self.with_state(py, |state| state.set_ignored([a, b], ignored))
    }

    fn any_contact(&self, py: Python, other: Option<&Self>) -> PyResult<bool> {
        self.question(py, other, |state, other| state.world.any_contact(other.against()).raise())
    }

    fn contacts<'py>(&self, py: Python<'py>, other: Option<&Self>) -> Table<'py> {
        self.ask::<0, 2>(py, other, |world, against| {
            Ok(world.contacts(against).raise()?.into_iter().map(|it| (it, [])).collect())
        })
    }

    fn pairs_within<'py>(
        &self,
        py: Python<'py>,
        other: Option<&Self>,
        distance: f64,
    ) -> Table<'py> {
        self.ask::<7, 9>(py, other, |world, against| {
            Ok(world.pairs_within(against, distance).raise()?.into_iter().map(proximity).collect())
        })
    }

    fn nearest<'py>(&self, py: Python<'py>, other: Option<&Self>) -> Table<'py> {
        self.ask::<7, 9>(py, other, |world, against| {
            Ok(world.nearest(against).raise()?.into_iter().map(proximity).collect())
        })
    }

    fn clearance<'py>(&self, py: Python<'py>, other: Option<&Self>) -> Table<'py> {
        self.ask::<7, 9>(py, other, |world, against| {
            Ok(world.clearance(against).raise()?.into_iter().map(proximity).collect())
        })
    }

    fn penetrations<'py>(&self, py: Python<'py>, other: Option<&Self>) -> Table<'py> {
        self.ask::<10, 12>(py, other, |world, against| {
            Ok(world.penetrations(against).raise()?.into_iter().map(penetration).collect())
        })
    }

    fn manifold<'py>(&self, py: Python<'py>, pair: [usize; 2], margin: f64) -> Table<'py> {
        manifold_table(py, self.of_pair(py, pair, |world, a, b| world.manifold(a, b, margin))?)
    }

    fn overlap_volume(&self, py: Python, pair: [usize; 2]) -> PyResult<Option<f64>> {
        self.of_pair(py, pair, lab::CollisionWorld::overlap_volume)
    }

    fn crossing_curves(&self, py: Python, pair: [usize; 2]) -> PyResult<Vec<Vec<[f64; 3]>>> {
        self.of_pair(py, pair, lab::CollisionWorld::crossing_curves)
    }

    fn batch_any_contact<'py>(&self, plan: Plan<'py>) -> Table<'py, bool> {
        let hits =
            self.in_batch(&plan, |batch, _, other| batch.any_contact(other.against()).raise())?;
        table(plan.1.py(), hits.into_iter().map(|hit| [hit]).collect())
    }

    fn batch_first_contact(&self, plan: Plan) -> PyResult<Option<(usize, [f64; 2])>> {
        self.in_batch(&plan, |batch, state, other| {
            let found = batch.first_contact(other.against()).raise()?;
            Ok(found.map(|(at, objects)| (at, state.numbers(other, objects))))
        })
    }

    fn batch_contacts<'py>(&self, plan: Plan<'py>) -> Table<'py> {
        self.ask_batch::<_, 0, 3>(&plan, |batch, against| batch.contacts(against), |it| (it, []))
    }

    fn batch_pairs_within<'py>(&self, plan: Plan<'py>, distance: f64) -> Table<'py> {
        self.ask_batch::<_, 7, 10>(&plan, |batch, it| batch.pairs_within(it, distance), proximity)
    }

    fn batch_nearest<'py>(&self, plan: Plan<'py>) -> Table<'py> {
        self.ask_batch::<_, 7, 10>(&plan, |batch, against| batch.nearest(against), proximity)
    }

    fn batch_clearance<'py>(&self, plan: Plan<'py>) -> Table<'py> {
        self.ask_batch::<_, 7, 10>(&plan, |batch, against| batch.clearance(against), proximity)
    }

    fn batch_penetrations<'py>(&self, plan: Plan<'py>) -> Table<'py> {
        self.ask_batch::<_, 10, 13>(&plan, |batch, it| batch.penetrations(it), penetration)
    }

    fn batch_impacts<'py>(
        &self,
        plan: Plan<'py>,
        margin: f64,
        tolerance: Option<f64>,
        screw: bool,
    ) -> Table<'py> {
        let options = continuous(margin, tolerance)?.with_screw_motion(screw);
        self.ask_batch::<_, 11, 14>(&plan, |batch, it| batch.impacts(it, options), impact)
    }

    fn batch_first_impact<'py>(
        &self,
        plan: Plan<'py>,
        margin: f64,
        tolerance: Option<f64>,
        screw: bool,
    ) -> Table<'py> {
        let options = continuous(margin, tolerance)?.with_screw_motion(screw);
        self.ask_batch::<_, 11, 14>(&plan, |batch, it| batch.first_impact(it, options), impact)
    }

    fn closest_points<'py>(&self, points: Rows<'py>, filter: (u32, u32)) -> Table<'py> {
        self.probe(points.py(), rows(&points)?.to_vec(), filter, |state, points, filter| {
            Ok(on_surfaces(state, state.world.closest_points(points, filter)?))
        })
    }

    fn signed_distances<'py>(&self, points: Rows<'py>, filter: (u32, u32)) -> Table<'py> {
        self.probe(points.py(), rows(&points)?.to_vec(), filter, |state, points, filter| {
            Ok(state.world.signed_distances(points, filter)?.into_iter().map(|it| [it]).collect())
        })
    }

    fn containing<'py>(&self, points: Rows<'py>, filter: (u32, u32)) -> Table<'py> {
        self.probe(points.py(), rows(&points)?.to_vec(), filter, |state, points, filter| {
            let holders = state.world.containing(points, filter)?.into_iter();
            Ok(holders.map(|it| [it.map_or(-1.0, |it| state.number(it))]).collect())
        })
    }

    fn cast_rays<'py>(&self, array: Rows<'py>, filter: (u32, u32)) -> Table<'py> {
        self.probe(array.py(), rays(&array)?, filter, |state, rays, filter| {
            Ok(on_surfaces(state, state.world.cast_rays(rays, filter)))
        })
    }
}

fn on_surfaces(state: &State, found: Vec<Option<(Handle, lab::SurfacePoint)>>) -> Vec<[f64; 6]> {
    let numbered = |(object, point)| (state.number(object), point);
    found.into_iter().map(|it| surface_row(it.map(numbered))).collect()
}
