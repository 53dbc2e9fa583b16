//! Finds one frame's pairs from a Verlet list.

use rayon::prelude::*;

use super::list::VerletList;
use super::outliers::Outliers;
use super::quantized::{self, QuantizedAabb, Quantizer, bounds, contains};
use super::section::Section;
use super::tasks::TASK_SIZE;
use crate::broad_phase::memory::bytes;
use crate::broad_phase::pairs::{Pair, Stop, retain_from};
use crate::broad_phase::parallel::{Batches, lookups_per_task};
use crate::math::aabb::Aabb;
use crate::math::simd::{self, *};

/// The scratch space of a frame, and the outliers so far.
#[derive(Default)]
pub(super) struct FrameSearch {
    quantized: Vec<QuantizedAabb>,
    /// A bit for each AABB that is outside its fat AABB in this frame.
    escaped: Vec<u64>,
    pub outliers: Outliers,
}

impl FrameSearch {
    /// Quantises the AABBs, and marks those that have left their fat AABBs. It returns how many outliers there
    /// are at least, without listing them, since they may be too many.
    pub fn find_escaped(&mut self, list: &VerletList, aabbs: &[Aabb]) -> usize {
        let count = list.fat_aabbs.len();
        let covered = count.min(aabbs.len());
        self.escaped.clear();
        self.escaped.resize(count.div_ceil(64), 0);
        let inputs =
            aabbs[..covered].par_chunks(TASK_SIZE).zip(list.fat_aabbs.par_chunks(TASK_SIZE));
        let tasks = inputs.zip(self.escaped.par_chunks_mut(TASK_SIZE / 64));
        if let Some(quantizer) = list.plan.quantizer {
            self.quantized.resize(count, QuantizedAabb::OUTLIER);
            self.quantized[covered..].fill(QuantizedAabb::OUTLIER);
            let tasks = tasks.zip(self.quantized.par_chunks_mut(TASK_SIZE));
            tasks.for_each(|(((aabbs, fat), escaped), out)| {
                dispatch!(simd::level(), simd => quantize(simd, quantizer, aabbs, fat, escaped, out))
            });
        } else {
            tasks.for_each(|((aabbs, before), escaped)| {
                dispatch!(simd::level(), simd => mark_moved(simd, aabbs, before, escaped))
            });
        }
        let escaped = self.escaped.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        self.outliers.len().max(escaped + aabbs.len() - covered)
    }

    /// Appends every overlapping pair, after `find_escaped`.
    pub fn pairs(
        &mut self,
        list: &mut VerletList,
        aabbs: &[Aabb],
        batches: &mut Batches,
        stop: Stop,
        out: &mut Vec<Pair>,
    ) {
        let has_changed = self.outliers.update(&self.escaped, aabbs.len());
        let outliers = &mut self.outliers;
        if list.plan.quantizer.is_some() {
            let members = outliers.indices().filter(|&it| it < list.fat_aabbs.len());
            members.for_each(|it| self.quantized[it] = QuantizedAabb::OUTLIER);
        } else if has_changed {
            let are_inside = |[a, b]: Pair| outliers.is_inside(a) & outliers.is_inside(b);
            let sections = list.sections_mut().par_iter_mut();
            sections.for_each(|it| retain_from(&mut it.asleep, 0, are_inside));
        }
        outliers.refresh(&list.tree, aabbs);

        // The outliers are shared out among the sections, so that threads are woken only once.
        let (sections, count) = (list.sections(), outliers.len());
        let per_task = lookups_per_task(count, aabbs.len());
        let tasks = sections.len().max(count.div_ceil(per_task));
        let size = if aabbs.len() < TASK_SIZE { tasks.max(1) } else { 1 };
        batches.fill(tasks, size, out, |some, out| {
            for task in some {
                sections.get(task).inspect(|section| self.test(section, aabbs, out));
                let some = count.min(task * per_task)..count.min((task + 1) * per_task);
                self.outliers.pairs_with_members(some, &list.tree, aabbs, stop, out);
            }
        });
        self.outliers.own_pairs(aabbs, batches, stop, out);
    }

    /// Appends a section's pairs that involve no outlier, and whose AABBs overlap now.
    fn test(&self, section: &Section, aabbs: &[Aabb], out: &mut Vec<Pair>) {
        quantized::test(&section.quantized, &section.members, &self.quantized, aabbs, out);
        for some in section.exact.chunks(64) {
            // The tests store nothing, so many can wait for memory at once.
            let mut hits = 0;
            for (bit, &[a, b]) in some.iter().enumerate() {
                let hit = self.outliers.is_inside(a) & self.outliers.is_inside(b)
                    && aabbs[a as usize].overlaps(&aabbs[b as usize]);
                hits |= u64::from(hit) << bit;
            }
            set_bits(hits).for_each(|bit| out.push(some[bit]));
        }
        out.extend_from_slice(&section.asleep);
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.quantized) + bytes(&self.escaped) + self.outliers.bytes()
    }
}

/// Quantises each AABB, and sets its bit if it has left its fat AABB.
#[inline(always)]
fn quantize<S: Simd>(
    simd: S,
    quantizer: Quantizer,
    aabbs: &[Aabb],
    fat_aabbs: &[Aabb],
    escaped: &mut [u64],
    out: &mut [QuantizedAabb],
) {
    for (at, ((aabb, fat_aabb), slot)) in aabbs.iter().zip(fat_aabbs).zip(out).enumerate() {
        let now = bounds(simd, aabb);
        *slot = quantizer.quantize(simd, now);
        if !contains(simd, bounds(simd, fat_aabb), now) {
            escaped[at / 64] |= 1 << (at % 64);
        }
    }
}

/// Sets the bit of each AABB that is not as it was.
#[inline(always)]
fn mark_moved<S: Simd>(simd: S, aabbs: &[Aabb], before: &[Aabb], moved: &mut [u64]) {
    for ((aabbs, before), word) in aabbs.chunks(64).zip(before.chunks(64)).zip(moved) {
        let mut bits = 0;
        for (bit, (now, before)) in aabbs.iter().zip(before).enumerate() {
            bits |= u64::from(!bounds(simd, now).simd_eq(bounds(simd, before)).all_true()) << bit;
        }
        *word = bits;
    }
}
