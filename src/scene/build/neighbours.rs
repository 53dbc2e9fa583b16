//! The pairs that placement must push apart, as fewer and fewer of its spheres move.
//!
//! The pushes are too erratic for a Verlet list. So a BVH of all the spheres is built while many move. After
//! that, only the spheres that have been pushed and their neighbours are searched.

use geometry::broad_phase::{Pair, RebuiltTree, overlapping_pairs};
use geometry::error::Result;
use geometry::math::aabb::Aabb;

/// All the spheres are searched if more than one in this many is active.
const SPHERES_PER_ACTIVE: usize = 20;

#[derive(Default)]
pub(super) struct Neighbours {
    aabbs: Vec<Aabb>,
    /// Of all the AABBs, as they were in the last whole search.
    whole: RebuiltTree,
    /// The spheres that have been active since then, and those that `whole` has beside them.
    members: Vec<u32>,
    is_member: Vec<bool>,
    part: RebuiltTree,
    pairs: Vec<Pair>,
}

impl Neighbours {
    /// Takes each sphere's AABB, and whether it has just been pushed. A sphere is *active* if it has, or if
    /// its AABB has changed. The pairs include all whose AABBs overlap, and of which one is active.
    pub fn pairs(&mut self, all: impl ExactSizeIterator<Item = (Aabb, bool)>) -> Result<&[Pair]> {
        let most = all.len() / SPHERES_PER_ACTIVE;
        self.aabbs.resize(all.len(), Aabb::EMPTY);
        let (mut active, mut count) = (vec![0; most + 2], 0);
        for (index, (old, (new, is_pushed))) in (0..).zip(self.aabbs.iter_mut().zip(all)) {
            active[count] = index;
            count = (count + usize::from(is_pushed | (*old != new))).min(most + 1);
            *old = new;
        }
        // A search of far more members than the active ones would need is wasted too.
        if count > most || self.members.len() > 8 * most {
            self.members.clear();
            self.is_member = vec![false; self.aabbs.len()];
            overlapping_pairs(&mut self.whole, &self.aabbs, &mut self.pairs)?;
            return Ok(&self.pairs);
        }
        let mut add = |index: u32| {
            if !std::mem::replace(&mut self.is_member[index as usize], true) {
                self.members.push(index);
            }
        };
        for &index in &active[..count] {
            add(index);
            self.whole.query(&self.aabbs[index as usize], &mut add);
        }
        let aabbs: Vec<_> = self.members.iter().map(|&it| self.aabbs[it as usize]).collect();
        overlapping_pairs(&mut self.part, &aabbs, &mut self.pairs)?;
        self.pairs.as_flattened_mut().iter_mut().for_each(|it| *it = self.members[*it as usize]);
        Ok(&self.pairs)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn every_overlap_of_an_active_sphere_is_listed_once() {
        let rng = &mut rand::rngs::ChaCha8Rng::seed_from_u64(1);
        let mut centers =
            Vec::from_iter((0..600).map(|_| [(); 3].map(|()| rng.random_range(0.0..12.0))));
        let (mut neighbours, mut partial) = (Neighbours::default(), 0);
        for round in 0..60 {
            let moves = Vec::from_iter(
                centers.iter().map(|_| rng.random_bool([0.01, 0.3][usize::from(round % 20 == 0)])),
            );
            for (center, _) in centers.iter_mut().zip(&moves).filter(|it| *it.1) {
                *center = center.map(|it| it + rng.random_range(-2.0..2.0));
            }
            let aabbs = Vec::from_iter(centers.iter().map(|&it| Aabb::cube(it, 0.5)));
            let found = neighbours.pairs(aabbs.iter().map(|&it| (it, false))).unwrap().to_vec();
            partial += usize::from(!neighbours.members.is_empty());
            for (a, b) in (0..600).flat_map(|a| (0..a).map(move |b| (a, b))) {
                if (moves[a] || moves[b]) && aabbs[a].overlaps(&aabbs[b]) {
                    let pair = [a as u32, b as u32];
                    let listed = found.iter().filter(|it| pair.iter().all(|at| it.contains(at)));
                    assert_eq!(listed.count(), 1, "{pair:?} in round {round}");
                }
            }
        }
        assert!(partial > 30, "{partial}");
    }
}
