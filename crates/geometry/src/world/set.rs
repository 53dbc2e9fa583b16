//! Colliders in a dense list, with their AABBs.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::filter::{Filter, Filters};
use super::tree::{DynamicTree, Summary};
use crate::math::aabb::Aabb;
use crate::math::motion::Motion;
use crate::shape::collider::Collider;

/// Colliders per task.
const TASK_SIZE: usize = 1024;
/// Colliders that stay in the first-level cache over several passes.
const BLOCK_SIZE: usize = 16;
/// With no query of the tree between them, this many edits, plus one for each
/// `COLLIDERS_PER_UNREAD_EDIT`, cost about as much as a new tree. The tree is then dropped.
const MIN_UNREAD_EDITS: usize = 32;
const COLLIDERS_PER_UNREAD_EDIT: usize = 8;

#[derive(Default)]
pub(super) struct ColliderSet {
    pub colliders: Vec<Collider>,
    pub aabbs: Vec<Aabb>,
    /// Each collider's motion, which its AABB then encloses. It is empty unless the set is swept.
    motions: Vec<Motion>,
    /// The number of colliders that are not static.
    moving: usize,
    /// Built when a query first needs it, and then edited along with the colliders.
    tree: OnceLock<DynamicTree>,
    /// Edits since a query last read the tree.
    unread_edits: AtomicUsize,
}

impl Clone for ColliderSet {
    fn clone(&self) -> Self {
        Self {
            colliders: self.colliders.clone(),
            aabbs: self.aabbs.clone(),
            motions: self.motions.clone(),
            moving: self.moving,
            tree: self.tree.clone(),
            unread_edits: AtomicUsize::new(0),
        }
    }
}

impl ColliderSet {
    pub fn new(colliders: Vec<Collider>) -> Self {
        let aabbs = colliders.iter().map(Collider::aabb).collect();
        let moving = colliders.iter().filter(|it| !it.is_static).count();
        Self { colliders, aabbs, moving, ..Self::default() }
    }

    #[inline]
    pub fn moving(&self) -> usize {
        self.moving
    }

    /// The build stays on one thread, since a rayon job that it stole could be waiting for the tree.
    pub fn tree(&self, filters: &Filters) -> &DynamicTree {
        // Reading first keeps the threads of a batch from contending for the cache line.
        if self.unread_edits.load(Ordering::Relaxed) != 0 {
            self.unread_edits.store(0, Ordering::Relaxed);
        }
        self.tree.get_or_init(|| {
            DynamicTree::new(self.colliders.len(), |index| {
                let collider = &self.colliders[index];
                (summary(collider, self.aabbs[index], filters.get(collider.slot)), collider.slot)
            })
        })
    }

    /// Counts an edit, and drops the tree if keeping it up to date no longer pays.
    fn count_edit(&mut self) {
        let edits = self.unread_edits.get_mut();
        *edits += 1;
        if *edits > MIN_UNREAD_EDITS + self.colliders.len() / COLLIDERS_PER_UNREAD_EDIT {
            self.tree.take();
        }
    }

    pub fn push(&mut self, collider: Collider, filter: Filter) {
        self.count_edit();
        let aabb = collider.aabb();
        if let Some(tree) = self.tree.get_mut() {
            tree.push(summary(&collider, aabb, filter), collider.slot);
        }
        self.moving += usize::from(!collider.is_static);
        self.aabbs.push(aabb);
        self.colliders.push(collider);
    }

    /// Removes a collider, and moves the last one to its index.
    pub fn swap_remove(&mut self, index: usize) {
        self.count_edit();
        if let Some(tree) = self.tree.get_mut() {
            tree.swap_remove(index);
        }
        self.aabbs.swap_remove(index);
        self.moving -= usize::from(!self.colliders.swap_remove(index).is_static);
    }

    pub fn change(&mut self, index: usize, change: impl FnOnce(&mut Collider)) {
        let collider = &mut self.colliders[index];
        self.moving -= usize::from(!collider.is_static);
        change(collider);
        self.moving += usize::from(!collider.is_static);
        self.aabbs[index] = collider.aabb();
        self.update_leaf(index, None);
    }

    pub fn sweep(&mut self, index: usize, motion: Motion) {
        self.motions.resize(self.colliders.len(), Motion::default());
        self.motions[index] = motion;
        self.aabbs[index] = self.colliders[index].swept_aabb(&motion);
        self.update_leaf(index, None);
    }

    /// Tells the tree that a collider has changed, and its new filter if it has one.
    pub fn update_leaf(&mut self, index: usize, filter: Option<Filter>) {
        self.count_edit();
        if let Some(tree) = self.tree.get_mut() {
            let collider = &self.colliders[index];
            let filter = filter.unwrap_or_else(|| tree.filter(index));
            tree.update(index, summary(collider, self.aabbs[index], filter), collider.slot);
        }
    }

    pub fn motion(&self, index: usize) -> Motion {
        self.motions
            .get(index)
            .copied()
            .unwrap_or_else(|| Motion::still(&self.colliders[index].pose))
    }

    pub fn set_aabbs(&mut self, bound: impl Fn(&Collider) -> Option<Aabb> + Sync) {
        self.tree.take();
        let all = self.aabbs.par_iter_mut().zip(&self.colliders).with_min_len(TASK_SIZE / 8);
        all.for_each(|(aabb, collider)| *aabb = bound(collider).unwrap_or(*aabb));
    }

    /// Changes the colliders in blocks, each with the items of `data` at its indices, on all threads.
    /// `change` must leave the static ones as they are.
    #[inline]
    pub fn change_moving<T: Send>(
        &mut self,
        data: &mut [T],
        change: impl Fn(&mut [Collider], &mut [T]) + Sync,
    ) {
        self.tree.take();
        let task = |(colliders, aabbs, data): (&mut [Collider], &mut [Aabb], &mut [T])| {
            let blocks = colliders.chunks_mut(BLOCK_SIZE).zip(aabbs.chunks_mut(BLOCK_SIZE));
            for ((colliders, aabbs), data) in blocks.zip(data.chunks_mut(BLOCK_SIZE)) {
                change(colliders, data);
                for (collider, aabb) in colliders.iter().zip(aabbs).filter(|it| !it.0.is_static) {
                    collider.write_aabb(aabb);
                }
            }
        };
        if data.len() <= TASK_SIZE {
            return task((&mut self.colliders, &mut self.aabbs, data));
        }
        let colliders = self.colliders.par_chunks_mut(TASK_SIZE);
        let aabbs = self.aabbs.par_chunks_mut(TASK_SIZE);
        (colliders, aabbs, data.par_chunks_mut(TASK_SIZE)).into_par_iter().for_each(task);
    }
}

#[inline]
fn summary(collider: &Collider, aabb: Aabb, filter: Filter) -> Summary {
    Summary { aabb, filter, has_moving: !collider.is_static }
}
