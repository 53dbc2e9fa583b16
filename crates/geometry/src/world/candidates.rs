//! The one place where a world finds the pairs that may be near each other.
//!
//! The pairs within one set come from the world's broad phase. Two kinds of domain bypass it:
//!
//! - Between two sets, their AABB trees are descended together, which visits only the neighbourhood
//!   of what moved. A broad phase would read every AABB of both sets in each query, which takes
//!   1.4 times as long with 8 objects moving among 4,000.
//! - A batch over a few objects, such as a robot's links, lists the pairs that pass the filters once,
//!   and culls that list by bounding spheres, which are cheaper to move than AABBs.
//!   Without the list, a configuration of 11 links takes about 3 times as long.

use super::domain::PairDomain;
use crate::broad_phase::{Keep, MAX_PAIRS, Pair, PairFinder, too_many_pairs};
use crate::error::Result;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::shape::collider::Collider;

/// The largest set whose pairs are listed.
const MAX_LISTED_OBJECTS: usize = 128;
/// If more listed pairs per object than this pass the spheres, as among long rods, AABBs are worth
/// computing to cull them further.
const MAX_CANDIDATES_PER_OBJECT: usize = 4;

/// Every pair of a domain that passes the filters, or `None` if it has too many objects.
pub(super) fn list_pairs(domain: PairDomain) -> Option<Vec<Pair>> {
    let [ours, theirs] = domain.sets.map(|set| set.colliders.len() as u32);
    let row = |i| (if domain.is_one_set() { i + 1 } else { 0 }..theirs).map(move |j| [i, j]);
    let pairs = (0..ours).flat_map(row).filter(|&pair| domain.resolve(pair).is_some());
    (ours.max(theirs) as usize <= MAX_LISTED_OBJECTS).then(|| pairs.collect())
}

struct BoundingSphere {
    center: Vec3,
    radius: f64,
}

impl BoundingSphere {
    /// The sphere about the shape's centre, which is smaller than the one about a collider's pivot.
    fn of(collider: &Collider, margin: f64) -> Self {
        let (center, radius) = collider.placed().bounding_sphere();
        Self { center, radius: radius + margin }
    }

    fn overlaps(&self, other: &Self) -> bool {
        (self.center - other.center).norm_squared() <= (self.radius + other.radius).powi(2)
    }
}

/// A broad phase, and buffers for the bounding volumes of each of a domain's sets.
pub(super) struct CandidateSearch {
    broad_phase: PairFinder,
    aabbs: [Vec<Aabb>; 2],
    spheres: [Vec<BoundingSphere>; 2],
}

impl CandidateSearch {
    pub fn new(broad_phase: PairFinder) -> Self {
        Self { broad_phase, aabbs: Default::default(), spheres: Default::default() }
    }

    /// Leaves in `out` the indices of every pair that is within `margin`, and of some that are not.
    /// Returns the number of candidates, including any false positives that `keep` dropped.
    pub fn find(
        &mut self,
        domain: PairDomain,
        margin: f64,
        keep: Keep,
        out: &mut Vec<Pair>,
    ) -> Result<u64> {
        let [ours, theirs] = domain.sets;
        let half_margin = margin.min(1e60) / 2.0;
        if let Some(list) = domain.pair_list {
            self.cull_list(domain, list, half_margin, out);
        } else if !domain.is_one_set() {
            out.clear();
            ours.tree().pairs_with(theirs.tree(), margin, MAX_PAIRS, out);
        } else if margin == 0.0 {
            return self.broad_phase.run_into(&ours.aabbs, keep, out);
        } else {
            let inflated = &mut self.aabbs[0];
            inflated.clear();
            inflated.extend(ours.aabbs.iter().map(|aabb| aabb.inflated(half_margin)));
            return self.broad_phase.run_into(inflated, keep, out);
        }
        if out.len() > MAX_PAIRS { Err(too_many_pairs()) } else { Ok(out.len() as u64) }
    }

    fn cull_list(
        &mut self,
        domain: PairDomain,
        list: &[Pair],
        half_margin: f64,
        out: &mut Vec<Pair>,
    ) {
        out.clear();
        if list.is_empty() {
            return;
        }
        // With one set, both sides of a pair read the first buffer.
        let second = usize::from(!domain.is_one_set());
        let sets = &domain.sets[..=second];
        for (spheres, set) in self.spheres.iter_mut().zip(sets) {
            spheres.clear();
            spheres.extend(set.colliders.iter().map(|it| BoundingSphere::of(it, half_margin)));
        }
        let (ours, theirs) = (&self.spheres[0], &self.spheres[second]);
        out.resize(list.len(), [0; 2]);
        let mut count = 0;
        for &[i, j] in list {
            out[count] = [i, j];
            count += usize::from(ours[i as usize].overlaps(&theirs[j as usize]));
        }
        out.truncate(count);
        if count > MAX_CANDIDATES_PER_OBJECT * (ours.len() + theirs.len()) {
            for (aabbs, set) in self.aabbs.iter_mut().zip(sets) {
                aabbs.clear();
                aabbs.extend(set.colliders.iter().map(|it| it.aabb().inflated(half_margin)));
            }
            let (ours, theirs) = (&self.aabbs[0], &self.aabbs[second]);
            out.retain(|&[i, j]| ours[i as usize].overlaps(&theirs[j as usize]));
        }
    }
}
