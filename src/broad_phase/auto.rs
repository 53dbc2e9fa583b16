//! `auto`: a grid, run only now and then, to renew a kept list of the pairs that may soon overlap.
//!
//! Each box gets a *lease*: itself, stretched along the way it is moving. The list holds the pairs
//! whose leases overlap, so most frames only test those. A box outside its lease is a *stray*, and
//! is looked up singly. Every choice rests on counts, never on a clock.

use std::array::from_fn;

use rayon::prelude::*;

use super::grid::{Grid, retain_from, sample};
use super::{Batches, BroadPhase, MAX_PAIRS, Pair, Pairs, bytes};
use crate::aabb::Aabb;
use crate::simd::{self, dispatch};

/// A lease looks as far ahead as a typical box takes to move this share of its size...
const STRETCH: f64 = 0.5;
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
    kept: Vec<Pair>,
    /// The lower corners in the frame before a renewal.
    previous: Vec<[f64; 3]>,
    strays: Vec<u32>,
    stray_boxes: Vec<Aabb>,
    stray_grid: Grid,
    batches: (Batches, Batches<u32>),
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
                self.test_kept(boxes, out);
                self.look_up_strays(boxes, out);
                return self.count_down(boxes);
            }
        }
        self.grid.build(boxes);
        self.grid.pairs(boxes, out);
        self.count_down(boxes);
    }

    fn memory_bytes(&self) -> Option<usize> {
        let lists = bytes(&self.leases) + bytes(&self.kept) + bytes(&self.previous);
        let strays = bytes(&self.strays) + bytes(&self.stray_boxes) + self.stray_grid.bytes();
        Some(self.grid.bytes() + lists + strays + self.batches.0.bytes() + self.batches.1.bytes())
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
        let motion = |index: usize| -> [f64; 3] {
            previous
                .get(index)
                .map_or([0.0; 3], |before| from_fn(|k| boxes[index].min[k] - before[k]))
        };
        let longest = |[x, y, z]: [f64; 3]| x.abs().max(y.abs()).max(z.abs());
        let [sizes, speeds] = &mut self.sampled;
        let size = typical(sizes, sample(boxes.len()).map(|index| boxes[index].longest_side()))?;
        let speed = typical(speeds, sample(boxes.len()).map(|index| longest(motion(index))))?;
        let frames =
            if speed > 0.0 { (STRETCH * size / speed).min(LONGEST).floor() } else { LONGEST };
        if frames < SHORTEST {
            return None;
        }

        self.leases.resize(boxes.len(), Aabb::default());
        self.leases.par_iter_mut().zip(boxes).enumerate().with_min_len(PIECE).for_each(
            |(index, (lease, aabb))| {
                // A box too fast for a lease of useful size gets none, and is a stray from next frame.
                let way = motion(index).map(|step| step * frames);
                let way = if longest(way) <= 2.0 * size.max(aabb.longest_side()) {
                    way
                } else {
                    [0.0; 3]
                };
                // Room to the sides, for a path that bends.
                let room = 0.04 * longest(way);
                *lease = Aabb::new(
                    from_fn(|k| aabb.min[k] + way[k].min(0.0) - room),
                    from_fn(|k| aabb.max[k] + way[k].max(0.0) + room),
                );
            },
        );
        self.grid.build(&self.leases);
        self.kept.clear();
        self.grid.pairs(&self.leases, &mut self.kept);
        // When most boxes rest, their leases never run out, and only the strays call for new ones.
        (self.kept.len() <= MAX_PAIRS).then_some(if speed > 0.0 {
            frames as u32 + 1
        } else {
            u32::MAX
        })
    }

    fn find_strays(&mut self, boxes: &[Aabb]) {
        let (leases, leased) = (&self.leases, self.leases.len().min(boxes.len()));
        self.strays.clear();
        self.batches.1.fill(leased, 4 * PIECE, &mut self.strays, |some, strays| {
            let both = leases[some.clone()].iter().zip(&boxes[some.clone()]);
            dispatch!(simd::level(), _ => for (index, (lease, aabb)) in some.zip(both) {
                if !lease.contains(aabb) {
                    strays.push(index as u32);
                }
            })
        });
        self.strays.extend(leased as u32..boxes.len() as u32);
    }

    fn test_kept(&mut self, boxes: &[Aabb], out: &mut Vec<Pair>) {
        self.batches.0.fill(self.kept.len(), 2 * PIECE, out, |some, out| {
            dispatch!(simd::level(), _ => for some in self.kept[some].chunks(256) {
                let (mut found, mut count) = ([[0; 2]; 256], 0);
                for &pair in some {
                    // A box may have left since the list was made.
                    if let (Some(a), Some(b)) = (boxes.get(pair[0] as usize), boxes.get(pair[1] as usize)) {
                        found[count % 256] = pair;
                        count += usize::from(a.overlaps(b));
                    }
                }
                out.extend_from_slice(&found[..count]);
            })
        });
    }

    /// Adds the overlapping pairs that the list lacks. Each has a stray in it.
    fn look_up_strays(&mut self, boxes: &[Aabb], out: &mut Vec<Pair>) {
        if self.strays.is_empty() {
            return;
        }
        let (leases, strays) = (&self.leases, &self.strays);
        let listed = |[a, b]: Pair| {
            leases.get(a as usize).zip(leases.get(b as usize)).is_some_and(|(a, b)| a.overlaps(b))
        };
        self.batches.0.fill(strays.len(), PIECE / 16, out, |some, out| {
            for &stray in &strays[some] {
                let (first, aabb) = (out.len(), &boxes[stray as usize]);
                if first > MAX_PAIRS {
                    return;
                }
                self.grid.boxes_meeting(leases, aabb, stray, out);
                retain_from(out, first, |pair @ [_, other]| {
                    let settled = boxes
                        .get(other as usize)
                        .filter(|now| leases[other as usize].contains(now));
                    settled.is_some_and(|now| now.overlaps(aabb)) && !listed(pair)
                });
            }
        });

        self.stray_boxes.clear();
        self.stray_boxes.extend(strays.iter().map(|&stray| boxes[stray as usize]));
        self.stray_grid.build(&self.stray_boxes);
        let first = out.len();
        self.stray_grid.pairs(&self.stray_boxes, out);
        if out.len() <= MAX_PAIRS {
            out[first..].as_flattened_mut().iter_mut().for_each(|id| *id = strays[*id as usize]);
            retain_from(out, first, |pair| !listed(pair));
        }
    }
}

/// The value that nine in ten are at or below.
fn typical(scratch: &mut Vec<f64>, values: impl Iterator<Item = f64>) -> Option<f64> {
    scratch.clear();
    scratch.extend(values);
    let rank = (scratch.len() * 9).div_ceil(10).checked_sub(1)?;
    Some(*scratch.select_nth_unstable_by(rank, f64::total_cmp).1)
}
