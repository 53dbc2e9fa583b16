//! Scenes, and their simulation.

use std::path::PathBuf;
use std::time::Instant;

use collision_lab::{self as lab, BodyState, NewBody, StepStats, WorldOptions};
use pyo3::prelude::*;

use crate::arrays::{Rows, Table, aabb_rows, matrix, pose, row, table};
use crate::errors::Raise;
use crate::mesh::Mesh;
use crate::shape::Shape;
use crate::threads::{Access, SIGNAL_POLL, Shared, here, run};
use crate::warnings::withdraw_pending;

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Scene(pub lab::Scene);

#[pyclass(frozen, module = "collision_lab._native")]
pub struct World(Shared<lab::World>);

/// In Python it is a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct BodyProperties {
    velocity: [f64; 3],
    angular_velocity: [f64; 3],
    mass: Option<f64>,
    density: f64,
    friction: f64,
    restitution: f64,
    rolling_resistance: f64,
    fixed: bool,
}

#[pymethods]
impl Scene {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        here(py, || lab::Scene::load(path)).raise().map(Self)
    }

    #[staticmethod]
    fn parse(
        py: Python,
        name: &str,
        text: &str,
        meshes: Vec<(String, PyRef<Mesh>)>,
    ) -> PyResult<Self> {
        let meshes: Vec<_> =
            meshes.into_iter().map(|(name, mesh)| (name, mesh.0.clone())).collect();
        here(py, || lab::Scene::parse_as(name, text, meshes)).raise().map(Self)
    }

    fn changed(&self, py: Python, key: &str, value: &str) -> PyResult<Self> {
        let mut scene = self.0.clone();
        here(py, || scene.set(key, value)).raise()?;
        Ok(Self(scene))
    }

    fn source(&self) -> (&str, &str) {
        self.0.source()
    }

    fn steps(&self) -> u64 {
        self.0.steps()
    }

    fn to_toml(&self) -> String {
        self.0.to_toml()
    }
}

impl World {
    fn read<T: Send>(&self, py: Python, read: impl FnOnce(&lab::World) -> T + Send) -> PyResult<T> {
        Ok(self.0.turn(py, Access::Read)?.here(|| read(&self.0.read())))
    }

    fn edit<T: Send>(
        &self,
        py: Python,
        edit: impl FnOnce(&mut lab::World) -> Result<T, lab::Error> + Send,
    ) -> PyResult<T> {
        self.0.turn(py, Access::Write)?.here(|| edit(&mut self.0.write())).raise()
    }
}

#[pymethods]
impl World {
    #[new]
    fn new(py: Python, scene: &Scene) -> PyResult<Self> {
        run(py, false, |_| lab::World::new(&scene.0).raise()).map(|world| Self(Shared::new(world)))
    }

    #[staticmethod]
    fn empty(
        py: Python,
        gravity: [f64; 3],
        dt: f64,
        arena: Option<[f64; 3]>,
        substeps: Option<u32>,
        sleep: bool,
    ) -> PyResult<Self> {
        let mut options =
            WorldOptions::default().with_gravity(gravity).with_dt(dt).with_sleep(sleep);
        (options.arena, options.substeps) = (arena, substeps);
        here(py, || lab::World::empty(options)).raise().map(|world| Self(Shared::new(world)))
    }

    fn warnings(&self, py: Python, scene: &Scene) -> PyResult<Vec<String>> {
        self.read(py, |world| scene.0.warnings(world))
    }

    fn add(&self, shape: &Shape, at: Rows, it: BodyProperties) -> PyResult<u32> {
        let mut body = NewBody::new(shape.0.clone())
            .with_pose(pose(&at)?)
            .with_velocity(it.velocity)
            .with_angular_velocity(it.angular_velocity)
            .with_density(it.density)
            .with_friction(it.friction)
            .with_restitution(it.restitution)
            .with_rolling_resistance(it.rolling_resistance)
            .with_fixed(it.fixed);
        body.mass = it.mass;
        self.edit(at.py(), |world| world.add_body(body))
    }

    fn remove(&self, py: Python, id: u32) -> PyResult<()> {
        self.edit(py, |world| world.remove_body(id))
    }

    fn set_pose(&self, id: u32, at: Rows) -> PyResult<()> {
        let pose = pose(&at)?;
        self.edit(at.py(), |world| world.set_pose(id, pose))
    }

