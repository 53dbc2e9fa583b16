//! `auto`: a Verlet (neighbour) list of the pairs that may soon overlap, rebuilt from time to time
//! with the grid.
//!
//! Each body gets a *fat AABB*: its AABB, enlarged by the distance it can travel in a number of
//! frames, in every direction since it may bounce. The list holds the pairs whose fat AABBs
//! overlap, and most frames test only those. An AABB that leaves its fat AABB, or is too large to
//! quantise, is an *outlier*, and is looked up individually. Every decision depends on counts,
//! never on measured time.

mod quantized;

use std::array::from_fn;

use rayon::prelude::*;

use super::grid::{Grid, lookups_per_task, sample};
use super::{Batches, BroadPhase, MAX_PAIRS, Pair, Pairs, bytes, retain_from};
use crate::base::aabb::Aabb;
use crate::base::simd::{self, dispatch};
use quantized::{QuantizedAabb, Quantizer, VerletList};

/// A list's lifetime is the time that a typical AABB takes to move this fraction of its size...
const MARGIN_FRACTION: f64 = 0.25;
/// ...within these limits, in frames. A shorter lifetime would not repay the rebuild.
const MIN_LIFETIME: f64 = 4.0;
const MAX_LIFETIME: f64 = 64.0;
/// A rebuild costs about as much as looking up this fraction of the AABBs individually.
const REBUILD_COST: f64 = 0.5;
/// The maximum number of frames to use the grid alone, after lists have expired too early.
const MAX_BACKOFF: u32 = 64;
const TASK_SIZE: usize = 2048;

#[derive(Default)]
pub(super) struct Auto {
    state: State,
    /// How long to wait if the next list fails too.
    backoff: u32,
    /// Holds the fat AABBs while there is a list, and otherwise this frame's AABBs.
    grid: Grid,
    fat_aabbs: Vec<Aabb>,
    /// Whether each fat AABB can be quantised, the quantiser, and this frame's quantised AABBs.
    quantizable: Vec<bool>,
    quantizer: Quantizer,
    quantized: Vec<QuantizedAabb>,
    /// A bit for each outlier that has a fat AABB.
    outside: Vec<u64>,
    list: VerletList,
    /// The minimum corners in the frame before a rebuild.
    previous: Vec<[f64; 3]>,
    outliers: Vec<u32>,
    outlier_aabbs: Vec<Aabb>,
    outlier_grid: Grid,
    batches: Batches,
    sampled: [Vec<f64>; 2],
}

#[derive(Clone, Copy)]
enum State {
    /// Use the grid alone for this many more frames.
    Wait(u32),
    Rebuild,
    /// `lookups` counts the outliers of every frame so far.
    Keep {
        age: u32,
        lifetime: u32,
        lookups: usize,
    },
}

impl Default for State {
    fn default() -> Self {
        Self::Wait(0)
    }
}

impl BroadPhase for Auto {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        let out = pairs.exact();
        if let State::Rebuild = self.state {
            self.state = match self.rebuild(aabbs) {
                Some(lifetime) => State::Keep { age: 0, lifetime, lookups: 0 },
                None => self.back_off(),
            };
        }
        if let State::Keep { age, lifetime, lookups } = self.state {
            self.find_outliers(aabbs);
            let lookups = lookups + self.outliers.len();
            let usable =
                self.outliers.len() <= aabbs.len() / 3 && self.fat_aabbs.len() / 2 <= aabbs.len();
            let due = age + 1 >= lifetime || lookups as f64 > REBUILD_COST * aabbs.len() as f64;
            self.state = match (usable && !due, f64::from(age + 1) < MIN_LIFETIME) {
                (true, _) => State::Keep { age: age + 1, lifetime, lookups },
                (false, true) => self.back_off(),
                (false, false) => {
                    self.backoff = 0;
                    State::Wait(0)
                }
            };
            if usable {
                self.list.test(&self.quantized, aabbs, &mut self.batches, out);
                self.look_up_outliers(aabbs, out);
                return self.count_down(aabbs);
            }
        }
        self.grid.build(aabbs);
        self.grid.pairs(aabbs, out);
        self.count_down(aabbs);
    }

    fn memory_bytes(&self) -> Option<usize> {
        let lists = bytes(&self.fat_aabbs) + self.list.bytes() + bytes(&self.previous);
        let outliers =
            bytes(&self.outliers) + bytes(&self.outlier_aabbs) + self.outlier_grid.bytes();
        Some(
            self.grid.bytes()
                + lists
                + outliers
                + self.batches.bytes()
                + bytes(&self.quantizable)
                + bytes(&self.quantized)
                + bytes(&self.outside),
        )
    }
}

