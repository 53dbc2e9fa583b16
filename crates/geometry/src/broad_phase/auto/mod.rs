//! `auto`: a Verlet (neighbour) list of the pairs that may soon overlap, rebuilt from time to time
//! with a BVH.
//!
//! Each body gets a *fat AABB*: its AABB, enlarged by the distance it can travel in a number of
//! frames. The list holds the pairs whose fat AABBs overlap, and most frames test only those. An
//! AABB that leaves its fat AABB is an *outlier*, and gets a short list of its own. The next list is
//! built over several frames while the current one is in use. When no list would pay off, the BVH
//! is built over each frame's own AABBs. Every decision depends on counts, never on measured time.
//!
//! This file schedules the rebuilds.

mod frame;
mod list;
mod outliers;
mod plan;
mod quantized;
mod section;
mod tasks;
mod tree;

use super::algorithm::BroadPhase;
use super::pairs::{MAX_PAIRS, Pairs};
use super::parallel::Batches;
use crate::math::aabb::Aabb;
use frame::FrameSearch;
use list::VerletList;
use plan::MarginPlan;
use tasks::{TASK_SIZE, tree_pairs};
use tree::Bvh16;

/// A list is rebuilt early once it has had one outlier in this many AABBs, summed over its frames.
const AABBS_PER_EARLY_REBUILD: usize = 6;
/// With more than one outlier in this many AABBs, a frame is faster without the list.
const AABBS_PER_OUTLIER: usize = 10;
/// A list may hold this many pairs per AABB, and this many per pair that really overlaps.
const MAX_LISTED_PER_AABB: usize = 12;
const MAX_LISTED_PER_PAIR: usize = 6;
const MAX_HALVINGS: i32 = 6;
/// A list that fails within this many frames has not repaid its build.
const MIN_USEFUL_AGE: u32 = 4;
/// The maximum number of frames to go without a list, after lists have failed.
const MAX_BACKOFF: u32 = 64;
/// A rebuild is spread over frames if the list will last this long, and is cut into one more slice
/// for each further `LIFETIME_PER_SLICE` frames.
const MIN_SPREAD_LIFETIME: u32 = 12;
const LIFETIME_PER_SLICE: u32 = 24;
const MAX_SLICES: u32 = 3;
/// With more AABBs than this, memory matters more than even frames. A list is then rebuilt in place and at
/// once, and its margins are halved.
const HUGE: usize = 1 << 18;

#[derive(Default)]
pub(super) struct Auto {
    /// The list in use. While it is not usable, its BVH is reused for each frame's own AABBs.
    list: VerletList,
    /// `None` while the list is not usable.
    usage: Option<ListUsage>,
    next: VerletList,
    rebuild: Rebuild,
    /// How long to wait if the next list fails too.
    backoff: u32,
    /// How many times the margins are halved, because lists were too long.
    halvings: i32,
    /// The number of pairs in the previous frame.
    overlapping: usize,
    frame: FrameSearch,
    batches: Batches,
    sampled: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct ListUsage {
    age: u32,
    /// The outliers of every frame so far that a rebuild would have prevented.
    avoidable: usize,
}

/// The progress of the next list.
#[derive(Clone, Copy)]
enum Rebuild {
    /// After this many more frames, record the AABBs, to measure their motion in the next frame.
    Wait(u32),
    /// The previous frame's AABBs are recorded, so the build can start.
    Observed,
    Building {
        step: u32,
        slices: u32,
    },
}

impl Default for Rebuild {
    fn default() -> Self {
        Self::Wait(0)
    }
}

impl BroadPhase for Auto {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        let (stop, out) = (pairs.stop(), pairs.exact());
        self.advance_rebuild(aabbs);
        self.check_list(aabbs);
        if self.usage.is_some() {
            self.frame.pairs(&mut self.list, aabbs, &mut self.batches, stop, out);
        } else {
            self.list.tree.build(aabbs);
            tree_pairs(&self.list.tree, &mut self.batches, stop, out);
        }
        self.overlapping = out.len();
        let is_spread = slices(&self.list.plan, aabbs.len()) > 0;
        match self.rebuild {
            Rebuild::Wait(0) => {
                if !is_spread {
                    // The list has served its last frame, so the next one takes its memory.
                    std::mem::swap(&mut self.list, &mut self.next);
                    self.usage = None;
                }
                self.next.observe(aabbs);
                self.rebuild = Rebuild::Observed;
            }
            Rebuild::Wait(frames) => {
                if is_spread && self.usage.is_some() {
                    self.next.prepare(aabbs.len());
                }
                self.rebuild = Rebuild::Wait(frames - 1);
            }
            _ => {}
        }
    }

    fn memory_bytes(&self) -> Option<usize> {
        Some(self.list.bytes() + self.next.bytes() + self.frame.bytes() + self.batches.bytes())
    }
}

