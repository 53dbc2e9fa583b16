//! The one place where a world finds the pairs that may be near each other.
//!
//! The pairs within one set come from the world's broad phase. Three kinds of domain bypass it:
//!
//! - Between two sets, their AABB trees are descended together, which visits only the neighbourhood
//!   of what moved. A broad phase would read every AABB of both sets in each query, which takes
//!   1.4 times as long with 8 objects moving among 4,000.
//! - Under `auto`, a set with few moving objects descends its tree against itself, for the same reason.
//! - A batch over a few objects, such as a robot's links, lists the pairs that pass the filters once,
//!   and culls that list by bounding spheres, which are cheaper to move than AABBs.
//!   Without the list, a configuration of 11 links takes about 3 times as long.

use super::domain::PairDomain;
use super::stop::StopFlag;
use super::subset::Subset;
use crate::broad_phase::{Keep, MAX_PAIRS, Pair, PairFinder, too_many_pairs};
use crate::error::Result;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::shape::collider::Collider;

/// A set has few moving objects if it has this many objects for each.
const OBJECTS_PER_MOVER: usize = 16;
/// The largest set whose pairs are listed.
const MAX_LISTED_OBJECTS: usize = 128;
/// If more listed pairs per object than this pass the spheres, as among long rods, AABBs are worth
/// computing to cull them further.
const MAX_CANDIDATES_PER_OBJECT: usize = 4;

/// Every pair of a domain that passes the filters, or `None` if it has too many objects.
pub(super) fn list_pairs(domain: PairDomain) -> Option<Vec<Pair>> {
    let [ours, theirs] = domain.sides;
    let row = |i| theirs.indices().map(move |j| [i, j]);
    let pairs = ours.indices().flat_map(row).filter(|&[i, j]| i < j || !domain.is_one_set());
    let pairs = pairs.filter(|&pair| domain.resolve(pair).is_some());
    (ours.len().max(theirs.len()) <= MAX_LISTED_OBJECTS).then(|| pairs.collect())
}

#[derive(Clone, Default)]
struct BoundingSphere {
    center: Vec3,
    radius: f64,
}

impl BoundingSphere {
    /// The sphere about the shape's centre, which is smaller than the one about a collider's pivot.
    fn of(collider: &Collider) -> Self {
        let (center, radius) = collider.placed().bounding_sphere();
        Self { center, radius }
    }

    fn overlaps(&self, other: &Self) -> bool {
        (self.center - other.center).norm_squared() <= (self.radius + other.radius).powi(2)
    }
}

/// A broad phase, and buffers for the bounding volumes of each of a domain's sets.
pub(super) struct CandidateSearch {
    broad_phase: PairFinder,
    /// Whether the choice of broad phase is left to the world.
    pub is_auto: bool,
    aabbs: [Vec<Aabb>; 2],
    spheres: [Vec<BoundingSphere>; 2],
}

impl CandidateSearch {
    pub fn new(broad_phase: PairFinder, is_auto: bool) -> Self {
        Self { broad_phase, is_auto, aabbs: Default::default(), spheres: Default::default() }
    }

    /// Leaves in `out` the indices of every pair that is within the margin, and of some that are not.
    /// `margin` takes the longest side of the smaller AABB, and must not decrease as that grows. It
    /// must be 0 for a domain with a pair list.
    pub fn find(
        &mut self,
        domain: PairDomain,
        margin: impl Fn(f64) -> f64,
        stop: &StopFlag,
        out: &mut Vec<Pair>,
    ) -> Result<()> {
        let ours = domain.sides[0];
        let is_near = |[a, b]: [&Aabb; 2]| {
            a.distance_bound(b) <= margin(a.longest_side().min(b.longest_side()))
        };
        let has_few_movers = ours.moving() * OBJECTS_PER_MOVER <= ours.len();
        out.clear();
        if domain.is_empty() {
            return Ok(());
        } else if let Some(list) = domain.pair_list {
            self.cull_list(domain, list, out);
        } else if !domain.is_one_set() || (self.is_auto && has_few_movers) {
            domain.trees().any(&is_near, &mut |pair| {
                out.push(pair);
                out.len() > MAX_PAIRS || stop.is_set()
            });
        } else if ours.is_whole() && margin(1.0) == 0.0 {
            self.run_broad_phase(&ours.set.aabbs, Keep::Overlapping, out)?;
        } else {
            self.run_inflated(ours, &margin, out)?;
            // A huge object is inflated by much more than the margin of its pair with a small one.
            out.retain(|pair| is_near(pair.map(|index| &ours.set.aabbs[index as usize])));
        }
        if out.len() > MAX_PAIRS { Err(too_many_pairs()) } else { Ok(()) }
    }

    /// Returns the number of candidates, including any false positives that `keep` dropped.
    pub fn run_broad_phase(
        &mut self,
        aabbs: &[Aabb],
        keep: Keep,
        out: &mut Vec<Pair>,
    ) -> Result<u64> {
        self.broad_phase.run_into(aabbs, keep, out)
    }

    /// Runs the broad phase with each AABB inflated by half of the margin for its own size.
    fn run_inflated(
        &mut self,
        subset: Subset,
        margin: impl Fn(f64) -> f64,
        out: &mut Vec<Pair>,
    ) -> Result<()> {
        let indices: Vec<_> = subset.indices().collect();
        let aabbs = indices.iter().map(|&index| &subset.set.aabbs[index as usize]);
        let inflated = &mut self.aabbs[0];
        inflated.clear();
        inflated.extend(aabbs.map(|it| it.inflated(margin(it.longest_side()).min(1e60) / 2.0)));
        self.broad_phase.run_into(inflated, Keep::Overlapping, out)?;
        out.as_flattened_mut().iter_mut().for_each(|at| *at = indices[*at as usize]);
        Ok(())
    }

    fn cull_list(&mut self, domain: PairDomain, list: &[Pair], out: &mut Vec<Pair>) {
        if list.is_empty() {
            return;
        }
        // With one set, both sides of a pair read the first buffer.
        let second = usize::from(!domain.is_one_set());
        let sides = &domain.sides[..=second];
        for (spheres, &side) in self.spheres.iter_mut().zip(sides) {
            fill(spheres, side, BoundingSphere::of);
        }
        let (ours, theirs) = (&self.spheres[0], &self.spheres[second]);
        out.resize(list.len(), [0; 2]);
        let mut count = 0;
        for &[i, j] in list {
            out[count] = [i, j];
            count += usize::from(ours[i as usize].overlaps(&theirs[j as usize]));
        }
        out.truncate(count);
        if count > MAX_CANDIDATES_PER_OBJECT * (sides[0].len() + sides[second].len()) {
            for (aabbs, &side) in self.aabbs.iter_mut().zip(sides) {
                fill(aabbs, side, |it| it.aabb().inflated(0.0));
            }
            let (ours, theirs) = (&self.aabbs[0], &self.aabbs[second]);
            out.retain(|&[i, j]| ours[i as usize].overlaps(&theirs[j as usize]));
        }
    }
}

/// Writes the bounding volume of each of a subset's colliders at its index.
fn fill<T: Clone + Default>(volumes: &mut Vec<T>, subset: Subset, of: impl Fn(&Collider) -> T) {
    let colliders = &subset.set.colliders;
    if volumes.len() < colliders.len() {
        volumes.resize(colliders.len(), T::default());
    }
    subset.indices().for_each(|index| volumes[index as usize] = of(&colliders[index as usize]));
}
