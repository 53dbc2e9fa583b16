//! Scenes, and their simulation.

use std::path::PathBuf;
use std::time::Instant;

use collision_lab::{self as lab, BodyState, StepStats};
use pyo3::prelude::*;

use crate::arrays::{Table, aabb_rows, matrix, row, table};
use crate::errors::Raise;
use crate::mesh::Mesh;
use crate::threads::{Access, SIGNAL_POLL, Shared, here, run};

#[pyclass(frozen, module = "collision_lab._native")]
pub struct Scene(pub lab::Scene);

#[pyclass(frozen, module = "collision_lab._native")]
pub struct World(Shared<lab::World>);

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
}

#[pymethods]
impl World {
    #[new]
    fn new(py: Python, scene: &Scene) -> PyResult<Self> {
        run(py, false, |_| lab::World::new(&scene.0).raise()).map(|world| Self(Shared::new(world)))
    }

    /// It takes many short turns, between which other threads may read the world, or fork.
    fn step(&self, py: Python, mut steps: u64) -> PyResult<([u64; 8], [f64; 5])> {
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
            turn.finish(())?;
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

    fn bodies<'py>(&self, py: Python<'py>) -> Table<'py> {
        let body = |it: BodyState| -> [f64; 28] {
            let rest = [it.mass, it.scale, it.is_fixed.into()];
            row(&[&matrix(&it.pose), &it.center_of_mass, &it.velocity, &it.angular_velocity, &rest])
        };
        table(py, self.read(py, |world| world.bodies().map(body).collect())?)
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
