//! Divides the bodies that are awake into islands, and solves those on all threads.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::constraint::{FIXED, Group};
use super::island::{Island, Scene};
use crate::base::disjoint::DisjointSets;

/// Fewer links than this are solved on one thread.
const PARALLEL_LINKS: usize = 64;

#[derive(Default)]
pub(super) struct Islands {
    /// The largest first, so that each keeps about as much memory as it needs. The rest are spare.
    pool: Vec<Island>,
    count: usize,
    sets: DisjointSets,
    /// For the least body of each island, at first its size and then its number.
    tallies: Vec<u32>,
    roots: Vec<u32>,
    /// Each body's place in its island, or [`FIXED`] if it is in none.
    places: Vec<u32>,
}

impl Islands {
    pub fn all(&self) -> &[Island] {
        &self.pool[..self.count]
    }

    pub fn solve(&mut self, scene: Scene) {
        let links = self.divide(scene);
        let islands = &mut self.pool[..self.count];
        if links < PARALLEL_LINKS {
            islands.iter_mut().for_each(|island| island.solve(scene));
        } else {
            islands.par_iter_mut().for_each(|island| island.solve(scene));
        }
    }

    /// Returns how many links the islands have.
    fn divide(&mut self, scene: Scene) -> usize {
        let Self { pool, sets, tallies, roots, places, .. } = self;
        let near =
            || scene.links.iter().zip(0..).filter(|(link, _)| link.is_awake && link.is_near());
        sets.reset(scene.bodies.len());
        places.clear();
        places.resize(scene.bodies.len(), FIXED);
        for (link, _) in near() {
            link.moving().iter().for_each(|&body| places[body as usize] = 0);
            if let &[a, b] = link.moving() {
                sets.join(a, b);
            }
        }
        let linked = || (0..places.len() as u32).filter(|&body| places[body as usize] != FIXED);
        tallies.clear();
        tallies.resize(scene.bodies.len(), 0);
        linked().for_each(|body| tallies[sets.root(body) as usize] += 1);
        roots.clear();
        roots.extend(linked().filter(|&body| tallies[body as usize] > 0));
        roots.sort_unstable_by_key(|&root| (Reverse(tallies[root as usize]), root));
        roots.iter().zip(0..).for_each(|(&root, number)| tallies[root as usize] = number);
        self.count = roots.len();
        pool.resize_with(pool.len().max(self.count), Island::default);

        let mut island_of = |body: u32| tallies[sets.root(body) as usize] as usize;
        pool[..self.count].iter_mut().for_each(|island| island.members.clear());
        linked().for_each(|body| pool[island_of(body)].members.push(body));
        for island in &mut pool[..self.count] {
            island.part.arrange(&mut island.members, scene.colliders);
            island.members.iter().zip(0..).for_each(|(&body, place)| places[body as usize] = place);
            (island.links, island.slop) = (0, f64::INFINITY);
        }
        let insert = |(link, at): (&super::links::Link, u32)| {
            let island = &mut pool[island_of(link.pair[0])];
            let bodies = link.pair.map(|body| places.get(body as usize).copied().unwrap_or(FIXED));
            island.part.insert(Group {
                bodies,
                link: at,
                count: 0,
                friction: link.material.friction,
            });
            (island.links, island.slop) = (island.links + 1, island.slop.min(link.manifold.slop));
        };
        near().for_each(insert);
        near().count()
    }
}
