//! `auto`: a grid, run only now and then, to renew a kept list of the pairs that may soon overlap.
//!
//! Each box gets a *lease*: itself, widened by how far it can travel in some frames, in any
//! direction since it may bounce. The list holds the pairs
//! whose leases overlap, so most frames only test those. A box outside its lease, or too large to sketch, is a *stray*, and
//! is looked up singly. Every choice rests on counts, never on a clock.

mod sketch;

use std::array::from_fn;

use rayon::prelude::*;

use super::grid::{Grid, look_ups_a_piece, sample};
use super::{Batches, BroadPhase, MAX_PAIRS, Pair, Pairs, bytes, retain_from};
use crate::base::aabb::Aabb;
use crate::base::simd::{self, dispatch};
use sketch::{KeptPairs, Scale, Sketch};

/// A lease looks as far ahead as a typical box takes to move this share of its size...
const STRETCH: f64 = 0.25;
/// ...within these limits, in frames. A shorter one would not repay its making.
const SHORTEST: f64 = 4.0;
const LONGEST: f64 = 64.0;
/// Renewing costs about as much as looking up this share of the boxes singly.
const RENEWAL_COST: f64 = 0.5;
/// The most frames to do without a list, after lists have failed to last.
const LONGEST_WAIT: u32 = 64;
const PIECE: usize = 2048;

#[derive(Default)]
pub(super) struct Auto {
    plan: Plan,
    /// How long to wait if the next list fails too.
    patience: u32,
    /// Holds the leases while there is a list, and otherwise this frame's boxes.
    grid: Grid,
    leases: Vec<Aabb>,
    /// Whether each lease suits a sketch, the sketches' scale, and this frame's sketches.
    sketchable: Vec<bool>,
    scale: Scale,
    sketches: Vec<Sketch>,
    /// A bit for each stray that has a lease.
    outside: Vec<u64>,
    kept: KeptPairs,
    /// The lower corners in the frame before a renewal.
    previous: Vec<[f64; 3]>,
    strays: Vec<u32>,
    stray_boxes: Vec<Aabb>,
    stray_grid: Grid,
    batches: Batches,
    sampled: [Vec<f64>; 2],
}

#[derive(Clone, Copy)]
enum Plan {
    /// Use the grid alone for this many more frames.
    Wait(u32),
    Renew,
    /// `lookups` counts the strays of every frame so far.
    Keep {
        age: u32,
        term: u32,
        lookups: usize,
    },
}

impl Default for Plan {
    fn default() -> Self {
        Self::Wait(0)
    }
}

impl BroadPhase for Auto {
    fn find_pairs(&mut self, boxes: &[Aabb], pairs: &mut Pairs) {
        let out = pairs.exact();
        if let Plan::Renew = self.plan {
            self.plan = match self.renew(boxes) {
                Some(term) => Plan::Keep { age: 0, term, lookups: 0 },
                None => self.back_off(),
            };
        }
        if let Plan::Keep { age, term, lookups } = self.plan {
            self.find_strays(boxes);
            let lookups = lookups + self.strays.len();
            let bearable =
                self.strays.len() <= boxes.len() / 3 && self.leases.len() / 2 <= boxes.len();
            let due = age + 1 >= term || lookups as f64 > RENEWAL_COST * boxes.len() as f64;
            self.plan = match (bearable && !due, f64::from(age + 1) < SHORTEST) {
                (true, _) => Plan::Keep { age: age + 1, term, lookups },
                (false, true) => self.back_off(),
                (false, false) => {
                    self.patience = 0;
                    Plan::Wait(0)
                }
            };
            if bearable {
                self.kept.test(&self.sketches, boxes, &mut self.batches, out);
                self.look_up_strays(boxes, out);
                return self.count_down(boxes);
            }
        }
        self.grid.build(boxes);
        self.grid.pairs(boxes, out);
        self.count_down(boxes);
    }

    fn memory_bytes(&self) -> Option<usize> {
        let lists = bytes(&self.leases) + self.kept.bytes() + bytes(&self.previous);
        let strays = bytes(&self.strays) + bytes(&self.stray_boxes) + self.stray_grid.bytes();
        Some(
            self.grid.bytes()
                + lists
                + strays
                + self.batches.bytes()
                + bytes(&self.sketchable)
                + bytes(&self.sketches)
                + bytes(&self.outside),
        )
    }
}

impl Auto {
    fn back_off(&mut self) -> Plan {
        self.patience = (2 * self.patience).clamp(2, LONGEST_WAIT);
        Plan::Wait(self.patience)
    }

    fn count_down(&mut self, boxes: &[Aabb]) {
        match self.plan {
            Plan::Wait(0) => {
                self.previous.resize(boxes.len(), [0.0; 3]);
                let pieces =
                    self.previous.par_chunks_mut(4 * PIECE).zip(boxes.par_chunks(4 * PIECE));
                pieces.for_each(|(corners, boxes)| {
                    corners.iter_mut().zip(boxes).for_each(|(c, b)| *c = b.min)
                });
                self.plan = Plan::Renew;
            }
            Plan::Wait(frames) => self.plan = Plan::Wait(frames - 1),
            _ => {}
        }
    }

