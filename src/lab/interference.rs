//! Evidence that other programs took the processor while something was timed.
//!
//! One timing cannot tell a preempted frame from one that has more work. A repeat can, since only
//! the frame with more work is slow again. On Linux, the scheduler's statistics tell too.

use std::time::Instant;

/// A measurement is disturbed if it lost more than this share of its time.
pub(crate) const TOLERATED: f64 = 0.1;
pub(crate) const ADVICE: &str = "close other programs, or use fewer --threads, and measure again";
/// In seconds. Cold caches cost less than this, and a scheduler's time slice is longer.
const SHORTEST_PREEMPTION: f64 = 5e-4;
/// An idle machine has the odd preemption too.
const FEWEST_PREEMPTIONS: u32 = 5;

/// Measures interference with the thread that created it.
pub(crate) struct Interference {
    start: Instant,
    waited_before: Option<f64>,
    /// Over the work that was timed twice: both times, and what preemptions added to either.
    repeated_seconds: f64,
    lost_seconds: f64,
    preemptions: u32,
}

impl Interference {
    pub fn start() -> Self {
        // With more threads than cores, ours wait for each other.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            waited_before: run_queue_seconds().filter(|_| rayon::current_num_threads() <= cores),
            start: Instant::now(),
            repeated_seconds: 0.0,
            lost_seconds: 0.0,
            preemptions: 0,
        }
    }

    /// Lowers `best` to `again`, another timing of the same work, if that is less.
    pub fn keep_minimum(&mut self, best: &mut f64, again: f64) {
        let excess = (*best - again).abs();
        self.repeated_seconds += *best + again;
        *best = best.min(again);
        if excess > best.max(SHORTEST_PREEMPTION) {
            self.lost_seconds += excess;
            self.preemptions += 1;
        }
    }

    /// How long this thread has been ready to run but had no processor, if the system tells.
    pub fn waited_seconds(&self) -> Option<f64> {
        let before = self.waited_before?;
        Some((run_queue_seconds()? - before).max(0.0))
    }

    /// The share of the time that went to other programs, by the stronger evidence.
    pub fn share(&self) -> f64 {
        let least = f64::from(FEWEST_PREEMPTIONS) * SHORTEST_PREEMPTION;
        let waited = self.waited_seconds().filter(|&waited| waited > least).unwrap_or(0.0);
        (waited / self.start.elapsed().as_secs_f64()).max(self.share_by_repeats()).min(1.0)
    }

    fn share_by_repeats(&self) -> f64 {
        match self.preemptions {
            FEWEST_PREEMPTIONS.. => self.lost_seconds / self.repeated_seconds,
            _ => 0.0,
        }
    }
}

/// The second figure of Linux's `schedstat` is the thread's time on a run queue, in nanoseconds.
fn run_queue_seconds() -> Option<f64> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let text = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    Some(text.split_whitespace().nth(1)?.parse::<u64>().ok()? as f64 * 1e-9)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_that_is_slow_once_is_a_preemption_and_one_that_is_slow_twice_is_not() {
        let repeated = |first: f64, again: f64| {
            let (mut interference, mut times) = (Interference::start(), [first; 8]);
            times.iter_mut().for_each(|best| interference.keep_minimum(best, again));
            (times[0], interference.share_by_repeats())
        };
        assert_eq!(repeated(0.25, 1.75), (0.25, 0.75));
        assert_eq!(repeated(1.75, 0.25), (0.25, 0.75));
        assert_eq!(repeated(1.75, 1.5), (1.5, 0.0));
        assert_eq!(repeated(9e-6, 2e-6), (2e-6, 0.0));
    }
}
