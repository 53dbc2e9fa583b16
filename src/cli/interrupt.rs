//! Ctrl-C: commands stop at the end of a step, leaving only complete records in their files.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// What a shell reports for a program ended by Ctrl-C.
pub(super) const STATUS: u8 = 130;
/// How long a step may keep the user waiting before the program ends regardless.
const GRACE: Duration = Duration::from_secs(2);

static PRESSED: AtomicBool = AtomicBool::new(false);

pub(super) fn listen() {
    // If the handler cannot be set, Ctrl-C still ends the program, only less tidily.
    let _ = ctrlc::set_handler(|| {
        PRESSED.store(true, Ordering::Relaxed);
        std::thread::sleep(GRACE);
        let _paused = crate::formats::output::between_records();
        // The first line ends the `^C` that the terminal echoed.
        ["", "interrupted"].into_iter().for_each(super::messages::tell);
        std::process::exit(STATUS.into());
    });
}

pub(super) fn pressed() -> bool {
    PRESSED.load(Ordering::Relaxed)
}
