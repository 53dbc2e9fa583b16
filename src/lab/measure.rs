//! One measured run of a scene.

use std::time::Instant;

use geometry::error::Result;
use geometry::math::Vec3;
use serde::{Deserialize, Serialize};

use super::integration_error::FreeFlight;
use crate::scene::Scene;
use crate::sim::rigid::Rigid;
use crate::sim::stats::StepStats;
use crate::sim::world::{Solver, World};

/// The fields of `run`. JSON, CSV and a sweep's rows all come from this one list. Those that are
/// optional do not apply to every kind of scene.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Measurement {
    pub bodies: u64,
    pub triangles: Option<u64>,
    pub steps: u64,
    pub possible_pairs: u64,
    pub candidate_pairs: u64,
    pub overlapping_pairs: Option<u64>,
    pub contacts: u64,
    pub wall_contacts: Option<u64>,
    pub volume_tests: Option<u64>,
    pub triangle_tests: Option<u64>,
    pub energy_start: f64,
    pub energy_end: f64,
    pub energy_drift: Option<f64>,
    /// Only if no body touched anything.
    pub integration_error: Option<f64>,
    pub mean_overlap: Option<f64>,
    pub worst_overlap: Option<f64>,
    pub alignment: Option<f64>,
    pub state_hash: String,
    pub setup_seconds: f64,
    pub step_seconds: f64,
    pub broad_seconds: f64,
    pub narrow_seconds: f64,
    /// These three only under `impulse`.
    pub manifold_seconds: Option<f64>,
    pub solver_seconds: Option<f64>,
    pub sleeping_bodies: Option<u64>,
    /// Only with `audit_tunnelling`, and the next three only if there were any.
    pub missed_contacts: Option<u64>,
    pub first_missed_a: Option<u32>,
    pub first_missed_b: Option<u32>,
    pub first_missed_time: Option<f64>,
    pub device: Option<String>,
    pub adapter: Option<String>,
    pub gpu_clock: Option<String>,
    /// Only in a sweep that draws.
    pub draw_seconds: Option<f64>,
    pub draw_device: Option<String>,
    pub draw_adapter: Option<String>,
    /// Only in a sweep, where the system tells: how long the steps waited for a processor.
    pub preempted_seconds: Option<f64>,
    #[serde(flatten)]
    pub momentum: Momentum,
    /// Over all steps. Format 1 may lack it.
    pub substeps_taken: Option<u64>,
}

/// Of rigid bodies. Angular momentum is about the centre of the arena.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Momentum {
    momentum_start_x: Option<f64>,
    momentum_start_y: Option<f64>,
    momentum_start_z: Option<f64>,
    momentum_end_x: Option<f64>,
    momentum_end_y: Option<f64>,
    momentum_end_z: Option<f64>,
    angular_momentum_start_x: Option<f64>,
    angular_momentum_start_y: Option<f64>,
    angular_momentum_start_z: Option<f64>,
    angular_momentum_end_x: Option<f64>,
    angular_momentum_end_y: Option<f64>,
    angular_momentum_end_z: Option<f64>,
}

impl Momentum {
    /// Each has the linear momentum and then the angular.
    fn new(start: [Vec3; 2], end: [Vec3; 2]) -> Self {
        Self {
            momentum_start_x: Some(start[0].x),
            momentum_start_y: Some(start[0].y),
            momentum_start_z: Some(start[0].z),
            momentum_end_x: Some(end[0].x),
            momentum_end_y: Some(end[0].y),
            momentum_end_z: Some(end[0].z),
            angular_momentum_start_x: Some(start[1].x),
            angular_momentum_start_y: Some(start[1].y),
            angular_momentum_start_z: Some(start[1].z),
            angular_momentum_end_x: Some(end[1].x),
            angular_momentum_end_y: Some(end[1].y),
            angular_momentum_end_z: Some(end[1].z),
        }
    }

    /// The linear momentum at the start and the end, and then the angular.
    pub fn vectors(&self) -> Option<[[f64; 3]; 4]> {
        Some([
            [self.momentum_start_x?, self.momentum_start_y?, self.momentum_start_z?],
            [self.momentum_end_x?, self.momentum_end_y?, self.momentum_end_z?],
            [
                self.angular_momentum_start_x?,
                self.angular_momentum_start_y?,
                self.angular_momentum_start_z?,
            ],
            [
                self.angular_momentum_end_x?,
                self.angular_momentum_end_y?,
                self.angular_momentum_end_z?,
            ],
        ])
    }
}

impl Measurement {
    /// Sentences that name the adapters and the clock on which these times were measured.
    pub fn provenance(&self) -> impl Iterator<Item = String> {
        let both = [
            ("The times", &self.adapter, &self.device),
            ("The drawing times", &self.draw_adapter, &self.draw_device),
        ];
        let clock = self.gpu_clock.as_deref().map(|clock| match clock {
            "device" => "The steps are timed by timestamp queries, without the host's overhead.",
            _ => "The steps are timed by the host's clock, with two waits per sub-step.",
        });
        let adapters = both.into_iter().filter_map(|(times, name, kind)| {
            let name = name.as_ref()?;
            Some(match kind.as_deref() {
                Some("gpu") => format!("{times} are from the GPU {name}."),
                _ => format!(
                    "{times} are from {name}, a software adapter on the CPU, and not from a GPU."
                ),
            })
        });
        adapters.chain(clock.map(String::from))
    }

