//! The same questions for many configurations at once.
//!
//! The objects that the batch does not move are the same in every configuration, so their part of
//! the answer is found once. Each task has its own copy of the moved objects, and its own broad phase.

use std::collections::HashSet;

use rayon::prelude::*;

use super::CollisionWorld;
use super::handle::Handle;
use super::questions::{Against, Other, Proximity, handles, within};
use super::search::{Question, Scope, Search};
use super::set::ColliderSet;
use crate::base::error::{Error, Result};
use crate::collision::pose::Pose;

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
    world: &'a CollisionWorld,
    objects: &'a [Handle],
    poses: &'a [Pose],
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
        Ok(Batch { world: self, objects, poses })
    }
}

impl Batch<'_> {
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
        let Self { world, objects, poses } = *self;
        let other = Other::new(against)?;
        let outside_moves = objects.contains(&Handle::OUTSIDE);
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
        let (theirs, filters) = other.parts().unwrap_or((&rest, &world.filters));
        let filters = [&world.filters, filters];

        let mut constant = Vec::new();
        if !outside_moves {
            let scope = Scope { sets: [&rest, theirs], filters };
            world.new_search().ask(question, scope, &mut constant)?;
        }
        let task = |poses: &[Pose]| -> Result<Vec<T>> {
            let (mut search, mut found): (Search, _) = (world.new_search(), Vec::new());
            let mut moved = ColliderSet::new(moved.clone());
            let mut outside = outside_moves.then(|| ColliderSet::new(theirs.colliders.clone()));
            let answer = |poses: &[Pose]| {
                let mut next = 0..;
                for (&object, &pose) in objects.iter().zip(poses) {
                    let (set, index) = match &mut outside {
                        Some(outside) if object == Handle::OUTSIDE => (outside, 0),
                        _ => (&mut moved, next.next().unwrap_or_default()),
                    };
                    set.change(index, |collider| collider.pose = pose);
                }
                let pairings = match (&outside, &other) {
                    (Some(outside), _) => [Some([&moved, outside]), Some([&rest, outside])],
                    (None, Other::Itself) => [Some([&moved, &moved]), Some([&moved, &rest])],
                    (None, _) => [Some([&moved, theirs]), None],
                };
                found.clone_from(&constant);
                for sets in pairings.into_iter().flatten() {
                    search.ask(question, Scope { sets, filters }, &mut found)?;
                }
                Ok(finish(other.answer(world, &mut found)))
            };
            poses.chunks(objects.len()).map(answer).collect()
        };
        let size = (poses.len() / objects.len()).div_ceil(TASKS).max(LEAST_TASK_SIZE);
        let tasks: Vec<_> = poses.par_chunks(size * objects.len()).map(task).collect();
        // In order, so that even the error is the same on any number of threads.
        Ok(tasks.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
