//! A progress bar on standard error, shown only on a terminal and only once a wait is noticeable.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const UNNOTICED: Duration = Duration::from_millis(400);

pub(super) struct Progress {
    bar: ProgressBar,
    hidden_since: Option<Instant>,
}

impl Progress {
    pub fn new(total: u64, unit: &'static str) -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is valid"))
            .with_message(unit)
            .with_finish(ProgressFinish::AndClear);
        Self { bar, hidden_since: Some(Instant::now()) }
    }

    pub fn set_of(&mut self, done: u64, total: u64) {
        self.bar.set_length(total);
        self.set(done);
    }

    /// Takes the bar off the terminal while `write` prints to it.
    pub fn suspend(&self, write: impl FnOnce()) {
        self.bar.suspend(write);
    }

    pub fn set(&mut self, done: u64) {
        if self.hidden_since.take_if(|start| start.elapsed() > UNNOTICED).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.set_position(done);
    }
}

/// Follows the run that finds a picture's colours, and ends it on Ctrl-C.
#[cfg(feature = "viewer")]
pub(super) fn first_run(steps: u64) -> impl FnMut(u64) -> crate::base::error::Result<()> {
    let mut progress = Progress::new(steps, "steps to colour the particles");
    move |step| {
        progress.set(step);
        match super::interrupt::pressed() {
            true => Err(crate::base::error::Error::interrupted("interrupted")),
            false => Ok(()),
        }
    }
}
