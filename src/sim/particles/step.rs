//! A pile's start, and the stages of its sub-step in order.

use std::array::from_fn;
use std::time::Instant;

use geometry::broad_phase::possible_pairs;

use super::cells::ParticleGrid;
use super::pile::{Pile, Slab, Verlet};
use super::push::push_all;
use super::settings::ParticleSettings;
use super::source::{self, Emitter};
use super::tasks::{each, split};
use crate::sim::settings::Settings;
use crate::sim::stats::StepStats;

impl<const D: usize> Pile<D> {
    pub(super) fn new(settings: &Settings, own: &ParticleSettings) -> Self {
        let (diameter, dt) = (2.0 * own.radius, settings.substep());
        let verlet = Verlet {
            gravity_step: from_fn(|k| (settings.gravity[k] * dt * dt / diameter) as f32),
            damping_factor: libm::exp(-own.damping * dt) as f32,
            limits: from_fn(|k| ((settings.sides[k] / diameter - 1.0) / 2.0) as f32),
        };
        let emitter = own.emit_rate.map(|rate| Emitter::new(settings, own, rate, verlet.limits));
        let cells = ParticleGrid::new(verlet.limits, verlet.gravity_step, own.count);
        let mut pile = Self {
            verlet,
            cells,
            sorted: from_fn(|_| Vec::with_capacity(own.count + geometry::math::simd::LANES)),
            solved: Vec::with_capacity(own.count),
            steps: Vec::with_capacity(own.count),
            starts: vec![0; cells.slabs * cells.per_slab + 1],
            slabs: vec![Slab::default(); cells.slabs],
            unsorted: from_fn(|_| Vec::with_capacity(own.count)),
            emitter,
        };
        if pile.emitter.is_none() {
            source::spread(settings, own).for_each(|at| pile.add(at, [0.0; D]));
        }
        pile.sort();
        pile
    }

    pub(super) fn substep(&mut self, settings: &Settings, stats: &mut StepStats) {
        stats.wall_contacts += self.integrate();
        let due = self.emitter.as_mut().map(|emitter| emitter.due());
        due.into_iter().flatten().for_each(|(at, step)| self.add(at, step));
        let start = Instant::now();
        self.sort();
        let between = Instant::now();
        self.solve(settings.tests_all_pairs(), stats);
        stats.narrow_seconds += between.elapsed().as_secs_f64();
        stats.broad_seconds += (between - start).as_secs_f64();
        stats.possible_pairs += possible_pairs(self.len());
    }

    /// A slab's pairs extend into the next slab and no further. So the even slabs can be solved in
    /// parallel, and then the odd ones.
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
