//! Collects pairs on all threads, in an order that does not depend on their number.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::memory::bytes;
use super::pairs::{MAX_PAIRS, Pair};

/// Lists that threads fill in parallel, kept so that a steady frame does not allocate.
#[derive(Default)]
pub(crate) struct Batches(Vec<TaskOutput>);

#[derive(Default)]
struct TaskOutput {
    list: Vec<Pair>,
    is_ready: bool,
}

impl Batches {
    /// Runs `work` on `0..count` in tasks of `size`, and appends the results to `out` in order.
    /// `work` should stop once its list is longer than [`MAX_PAIRS`].
    pub fn fill(
        &mut self,
        count: usize,
        size: usize,
        out: &mut Vec<Pair>,
        work: impl Fn(Range<usize>, &mut Vec<Pair>) + Sync,
    ) {
        if count < 2 * size || rayon::current_num_threads() == 1 {
            return work(0..count, out);
        }
        let tasks = count.div_ceil(size);
        self.0.resize_with(tasks.max(self.0.len()), TaskOutput::default);
        self.0.iter_mut().for_each(|batch| batch.is_ready = false);
        let total = AtomicUsize::new(0);
        let next_task = AtomicUsize::new(0);
        // The first task that is not yet appended, the list to append to, and every task's output.
        let joined = Mutex::new((0, out, &mut self.0[..tasks]));
        let lock = || joined.lock().expect("no holder panics");
        // Tasks start in order, so a list is usually joined at once, while the other threads work.
        (0..rayon::current_num_threads().min(tasks)).into_par_iter().for_each(|_| {
            loop {
                let task = next_task.fetch_add(1, Ordering::Relaxed);
                let Some(mut list) = lock().2.get_mut(task).map(|it| std::mem::take(&mut it.list))
                else {
                    return;
                };
                list.clear();
                if total.load(Ordering::Relaxed) <= MAX_PAIRS {
                    work(task * size..count.min((task + 1) * size), &mut list);
                    total.fetch_add(list.len(), Ordering::Relaxed);
                }
                let (next, out, batches) = &mut *lock();
                batches[task] = TaskOutput { list, is_ready: true };
                while let Some(batch) = batches.get_mut(*next).filter(|batch| batch.is_ready) {
                    out.extend_from_slice(&batch.list);
                    *next += 1;
                }
            }
        });
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|batch| bytes(&batch.list)).sum()
    }
}

/// Look-ups per task. In a large scene even a few are split among threads, since one large AABB may
/// cover thousands of others.
pub(super) fn lookups_per_task(lookups: usize, aabbs: usize) -> usize {
    if aabbs < 8192 { 128 } else { (lookups / 8).clamp(1, 128) }
}
