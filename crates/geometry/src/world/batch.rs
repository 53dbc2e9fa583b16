//! The same questions for many configurations at once.
//!
//! The objects that the batch does not move are the same in every configuration, so their part of
//! the answer is found once. Each task has its own copy of the moved objects, and its own broad phase.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::candidates::list_pairs;
use super::collision_world::CollisionWorld;
use super::domain::PairDomain;
use super::engine::{QueryEngine, QueryKind};
use super::handle::Handle;
use super::queries::{Against, OtherSide, Proximity, handles, within};
use super::set::ColliderSet;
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
    rest: ColliderSet,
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
    /// on. Other objects stay where they are.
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
        self.ask(QueryKind::AnyContact, against, |pairs| !pairs.is_empty())
    }

    /// See [`CollisionWorld::contacts`].
    pub fn contacts(&self, against: Against) -> Result<Vec<Vec<[Handle; 2]>>> {
        self.ask(QueryKind::Contacts, against, handles)
    }

    /// See [`CollisionWorld::pairs_within`].
    pub fn pairs_within(&self, against: Against, distance: f64) -> Result<Vec<Vec<Proximity>>> {
        self.ask(within(distance)?, against, |pairs| pairs)
    }

    /// See [`CollisionWorld::nearest`].
    pub fn nearest(&self, against: Against) -> Result<Vec<Option<Proximity>>> {
        self.ask(QueryKind::Nearest, against, |mut pairs| pairs.pop())
    }

    fn ask<T: Send>(
        &self,
        kind: QueryKind,
        against: Against,
        finish: impl Fn(Vec<Proximity>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let partition = BatchPartition::new(*self, against)?;
        let world = self.world;
        let width = self.objects.len();
        let mut constant = Vec::new();
        if let Some(domain) = partition.constant() {
            world.new_engine().ask(kind, domain, &mut constant)?;
        }
        let count = self.poses.len() / width;
        let is_about_contact = matches!(kind, QueryKind::AnyContact | QueryKind::Contacts);
        let pair_lists: Option<Vec<_>> =
            (world.is_auto && is_about_contact && count >= MIN_TASK_SIZE)
                .then(|| partition.varying(&partition.moving()).map(list_pairs).collect())
                .flatten();
        partition.in_tasks(count, |at, moving, engine| {
            let poses = &self.poses[at * width..];
            partition.place(moving, |set, index, column| match pair_lists {
                // A domain with a pair list reads no AABB.
                Some(_) => set.colliders[index].pose = poses[column],
                None => set.change(index, |it| it.pose = poses[column]),
            });
            let mut found = constant.clone();
            for (number, domain) in partition.varying(moving).enumerate() {
                let pair_list = pair_lists.as_ref().map(|lists| &lists[number][..]);
                engine.ask(kind, domain.with_pair_list(pair_list), &mut found)?;
            }
            Ok(finish(partition.other.answer(world, &mut found)))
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
        let moved: Vec<_> = own.map(|index| world.set.colliders[index].clone()).collect();
        let slots: HashSet<u32> = moved.iter().map(|collider| collider.slot).collect();
        let rest = world.set.colliders.iter().filter(|collider| !slots.contains(&collider.slot));
        let rest = ColliderSet::new(rest.cloned().collect());
        Ok(Self { batch, other, moved, rest, outside_moves })
    }

    fn theirs(&self) -> &ColliderSet {
        self.other.parts().map_or(&self.rest, |parts| parts.0)
    }

    fn domain<'b>(&'b self, sets: [&'b ColliderSet; 2]) -> PairDomain<'b> {
        let own = &self.batch.world.filters;
        PairDomain::new(sets, [own, self.other.parts().map_or(own, |parts| parts.1)])
    }

    /// The domain of the pairs in which nothing moves, whose answer is the same in every configuration.
    pub fn constant(&self) -> Option<PairDomain<'_>> {
        (!self.outside_moves).then(|| self.domain([&self.rest, self.theirs()]))
    }

    /// The domains of the pairs in which something moves.
    pub fn varying<'b>(
        &'b self,
        MovingColliders { own, outside }: &'b MovingColliders,
    ) -> impl Iterator<Item = PairDomain<'b>> {
        let pairings = match (outside, &self.other) {
            (Some(outside), _) => [Some([own, outside]), Some([&self.rest, outside])],
            (None, OtherSide::Itself) => [Some([own, own]), Some([own, &self.rest])],
            (None, _) => [Some([own, self.theirs()]), None],
        };
        pairings.into_iter().flatten().map(|sets| self.domain(sets))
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
        let outside = self.outside_moves.then(|| ColliderSet::new(self.theirs().colliders.clone()));
        MovingColliders { own: ColliderSet::new(self.moved.clone()), outside }
    }

    /// Calls `answer` for each of `count` configurations or motions, on all threads.
    pub fn in_tasks<T: Send>(
        &self,
        count: usize,
        answer: impl Fn(usize, &mut MovingColliders, &mut QueryEngine) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let size = count.div_ceil(TASKS).max(MIN_TASK_SIZE);
        let task = |first: usize| -> Result<Vec<T>> {
            let mut moving = self.moving();
            let mut engine = self.batch.world.new_engine();
            (first..count.min(first + size))
                .map(|at| match self.batch.stop.is_some_and(|it| it.load(Ordering::Relaxed)) {
                    true => Err(Error::interrupted("the batch was stopped")),
                    false => answer(at, &mut moving, &mut engine),
                })
                .collect()
        };
        let tasks: Vec<_> = (0..count).into_par_iter().step_by(size).map(task).collect();
        // In order, so that even the error is the same on any number of threads.
        Ok(tasks.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