impl Auto {
    fn back_off(&mut self) -> State {
        self.backoff = (2 * self.backoff).clamp(2, MAX_BACKOFF);
        State::Wait(self.backoff)
    }

    fn count_down(&mut self, aabbs: &[Aabb]) {
        match self.state {
            State::Wait(0) => {
                self.previous.resize(aabbs.len(), [0.0; 3]);
                let tasks = self
                    .previous
                    .par_chunks_mut(4 * TASK_SIZE)
                    .zip(aabbs.par_chunks(4 * TASK_SIZE));
                tasks.for_each(|(corners, aabbs)| {
                    corners.iter_mut().zip(aabbs).for_each(|(c, b)| *c = b.min)
                });
                self.state = State::Rebuild;
            }
            State::Wait(frames) => self.state = State::Wait(frames - 1),
            _ => {}
        }
    }

    /// Rebuilds the fat AABBs and the Verlet list, and returns their lifetime in frames. Returns
    /// `None` if the AABBs move too fast for a list to pay off.
    fn rebuild(&mut self, aabbs: &[Aabb]) -> Option<u32> {
        let previous = &self.previous;
        let speed_of = |index: usize| {
            let moved = |before: &[f64; 3]| {
                (0..3).map(|k| (aabbs[index].min[k] - before[k]).powi(2)).sum::<f64>().sqrt()
            };
            previous.get(index).map_or(0.0, moved)
        };
        let [sizes, speeds] = &mut self.sampled;
        let [_, size] =
            median_and_p90(sizes, sample(aabbs.len()).map(|index| aabbs[index].longest_side()))?;
        let [median_speed, speed] = median_and_p90(speeds, sample(aabbs.len()).map(speed_of))?;
        let frames = if speed > 0.0 {
            (MARGIN_FRACTION * size / speed).min(MAX_LIFETIME).floor()
        } else {
            MAX_LIFETIME
        };
        if frames < MIN_LIFETIME {
            return None;
        }

        let quantizer = Quantizer::for_size(size);
        self.quantizer = quantizer;
        self.fat_aabbs.resize(aabbs.len(), Aabb::default());
        self.quantizable.resize(aabbs.len(), false);
        let tasks = self
            .fat_aabbs
            .par_chunks_mut(TASK_SIZE)
            .zip(self.quantizable.par_chunks_mut(TASK_SIZE));
        tasks.enumerate().for_each(|(task, (fat_aabbs, quantizable))| {
            dispatch!(simd::level(), _ => for (index, (fat_aabb, quantizable)) in (task * TASK_SIZE..).zip(fat_aabbs.iter_mut().zip(quantizable)) {
                // A collision may accelerate a slow body to the median speed. A body too fast for a
                // fat AABB of useful size gets no margin, and is an outlier from the next frame on.
                let (aabb, margin) = (&aabbs[index], speed_of(index).max(median_speed) * frames);
                let margin = if margin <= 2.0 * size { margin } else { 0.0 };
                *fat_aabb = Aabb::new(from_fn(|k| aabb.min[k] - margin), from_fn(|k| aabb.max[k] + margin));
                *quantizable = quantizer.can_quantize(fat_aabb);
            })
        });
        self.grid.forget_cells();
        self.grid.build(&self.fat_aabbs);
        self.grid.forget_cells();
        self.list.pairs.clear();
        self.grid.pairs(&self.fat_aabbs, &mut self.list.pairs);
        self.list.arrange(self.grid.order());
        // When most bodies are at rest the list never expires, and only outliers trigger a rebuild.
        (self.list.pairs.len() <= MAX_PAIRS).then_some(if speed > 0.0 {
            frames as u32 + 1
        } else {
            u32::MAX
        })
    }

