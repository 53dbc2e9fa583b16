//! The particles' state, in two or three dimensions. Lengths are in diameters, and times in sub-steps.

use std::array::from_fn;
use std::time::Instant;

use super::cells::Cells;
use super::flight::Flight;
use super::push::{Padded, push_all};
use super::sort::Slab;
use super::source::{self, Emitter};
use super::{each, split};
use crate::scene::spec::{ParticleSpec, Spec};
use crate::stats::{StepStats, possible_pairs};

/// A vector, with the bits of a whole number in its last lane.
pub(super) type Tagged = [f32; 4];

#[inline(always)]
pub(super) fn tag(vector: &Tagged) -> u32 {
    vector[3].to_bits()
}

#[derive(Clone)]
pub(crate) struct Pile<const D: usize> {
    pub(super) flight: Flight<D>,
    pub(super) cells: Cells<D>,
    /// In the order of the cells: the positions as sorted, a list an axis with a vector of NaN
    /// to spare at the end; the same after solving; and how far each moved to get there,
    /// tagged with its id.
    pub(super) sorted: [Vec<f32>; D],
    pub(super) solved: Vec<Padded>,
    pub(super) steps: Vec<Tagged>,
    /// Where each cell's particles begin, then the end.
    pub(super) starts: Vec<u32>,
    pub(super) slabs: Vec<Slab>,
    /// On the way from one order to the next: the positions, tagged with their keys, and the steps.
    pub(super) loose: [Vec<Tagged>; 2],
    emitter: Option<Emitter<D>>,
}

impl<const D: usize> Pile<D> {
    pub(super) fn new(spec: &Spec, own: &ParticleSpec) -> Self {
        let (diameter, dt) = (2.0 * own.radius, spec.substep());
        let flight = Flight {
            fall: from_fn(|k| (spec.gravity[k] * dt * dt / diameter) as f32),
            keep: libm::exp(-own.damping * dt) as f32,
            limits: from_fn(|k| ((spec.sides[k] / diameter - 1.0) / 2.0) as f32),
        };
        let emitter = own.emit_rate.map(|rate| Emitter::new(spec, own, rate, &flight));
        let cells = Cells::new(flight.limits, flight.fall, own.count);
        let mut pile = Self {
            flight,
            cells,
            sorted: from_fn(|_| Vec::with_capacity(own.count + crate::simd::LANES)),
            solved: Vec::with_capacity(own.count),
            steps: Vec::with_capacity(own.count),
            starts: vec![0; cells.slabs * cells.per_slab + 1],
            slabs: vec![Slab::default(); cells.slabs],
            loose: from_fn(|_| Vec::with_capacity(own.count)),
            emitter,
        };
        if pile.emitter.is_none() {
            source::spread(spec, own).for_each(|at| pile.add(at, [0.0; D]));
        }
        pile.sort();
        pile
    }

    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn substep(&mut self, spec: &Spec, stats: &mut StepStats) {
        stats.wall_contacts += self.fly();
        let due = self.emitter.as_mut().map(|emitter| emitter.due());
        due.into_iter().flatten().for_each(|(at, step)| self.add(at, step));
        let start = Instant::now();
        self.sort();
        let between = Instant::now();
        self.solve(spec.tests_all_pairs(), stats);
        stats.narrow_seconds += between.elapsed().as_secs_f64();
        stats.broad_seconds += (between - start).as_secs_f64();
        stats.possible_pairs += possible_pairs(self.len());
    }

    /// A slab's pairs reach into the next slab and no further. So the even slabs can be solved side
    /// by side, and then the odd ones.
    fn solve(&mut self, all_pairs: bool, stats: &mut StepStats) {
        let mut solved = std::mem::take(&mut self.solved);
        for parity in 0..2 {
            let twos = || self.slabs[parity..].chunks(2);
            let sizes = twos().map(|two| two.iter().map(|slab| slab.range.len()).sum());
            let parts = split(&mut solved[self.slabs[parity].range.start..], sizes);
            let slabs = twos().map(|two| two[0].range.clone());
            let work = slabs.zip(parts).filter(|(slab, _)| !slab.is_empty()).collect();
            let counts = each(self.len(), work, |(slab, solved)| {
                let mut contacts = 0;
                [
                    self.pairs(slab, all_pairs, &mut |pairs| {
                        contacts += push_all::<D>(solved, pairs)
                    }),
                    contacts,
                ]
            });
            for [candidates, contacts] in counts {
                stats.candidate_pairs += candidates;
                stats.contacts += contacts;
            }
        }
        self.solved = solved;
    }
}
