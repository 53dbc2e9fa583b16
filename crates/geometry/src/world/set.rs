//! Colliders in a dense list, with their AABBs.

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::bvh::aabb_tree::AabbTree;
use crate::math::aabb::Aabb;
use crate::math::motion::Motion;
use crate::shape::collider::Collider;

/// Colliders per task.
const TASK_SIZE: usize = 1024;

#[derive(Default)]
pub(super) struct ColliderSet {
    pub colliders: Vec<Collider>,
    pub aabbs: Vec<Aabb>,
    /// Each collider's motion, which its AABB then encloses. It is empty unless the set is swept.
    motions: Vec<Motion>,
    /// Built when a query first needs it.
    tree: OnceLock<AabbTree>,
}

impl ColliderSet {
    pub fn new(colliders: Vec<Collider>) -> Self {
        let aabbs = colliders.iter().map(Collider::aabb).collect();
        Self { colliders, aabbs, ..Self::default() }
    }

    pub fn tree(&self) -> &AabbTree {
        self.tree.get_or_init(|| AabbTree::new(&self.aabbs))
    }

    pub fn push(&mut self, collider: Collider) {
        self.tree.take();
        self.aabbs.push(collider.aabb());
        self.colliders.push(collider);
    }

    /// Removes a collider, and moves the last one to its index.
    pub fn swap_remove(&mut self, index: usize) {
        self.tree.take();
        self.aabbs.swap_remove(index);
        self.colliders.swap_remove(index);
    }

    pub fn change(&mut self, index: usize, change: impl FnOnce(&mut Collider)) {
        change(&mut self.colliders[index]);
        self.aabbs[index] = self.colliders[index].aabb();
        if self.tree.get_mut().is_some_and(|tree| !tree.update(index, self.aabbs[index])) {
            self.tree.take();
        }
    }

    pub fn sweep(&mut self, index: usize, motion: Motion) {
        self.tree.take();
        self.motions.resize(self.colliders.len(), Motion::default());
        (self.motions[index], self.aabbs[index]) =
            (motion, self.colliders[index].swept_aabb(&motion));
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

    /// Changes each collider that is not static, with the item of `data` at its index, on all threads.
    #[inline]
    pub fn change_moving<T: Send>(
        &mut self,
        data: &mut [T],
        change: impl Fn(&mut Collider, &mut T) + Sync,
    ) {
        self.tree.take();
        let task = |(colliders, aabbs, data): (&mut [Collider], &mut [Aabb], &mut [T])| {
            for ((collider, aabb), item) in colliders.iter_mut().zip(aabbs).zip(data) {
                if !collider.is_static {
                    change(collider, item);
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
