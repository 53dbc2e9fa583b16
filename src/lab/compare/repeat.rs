//! Times every frame again with fresh instances of each algorithm, and keeps the least time.
//!
//! An algorithm's own slow frames are slow for every instance, and a preemption hits only one. The
//! fresh instances run a block of frames behind the audited one, so the source is read only once,
//! and the branch predictor has not just seen the same frame.

use std::time::Instant;

use geometry::broad_phase::{BroadPhase, overlapping_pairs};
use geometry::error::Result;
use geometry::math::aabb::Aabb;

use super::contender::Contender;
use crate::lab::interference::Interference;

const REPEATS: usize = 2;
/// Seconds of repeats per algorithm. In a longer total, preemptions average out.
const BUDGET: f64 = 2.0;
/// A block is full at this many AABBs or frames. A frame with more AABBs is not repeated.
const BLOCK_AABBS: usize = 500_000;
const BLOCK_FRAMES: usize = 4096;

pub(super) struct Repeats<'a> {
    /// One for each contender.
    replicas: Vec<Replicas<'a>>,
    block: Vec<Vec<Aabb>>,
    block_aabbs: usize,
    /// How many frames came before the block.
    done: usize,
    pub interference: Interference,
}

struct Replicas<'a> {
    /// Empty once a frame has been left out, since an instance must see them all.
    instances: Vec<Box<dyn BroadPhase + 'a>>,
    spent: f64,
}

impl<'a> Repeats<'a> {
    pub fn new(contenders: &[Contender<'a>]) -> Self {
        let replicas = contenders.iter().map(|contender| Replicas {
            instances: (0..REPEATS).map(|_| (contender.make)()).collect(),
            spent: 0.0,
        });
        Self {
            replicas: replicas.collect(),
            block: Vec::new(),
            block_aabbs: 0,
            done: 0,
            interference: Interference::start(),
        }
    }

    /// Takes a frame that the contenders have been timed on, and says whether the block is full.
    pub fn add(&mut self, aabbs: &[Aabb]) -> bool {
        if aabbs.len() > BLOCK_AABBS {
            self.replicas.clear();
        }
        if self.replicas.iter().any(|replicas| !replicas.instances.is_empty()) {
            self.block.push(aabbs.to_vec());
            self.block_aabbs += aabbs.len();
        }
        self.block_aabbs >= BLOCK_AABBS || self.block.len() >= BLOCK_FRAMES
    }

    /// Repeats the block and empties it. `proceed` is asked after each frame.
    pub fn run(
        &mut self,
        contenders: &mut [Contender],
        mut proceed: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        let mut pairs = Vec::new();
        let count = self.replicas.len();
        for repeat in 0..REPEATS {
            for (frame, aabbs) in (self.done..).zip(&self.block) {
                for index in (0..count).map(|turn| (turn + frame + repeat + 1) % count) {
                    let Replicas { instances, spent } = &mut self.replicas[index];
                    let score = &mut contenders[index].score;
                    let best =
                        score.frame_seconds.get_mut(frame).filter(|_| score.skipped.is_none());
                    let best = best.filter(|best| *spent + **best <= BUDGET);
                    let (Some(best), Some(phase)) = (best, instances.get_mut(repeat)) else {
                        instances.clear();
                        continue;
                    };
                    let start = Instant::now();
                    let found = overlapping_pairs(phase.as_mut(), aabbs, &mut pairs);
                    let seconds = start.elapsed().as_secs_f64();
                    found?;
                    *spent += seconds;
                    self.interference.keep_minimum(best, seconds);
                }
                proceed()?;
            }
        }
        self.done += self.block.len();
        self.block.clear();
        self.block_aabbs = 0;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use geometry::broad_phase::Pairs;

    /// Notes the size of each frame that it is given.
    struct Spy<'a>(usize, &'a RefCell<Vec<Vec<usize>>>);

    impl BroadPhase for Spy<'_> {
        fn find_pairs(&mut self, aabbs: &[Aabb], _: &mut Pairs) {
            self.1.borrow_mut()[self.0].push(aabbs.len());
        }
    }

    #[test]
    fn each_instance_sees_the_frames_in_order_until_one_is_too_slow_to_repeat() {
        let seen = RefCell::new(Vec::new());
        let make = || -> Box<dyn BroadPhase> {
            seen.borrow_mut().push(Vec::new());
            Box::new(Spy(seen.borrow().len() - 1, &seen))
        };
        let mut contenders = [Contender::custom("spy", Box::new(make))];
        let mut repeats = Repeats::new(&contenders);
        let first = [1.0, 0.0, 1.0, 1.0, 60.0, 1.0];
        contenders[0].score.frame_seconds = first.into();
        for size in 1..=6 {
            repeats.add(&vec![Aabb::new([0.0; 3], [1.0; 3]); size]);
            if size % 2 == 0 {
                repeats.run(&mut contenders, || Ok(())).unwrap();
            }
        }
        assert_eq!(*seen.borrow(), [[1, 2, 3, 4]; REPEATS]);
        let kept =
            contenders[0].score.frame_seconds.iter().zip(first).map(|(now, then)| *now == then);
        assert!(kept.eq([false, true, false, false, true, true]));
    }
}
