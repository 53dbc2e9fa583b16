//! Equal particles under Verlet integration. A sub-step is: integrate, emit, sort into the grid,
//! solve the even slabs, solve the odd slabs, walls.

mod cells;
pub(crate) mod overlap;
mod pile;
mod push;
mod search;
pub(crate) mod settings;
mod sort;
mod source;
mod step;
mod substeps;
mod tasks;
mod verlet;

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;

use crate::sim::particle::Particle;
use crate::sim::settings::Settings;
use crate::sim::stats::StepStats;
pub(crate) use overlap::PenetrationDepths;
use pile::Pile;
use settings::ParticleSettings;
pub(crate) use source::max_emit_rate;
pub(crate) use substeps::{lowest_penetration, needed_substeps};

#[derive(Clone)]
pub(crate) struct Particles {
    pile: AnyPile,
    pub diameter: f64,
    substep: f64,
}

#[derive(Clone)]
enum AnyPile {
    TwoD(Pile<2>),
    ThreeD(Pile<3>),
}

macro_rules! either {
    ($any:expr, $pile:ident => $work:expr) => {
        match $any {
            AnyPile::TwoD($pile) => $work,
            AnyPile::ThreeD($pile) => $work,
        }
    };
}

impl Particles {
    pub fn new(settings: &Settings, own: &ParticleSettings) -> Self {
        let pile = match own.dimensions {
            2 => AnyPile::TwoD(Pile::new(settings, own)),
            _ => AnyPile::ThreeD(Pile::new(settings, own)),
        };
        Self { pile, diameter: 2.0 * own.radius, substep: settings.substep() }
    }

    pub fn substep(&mut self, settings: &Settings, stats: &mut StepStats) {
        either!(&mut self.pile, pile => pile.substep(settings, stats));
    }

    pub fn len(&self) -> usize {
        either!(&self.pile, pile => pile.len())
    }

    /// In the order of the grid, which is the same on any number of threads.
    pub fn states(&self) -> impl Iterator<Item = Particle> + Clone {
        (0..self.len()).map(|index| self.state(index))
    }

    fn state(&self, index: usize) -> Particle {
        either!(&self.pile, pile => {
            let [position, step] = pile.get(index).map(|vector| self.in_scene(&vector));
            Particle { id: pile::tag(&pile.steps[index]), position, velocity: step / self.substep }
        })
    }

    pub fn overlap(&self) -> PenetrationDepths {
        overlap::measure(self.len(), self.diameter, |index| self.state(index).position)
    }

    /// Adding zero drops the sign of a zero, on which processors differ.
    fn in_scene(&self, vector: &[f32]) -> Vec3 {
        Vec3::from_fn(|k, _| {
            vector.get(k).map_or(0.0, |&part| f64::from(part) * self.diameter + 0.0)
        })
    }

    /// The cells that held a particle at the last sort.
    pub fn cells(&self) -> Vec<Aabb> {
        either!(&self.pile, pile => {
            let used = pile.starts.windows(2).filter(|ends| ends[0] < ends[1]);
            let firsts = used.map(|ends| pile.sorted.each_ref().map(|axis| axis[ends[0] as usize]));
            let corners = firsts.map(|at| pile.cells.around(at).map(|corner| self.in_scene(&corner).into()));
            corners.map(|[min, max]| Aabb::new(min, max)).collect()
        })
    }

    pub fn bytes(&self) -> usize {
        either!(&self.pile, pile => (64 + 4 * pile.sorted.len()) * pile.len() + size_of_val(&pile.starts[..]))
    }
}

#[cfg(test)]
mod tests;
