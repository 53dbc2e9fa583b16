//! Runs one query on the pairs of a domain.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::candidates::CandidateSearch;
use super::domain::PairDomain;
use super::fronts::{FrontStore, MAX_CACHED_FRONTS};
use super::narrow_phase::{ContactTest, Exact, NarrowPhase};
use super::set::ColliderSet;
use crate::broad_phase::{Keep, Pair, PairFinder};
use crate::bvh::aabb_tree::{self, Content, Opened};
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
    pub narrow_phase: NarrowPhase,
    /// For the work that stays on the calling thread, which then takes no lock.
    context: Context,
    contacts: Vec<Pair>,
    queue: BinaryHeap<QueuedPair>,
    fronts: FrontStore,
}

impl QueryEngine {
    pub fn new(broad_phase: PairFinder) -> Self {
        Self {
            candidate_search: CandidateSearch::new(broad_phase),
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
            _ if domain.sets.iter().any(|set| set.colliders.is_empty()) => {}
            QueryKind::AnyContact if !found.is_empty() => {}
            QueryKind::AnyContact => {
                self.find_candidates(domain, 0.0)?;
                let mut pairs = self.candidates.iter().filter_map(|&pair| domain.resolve(pair));
                let first = pairs.find(|&(colliders, _)| Exact.touch(colliders, &mut self.context));
                found.extend(first.map(|(_, slots)| in_contact(slots)));
            }
            QueryKind::Contacts => {
                self.find_candidates(domain, 0.0)?;
                self.narrow_phase.find_contacts(
                    &Exact,
                    &self.candidates,
                    |pair| domain.resolve(pair),
                    &mut self.contacts,
                );
                found.extend(self.contacts.iter().copied().map(in_contact));
            }
            QueryKind::Within(limit) => {
                self.find_candidates(domain, limit)?;
                self.fronts.begin_query();
                let is_cached = self.candidates.len() <= MAX_CACHED_FRONTS;
                let pairs = self.candidates.par_iter().with_min_len(TASK_SIZE);
                let near = pairs.map_init(
                    || self.narrow_phase.contexts.guard(),
                    |context, &pair| {
                        let pair = domain.resolve(pair)?.0;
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
        Ok(())
    }

    /// Leaves in `candidates` every pair that is within `margin`, and some that are not.
    pub fn find_candidates(&mut self, domain: PairDomain, margin: f64) -> Result<()> {
        self.candidate_search
            .find(domain, margin, Keep::Overlapping, &mut self.candidates)
            .map(drop)
    }

    /// Best-first search: pairs of subtrees, and then of objects, are taken in order of a lower
    /// bound on their distance, until that bound passes the best distance so far.
    fn nearest(&mut self, domain: PairDomain, mut best: Option<PairResult>) -> Option<PairResult> {
        let trees = domain.sets.map(ColliderSet::tree);
        let nodes =
            |pair| QueuedPair { bound: aabb_tree::gap(trees, pair), pair, are_objects: false };
        let mut queries = 0;
        self.fronts.begin_query();
        self.queue.clear();
        self.queue.push(nodes([0, 0]));
        while let Some(QueuedPair { bound, pair, are_objects }) = self.queue.pop() {
            let limit = best.map_or(f64::INFINITY, |best| best.distance);
            if bound >= limit || limit == 0.0 {
                break;
            } else if are_objects {
                queries += 1;
                let near = domain.resolve(pair).and_then(|(pair, _)| {
                    let query =
                        |cache: &mut FrontCache| proximity(pair, limit, &mut self.context, cache);
                    self.fronts.with(pair, queries <= MAX_CACHED_FRONTS, query)
                });
                best = near.filter(|near| near.distance < limit).or(best);
            } else if domain.is_one_set() && pair[0] == pair[1] {
                if let Content::Children([i, j]) = trees[0].nodes[pair[0] as usize].content {
                    self.queue.extend([[i, i], [j, j], [i, j]].map(nodes));
                }
            } else {
                match aabb_tree::open(trees, pair) {
                    Opened::Below(below) => {
                        let below = below.into_iter().map(nodes);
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
