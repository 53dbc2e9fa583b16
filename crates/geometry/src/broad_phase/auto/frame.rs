//! Finds one frame's pairs from a Verlet list.

use rayon::prelude::*;

use super::list::VerletList;
use super::plan::FatAabbKind;
use super::quantized::{self, QuantizedAabb, Quantizer, bounds, contains};
use super::section::Section;
use super::tasks::{TASK_SIZE, tree_pairs};
use super::tree::Bvh16;
use crate::broad_phase::memory::bytes;
use crate::broad_phase::pairs::{Pair, Stop};
use crate::broad_phase::parallel::{Batches, lookups_per_task};
use crate::math::aabb::Aabb;
use crate::math::simd::{self, *};

/// The scratch space of a frame.
#[derive(Default)]
pub(super) struct FrameSearch {
    quantized: Vec<QuantizedAabb>,
    /// A bit for each fat AABB whose AABB is an outlier, or is gone.
    outside: Vec<u64>,
    /// Whether any of those was asleep.
    has_woken: bool,
    outliers: Vec<u32>,
    outlier_aabbs: Vec<Aabb>,
    outlier_tree: Bvh16,
}

impl FrameSearch {
    /// Quantises the AABBs, and lists and counts the outliers.
    pub fn find_outliers(&mut self, list: &VerletList, aabbs: &[Aabb]) -> usize {
        let count = list.fat_aabbs.len();
        let covered = count.min(aabbs.len());
        self.outside.clear();
        self.outside.resize(count.div_ceil(64), 0);
        let inputs =
            aabbs[..covered].par_chunks(TASK_SIZE).zip(list.fat_aabbs.par_chunks(TASK_SIZE));
        let tasks = inputs.zip(self.outside.par_chunks_mut(TASK_SIZE / 64));
        if let Some(quantizer) = list.plan.quantizer {
            self.quantized.resize(count, QuantizedAabb::OUTLIER);
            self.quantized[covered..].fill(QuantizedAabb::OUTLIER);
            let tasks = tasks.zip(self.quantized.par_chunks_mut(TASK_SIZE));
            tasks.for_each(|(((aabbs, fat), outside), out)| {
                dispatch!(simd::level(), simd => quantize(simd, quantizer, aabbs, fat, outside, out))
            });
        } else {
            tasks.zip(list.kinds.par_chunks(TASK_SIZE)).for_each(|(((aabbs, fat), outside), kinds)| {
                dispatch!(simd::level(), simd => check_sleepers(simd, aabbs, fat, kinds, outside))
            });
        }
        self.outliers.clear();
        for (first, &word) in (0..).step_by(64).zip(&self.outside) {
            set_bits(word).for_each(|bit| self.outliers.push(first + bit as u32));
        }
        let was_asleep = |&index: &u32| list.kinds[index as usize] == FatAabbKind::Asleep;
        self.has_woken = covered < count || self.outliers.iter().any(was_asleep);
        (covered..count).for_each(|gone| self.outside[gone / 64] |= 1 << (gone % 64));
        self.outliers.extend(covered as u32..aabbs.len() as u32);
        self.outliers.len()
    }

    /// Appends every overlapping pair, after `find_outliers`.
    pub fn pairs(
        &mut self,
        list: &VerletList,
        aabbs: &[Aabb],
        batches: &mut Batches,
        stop: Stop,
        out: &mut Vec<Pair>,
    ) {
        // The look-ups are shared out among the sections, so that threads are woken only once.
        let (sections, outliers) = (list.sections(), &self.outliers);
        let per_task = lookups_per_task(outliers.len(), aabbs.len());
        let tasks = sections.len().max(outliers.len().div_ceil(per_task));
        let size = if aabbs.len() < TASK_SIZE { tasks.max(1) } else { 1 };
        batches.fill(tasks, size, out, |some, out| {
            for task in some {
                sections.get(task).inspect(|section| self.test(section, aabbs, out));
                for &outlier in outliers.chunks(per_task).nth(task).unwrap_or_default() {
                    if !stop.is_due(out) {
                        self.look_up(list, outlier, aabbs, out);
                    }
                }
            }
        });

        if outliers.len() > 1 {
            self.outlier_aabbs.clear();
            self.outlier_aabbs.extend(outliers.iter().map(|&outlier| aabbs[outlier as usize]));
            self.outlier_tree.build(&self.outlier_aabbs);
            let first = out.len();
            tree_pairs(&self.outlier_tree, batches, stop, out);
            out[first..].as_flattened_mut().iter_mut().for_each(|id| *id = outliers[*id as usize]);
        }
    }

