//! Shrinks a trace on which an algorithm has a false negative to a few bodies and frames, by delta
//! debugging.
//!
//! It tries leaving out halves, then quarters, and so on down to single frames and bodies, keeping
//! each cut after which a fresh instance of the algorithm still misses something.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use geometry::broad_phase::overlapping_pairs;
use geometry::error::Result;

use super::audit::truth;
use super::contender::Factory;
use super::score::{Miss, missed_and_duplicated};
use super::workload::Workload;
use crate::formats::trace::Frame;
use crate::formats::trace::slots::Slots;

/// The frames before a miss are held up to this many AABBs in all: about 280 MB.
const MAX_HISTORY_AABBS: usize = 5_000_000;
const SHRINK_TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub(crate) struct Shrunk {
    pub frames: Vec<Frame>,
    pub status: ShrinkStatus,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ShrinkStatus {
    /// Leaving out any one body or frame ends the miss.
    Minimal,
    OutOfTime,
    /// The miss could not be reproduced, so these are only its two AABBs.
    PairOnly,
}

impl Shrunk {
    pub fn pair_only(miss: &Miss) -> Self {
        Self { frames: vec![miss.pair.clone()], status: ShrinkStatus::PairOnly }
    }

    pub fn bodies(&self) -> Vec<u64> {
        BTreeSet::from_iter(self.frames.iter().flat_map(|frame| frame.ids.iter().copied()))
            .into_iter()
            .collect()
    }
}

pub(super) fn shrink(workload: &Workload, make: &Factory, miss: &Miss) -> Result<Shrunk> {
    let mut history = if workload.can_replay() { history(workload, miss)? } else { Vec::new() };
    // Most faults depend on few earlier frames, so the shortest suffixes are tried first.
    let count = history.len();
    let mut lengths = (0..usize::BITS)
        .map(|power| 1 << power)
        .take_while(|&length| length < count)
        .chain([count]);
    let Some(length) =
        lengths.find(|length| first_miss(make, &history[count - length..]).is_some())
    else {
        return Ok(Shrunk::pair_only(miss));
    };
    let mut case =
        Shrunk { frames: history.split_off(count - length), status: ShrinkStatus::Minimal };
    drop(history);

    let start = Instant::now();
    let mut shrinker = Shrinker { make, start, case: &mut case };
    loop {
        let numbers = shrinker.case.frames.iter().map(|frame| frame.number).collect();
        let fewer_frames =
            shrinker.cut(numbers, |frame, out| (!out(frame.number)).then(|| frame.clone()));
        let fewer_bodies = shrinker.cut(shrinker.case.bodies(), |frame, out| {
            let (ids, aabbs): (Vec<u64>, _) =
                frame.ids.iter().zip(&frame.aabbs).filter(|(id, _)| !out(**id)).unzip();
            // A CSV trace cannot hold an empty frame.
            (!ids.is_empty()).then_some(Frame { number: frame.number, ids, aabbs })
        });
        if !(fewer_frames || fewer_bodies) {
            return Ok(case);
        }
    }
}

/// The frames up to and including that of the miss, as far back as memory allows.
fn history(workload: &Workload, miss: &Miss) -> Result<Vec<Frame>> {
    let mut frames = workload.frames()?;
    let mut kept = VecDeque::new();
    let mut aabbs = 0;
    for _ in 0..=miss.after {
        let Some(frame) = frames.next()? else { break };
        aabbs += frame.aabbs.len();
        kept.push_back(frame.clone());
        while aabbs > MAX_HISTORY_AABBS && kept.len() > 1 {
            aabbs -= kept.pop_front().map_or(0, |old| old.aabbs.len());
        }
    }
    Ok(kept.into())
}

/// The index of the first frame with a miss, with the bodies placed as the trace reader would.
fn first_miss(make: &Factory, frames: &[Frame]) -> Option<usize> {
    let mut phase = make();
    let mut slots = Slots::default();
    let mut pairs = Vec::new();
    frames.iter().position(|rows| {
        let Ok(frame) = slots.fill(rows) else { return false };
        overlapping_pairs(phase.as_mut(), &frame.aabbs, &mut pairs).is_ok()
            && truth(frame).is_ok_and(|truth| !missed_and_duplicated(&truth, &pairs).0.is_empty())
    })
}

struct Shrinker<'a, 'b> {
    make: &'a Factory<'b>,
    start: Instant,
    case: &'a mut Shrunk,
}

impl Shrinker<'_, '_> {
    /// Leaves out ever shorter runs of the sorted `keys`, and returns whether any was removed.
    /// `without` copies a frame, less the keys that its second argument picks.
    fn cut(
        &mut self,
        mut keys: Vec<u64>,
        without: impl Fn(&Frame, &dyn Fn(u64) -> bool) -> Option<Frame>,
    ) -> bool {
        let count = keys.len();
        let mut run = keys.len();
        while run > 1 {
            run = run.div_ceil(2);
            let mut at = 0;
            while at < keys.len() {
                if self.start.elapsed() > SHRINK_TIME_LIMIT {
                    self.case.status = ShrinkStatus::OutOfTime;
                    return false;
                }
                let end = keys.len().min(at + run);
                let out = |key| (keys[at]..=keys[end - 1]).contains(&key);
                let mut trial: Vec<_> =
                    self.case.frames.iter().filter_map(|frame| without(frame, &out)).collect();
                if let Some(last) = first_miss(self.make, &trial) {
                    trial.truncate(last + 1);
                    self.case.frames = trial;
                    keys.drain(at..end);
                } else {
                    at = end;
                }
            }
        }
        keys.len() < count
    }
}
