//! The same questions for many configurations at once.
//!
//! The objects that the batch does not move are the same in every configuration, so their part of
//! the answer is found once. Each task has its own copy of the moved objects, and its own broad phase.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;

use super::candidates::list_pairs;
use super::collision_world::CollisionWorld;
use super::domain::PairDomain;
use super::engine::{DomainQuery, QueryEngine, QueryKind};
use super::handle::Handle;
use super::queries::{Against, OtherSide, Proximity, handles, within};
use super::set::ColliderSet;
use super::subset::{Omitted, Subset};
use crate::error::{Error, Result};
use crate::math::pose::Pose;
use crate::shape::collider::Collider;

/// A batch is cut into about this many tasks, whatever the number of threads. A task keeps caches
/// from one configuration to the next, so its bounds could otherwise affect the rounding of an answer.
const TASKS: usize = 128;
const MIN_TASK_SIZE: usize = 8;

/// Configurations of some of a world's objects, from [`CollisionWorld::batch`]. Each question gives
/// one answer per configuration, as the world's question of the same name would.
///
/// The work is shared among the threads of the current rayon pool, and no answer depends on their
/// number.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub(super) world: &'a CollisionWorld,
    pub(super) objects: &'a [Handle],
    pub(super) poses: &'a [Pose],
    stop: Option<&'a AtomicBool>,
}

/// A batch's colliders, partitioned into those that it moves and the rest.
pub(super) struct BatchPartition<'a> {
    batch: Batch<'a>,
    pub other: OtherSide<'a>,
    moved: Vec<Collider>,
    /// Where those are in the world's set.
    omitted: Omitted,
    outside_moves: bool,
}

/// One task's copy of the colliders that move: the world's, and the outside object if that does.
pub(super) struct MovingColliders {
    own: ColliderSet,
    outside: Option<ColliderSet>,
}

impl CollisionWorld {
    /// Prepares to ask about many configurations, and leaves the world as it is. `poses` has one
    /// pose for each of `objects` in the first configuration, then the same for the second, and so
    /// on. Other objects stay where they are. Each of `objects` counts as moving, even if it is
    /// static in the world.
    pub fn batch<'a>(&'a self, objects: &'a [Handle], poses: &'a [Pose]) -> Result<Batch<'a>> {
        if objects.is_empty() || !poses.len().is_multiple_of(objects.len()) {
            return Err(Error::new(format_args!(
                "a batch needs one or more objects and a pose for each in every configuration, \
                 but has {} objects and {} poses",
                objects.len(),
                poses.len()
            )));
        }
        let mut seen = HashSet::new();
        for (place, &object) in objects.iter().enumerate() {
            if !seen.insert(object) {
                return Err(Error::new(format_args!("object {place} of the batch is a repeat")));
            } else if object != Handle::OUTSIDE {
                self.handles.index(object)?;
            }
        }
        Ok(Batch { world: self, objects, poses, stop: None })
    }
}

impl<'a> Batch<'a> {
    /// Once another thread sets `stop`, a question begins no more configurations, and fails with
    /// [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted).
    pub fn with_stop(self, stop: &'a AtomicBool) -> Self {
        Self { stop: Some(stop), ..self }
    }

    /// See [`CollisionWorld::any_contact`].
    pub fn any_contact(&self, against: Against) -> Result<Vec<bool>> {
        self.pairs(QueryKind::AnyContact, against, |pairs| !pairs.is_empty(), |_| false)
    }

    /// See [`CollisionWorld::contacts`].
    pub fn contacts(&self, against: Against) -> Result<Vec<Vec<[Handle; 2]>>> {
        self.pairs(QueryKind::Contacts, against, handles, |_| false)
    }

    /// The number of the first configuration with a pair in contact, and the least such pair. Later
    /// configurations are not begun once that one is found.
    pub fn first_contact(&self, against: Against) -> Result<Option<(usize, [Handle; 2])>> {
        let least = |pairs: Vec<Proximity>| pairs.first().map(|pair| pair.objects);
        let mut answers = self.pairs(QueryKind::Contacts, against, least, Option::is_some)?;
        Ok(answers.pop().flatten().map(|pair| (answers.len(), pair)))
    }