    #[inline(always)]
    fn is_inside(&self, index: u32) -> bool {
        self.outside[index as usize / 64] >> (index % 64) & 1 == 0
    }

    /// Appends a section's pairs that involve no outlier, and whose AABBs overlap now.
    fn test(&self, section: &Section, aabbs: &[Aabb], out: &mut Vec<Pair>) {
        quantized::test(&section.quantized, &section.members, &self.quantized, aabbs, out);
        let are_inside = |[a, b]: Pair| self.is_inside(a) & self.is_inside(b);
        for some in section.exact.chunks(64) {
            // The tests store nothing, so many can wait for memory at once.
            let mut hits = 0;
            for (bit, &[a, b]) in some.iter().enumerate() {
                let hit = are_inside([a, b]) && aabbs[a as usize].overlaps(&aabbs[b as usize]);
                hits |= u64::from(hit) << bit;
            }
            set_bits(hits).for_each(|bit| out.push(some[bit]));
        }
        if self.has_woken {
            out.extend(section.asleep.iter().filter(|&&pair| are_inside(pair)));
        } else {
            out.extend_from_slice(&section.asleep);
        }
    }

    /// Appends an outlier's pairs with the AABBs that are not outliers.
    fn look_up(&self, list: &VerletList, outlier: u32, aabbs: &[Aabb], out: &mut Vec<Pair>) {
        let aabb = &aabbs[outlier as usize];
        list.tree.query(aabb, |other| {
            if self.is_inside(other) && aabbs[other as usize].overlaps(aabb) {
                out.push([outlier, other]);
            }
        });
    }

    pub fn bytes(&self) -> usize {
        let outliers = bytes(&self.outliers) + bytes(&self.outlier_aabbs) + bytes(&self.outside);
        bytes(&self.quantized) + outliers + self.outlier_tree.bytes()
    }
}

/// Quantises each AABB, or sets its bit if it has left its fat AABB.
#[inline(always)]
fn quantize<S: Simd>(
    simd: S,
    quantizer: Quantizer,
    aabbs: &[Aabb],
    fat_aabbs: &[Aabb],
    outside: &mut [u64],
    out: &mut [QuantizedAabb],
) {
    for (at, ((aabb, fat_aabb), slot)) in aabbs.iter().zip(fat_aabbs).zip(out).enumerate() {
        let now = bounds(simd, aabb);
        if contains(simd, bounds(simd, fat_aabb), now) {
            *slot = quantizer.quantize(simd, now);
        } else {
            *slot = QuantizedAabb::OUTLIER;
            outside[at / 64] |= 1 << (at % 64);
        }
    }
}

/// Sets the bit of each AABB that has woken, or has left its fat AABB.
#[inline(always)]
fn check_sleepers<S: Simd>(
    simd: S,
    aabbs: &[Aabb],
    fat_aabbs: &[Aabb],
    kinds: &[FatAabbKind],
    outside: &mut [u64],
) {
    for (at, (aabb, fat_aabb)) in aabbs.iter().zip(fat_aabbs).enumerate() {
        let (now, fat) = (bounds(simd, aabb), bounds(simd, fat_aabb));
        if !now.simd_eq(fat).all_true()
            && (kinds[at] == FatAabbKind::Asleep || !contains(simd, fat, now))
        {
            outside[at / 64] |= 1 << (at % 64);
        }
    }
}
