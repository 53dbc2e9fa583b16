//! Equal particles under Verlet integration. A sub-step is: integrate, emit, sort into the grid,
//! solve the even slabs, solve the odd slabs, walls.

mod cells;
mod flight;
pub(crate) mod overlap;
pub(crate) mod picture;
mod pile;
mod push;
mod search;
mod sort;
mod source;

use rayon::prelude::*;

use crate::aabb::Aabb;
use crate::mesh::Point;
use crate::mote::Mote;
use crate::scene::spec::{ParticleSpec, Spec};
use crate::stats::StepStats;
use crate::text::rounded;
pub(crate) use overlap::Overlap;
use pile::Pile;

/// Fewer particles than this are not worth waking a thread for.
const WORTH_THREADS: usize = 3000;

#[derive(Clone)]
pub(crate) struct Particles {
    pile: AnyPile,
    pub diameter: f64,
    substep: f64,
}

#[derive(Clone)]
enum AnyPile {
    Flat(Pile<2>),
    Solid(Pile<3>),
}

macro_rules! either {
    ($any:expr, $pile:ident => $work:expr) => {
        match $any {
            AnyPile::Flat($pile) => $work,
            AnyPile::Solid($pile) => $work,
        }
    };
}

impl Particles {
    pub fn new(spec: &Spec, own: &ParticleSpec) -> Self {
        let pile = match own.dimensions {
            2 => AnyPile::Flat(Pile::new(spec, own)),
            _ => AnyPile::Solid(Pile::new(spec, own)),
        };
        Self { pile, diameter: 2.0 * own.radius, substep: spec.substep() }
    }

    pub fn substep(&mut self, spec: &Spec, stats: &mut StepStats) {
        either!(&mut self.pile, pile => pile.substep(spec, stats));
    }

    pub fn len(&self) -> usize {
        either!(&self.pile, pile => pile.len())
    }

    /// In the order of the grid, which is the same on any number of threads.
    pub fn motes(&self) -> impl Iterator<Item = Mote> + Clone {
        (0..self.len()).map(|place| self.mote(place))
    }

    fn mote(&self, place: usize) -> Mote {
        either!(&self.pile, pile => {
            let [position, step] = pile.get(place).map(|vector| self.in_scene(&vector));
            Mote { id: pile::tag(&pile.steps[place]), position, velocity: step / self.substep }
        })
    }

    pub fn overlap(&self) -> Overlap {
        overlap::measure(self.len(), self.diameter, |place| self.mote(place).position)
    }

    /// Adding zero drops the sign of a zero, on which processors differ.
    fn in_scene(&self, vector: &[f32]) -> Point {
        Point::from_fn(|k, _| {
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

/// A warning if the particles cannot come as fast as the scene asks.
pub(crate) fn throttling(spec: &Spec, own: &ParticleSpec) -> Option<String> {
    let most = source::most_rate(spec, own);
    (own.emit_rate? > most).then(|| {
        format!("the ceiling lets in only {} particles a second\nhelp: lower emit_rate, or raise substeps", rounded(most))
    })
}

/// A warning if the pile will be too deep for its sub-steps to hold up.
pub(crate) fn crushing(spec: &Spec, own: &ParticleSpec) -> Option<String> {
    let dimensions = own.dimensions as usize;
    let filled = own.fill(&spec.sides) / own.densest();
    let head: f64 = (0..dimensions).map(|k| spec.gravity[k].abs() * spec.sides[k]).sum();
    // The lowest particle stops the fall of every one above it, in every sub-step.
    let overlap = head * filled * (spec.substep() / (2.0 * own.radius)).powi(2);
    (overlap > 0.1).then(|| {
        let needed = (f64::from(spec.substeps) * (overlap / 0.03).sqrt()).ceil().min(10_000.0);
        format!(
            "the lowest particles will be pressed about {} diameters into each other\nhelp: set substeps = {needed}, or lower dt or gravity",
            rounded(overlap)
        )
    })
}

/// Does each piece of work, on all threads if there are enough particles, and keeps their order.
fn each<W: Send, T: Send>(
    particles: usize,
    work: Vec<W>,
    run: impl Fn(W) -> T + Sync + Send,
) -> Vec<T> {
    if particles < WORTH_THREADS || rayon::current_num_threads() == 1 {
        return work.into_iter().map(run).collect();
    }
    work.into_par_iter().with_max_len(1).map(run).collect()
}

/// The first parts of a slice, of these sizes.
fn split<T>(mut all: &mut [T], sizes: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    sizes.map(|size| all.split_off_mut(..size).expect("the sizes fit the slice")).collect()
}

#[cfg(test)]
mod tests;