    /// See [`CollisionWorld::pairs_within`].
    pub fn pairs_within(&self, against: Against, distance: f64) -> Result<Vec<Vec<Proximity>>> {
        self.pairs(within(distance)?, against, |pairs| pairs, |_| false)
    }

    /// See [`CollisionWorld::nearest`].
    pub fn nearest(&self, against: Against) -> Result<Vec<Option<Proximity>>> {
        self.pairs(QueryKind::Nearest, against, |mut pairs| pairs.pop(), |_| false)
    }

    fn pairs<T: Send>(
        &self,
        kind: QueryKind,
        against: Against,
        finish: impl Fn(Vec<Proximity>) -> T + Sync,
        is_last: impl Fn(&T) -> bool + Sync,
    ) -> Result<Vec<T>> {
        let is_about_contact = matches!(kind, QueryKind::AnyContact | QueryKind::Contacts);
        let finish = |other: &OtherSide, found| finish(other.answer(self.world, found));
        self.ask(against, is_about_contact, kind.query(), finish, is_last)
    }

    /// Runs `query` on each configuration's domains, and makes its answer with `finish`, until one
    /// answer `is_last`. A query that `is_about_contact` needs no pair that is apart.
    pub(super) fn ask<F: Clone + Sync, T: Send>(
        &self,
        against: Against,
        is_about_contact: bool,
        query: impl DomainQuery<F>,
        finish: impl Fn(&OtherSide, Vec<F>) -> T + Sync,
        is_last: impl Fn(&T) -> bool + Sync,
    ) -> Result<Vec<T>> {
        let partition = BatchPartition::new(*self, against)?;
        let world = self.world;
        let width = self.objects.len();
        let mut constant = Vec::new();
        if let Some(domain) = partition.constant() {
            query(&mut world.new_engine(), domain, &mut constant)?;
        }
        let count = self.poses.len() / width;
        let pair_lists: Option<Vec<_>> =
            (world.engine.candidate_search.is_auto && is_about_contact && count >= MIN_TASK_SIZE)
                .then(|| partition.varying(&partition.moving()).map(list_pairs).collect())
                .flatten();
        partition.in_tasks(count, is_last, |at, moving, engine| {
            let poses = &self.poses[at * width..];
            partition.place(moving, |set, index, column| match pair_lists {
                // A domain with a pair list reads no AABB.
                Some(_) => set.colliders[index].pose = poses[column],
                None => set.change(index, |it| it.pose = poses[column]),
            });
            let mut found = constant.clone();
            for (number, domain) in partition.varying(moving).enumerate() {
                let pair_list = pair_lists.as_ref().map(|lists| &lists[number][..]);
                query(engine, domain.with_pair_list(pair_list), &mut found)?;
            }
            Ok(finish(&partition.other, found))
        })
    }
}

impl<'a> BatchPartition<'a> {
    pub fn new(
        batch @ Batch { world, objects, .. }: Batch<'a>,
        against: Against<'a>,
    ) -> Result<Self> {
        let (other, outside_moves) = (OtherSide::new(against)?, objects.contains(&Handle::OUTSIDE));
        match other {
            OtherSide::Object(..) => {}
            _ if outside_moves => {
                return Err(Error::new(
                    "the batch moves Handle::OUTSIDE, which needs Against::Object",
                ));
            }
            OtherSide::World(other) if std::ptr::eq(other, world) => {
                return Err(Error::new("the other world is this one; use Against::Itself"));
            }
            _ => {}
        }
        let own = objects.iter().filter_map(|&object| world.handles.index(object).ok());
        let indices: Vec<_> = own.map(|index| index as u32).collect();
        let moving = |&index: &u32| Collider {
            is_static: false,
            ..world.set.colliders[index as usize].clone()
        };
        let moved = indices.iter().map(moving).collect();
        Ok(Self { batch, other, moved, omitted: Omitted::new(&world.set, indices), outside_moves })
    }