    /// The time of the steps that is in no other stage.
    pub fn motion_seconds(&self) -> f64 {
        let response = self.manifold_seconds.unwrap_or(0.0) + self.solver_seconds.unwrap_or(0.0);
        (self.step_seconds - self.broad_seconds - self.narrow_seconds - response).max(0.0)
    }

    /// Whether other programs are known to have taken too much of the steps' time.
    pub fn is_disturbed(&self) -> bool {
        self.preempted_seconds
            .is_some_and(|lost| lost > super::interference::TOLERATED * self.step_seconds)
    }
}

pub(crate) struct Run {
    pub world: World,
    pub totals: StepStats,
    steps: u64,
    energy_start: f64,
    momentum_start: Option<[Vec3; 2]>,
    flight: Option<FreeFlight>,
    setup_seconds: f64,
}

impl Run {
    pub fn start(scene: &Scene) -> Result<Self> {
        let start = Instant::now();
        let world = World::new(scene)?;
        let setup_seconds = start.elapsed().as_secs_f64();
        Ok(Self {
            steps: scene.steps(),
            energy_start: world.energy(),
            momentum_start: world.solver.rigid().map(Rigid::momentum),
            flight: FreeFlight::of(&world),
            world,
            totals: StepStats::default(),
            setup_seconds,
        })
    }

    pub fn is_done(&self) -> bool {
        self.world.steps_done >= self.steps
    }

    pub fn step(&mut self, watch: impl FnMut(&Rigid) -> Result<()>) -> Result<()> {
        self.totals += self.world.step_watched(watch)?;
        Ok(())
    }

    pub fn measurement(&self) -> Measurement {
        let world = &self.world;
        let totals = &self.totals;
        let rigid = world.solver.rigid();
        let overlap =
            if let Solver::Particles(all) = &world.solver { Some(all.overlap()) } else { None };
        let boids = world.solver.boids();
        let adapter = boids.and_then(|boids| boids.adapter());
        let flight = self.flight.as_ref().filter(|_| totals.contacts + totals.wall_contacts == 0);
        let dynamics = rigid.and_then(|rigid| rigid.dynamics.as_deref());
        let momenta = self.momentum_start.zip(rigid.map(Rigid::momentum));
        let first_miss = rigid.and_then(|rigid| rigid.audit.first);
        let energy_end = world.energy();
        Measurement {
            bodies: world.count() as u64,
            triangles: rigid.map(Rigid::triangles),
            steps: world.steps_done,
            substeps_taken: Some(totals.substeps),
            possible_pairs: totals.possible_pairs,
            candidate_pairs: totals.candidate_pairs,
            overlapping_pairs: rigid.and(Some(totals.overlapping_pairs)),
            contacts: totals.contacts,
            wall_contacts: boids.is_none().then_some(totals.wall_contacts),
            volume_tests: rigid.and(Some(totals.volume_tests)),
            triangle_tests: rigid.and(Some(totals.triangle_tests)),
            energy_start: self.energy_start,
            energy_end,
            energy_drift: Some((energy_end - self.energy_start).abs()),
            integration_error: flight.and_then(|flight| flight.error(world)),
            mean_overlap: overlap.map(|overlap| overlap.mean),
            worst_overlap: overlap.map(|overlap| overlap.worst),
            alignment: boids.map(|boids| boids.alignment()),
            state_hash: format!("{:016x}", world.state_hash()),
            setup_seconds: self.setup_seconds,
            step_seconds: totals.step_seconds,
            broad_seconds: totals.broad_seconds,
            narrow_seconds: totals.narrow_seconds,
            manifold_seconds: dynamics.and(Some(totals.manifold_seconds)),
            solver_seconds: dynamics.and(Some(totals.solver_seconds)),
            sleeping_bodies: dynamics.map(|dynamics| dynamics.sleeping() as u64),
            missed_contacts: rigid
                .and(Some(totals.missed_contacts))
                .filter(|_| world.settings.audit_tunnelling),
            first_missed_a: first_miss.map(|(pair, _)| pair[0]),
            first_missed_b: first_miss.map(|(pair, _)| pair[1]),
            first_missed_time: first_miss.map(|(_, time)| time * world.settings.substep()),
            momentum: momenta.map(|(start, end)| Momentum::new(start, end)).unwrap_or_default(),
            device: boids.map(|_| adapter.map_or("cpu", |adapter| adapter.kind()).into()),
            adapter: adapter.map(|adapter| adapter.name.clone()),
            gpu_clock: boids.and_then(|boids| boids.gpu_clock()).map(String::from),
            ..Measurement::default()
        }
    }
}
