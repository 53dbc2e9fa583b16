//! The result of a command, which sets the exit status.

/// The result of a command that ran to its end without an error.
pub(super) enum Outcome {
    Done,
    CheckFailed,
}