impl Auto {
    /// Does this frame's part of the next list, and switches to that list if it is finished.
    fn advance_rebuild(&mut self, aabbs: &[Aabb]) {
        let (first, slices, age) = match self.rebuild {
            Rebuild::Wait(_) => return,
            Rebuild::Building { step, slices } => (step, slices, step + 1),
            Rebuild::Observed => {
                let Some(plan) = self.plan(aabbs) else { return self.back_off() };
                let max_len =
                    MAX_LISTED_PER_AABB * aabbs.len() + MAX_LISTED_PER_PAIR * self.overlapping;
                self.next.start(aabbs, plan, max_len.min(MAX_PAIRS));
                let slices = slices(&plan, aabbs.len());
                if slices > 0 && self.usage.is_some() {
                    self.rebuild = Rebuild::Building { step: 0, slices };
                    return;
                }
                (0, 1, 0)
            }
        };
        // A spread build takes one step per frame, for as long as there is a list to use meanwhile.
        let steps = VerletList::steps(slices);
        let end = if age > 0 && self.usage.is_some() { first + 1 } else { steps };
        for step in first..end {
            self.next.build(step, slices);
            if self.next.is_too_long() {
                self.halvings = (self.halvings + 1).min(MAX_HALVINGS);
                return self.back_off();
            }
        }
        match end < steps {
            true => self.rebuild = Rebuild::Building { step: end, slices },
            false => self.switch_lists(age),
        }
    }

    /// `age` is the number of frames since the next list's fat AABBs were computed.
    fn switch_lists(&mut self, age: u32) {
        std::mem::swap(&mut self.list, &mut self.next);
        self.usage = Some(ListUsage::default());
        let (plan, count) = (&self.list.plan, self.list.fat_aabbs.len());
        self.frame.outliers.reset(count);
        self.halvings -= i32::from(self.halvings > 0 && self.list.len < 2 * count);
        // The next list is to be ready in the frame after this one's last.
        let lead = match slices(plan, count) {
            0 => 0,
            slices => VerletList::steps(slices),
        };
        self.rebuild = Rebuild::Wait(plan.lifetime.saturating_sub(age + lead));
    }

    fn plan(&mut self, aabbs: &[Aabb]) -> Option<MarginPlan> {
        let scale = 0.5f64.powi(self.halvings + i32::from(aabbs.len() > HUGE));
        MarginPlan::new(&self.next.fat_aabbs, aabbs, scale, &mut self.sampled)
    }

    /// Counts the outliers. If they are many, it brings the rebuild forward or drops the list.
    fn check_list(&mut self, aabbs: &[Aabb]) {
        let Some(ListUsage { age, avoidable }) = self.usage else { return };
        let outliers = self.frame.find_escaped(&self.list, aabbs);
        let avoidable = avoidable + outliers.saturating_sub(self.list.fast);
        let is_usable = outliers <= aabbs.len() / AABBS_PER_OUTLIER
            && self.list.fat_aabbs.len() / 2 <= aabbs.len();
        self.usage = is_usable.then_some(ListUsage { age: age.saturating_add(1), avoidable });
        if age == MIN_USEFUL_AGE {
            self.backoff = 0;
        }
        let is_due = avoidable > aabbs.len() / AABBS_PER_EARLY_REBUILD
            && self.backoff == 0
            && matches!(self.rebuild, Rebuild::Wait(_));
        if !is_usable && age < MIN_USEFUL_AGE {
            self.back_off();
        } else if !is_usable || is_due {
            self.rebuild = Rebuild::Wait(0);
        }
    }

    fn back_off(&mut self) {
        self.backoff = (2 * self.backoff).clamp(2, MAX_BACKOFF);
        self.rebuild = Rebuild::Wait(self.backoff);
    }
}

/// What `auto` does without a list: a BVH over each frame's own AABBs.
#[derive(Default)]
pub struct RebuiltTree {
    tree: Bvh16,
    batches: Batches,
}

impl RebuiltTree {
    /// Calls `found` with the index of each AABB of the last frame that overlaps `aabb`.
    pub fn query(&self, aabb: &Aabb, found: impl FnMut(u32)) {
        self.tree.query(aabb, found);
    }
}

impl BroadPhase for RebuiltTree {
    fn find_pairs(&mut self, aabbs: &[Aabb], pairs: &mut Pairs) {
        self.tree.build(aabbs);
        tree_pairs(&self.tree, &mut self.batches, pairs.stop(), pairs.exact());
    }
}

/// How finely to spread a list's build. The frames that it takes come off the list's lifetime, so
/// a list that is short-lived, small or huge gets no slices, and is built at once.
fn slices(plan: &MarginPlan, count: usize) -> u32 {
    match plan.lifetime.checked_sub(MIN_SPREAD_LIFETIME) {
        Some(spare) if (TASK_SIZE..=HUGE).contains(&count) => {
            (1 + spare / LIFETIME_PER_SLICE).min(MAX_SLICES)
        }
        _ => 0,
    }
}
