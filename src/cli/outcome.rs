//! The result of a command, which sets the exit status.

/// How a command that ran to its end came out.
pub(super) enum Outcome {
    Done,
    CheckFailed,
}