    /// Quantises the AABBs, and lists the outliers.
    fn find_outliers(&mut self, aabbs: &[Aabb]) {
        let (fat_aabbs, quantizable, quantizer) =
            (&self.fat_aabbs, &self.quantizable, self.quantizer);
        let covered = fat_aabbs.len().min(aabbs.len());
        self.quantized.truncate(covered);
        self.quantized.resize(fat_aabbs.len(), quantizer.quantize(&Aabb::default(), false));
        self.outside.resize(covered.div_ceil(64), 0);
        let tasks = self.quantized[..covered]
            .par_chunks_mut(TASK_SIZE)
            .zip(self.outside.par_chunks_mut(TASK_SIZE / 64));
        tasks.enumerate().for_each(|(task, (quantized, words))| {
            dispatch!(simd::level(), _ => for (first, (quantized, word)) in (task * TASK_SIZE..).step_by(64).zip(quantized.chunks_mut(64).zip(words)) {
                let inputs = aabbs[first..].iter().zip(&fat_aabbs[first..]).zip(&quantizable[first..]);
                let mut outside = 0;
                for (bit, (slot, ((aabb, fat_aabb), &quantizable))) in quantized.iter_mut().zip(inputs).enumerate() {
                    let within = fat_aabb.contains(aabb) & quantizable;
                    *slot = quantizer.quantize(aabb, within);
                    outside |= u64::from(!within) << bit;
                }
                *word = outside;
            })
        });
        self.outliers.clear();
        for (first, &word) in (0..).step_by(64).zip(&self.outside) {
            self.outliers.extend(simd::set_bits(word).map(|bit| first + bit as u32));
        }
        self.outliers.extend(covered as u32..aabbs.len() as u32);
    }

    /// Adds the overlapping pairs that involve an outlier.
    fn look_up_outliers(&mut self, aabbs: &[Aabb], out: &mut Vec<Pair>) {
        if self.outliers.is_empty() {
            return;
        }
        let (fat_aabbs, outliers, outside) = (&self.fat_aabbs, &self.outliers, &self.outside);
        let inlier = |id: usize| aabbs.get(id).filter(|_| outside[id / 64] >> (id % 64) & 1 == 0);
        self.batches.fill(
            outliers.len(),
            lookups_per_task(outliers.len(), aabbs.len()),
            out,
            |some, out| {
                for &outlier in &outliers[some] {
                    let (first, aabb) = (out.len(), &aabbs[outlier as usize]);
                    if first > MAX_PAIRS {
                        return;
                    }
                    self.grid.query(fat_aabbs, aabb, outlier, out);
                    retain_from(out, first, |[_, other]| {
                        inlier(other as usize).is_some_and(|now| now.overlaps(aabb))
                    });
                }
            },
        );

        self.outlier_aabbs.clear();
        self.outlier_aabbs.extend(outliers.iter().map(|&outlier| aabbs[outlier as usize]));
        self.outlier_grid.build(&self.outlier_aabbs);
        let first = out.len();
        self.outlier_grid.pairs(&self.outlier_aabbs, out);
        out[first..].as_flattened_mut().iter_mut().for_each(|id| *id = outliers[*id as usize]);
    }
}

/// The median and the 90th percentile.
fn median_and_p90(scratch: &mut Vec<f64>, values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    scratch.clear();
    scratch.extend(values);
    let last = scratch.len().checked_sub(1)?;
    Some([5, 9].map(|tenths| *scratch.select_nth_unstable_by(last * tenths / 10, f64::total_cmp).1))
}
