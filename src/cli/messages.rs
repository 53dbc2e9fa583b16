//! Notes, warnings and errors for standard error.

use std::fmt::Display;
use std::io::Write;

/// A line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub(super) fn tell(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub(super) fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    warnings.into_iter().for_each(|warning| tell(format_args!("warning: {warning}")));
}

#[cfg(not(feature = "viewer"))]
pub(super) fn no_viewer() -> geometry::error::Error {
    geometry::error::Error::device("this build has no viewer")
        .with_help("install it with `cargo install`, and without --no-default-features")
}
