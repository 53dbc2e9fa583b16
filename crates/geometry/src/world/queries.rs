//! Queries about the pairs of a world's objects, at their current poses.

use super::collision_world::CollisionWorld;
use super::domain::PairDomain;
use super::engine::{DomainQuery, PairResult, QueryKind};
use super::filter::Filters;
use super::handle::Handle;
use super::narrow_phase::ContactTest;
use super::object::Object;
use super::set::ColliderSet;
use super::subset::Subset;
use crate::broad_phase::{Keep, Pair, sort_pairs};
use crate::bvh::counts::TestCounts;
use crate::error::{Error, Result};

/// What a world's objects are tested against.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Against<'a> {
    /// Each other, except for ignored pairs and pairs of static objects. In an answer, the lesser
    /// handle of a pair comes first.
    Itself,
    /// The objects of another world, whose handles come second in an answer. Only groups and masks
    /// filter these pairs.
    World(&'a CollisionWorld),
    /// One object that is in no world. It comes second in an answer, as [`Handle::OUTSIDE`].
    Object(&'a Object),
}

/// Two objects, and how near they are.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proximity {
    /// Ordered as [`Against`] describes.
    pub objects: [Handle; 2],
    /// 0 if they are in contact, which includes one inside the other. Only a
    /// [`clearance`](CollisionWorld::clearance) is negative, by the depth of a penetration.
    pub distance: f64,
    /// The closest point of each, in world coordinates. In contact, both are one shared point.
    /// With a negative distance, they are the penetration's witness points.
    pub points: [[f64; 3]; 2],
}

/// An [`Against`], with an outside object made into a set of one collider.
pub(super) enum OtherSide<'a> {
    Itself,
    World(&'a CollisionWorld),
    Object(Box<ColliderSet>, Filters),
}

impl<'a> OtherSide<'a> {
    pub fn new(against: Against<'a>) -> Result<Self> {
        Ok(match against {
            Against::Itself => Self::Itself,
            Against::World(world) => Self::World(world),
            Against::Object(object) => {
                let mut filters = Filters::default();
                filters.set(0, object.filter);
                Self::Object(ColliderSet::new(vec![object.collider()?]).into(), filters)
            }
        })
    }

    pub fn all(&self) -> Option<Subset<'_>> {
        match self {
            Self::Itself => None,
            Self::World(world) => Some(world.all()),
            Self::Object(set, filters) => Some(Subset::all(set, filters)),
        }
    }

    pub fn handles(&self, world: &CollisionWorld, [a, b]: [u32; 2]) -> [Handle; 2] {
        let second = match self {
            Self::Itself => world.handles.handle(b),
            Self::World(other) => other.handles.handle(b),
            Self::Object(..) => Handle::OUTSIDE,
        };
        [world.handles.handle(a), second]
    }

    /// Converts `found` to the public answer: sorted by handle, and without any repeats from a custom
    /// broad phase.
    pub fn answer(&self, world: &CollisionWorld, mut found: Vec<PairResult>) -> Vec<Proximity> {
        found.sort_unstable_by_key(|found| found.slots);
        found.dedup_by_key(|found| found.slots);
        let public = |&PairResult { slots, distance, points }: &PairResult| Proximity {
            objects: self.handles(world, slots),
            distance,
            points: points.map(Into::into),
        };
        found.iter().map(public).collect()
    }
}

pub(super) fn within(distance: f64) -> Result<QueryKind> {
    match distance >= 0.0 {
        true => Ok(QueryKind::Within(distance)),
        false => {
            Err(Error::new(format_args!("expected a distance of 0 or more, found {distance}")))
        }
    }
}

pub(super) fn handles(pairs: Vec<Proximity>) -> Vec<[Handle; 2]> {
    pairs.into_iter().map(|pair| pair.objects).collect()
}

/// A question fails past 50,000,000 candidate pairs, if a custom broad phase gives an index out of
/// range, or if an outside object's scale is out of range.
impl CollisionWorld {
    /// Whether any pair is in contact. It stops at the first.
    pub fn any_contact(&mut self, against: Against) -> Result<bool> {
        Ok(!self.ask(against, QueryKind::AnyContact.query())?.is_empty())
    }

    /// The pairs in contact, sorted.
    pub fn contacts(&mut self, against: Against) -> Result<Vec<[Handle; 2]>> {
        self.ask(against, QueryKind::Contacts.query()).map(handles)
    }

    /// The broad phase of [`contacts`](Self::contacts) among the world's own objects, for a caller that
    /// times the phases or has its own use for the pairs. Leaves the candidates' indices in `pairs`, in
    /// any order, and returns their number, including any false positives that `keep` dropped.
    #[doc(hidden)]
    pub fn find_candidates(&mut self, keep: Keep, pairs: &mut Vec<Pair>) -> Result<u64> {
        self.engine.candidate_search.run_broad_phase(&self.set.aabbs, keep, pairs)
    }

    /// The narrow phase of [`contacts`](Self::contacts), with any test. Leaves in `contacts` those
    /// of the `candidates` that pass the filters and the test. They are sorted, with the lower
    /// index first, so that nothing later depends on the order of the candidates.
    #[doc(hidden)]
    pub fn find_contacts(
        &self,
        test: &impl ContactTest,
        candidates: &[Pair],
        contacts: &mut Vec<Pair>,
    ) -> TestCounts {
        let domain = PairDomain::new([self.all(); 2]);
        let resolve = |[i, j]: Pair| Some((domain.resolve([i, j])?.0, [i.min(j), i.max(j)]));
        let counts = self.engine.narrow_phase.find_contacts(
            test,
            candidates,
            [self.colliders(); 2],
            resolve,
            contacts,
        );
        sort_pairs(contacts);
        counts
    }

    /// The pairs that are at most `distance` apart, sorted by handle, with their closest points.
    pub fn pairs_within(&mut self, against: Against, distance: f64) -> Result<Vec<Proximity>> {
        self.ask(against, within(distance)?.query())
    }

    /// The pair with the least distance, or one of them if several tie. There is none if no pair
    /// passes the filters. Pairs whose bounds are farther apart than the best so far are skipped.
    pub fn nearest(&mut self, against: Against) -> Result<Option<Proximity>> {
        Ok(self.ask(against, QueryKind::Nearest.query())?.pop())
    }

    pub(super) fn ask(
        &mut self,
        against: Against,
        query: impl DomainQuery<PairResult>,
    ) -> Result<Vec<Proximity>> {
        let (other, mut found) = (OtherSide::new(against)?, Vec::new());
        let ours = Subset::all(&self.set, &self.filters);
        query(&mut self.engine, PairDomain::new([ours, other.all().unwrap_or(ours)]), &mut found)?;
        Ok(other.answer(self, found))
    }
}