    /// Makes new leases and their list, and says in how many frames they run out. Gives nothing if
    /// the boxes move too fast for a list to pay.
    fn renew(&mut self, boxes: &[Aabb]) -> Option<u32> {
        let previous = &self.previous;
        let pace = |index: usize| {
            let moved = |before: &[f64; 3]| {
                (0..3).map(|k| (boxes[index].min[k] - before[k]).powi(2)).sum::<f64>().sqrt()
            };
            previous.get(index).map_or(0.0, moved)
        };
        let [sizes, paces] = &mut self.sampled;
        let [_, size] =
            typical(sizes, sample(boxes.len()).map(|index| boxes[index].longest_side()))?;
        let [usual, speed] = typical(paces, sample(boxes.len()).map(pace))?;
        let frames =
            if speed > 0.0 { (STRETCH * size / speed).min(LONGEST).floor() } else { LONGEST };
        if frames < SHORTEST {
            return None;
        }

        let scale = Scale::for_boxes_of(size);
        self.scale = scale;
        self.leases.resize(boxes.len(), Aabb::default());
        self.sketchable.resize(boxes.len(), false);
        let pieces = self.leases.par_chunks_mut(PIECE).zip(self.sketchable.par_chunks_mut(PIECE));
        pieces.enumerate().for_each(|(piece, (leases, sketchable))| {
            dispatch!(simd::level(), _ => for (index, (lease, sketchable)) in (piece * PIECE..).zip(leases.iter_mut().zip(sketchable)) {
                // A slow box may be knocked up to the usual pace. One that is too fast for a lease
                // of useful size gets none, and is a stray from the next frame on.
                let (aabb, room) = (&boxes[index], pace(index).max(usual) * frames);
                let room = if room <= 2.0 * size { room } else { 0.0 };
                *lease = Aabb::new(from_fn(|k| aabb.min[k] - room), from_fn(|k| aabb.max[k] + room));
                *sketchable = scale.suits(lease);
            })
        });
        self.grid.forget_cells();
        self.grid.build(&self.leases);
        self.grid.forget_cells();
        self.kept.pairs.clear();
        self.grid.pairs(&self.leases, &mut self.kept.pairs);
        self.kept.arrange(self.grid.order());
        // When most boxes rest, their leases never run out, and only the strays call for new ones.
        (self.kept.pairs.len() <= MAX_PAIRS).then_some(if speed > 0.0 {
            frames as u32 + 1
        } else {
            u32::MAX
        })
    }

    /// Sketches the boxes, and lists those outside their leases.
    fn find_strays(&mut self, boxes: &[Aabb]) {
        let (leases, sketchable, scale) = (&self.leases, &self.sketchable, self.scale);
        let leased = leases.len().min(boxes.len());
        self.sketches.truncate(leased);
        self.sketches.resize(leases.len(), scale.sketch(&Aabb::default(), false));
        self.outside.resize(leased.div_ceil(64), 0);
        let pieces = self.sketches[..leased]
            .par_chunks_mut(PIECE)
            .zip(self.outside.par_chunks_mut(PIECE / 64));
        pieces.enumerate().for_each(|(piece, (sketches, words))| {
            dispatch!(simd::level(), _ => for (first, (sketches, word)) in (piece * PIECE..).step_by(64).zip(sketches.chunks_mut(64).zip(words)) {
                let inputs = boxes[first..].iter().zip(&leases[first..]).zip(&sketchable[first..]);
                let mut outside = 0;
                for (bit, (sketch, ((aabb, lease), &sketchable))) in sketches.iter_mut().zip(inputs).enumerate() {
                    let within = lease.contains(aabb) & sketchable;
                    *sketch = scale.sketch(aabb, within);
                    outside |= u64::from(!within) << bit;
                }
                *word = outside;
            })
        });
        self.strays.clear();
        for (first, &word) in (0..).step_by(64).zip(&self.outside) {
            self.strays.extend(simd::set_bits(word).map(|bit| first + bit as u32));
        }
        self.strays.extend(leased as u32..boxes.len() as u32);
    }

    /// Adds the overlapping pairs that have a stray in them.
    fn look_up_strays(&mut self, boxes: &[Aabb], out: &mut Vec<Pair>) {
        if self.strays.is_empty() {
            return;
        }
        let (leases, strays, outside) = (&self.leases, &self.strays, &self.outside);
        let settled = |id: usize| boxes.get(id).filter(|_| outside[id / 64] >> (id % 64) & 1 == 0);
        self.batches.fill(
            strays.len(),
            look_ups_a_piece(strays.len(), boxes.len()),
            out,
            |some, out| {
                for &stray in &strays[some] {
                    let (first, aabb) = (out.len(), &boxes[stray as usize]);
                    if first > MAX_PAIRS {
                        return;
                    }
                    self.grid.boxes_meeting(leases, aabb, stray, out);
                    retain_from(out, first, |[_, other]| {
                        settled(other as usize).is_some_and(|now| now.overlaps(aabb))
                    });
                }
            },
        );

        self.stray_boxes.clear();
        self.stray_boxes.extend(strays.iter().map(|&stray| boxes[stray as usize]));
        self.stray_grid.build(&self.stray_boxes);
        let first = out.len();
        self.stray_grid.pairs(&self.stray_boxes, out);
        out[first..].as_flattened_mut().iter_mut().for_each(|id| *id = strays[*id as usize]);
    }
}

/// The values that half, and nine in ten, are at or below.
fn typical(scratch: &mut Vec<f64>, values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    scratch.clear();
    scratch.extend(values);
    let last = scratch.len().checked_sub(1)?;
    Some([5, 9].map(|tenths| *scratch.select_nth_unstable_by(last * tenths / 10, f64::total_cmp).1))
}
