//! Decides when the world steps. The step itself never changes, so the viewer moves as `run` does.

/// The most seconds of lag to accumulate. Any more are dropped, and are not caught up later.
const MAX_ACCUMULATED: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pace {
    /// Real seconds that have not yet been simulated.
    accumulator: f64,
    /// Real seconds that were dropped, and all that have passed.
    behind: f64,
    elapsed: f64,
}

impl Pace {
    /// `period` is the real time that one step should last.
    pub(super) fn pass(&mut self, seconds: f64, period: f64) {
        let accumulator = (self.accumulator + seconds).min(period + MAX_ACCUMULATED);
        self.behind += self.accumulator + seconds - accumulator;
        self.elapsed += seconds;
        self.accumulator = accumulator;
    }

    /// Whether a step is due, in which case it counts as taken.
    pub(super) fn take(&mut self, period: f64) -> bool {
        let due = self.accumulator >= period;
        self.accumulator -= if due { period } else { 0.0 };
        due
    }

    /// The real seconds lost, and the fraction of the chosen speed reached, if over 2% was lost.
    pub fn lag(&self) -> Option<(f64, f64)> {
        let lost = self.behind / self.elapsed;
        (lost > 0.02).then_some((self.behind, 1.0 - lost))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quick_steps_keep_real_time_and_slow_ones_say_how_far_behind_they_are() {
        let ten_seconds = |cost: f64| {
            let (mut pace, mut steps) = (Pace::default(), 0);
            while pace.elapsed < 10.0 {
                let due = pace.take(0.01);
                steps += i32::from(due);
                pace.pass(if due { cost } else { 0.001 }, 0.01);
            }
            (steps, pace)
        };
        let (steps, pace) = ten_seconds(0.002);
        assert!((999..=1000).contains(&steps) && pace.lag().is_none(), "{steps} {pace:?}");
        let (steps, pace) = ten_seconds(0.04);
        let (behind, fraction) = pace.lag().unwrap();
        assert!(steps == 250 && (behind - 7.5).abs() < 0.3 && (fraction - 0.25).abs() < 0.03);
    }
}
