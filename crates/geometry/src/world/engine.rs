//! Runs one query on the pairs of a domain.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::candidates::CandidateSearch;
use super::domain::PairDomain;
use super::fronts::{FrontStore, MAX_CACHED_FRONTS};
use super::narrow_phase::{ContactTest, Exact, NarrowPhase};
use super::stop::StopFlag;
use super::tree::Opened;
use crate::broad_phase::Pair;
use crate::bvh::front::FrontCache;
use crate::error::Result;
use crate::math::Vec3;
use crate::query::context::Context;
use crate::query::distance::{Separation, distance, gap_along_centres};
use crate::shape::collider::Collider;

/// Distance queries per task.
const TASK_SIZE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum QueryKind {
    AnyContact,
    Contacts,
    Within(f64),
    Nearest,
}

/// Adds a domain's part of an answer to a list, which may hold that of other domains.
pub(super) trait DomainQuery<T>:
    Fn(&mut QueryEngine, PairDomain, &mut Vec<T>) -> Result<()> + Sync
{
}

impl<T, F: Fn(&mut QueryEngine, PairDomain, &mut Vec<T>) -> Result<()> + Sync> DomainQuery<T>
    for F
{
}

impl QueryKind {
    pub fn query(self) -> impl DomainQuery<PairResult> {
        move |engine: &mut QueryEngine, domain: PairDomain, found: &mut Vec<PairResult>| {
            engine.ask(self, domain, found)
        }
    }
}

/// One pair of an answer. Queries about contact leave the distance and points at zero.
#[derive(Clone, Copy, Default)]
pub(super) struct PairResult {
    pub slots: Pair,
    pub distance: f64,
    pub points: [Vec3; 2],
}

/// A broad phase, and the buffers and caches that are kept from one query to the next.
pub(super) struct QueryEngine {
    pub candidate_search: CandidateSearch,
    /// The result of `find_candidates`, by index.
    pub candidates: Vec<Pair>,
    /// The result of `find_contacts`, by index.
    pub contacts: Vec<Pair>,
    pub narrow_phase: NarrowPhase,
    pub stop: StopFlag,
    /// For the work that stays on the calling thread, which then takes no lock.
    context: Context,
    queue: BinaryHeap<QueuedPair>,
    fronts: FrontStore,
}

impl QueryEngine {
    pub fn new(candidate_search: CandidateSearch, stop: StopFlag) -> Self {
        Self {
            candidate_search,
            stop,
            candidates: Vec::new(),
            narrow_phase: NarrowPhase::default(),
            context: Context::default(),
            contacts: Vec::new(),
            queue: BinaryHeap::new(),
            fronts: FrontStore::default(),
        }
    }

    /// Adds this domain's part of the answer to `found`, which may hold that of other domains.
    pub fn ask(
        &mut self,
        kind: QueryKind,
        domain: PairDomain,
        found: &mut Vec<PairResult>,
    ) -> Result<()> {
        let in_contact = |slots| PairResult { slots, ..PairResult::default() };
        match kind {
            _ if domain.is_empty() => {}
            QueryKind::AnyContact if !found.is_empty() => {}
            QueryKind::AnyContact => {
                self.find_candidates(domain, |_| 0.0)?;
                let pairs = self.candidates.iter().take_while(|_| !self.stop.is_set());
                let mut pairs = pairs.filter_map(|&pair| domain.resolve(pair));
                let first = pairs.find(|&(colliders, _)| Exact.touch(colliders, &mut self.context));
                found.extend(first.map(|(_, slots)| in_contact(slots)));
            }
            QueryKind::Contacts => {
                self.find_contacts(domain)?;
                let contacts = self.contacts.iter().filter_map(|&pair| domain.resolve(pair));
                found.extend(contacts.map(|(_, slots)| in_contact(slots)));
            }
            QueryKind::Within(limit) => {
                self.find_candidates(domain, |_| limit)?;
                self.fronts.begin_query();
                let is_cached = self.candidates.len() <= MAX_CACHED_FRONTS;
                let pairs = self.candidates.par_iter().with_min_len(TASK_SIZE);
                let near = pairs.map_init(
                    || self.narrow_phase.contexts.guard(),
                    |context, &pair| {
                        let pair = domain.resolve(pair).filter(|_| !self.stop.is_set())?.0;
                        self.fronts
                            .with(pair, is_cached, |front| proximity(pair, limit, context, front))
                    },
                );
                found.par_extend(near.flatten_iter());
            }
            QueryKind::Nearest => {
                let nearest = self.nearest(domain, found.pop());
                found.extend(nearest);
            }
        }
        self.stop.check()
    }

