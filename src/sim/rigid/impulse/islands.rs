//! Divides a region's bodies that touch into islands, and solves those on all threads.

use std::cmp::Reverse;

use geometry::math::disjoint_sets::DisjointSets;
use rayon::prelude::*;

use super::constraint::{ConstraintGroup, FIXED};
use super::depths::SupportDepths;
use super::island::{Island, SolverInput};

/// Fewer contact pairs than this are solved on one thread.
const MIN_PARALLEL_PAIRS: usize = 64;

#[derive(Default)]
pub(super) struct Islands {
    /// The largest first, so that each keeps about as much memory as it needs. The rest are spare.
    pool: Vec<Island>,
    count: usize,
    sets: DisjointSets,
    depths: SupportDepths,
    /// For the least body of each island, at first its size and then its number.
    sizes: Vec<u32>,
    roots: Vec<u32>,
    /// Each body's place in its island, or [`FIXED`] if it is in none.
    places: Vec<u32>,
}

impl Islands {
    pub fn all(&self) -> &[Island] {
        &self.pool[..self.count]
    }

    pub fn solve(&mut self, input: SolverInput) {
        let pairs = self.divide(input);
        let islands = &mut self.pool[..self.count];
        if pairs < MIN_PARALLEL_PAIRS {
            islands.iter_mut().for_each(|island| island.solve(input));
        } else {
            islands.par_iter_mut().for_each(|island| island.solve(input));
        }
    }

    /// Returns how many contact pairs the islands have.
    fn divide(&mut self, input: SolverInput) -> usize {
        let Self { pool, sets, depths, sizes, roots, places, .. } = self;
        let near = || input.pairs.iter().zip(0..).filter(|(pair, _)| pair.is_solved());
        depths.find(input.pairs, input.participants.len());
        sets.reset(input.participants.len());
        places.clear();
        places.resize(input.participants.len(), FIXED);
        for (pair, _) in near() {
            pair.moving().iter().for_each(|&body| places[body as usize] = 0);
            if let &[a, b] = pair.moving() {
                sets.join(a, b);
            }
        }
        let in_contact = || (0..places.len() as u32).filter(|&body| places[body as usize] != FIXED);
        sizes.clear();
        sizes.resize(input.participants.len(), 0);
        in_contact().for_each(|body| sizes[sets.root(body) as usize] += 1);
        roots.clear();
        roots.extend(in_contact().filter(|&body| sizes[body as usize] > 0));
        roots.sort_unstable_by_key(|&root| (Reverse(sizes[root as usize]), root));
        roots.iter().zip(0..).for_each(|(&root, number)| sizes[root as usize] = number);
        self.count = roots.len();
        pool.resize_with(pool.len().max(self.count), Island::default);

        let mut island_of = |body: u32| sizes[sets.root(body) as usize] as usize;
        pool[..self.count].iter_mut().for_each(|island| island.members.clear());
        in_contact().for_each(|body| pool[island_of(body)].members.push(body));
        for island in &mut pool[..self.count] {
            island.part.arrange(&mut island.members, input.participants);
            island.members.iter().zip(0..).for_each(|(&body, place)| places[body as usize] = place);
            island.slop = f64::INFINITY;
            island.depth = island.members.iter().map(|&body| depths.of(body)).max().unwrap_or(0);
        }
        for (pair, at) in near() {
            let island = &mut pool[island_of(pair.places[0])];
            island.part.insert(ConstraintGroup::new(
                pair.places.map(|it| places[it as usize]),
                at,
                pair,
            ));
            island.slop = island.slop.min(pair.manifold.slop);
        }
        near().count()
    }
}
