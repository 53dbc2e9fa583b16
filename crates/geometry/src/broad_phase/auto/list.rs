//! A Verlet list, and the steps that build it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::plan::{FatAabbKind, MarginPlan};
use super::section::{Section, SectionBuilder};
use super::tasks::{LEAVES_PER_TASK, TASK_SIZE};
use super::tree::{Bvh16, grow};
use crate::broad_phase::memory::bytes;
use crate::math::aabb::Aabb;
use crate::math::simd::{self, dispatch};

const FRAMES_TO_PREPARE: usize = 8;

/// The pairs whose fat AABBs overlap.
#[derive(Default)]
pub(super) struct VerletList {
    pub plan: MarginPlan,
    /// Before `start`, the AABBs of the previous frame.
    pub fat_aabbs: Vec<Aabb>,
    kinds: Vec<FatAabbKind>,
    /// For each rank, whether it is not quantised. It is empty if all are.
    is_exact: Vec<bool>,
    /// How many are [`FatAabbKind::Fast`], and how many are [`FatAabbKind::Quantized`].
    pub fast: usize,
    quantized: usize,
    /// The BVH over the fat AABBs.
    pub tree: Bvh16,
    /// Only the first `section_count` are in use.
    sections: Vec<Section>,
    section_count: usize,
    pub len: usize,
    max_len: usize,
}

impl VerletList {
    /// The number of steps after `start`, when the work is cut into `slices`. Each takes about the
    /// same time.
    pub fn steps(slices: u32) -> u32 {
        1 + 4 * slices
    }

    /// Touches a part of the memory that a list of `count` AABBs will need. The page faults of all
    /// of it at once would take as long as a whole rebuild.
    pub fn prepare(&mut self, count: usize) {
        let step = count.div_ceil(FRAMES_TO_PREPARE);
        grow(&mut self.fat_aabbs, count, step);
        self.tree.grow(count, step);
    }

    /// Records a frame's AABBs, so that the next frame can measure how far each has moved.
    pub fn observe(&mut self, aabbs: &[Aabb]) {
        aabbs.par_iter().with_min_len(TASK_SIZE).copied().collect_into_vec(&mut self.fat_aabbs);
    }

    /// Computes the fat AABBs. The build is abandoned if it finds more than `max_len` pairs.
    pub fn start(&mut self, aabbs: &[Aabb], plan: MarginPlan, max_len: usize) {
        (self.plan, self.len, self.max_len) = (plan, 0, max_len);
        self.fat_aabbs.truncate(aabbs.len());
        self.fat_aabbs.extend_from_slice(&aabbs[self.fat_aabbs.len()..]);
        self.kinds.resize(aabbs.len(), FatAabbKind::Exact);
        let outputs =
            self.fat_aabbs.par_chunks_mut(TASK_SIZE).zip(self.kinds.par_chunks_mut(TASK_SIZE));
        let counts = outputs.zip(aabbs.par_chunks(TASK_SIZE)).map(|((fat, kinds), aabbs)| {
            dispatch!(simd::level(), _ => fatten(&plan, aabbs, fat, kinds));
            [FatAabbKind::Fast, FatAabbKind::Quantized]
                .map(|kind| kinds.iter().filter(|&&it| it == kind).count())
        });
        [self.fast, self.quantized] = counts.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
        self.tree.load(&self.fat_aabbs);
    }

    pub fn build(&mut self, step: u32, slices: u32) {
        match step {
            0 => self.tree.divide(),
            _ if step <= slices => self.tree.build_subtrees(step - 1, slices),
            _ => self.search(step - 1 - slices, 3 * slices),
        }
    }

    pub fn is_too_long(&self) -> bool {
        self.len > self.max_len
    }

    fn search(&mut self, step: u32, steps: u32) {
        let (tree, max_len) = (&self.tree, self.max_len);
        self.section_count = tree.leaf_count().div_ceil(LEAVES_PER_TASK);
        self.sections.resize_with(self.section_count.max(self.sections.len()), Section::default);
        let is_asleep = self.plan.quantizer.is_none();
        if step == 0 {
            self.is_exact.clear();
            if self.quantized < self.kinds.len() && !is_asleep {
                let is_exact = |&index: &u32| self.kinds[index as usize] != FatAabbKind::Quantized;
                self.is_exact.extend(tree.order.iter().map(is_exact));
            }
        }
        let is_exact = &self.is_exact;
        let total = AtomicUsize::new(self.len);
        // Each step takes sections from all over, since some regions cost more than others.
        let all = self.sections[..self.section_count].par_iter_mut().enumerate();
        all.skip(step as usize).step_by(steps as usize).for_each(|(index, slot)| {
            let first = index * LEAVES_PER_TASK;
            let leaves = first..tree.leaf_count().min(first + LEAVES_PER_TASK);
            let own = tree.ranks(leaves.clone());
            let mut builder = SectionBuilder::new(std::mem::take(slot), own, &tree.order, is_exact);
            tree.pairs(leaves, &mut |lower, higher| {
                match is_asleep {
                    true => builder.extend_asleep(lower, higher),
                    false => builder.extend(lower, higher),
                }
                total.load(Relaxed) + builder.section.len() <= max_len
            });
            total.fetch_add(builder.section.len(), Relaxed);
            *slot = builder.section;
        });
        self.len = total.into_inner();
        if self.is_too_long() {
            (self.sections, self.section_count) = (Vec::new(), 0);
        }
    }

    pub fn sections(&self) -> &[Section] {
        &self.sections[..self.section_count]
    }

    pub fn sections_mut(&mut self) -> &mut [Section] {
        &mut self.sections[..self.section_count]
    }

    pub fn bytes(&self) -> usize {
        let sections = self.sections.iter().map(Section::bytes).sum::<usize>();
        bytes(&self.fat_aabbs)
            + bytes(&self.kinds)
            + bytes(&self.is_exact)
            + self.tree.bytes()
            + sections
    }
}

#[inline(always)]
fn fatten(plan: &MarginPlan, aabbs: &[Aabb], fat_aabbs: &mut [Aabb], kinds: &mut [FatAabbKind]) {
    for (now, (fat_aabb, kind)) in aabbs.iter().zip(fat_aabbs.iter_mut().zip(kinds)) {
        (*fat_aabb, *kind) = plan.fatten(fat_aabb, now);
    }
}
