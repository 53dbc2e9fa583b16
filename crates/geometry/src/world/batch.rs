//! The same questions for many configurations at once.
//!
//! The objects that the batch does not move are the same in every configuration, so their part of
//! the answer is found once. Each task has its own copy of the moved objects, and its own broad phase.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::CollisionWorld;
use super::handle::Handle;
use super::questions::{Against, Other, Proximity, handles, within};
use super::roster::Roster;
use super::search::{Question, Scope, Search};
use super::set::ColliderSet;
use crate::error::{Error, Result};
use crate::math::pose::Pose;
use crate::shape::collider::Collider;

/// A batch is cut into about this many tasks, whatever the number of threads: what a task carries
/// from one configuration to the next then cannot depend on that number.
const TASKS: usize = 128;
const LEAST_TASK_SIZE: usize = 8;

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

/// A batch's colliders, by whether it moves them.
pub(super) struct Cast<'a> {
    batch: Batch<'a>,
    pub other: Other<'a>,
    moved: Vec<Collider>,
    rest: ColliderSet,
    outside_moves: bool,
}

/// One task's copy of the colliders that move: the world's, and the outside object if that does.
pub(super) struct Moving {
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
        self.ask(Question::AnyContact, against, |pairs| !pairs.is_empty())
    }

    /// See [`CollisionWorld::contacts`].
    pub fn contacts(&self, against: Against) -> Result<Vec<Vec<[Handle; 2]>>> {
        self.ask(Question::Contacts, against, handles)
    }

    /// See [`CollisionWorld::pairs_within`].
    pub fn pairs_within(&self, against: Against, distance: f64) -> Result<Vec<Vec<Proximity>>> {
        self.ask(within(distance)?, against, |pairs| pairs)
    }

    /// See [`CollisionWorld::nearest`].
    pub fn nearest(&self, against: Against) -> Result<Vec<Option<Proximity>>> {
        self.ask(Question::Nearest, against, |mut pairs| pairs.pop())
    }

    fn ask<T: Send>(
        &self,
        question: Question,
        against: Against,
        finish: impl Fn(Vec<Proximity>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let cast = Cast::new(*self, against)?;
        let (world, width, mut constant) = (self.world, self.objects.len(), Vec::new());
        if let Some(scope) = cast.constant() {
            world.new_search().ask(question, scope, &mut constant)?;
        }
        let count = self.poses.len() / width;
        let is_about_contact = matches!(question, Question::AnyContact | Question::Contacts);
        let rosters = (world.is_auto && is_about_contact && count >= LEAST_TASK_SIZE)
            .then(|| cast.varying(&cast.moving()).map(Roster::of).collect::<Option<Vec<_>>>())
            .flatten();
        cast.in_tasks(count, |at, moving, search| {
            let (poses, mut found) = (&self.poses[at * width..], constant.clone());
            let is_answered = rosters.as_ref().is_some_and(|rosters| {
                // The AABBs are out of date until the poses are set again below.
                cast.place(moving, |set, index, column| set.colliders[index].pose = poses[column]);
                let mut scopes = cast.varying(moving).zip(rosters);
                scopes.all(|(scope, roster)| {
                    roster.ask(question, scope, &mut search.roster, &mut found)
                })
            });
            if !is_answered {
                cast.place(moving, |set, index, column| {
                    set.change(index, |it| it.pose = poses[column])
                });
                cast.varying(moving)
                    .try_for_each(|scope| search.ask(question, scope, &mut found))?;
            }
            Ok(finish(cast.other.answer(world, &mut found)))
        })
    }
}

impl<'a> Cast<'a> {
    pub fn new(
        batch @ Batch { world, objects, .. }: Batch<'a>,
        against: Against<'a>,
    ) -> Result<Self> {
        let (other, outside_moves) = (Other::new(against)?, objects.contains(&Handle::OUTSIDE));
        match other {
            Other::Object(..) => {}
            _ if outside_moves => {
                return Err(Error::new(
                    "the batch moves Handle::OUTSIDE, which needs Against::Object",
                ));
            }
            Other::World(other) if std::ptr::eq(other, world) => {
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

    fn scope<'b>(&'b self, sets: [&'b ColliderSet; 2]) -> Scope<'b> {
        let own = &self.batch.world.filters;
        Scope { sets, filters: [own, self.other.parts().map_or(own, |parts| parts.1)] }
    }

    /// The pairs in which nothing moves.
    pub fn constant(&self) -> Option<Scope<'_>> {
        (!self.outside_moves).then(|| self.scope([&self.rest, self.theirs()]))
    }

    /// All the other pairs.
    pub fn varying<'b>(
        &'b self,
        Moving { own, outside }: &'b Moving,
    ) -> impl Iterator<Item = Scope<'b>> {
        let pairings = match (outside, &self.other) {
            (Some(outside), _) => [Some([own, outside]), Some([&self.rest, outside])],
            (None, Other::Itself) => [Some([own, own]), Some([own, &self.rest])],
            (None, _) => [Some([own, self.theirs()]), None],
        };
        pairings.into_iter().flatten().map(|sets| self.scope(sets))
    }

    /// Gives `change` each moving collider's set, its index there, and its place among the batch's objects.
    pub fn place(
        &self,
        moving: &mut Moving,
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

    fn moving(&self) -> Moving {
        let outside = self.outside_moves.then(|| ColliderSet::new(self.theirs().colliders.clone()));
        Moving { own: ColliderSet::new(self.moved.clone()), outside }
    }

    /// Answers each of `count` numbered questions, on all threads.
    pub fn in_tasks<T: Send>(
        &self,
        count: usize,
        answer: impl Fn(usize, &mut Moving, &mut Search) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let size = count.div_ceil(TASKS).max(LEAST_TASK_SIZE);
        let task = |first: usize| -> Result<Vec<T>> {
            let mut moving = self.moving();
            let mut search = self.batch.world.new_search();
            (first..count.min(first + size))
                .map(|at| match self.batch.stop.is_some_and(|it| it.load(Ordering::Relaxed)) {
                    true => Err(Error::interrupted("the batch was stopped")),
                    false => answer(at, &mut moving, &mut search),
                })
                .collect()
        };
        let tasks: Vec<_> = (0..count).into_par_iter().step_by(size).map(task).collect();
        // In order, so that even the error is the same on any number of threads.
        Ok(tasks.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
