//! Answers one question about the pairs within a set of colliders, or between two sets.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::filter::Filters;
use super::memories::{MAX_REMEMBERED, Memories};
use super::narrow_phase::{ContactTest, Exact, find_contacts};
use super::roster::RosterScratch;
use super::set::ColliderSet;
use crate::broad_phase::{Batches, MAX_PAIRS, Pair, PairFinder, too_many_pairs};
use crate::bvh::aabb_tree::{self, Content, Opened};
use crate::bvh::counts::TestCounts;
use crate::bvh::front::FrontCache;
use crate::error::Result;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::query::context::Context;
use crate::query::distance::{Separation, distance};
use crate::query::intersect::{Relation, relation};
use crate::query::pair::MeshPair;
use crate::query::pool::ContextPool;
use crate::shape::collider::Collider;

/// Distance queries per task.
const TASK_SIZE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    AnyContact,
    Contacts,
    Within(f64),
    Nearest,
}

/// One pair of an answer. The questions about contact leave the distance and points at zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    pub slots: Pair,
    pub distance: f64,
    pub points: [Vec3; 2],
}

/// The pairs of one collider from each set. Both may be the same set.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub sets: [&'a ColliderSet; 2],
    /// Of each set's world. Both may be the same world.
    pub filters: [&'a Filters; 2],
}

impl<'a> Scope<'a> {
    pub fn is_one_set(&self) -> bool {
        std::ptr::eq(self.sets[0], self.sets[1])
    }

    /// The colliders at two indices. Within a world the lower slot comes first, so that rounding does
    /// not depend on the order of the lists.
    #[inline]
    pub fn ordered(&self, [i, j]: Pair) -> [&'a Collider; 2] {
        let (a, b) = (&self.sets[0].colliders[i as usize], &self.sets[1].colliders[j as usize]);
        let keeps_order = (a.slot < b.slot) | !std::ptr::eq(self.filters[0], self.filters[1]);
        std::hint::select_unpredictable(keeps_order, [a, b], [b, a])
    }

    /// The same with their slots, unless they are filtered out.
    #[inline(always)]
    pub fn resolve(&self, pair: Pair) -> Option<([&'a Collider; 2], Pair)> {
        let ([a, b], [ours, theirs]) = (self.ordered(pair), self.filters);
        let is_allowed = match std::ptr::eq(ours, theirs) {
            true => !(a.is_static && b.is_static) && ours.allow([a.slot, b.slot]),
            false => ours.get(a.slot).allows(theirs.get(b.slot)),
        };
        is_allowed.then_some(([a, b], [a.slot, b.slot]))
    }
}

/// A broad phase, and the buffers that are kept from one question to the next.
pub(super) struct Search {
    pub finder: PairFinder,
    pub contexts: ContextPool,
    pub batches: Batches,
    pub contacts: Vec<Pair>,
    pub roster: RosterScratch,
    inflated: Vec<Aabb>,
    queue: BinaryHeap<Queued>,
    memories: Memories,
}

impl Search {
    pub fn new(finder: PairFinder) -> Self {
        let (contexts, batches, contacts, roster, inflated, queue, memories) = Default::default();
        Self { finder, contexts, batches, contacts, roster, inflated, queue, memories }
    }

    /// Extends the answer in `found`, which may hold that of other scopes, by this scope.
    pub fn ask(&mut self, question: Question, scope: Scope, found: &mut Vec<Found>) -> Result<()> {
        let in_contact = |slots| Found { slots, ..Found::default() };
        match question {
            _ if scope.sets.iter().any(|set| set.colliders.is_empty()) => {}
            Question::AnyContact if !found.is_empty() => {}
            Question::AnyContact => {
                self.find_candidates(scope, 0.0)?;
                let mut context = self.contexts.guard();
                let mut pairs = self.finder.pairs.iter().filter_map(|&pair| scope.resolve(pair));
                let first = pairs.find(|([a, b], _)| {
                    relation(&a.placed(), &b.placed(), &mut context) != Relation::Apart
                });
                found.extend(first.map(|(_, slots)| in_contact(slots)));
            }
            Question::Contacts => {
                self.find_candidates(scope, 0.0)?;
                self.find_contacts(&Exact, scope);
                found.extend(self.contacts.iter().copied().map(in_contact));
            }
            Question::Within(limit) => {
                self.find_candidates(scope, limit)?;
                self.memories.begin_question();
                let remembers = self.finder.pairs.len() <= MAX_REMEMBERED;
                let pairs = self.finder.pairs.par_iter().with_min_len(TASK_SIZE);
                let near = pairs.map_init(
                    || self.contexts.guard(),
                    |context, &pair| {
                        let pair = scope.resolve(pair)?.0;
                        self.memories
                            .with(pair, remembers, |cache| proximity(pair, limit, context, cache))
                    },
                );
                found.par_extend(near.flatten_iter());
            }
            Question::Nearest => {
                let nearest = self.nearest(scope, found.pop());
                found.extend(nearest);
            }
        }
        Ok(())
    }