    fn set_velocity(&self, py: Python, id: u32, velocity: [f64; 3]) -> PyResult<()> {
        self.edit(py, |world| world.set_velocity(id, velocity))
    }

    fn set_angular_velocity(&self, py: Python, id: u32, spin: [f64; 3]) -> PyResult<()> {
        self.edit(py, |world| world.set_angular_velocity(id, spin))
    }

    fn apply_force(
        &self,
        py: Python,
        id: u32,
        force: [f64; 3],
        point: Option<[f64; 3]>,
    ) -> PyResult<()> {
        self.edit(py, |world| world.apply_force(id, force, point))
    }

    fn apply_torque(&self, py: Python, id: u32, torque: [f64; 3]) -> PyResult<()> {
        self.edit(py, |world| world.apply_torque(id, torque))
    }

    fn apply_impulse(
        &self,
        py: Python,
        id: u32,
        impulse: [f64; 3],
        point: Option<[f64; 3]>,
    ) -> PyResult<()> {
        self.edit(py, |world| world.apply_impulse(id, impulse, point))
    }

    fn apply_angular_impulse(&self, py: Python, id: u32, impulse: [f64; 3]) -> PyResult<()> {
        self.edit(py, |world| world.apply_angular_impulse(id, impulse))
    }

    /// It takes many short turns, between which other threads may read the world, or fork.
    fn step(&self, py: Python, mut steps: u64) -> PyResult<([u64; 9], [f64; 5])> {
        let mut it = StepStats::default();
        while steps > 0 {
            py.check_signals()?;
            let turn = self.0.turn(py, Access::Write)?;
            turn.run(false, |_| {
                let (mut world, start) = (self.0.write(), Instant::now());
                loop {
                    it += world.step().raise()?;
                    steps -= 1;
                    if steps == 0 || start.elapsed() > SIGNAL_POLL {
                        return Ok(());
                    }
                }
            })?;
            withdraw_pending();
        }
        let counts = [
            it.possible_pairs,
            it.candidate_pairs,
            it.overlapping_pairs,
            it.contacts,
            it.wall_contacts,
            it.missed_contacts,
            it.volume_tests,
            it.triangle_tests,
            it.substeps,
        ];
        Ok((
            counts,
            [
                it.step_seconds,
                it.broad_seconds,
                it.narrow_seconds,
                it.manifold_seconds,
                it.solver_seconds,
            ],
        ))
    }

    /// All of them, or the one with an id.
    fn bodies<'py>(&self, py: Python<'py>, id: Option<u32>) -> Table<'py> {
        let body = |it: BodyState| -> [f64; 29] {
            let rest = [it.mass, it.scale, it.is_fixed.into(), it.id.into()];
            row(&[&matrix(&it.pose), &it.center_of_mass, &it.velocity, &it.angular_velocity, &rest])
        };
        let rows = self.read(py, |world| match id {
            Some(id) => world.body(id).map(|it| vec![body(it)]),
            None => Ok(world.bodies().map(body).collect()),
        });
        table(py, rows?.raise()?)
    }

    fn meshes(&self, py: Python) -> PyResult<Vec<Mesh>> {
        self.read(py, |world| world.bodies().map(|body| Mesh(body.mesh)).collect())
    }

    /// Those of a scene of particles, or else of boids.
    fn particles<'py>(&self, py: Python<'py>) -> Table<'py> {
        let all = self.read(py, |world| [world.particles(), world.boids()].concat())?;
        table::<_, 6>(py, all.iter().map(|it| row(&[&it.position, &it.velocity])).collect())
    }

    fn aabbs<'py>(&self, py: Python<'py>) -> Table<'py> {
        table(py, self.read(py, |world| aabb_rows(world.aabbs()))?)
    }

    fn contacts<'py>(&self, py: Python<'py>) -> Table<'py, u32> {
        table(py, self.read(py, |world| world.contacts().to_vec())?)
    }

    fn steps_done(&self, py: Python) -> PyResult<u64> {
        self.read(py, lab::World::steps_done)
    }

    fn time(&self, py: Python) -> PyResult<f64> {
        self.read(py, lab::World::time)
    }

    fn energy(&self, py: Python) -> PyResult<f64> {
        self.read(py, lab::World::energy)
    }

    fn state_hash(&self, py: Python) -> PyResult<u64> {
        self.read(py, lab::World::state_hash)
    }
}