    /// Leaves in `candidates` the pairs that [`CandidateSearch::find`] gives.
    pub fn find_candidates(
        &mut self,
        domain: PairDomain,
        margin: impl Fn(f64) -> f64,
    ) -> Result<()> {
        self.stop.check()?;
        self.candidate_search.find(domain, margin, &self.stop, &mut self.candidates)
    }

    /// Leaves in `contacts` the pairs that pass the filters and are in contact.
    pub fn find_contacts(&mut self, domain: PairDomain) -> Result<()> {
        self.find_candidates(domain, |_| 0.0)?;
        let resolve = |pair| Some((domain.resolve(pair).filter(|_| !self.stop.is_set())?.0, pair));
        let sets = domain.sides.map(|side| &side.set.colliders[..]);
        self.narrow_phase.find_contacts(
            &Exact,
            &self.candidates,
            sets,
            resolve,
            &mut self.contacts,
        );
        self.stop.check()
    }

    /// Best-first search: pairs of subtrees, and then of objects, are taken in order of a lower
    /// bound on their distance, until that bound passes the best distance so far.
    fn nearest(&mut self, domain: PairDomain, mut best: Option<PairResult>) -> Option<PairResult> {
        let trees = domain.trees();
        let nodes = |pair| {
            let [a, b] = trees.aabbs(pair)?;
            Some(QueuedPair { bound: a.distance_bound(b), pair, are_objects: false })
        };
        let mut queries = 0;
        self.fronts.begin_query();
        self.queue.clear();
        self.queue.extend(trees.roots().and_then(nodes));
        while let Some(QueuedPair { bound, pair, are_objects }) = self.queue.pop() {
            let limit = best.map_or(f64::INFINITY, |best| best.distance);
            if bound >= limit || limit <= 0.0 || self.stop.is_set() {
                break;
            } else if are_objects {
                queries += 1;
                let near = domain.resolve(pair).and_then(|(pair, _)| {
                    let query =
                        |cache: &mut FrontCache| proximity(pair, limit, &mut self.context, cache);
                    self.fronts.with(pair, queries <= MAX_CACHED_FRONTS, query)
                });
                best = near.filter(|near| near.distance < limit).or(best);
            } else {
                match trees.open(pair) {
                    Opened::Within(below) => self.queue.extend(below.into_iter().filter_map(nodes)),
                    Opened::Below(below) => {
                        let below = below.into_iter().filter_map(nodes);
                        self.queue.extend(below.filter(|queued| queued.bound < limit));
                    }
                    Opened::Leaves(pair) => {
                        self.queue.extend(domain.resolve(pair).map(|([a, b], _)| {
                            let along_centres = gap_along_centres(&a.placed(), &b.placed());
                            // Among overlapping AABBs, the pair that seems deepest goes first.
                            let bound =
                                if bound > 0.0 { bound.max(along_centres) } else { along_centres };
                            QueuedPair { bound, pair, are_objects: true }
                        }))
                    }
                }
            }
        }
        best
    }
}

/// The closest points of two solids, if they are within `limit`.
fn proximity(
    [a, b]: [&Collider; 2],
    limit: f64,
    context: &mut Context,
    cache: &mut FrontCache,
) -> Option<PairResult> {
    let Separation { distance, points } =
        distance(&a.placed(), &b.placed(), limit, cache, context)?;
    Some(PairResult { slots: [a.slot, b.slot], distance, points })
}

/// Two nodes or two colliders, ordered so that the least bound leaves a heap first.
#[derive(PartialEq)]
struct QueuedPair {
    bound: f64,
    pair: Pair,
    are_objects: bool,
}

impl Eq for QueuedPair {}

impl Ord for QueuedPair {
    fn cmp(&self, other: &Self) -> Ordering {
        other.bound.total_cmp(&self.bound)
    }
}

impl PartialOrd for QueuedPair {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