    /// Leaves in the finder the pairs whose AABBs are within `margin`, and perhaps a few more.
    pub fn find_candidates(&mut self, scope: Scope, margin: f64) -> Result<()> {
        let [ours, theirs] = scope.sets;
        if !scope.is_one_set() {
            self.finder.pairs.clear();
            ours.tree().pairs_with(theirs.tree(), margin, MAX_PAIRS, &mut self.finder.pairs);
            return if self.finder.pairs.len() > MAX_PAIRS {
                Err(too_many_pairs())
            } else {
                Ok(())
            };
        }
        if margin == 0.0 {
            return self.finder.run(&ours.aabbs).map(drop);
        }
        self.inflated.clear();
        self.inflated.extend(ours.aabbs.iter().map(|aabb| aabb.inflated(margin.min(1e60) / 2.0)));
        self.finder.run(&self.inflated).map(drop)
    }

    /// Leaves in `contacts` the slots of those of the finder's pairs that are in contact.
    pub fn find_contacts(&mut self, test: &impl ContactTest, scope: Scope) -> TestCounts {
        self.contacts.clear();
        find_contacts(
            test,
            &self.finder.pairs,
            |pair| scope.resolve(pair),
            &self.contexts,
            &mut self.batches,
            &mut self.contacts,
        )
    }

    /// Best-first search: pairs of subtrees, and then of objects, are taken in order of a lower
    /// bound on their distance, until that bound passes the best distance so far.
    fn nearest(&mut self, scope: Scope, mut best: Option<Found>) -> Option<Found> {
        let (trees, mut context) = (scope.sets.map(ColliderSet::tree), self.contexts.guard());
        let nodes = |pair| Queued { bound: aabb_tree::gap(trees, pair), pair, are_objects: false };
        let mut queries = 0;
        self.memories.begin_question();
        self.queue.clear();
        self.queue.push(nodes([0, 0]));
        while let Some(Queued { bound, pair, are_objects }) = self.queue.pop() {
            let limit = best.map_or(f64::INFINITY, |best| best.distance);
            if bound >= limit || limit == 0.0 {
                break;
            } else if are_objects {
                queries += 1;
                let near = scope.resolve(pair).and_then(|(pair, _)| {
                    let query =
                        |cache: &mut FrontCache| proximity(pair, limit, &mut context, cache);
                    self.memories.with(pair, queries <= MAX_REMEMBERED, query)
                });
                best = near.filter(|near| near.distance < limit).or(best);
            } else if scope.is_one_set() && pair[0] == pair[1] {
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
                        self.queue.extend(scope.resolve(pair).map(|([a, b], _)| {
                            let along_centres = gap_along_centres(a, b);
                            // Among overlapping AABBs, the pair that seems deepest goes first.
                            let bound =
                                if bound > 0.0 { bound.max(along_centres) } else { along_centres };
                            Queued { bound, pair, are_objects: true }
                        }))
                    }
                }
            }
        }
        best
    }
}

/// A lower bound on the distance, from the support functions along the line of centres.
fn gap_along_centres(a: &Collider, b: &Collider) -> f64 {
    let pair = MeshPair::new(&a.placed(), &b.placed());
    let axis = (pair.to_a(&pair.b.center) - pair.a.center).try_normalize(0.0).unwrap_or(Vec3::x());
    let supports = pair.a.support_bound(&axis)
        + pair.b.support_bound(&-pair.rotation.tr_mul(&axis)) * pair.scale;
    (pair.shift.dot(&axis) - supports - 1e-14 * pair.shift.amax()) * a.scale
}

/// The closest points of two solids, if they are within `limit`.
fn proximity(
    [a, b]: [&Collider; 2],
    limit: f64,
    context: &mut Context,
    cache: &mut FrontCache,
) -> Option<Found> {
    let Separation { distance, points } =
        distance(&a.placed(), &b.placed(), limit, cache, context)?;
    Some(Found { slots: [a.slot, b.slot], distance, points })
}

/// Two nodes or two colliders, ordered so that the least bound leaves a heap first.
#[derive(PartialEq)]
struct Queued {
    bound: f64,
    pair: Pair,
    are_objects: bool,
}

impl Eq for Queued {}

impl Ord for Queued {
    fn cmp(&self, other: &Self) -> Ordering {
        other.bound.total_cmp(&self.bound)
    }
}

impl PartialOrd for Queued {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