    /// The world's colliders that the batch does not move.
    fn rest(&self) -> Subset<'_> {
        self.batch.world.all().without(&self.omitted)
    }

    fn theirs(&self) -> Subset<'_> {
        self.other.all().unwrap_or(self.rest())
    }

    /// The domain of the pairs in which nothing moves, whose answer is the same in every configuration.
    pub fn constant(&self) -> Option<PairDomain<'_>> {
        (!self.outside_moves).then(|| PairDomain::new([self.rest(), self.theirs()]))
    }

    /// The domains of the pairs in which something moves.
    pub fn varying<'b>(
        &'b self,
        MovingColliders { own, outside }: &'b MovingColliders,
    ) -> impl Iterator<Item = PairDomain<'b>> {
        let own = Subset::all(own, &self.batch.world.filters);
        let outside = outside.as_ref().map(|set| Subset::all(set, self.theirs().filters));
        let pairings = match (outside, &self.other) {
            (Some(outside), _) => [Some([own, outside]), Some([self.rest(), outside])],
            (None, OtherSide::Itself) => [Some([own, own]), Some([own, self.rest()])],
            (None, _) => [Some([own, self.theirs()]), None],
        };
        pairings.into_iter().flatten().map(PairDomain::new)
    }

    /// Gives `change` each moving collider's set, its index there, and its place among the batch's
    /// objects.
    pub fn place(
        &self,
        moving: &mut MovingColliders,
        mut change: impl FnMut(&mut ColliderSet, usize, usize),
    ) {
        let mut next = 0..;
        for (column, &object) in self.batch.objects.iter().enumerate() {
            match &mut moving.outside {
                Some(outside) if object == Handle::OUTSIDE => change(outside, 0, column),
                _ => change(&mut moving.own, next.next().unwrap_or_default(), column),
            }
        }
    }

    fn moving(&self) -> MovingColliders {
        let outside = self.outside_moves.then(|| self.theirs().set.clone());
        MovingColliders { own: ColliderSet::new(self.moved.clone()), outside }
    }

    /// Calls `answer` for each of `count` configurations or motions, on all threads. The list ends with
    /// the first answer that `is_last`.
    pub fn in_tasks<T: Send>(
        &self,
        count: usize,
        is_last: impl Fn(&T) -> bool + Sync,
        answer: impl Fn(usize, &mut MovingColliders, &mut QueryEngine) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let size = count.div_ceil(TASKS).max(MIN_TASK_SIZE);
        // Nothing from here on is needed, because an earlier answer is the last or has failed.
        let end = AtomicUsize::new(count);
        let task = |first: usize| -> Result<Vec<T>> {
            let (mut answers, mut state) = (Vec::new(), None);
            for at in (first..first + size).take_while(|&at| at < end.load(Ordering::Relaxed)) {
                let (moving, engine) =
                    state.get_or_insert_with(|| (self.moving(), self.batch.world.new_engine()));
                let result = match self.batch.stop.is_some_and(|it| it.load(Ordering::Relaxed)) {
                    true => Err(Error::interrupted("the batch was stopped")),
                    false => answer(at, moving, engine),
                };
                if result.as_ref().map_or(true, &is_last) {
                    end.fetch_min(at + 1, Ordering::Relaxed);
                }
                answers.push(result?);
            }
            Ok(answers)
        };
        // Tasks begin in order, so that every thread works on the configurations before the last.
        let next = AtomicUsize::new(0);
        let firsts = (0..count.div_ceil(size))
            .into_par_iter()
            .map(|_| next.fetch_add(size, Ordering::Relaxed));
        let mut tasks: Vec<_> = firsts.map(|first| (first, task(first))).collect();
        // In order, so that even the error is the same on any number of threads.
        tasks.sort_unstable_by_key(|task| task.0);
        let end = end.into_inner();
        let mut answers = Vec::with_capacity(end);
        for (_, task) in tasks.into_iter().take_while(|task| task.0 < end) {
            answers.extend(task?);
        }
        Ok(answers)
    }
}
