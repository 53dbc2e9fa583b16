//! Boids in a periodic arena. A sub-step is: sort into the grid, then steer each boid from where
//! its neighbours were, into a second buffer.

mod cells;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
pub(crate) mod rules;
mod search;
pub(crate) mod settings;
#[cfg(test)]
mod tests;

use std::array::from_fn;

use geometry::broad_phase::GridLayout;
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::sim::particle::Particle;
use crate::sim::settings::Settings;
use crate::sim::stats::StepStats;
use cells::BoidGrid;
use rules::{Boid, SIDE, SPEED_SCALE, SteeringRules};
use search::NeighborSearch;
use settings::{AtKey, BoidSettings, Device};

pub(crate) struct Boids {
    pub rules: SteeringRules,
    cells: BoidGrid,
    search: NeighborSearch,
    sides: Vec3,
    max_speed: f64,
    pub perception_radius: f64,
    pub count: usize,
    backend: Backend,
}

enum Backend {
    Cpu(Vec<Boid>, Box<cpu::Cpu>),
    #[cfg(feature = "gpu")]
    Gpu(Box<gpu::Gpu>),
}

/// Spawns boids with random positions, directions and allowed speeds.
fn spawn(settings: &Settings, own: &BoidSettings) -> Vec<Boid> {
    let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
    let boid = |id: u32| {
        let mut tries =
            std::iter::repeat_with(|| Vec3::from_fn(|_, _| 2.0 * rng.random::<f64>() - 1.0));
        let direction = tries
            .find(|direction| (1e-4..=1.0).contains(&direction.norm_squared()))
            .unwrap_or_default()
            .normalize();
        let speed = 1.0 - (1.0 - own.min_speed / own.max_speed) * rng.random::<f64>();
        let velocity = from_fn(|k| (direction[k] * speed * f64::from(SPEED_SCALE)) as i32);
        Boid { at: from_fn(|_| rng.random()), id, velocity, spare: 0 }
    };
    (0..own.count as u32).map(boid).collect()
}

impl Boids {
    /// Spawns a random flock, unless `flock` gives one.
    pub fn new(
        settings: &Settings,
        own: &BoidSettings,
        flock: Option<Vec<Boid>>,
        #[cfg_attr(not(feature = "gpu"), expect(unused, reason = "only a GPU refuses settings"))]
        at_key: AtKey,
    ) -> Result<Self> {
        let search = match settings.broad_settings.grid.layout {
            _ if settings.tests_all_pairs() => NeighborSearch::Naive,
            GridLayout::Scattered => NeighborSearch::Scattered,
            GridLayout::Coherent => NeighborSearch::Coherent,
        };
        let (rules, cells) = (SteeringRules::new(settings, own), BoidGrid::new(settings, own));
        let flock = flock.unwrap_or_else(|| spawn(settings, own));
        let backend = match own.device {
            Device::Cpu => Backend::Cpu(flock, Box::default()),
            #[cfg(feature = "gpu")]
            Device::Gpu => {
                Backend::Gpu(gpu::Gpu::new(at_key, own, &flock, &rules, &cells, search)?.into())
            }
            #[cfg(not(feature = "gpu"))]
            Device::Gpu => return Err(crate::base::gpu::not_built()),
        };
        let sides = settings.sides.into();
        let max_speed = own.max_speed;
        let count = own.count;
        Ok(Self {
            rules,
            cells,
            search,
            sides,
            max_speed,
            perception_radius: own.perception_radius(),
            count,
            backend,
        })
    }

    pub fn substep(&mut self, stats: &mut StepStats) -> Result<()> {
        match &mut self.backend {
            Backend::Cpu(flock, cpu) => {
                cpu.substep(flock, &self.rules, &self.cells, self.search, stats)
            }
            #[cfg(feature = "gpu")]
            Backend::Gpu(gpu) => gpu.substep(stats)?,
        }
        Ok(())
    }

    /// The boids, in any order. They are read back from a GPU at most once per sub-step.
    pub fn unordered(&self) -> &[Boid] {
        match &self.backend {
            Backend::Cpu(flock, _) => flock,
            #[cfg(feature = "gpu")]
            Backend::Gpu(gpu) => gpu.flock(),
        }
    }

    /// The boids in the order of their ids, which does not depend on the neighbour search.
    pub fn flock(&self) -> Vec<Boid> {
        let mut flock = vec![Boid::default(); self.count];
        self.unordered().iter().for_each(|boid| flock[boid.id as usize] = *boid);
        flock
    }

    pub fn restore(&mut self, then: &[Boid]) {
        match &mut self.backend {
            Backend::Cpu(flock, _) => *flock = then.into(),
            #[cfg(feature = "gpu")]
            Backend::Gpu(gpu) => gpu.restore(then),
        }
    }

    pub fn states(&self) -> impl Iterator<Item = Particle> + Clone {
        self.flock().into_iter().map(|Boid { at, id, velocity, .. }| Particle {
            id,
            position: Vec3::from(at.map(|at| f64::from(at) / SIDE - 0.5))
                .component_mul(&self.sides),
            velocity: Vec3::from(velocity.map(f64::from))
                * (self.max_speed / f64::from(SPEED_SCALE)),
        })
    }

    /// The length of the mean heading: near 0 for a disordered flock, and 1 if all move in one
    /// direction.
    pub fn alignment(&self) -> f64 {
        let sum: Vec3 =
            self.states().filter_map(|particle| particle.velocity.try_normalize(0.0)).sum();
        sum.norm() / self.count.max(1) as f64
    }

    /// The cells that hold a boid.
    pub fn cells(&self) -> Vec<Aabb> {
        let mut used: Vec<[u32; 3]> = self
            .unordered()
            .iter()
            .map(|boid| from_fn(|k| self.cells.along(k, boid.at[k])))
            .collect();
        used.sort_unstable();
        used.dedup();
        let corner = |cell: [u32; 3]| {
            from_fn(|k| {
                (f64::from(cell[k]) / f64::from(self.cells.counts[k]) - 0.5) * self.sides[k]
            })
        };
        used.into_iter().map(|cell| Aabb::new(corner(cell), corner(cell.map(|c| c + 1)))).collect()
    }

    /// The clock that times a sub-step, if the boids run on a GPU.
    pub fn gpu_clock(&self) -> Option<&'static str> {
        match &self.backend {
            Backend::Cpu(..) => None,
            #[cfg(feature = "gpu")]
            Backend::Gpu(gpu) => Some(gpu.timer.clock()),
        }
    }

    /// The adapter, if the boids run on a GPU.
    pub fn adapter(&self) -> Option<&crate::base::gpu::AdapterName> {
        match &self.backend {
            Backend::Cpu(..) => None,
            #[cfg(feature = "gpu")]
            Backend::Gpu(gpu) => Some(&gpu.adapter),
        }
    }
}
