//! A progress bar on standard error, shown only on a terminal and only once a wait is noticeable.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const SHOW_AFTER: Duration = Duration::from_millis(400);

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
        if self.hidden_since.take_if(|start| start.elapsed() > SHOW_AFTER).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.set_position(done);
    }
}

/// Shows the progress of the run that colours particles from a picture, and stops it on Ctrl-C.
#[cfg(feature = "viewer")]
pub(super) fn coloring_run(steps: u64) -> impl FnMut(u64) -> geometry::error::Result<()> {
    let mut progress = Progress::new(steps, "steps to colour the particles");
    move |step| {
        progress.set(step);
        match super::interrupt::pressed() {
            true => Err(geometry::error::Error::interrupted("interrupted")),
            false => Ok(()),
        }
    }
}
