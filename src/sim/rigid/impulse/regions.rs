//! Regions: the sets of bodies that may meet in a step. Each is solved alone, in sub-steps of its own.
//!
//! Two bodies are in one region if their bounds overlap. A fixed body joins none together, and each
//! region that it borders has a copy of it.

use std::sync::Mutex;

use geometry::math::disjoint_sets::DisjointSets;

use super::contact_pair::ContactPair;
use super::participant::Participant;
use super::substep::{Progress, RegionSolver, Shared};
use crate::sim::stats::StepStats;

const NONE: u32 = u32::MAX;
/// Regions with fewer contact pairs than this in all are solved on one thread.
const MIN_PARALLEL_PAIRS: usize = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    /// How many it has of each. They follow those of the region before.
    pub participants: usize,
    pub pairs: usize,
    pub progress: Progress,
}

#[derive(Default)]
pub(super) struct Regions {
    list: Vec<Region>,
    participants: Vec<Participant>,
    sets: DisjointSets,
    /// The region of the least body of each set.
    numbers: Vec<u32>,
    /// For each body and wall, the last region that took it in, and its place there.
    places: Vec<[u32; 2]>,
    /// It is always empty, and only lends its allocation to a list of references.
    spare: Vec<usize>,
    solvers: Mutex<Vec<RegionSolver>>,
}

impl Regions {
    /// Gives each pair its region, if it has one. That takes a pair in it that `is_due`.
    pub fn divide(
        &mut self,
        pairs: &mut [ContactPair],
        bodies: usize,
        is_due: impl Fn(&ContactPair) -> bool,
    ) {
        self.sets.reset(bodies);
        for pair in pairs.iter().filter(|pair| !pair.has_fixed_side) {
            self.sets.join(pair.bodies[0], pair.bodies[1]);
        }
        self.numbers.clear();
        self.numbers.resize(bodies, NONE);
        self.list.clear();
        for pair in pairs.iter().filter(|pair| is_due(pair)) {
            let number = &mut self.numbers[self.sets.root(pair.bodies[0]) as usize];
            if *number == NONE {
                *number = self.list.len() as u32;
                self.list.push(Region::default());
            }
        }
        for pair in pairs {
            pair.region = self.numbers[self.sets.root(pair.bodies[0]) as usize];
        }
    }

    /// Solves each region. `participant` copies a body or a wall, whose `slot` is below `slots`. `start`
    /// readies a region's copies, and says how far they have come.
    pub fn solve(
        &mut self,
        pairs: &mut [ContactPair],
        (slots, slot): (usize, impl Fn(u32) -> usize),
        participant: impl Fn(u32) -> Participant,
        start: impl Fn(&mut [Participant]) -> Progress,
        shared: Shared,
    ) {
        // Collecting in place keeps the allocation, although the type changes.
        let mut ordered: Vec<&mut ContactPair> =
            std::mem::take(&mut self.spare).into_iter().map(|_| unreachable!()).collect();
        ordered.extend(pairs.iter_mut().filter(|pair| pair.region != NONE));
        ordered.sort_unstable_by_key(|pair| (pair.region, pair.bodies));
        self.places.clear();
        self.places.resize(slots, [NONE; 2]);
        self.participants.clear();
        for (region, pairs) in
            self.list.iter_mut().zip(ordered.chunk_by_mut(|a, b| a.region == b.region))
        {
            let first = self.participants.len();
            for pair in pairs.iter_mut() {
                pair.places = pair.bodies.map(|body| {
                    let place = &mut self.places[slot(body)];
                    if place[0] != pair.region {
                        *place = [pair.region, (self.participants.len() - first) as u32];
                        self.participants.push(participant(body));
                    }
                    place[1]
                });
                for &place in pair.moving().iter().filter(|_| pair.is_loaded) {
                    self.participants[first + place as usize].is_held = true;
                }
            }
            let own = &mut self.participants[first..];
            *region = Region { participants: own.len(), pairs: pairs.len(), progress: start(own) };
        }
        run(&mut self.list, &mut self.participants, &mut ordered, &self.solvers, shared);
        ordered.clear();
        self.spare = ordered.into_iter().map(|_| 0).collect();
    }

    /// Each body that is not fixed, as its region left it.
    pub fn results(&self) -> impl Iterator<Item = (&Participant, Progress)> {
        let progress =
            self.list.iter().flat_map(|it| std::iter::repeat_n(it.progress, it.participants));
        self.participants.iter().zip(progress).filter(|(it, _)| !it.collider.is_static)
    }

    /// The sum over all threads since the last call.
    pub fn take_stats(&mut self) -> StepStats {
        let mut total = StepStats::default();
        for solver in self.solvers.get_mut().expect("no holder panics") {
            total += std::mem::take(&mut solver.stats);
        }
        total
    }
}

fn run(
    regions: &mut [Region],
    mut participants: &mut [Participant],
    mut pairs: &mut [&mut ContactPair],
    solvers: &Mutex<Vec<RegionSolver>>,
    shared: Shared,
) {
    if regions.len() > 1 && pairs.len() >= MIN_PARALLEL_PAIRS && rayon::current_num_threads() > 1 {
        let (first, second) = regions.split_at_mut(regions.len() / 2);
        let participants = participants.split_at_mut(first.iter().map(|it| it.participants).sum());
        let pairs = pairs.split_at_mut(first.iter().map(|it| it.pairs).sum());
        rayon::join(
            || run(first, participants.0, pairs.0, solvers, shared),
            || run(second, participants.1, pairs.1, solvers, shared),
        );
        return;
    }
    let mut solver = solvers.lock().expect("no holder panics").pop().unwrap_or_default();
    for region in regions {
        let own = participants.split_off_mut(..region.participants).expect("the counts add up");
        let own_pairs = pairs.split_off_mut(..region.pairs).expect("the counts add up");
        solver.run(&mut region.progress, own, own_pairs, shared);
    }
    solvers.lock().expect("no holder panics").push(solver);
}
