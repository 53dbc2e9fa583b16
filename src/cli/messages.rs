//! Notes, warnings and errors for standard error.

use std::fmt::Display;
use std::io::Write;

use crate::base::text::printable;

/// A message of one line on standard error, which a line of help may follow. Any other control
/// character came from a name, and is escaped. Unlike `eprintln!`, it does not panic if standard
/// error is closed.
pub(super) fn tell(message: impl Display) {
    let message = message.to_string();
    let _ = match message.rsplit_once("\nhelp: ") {
        Some((line, help)) => {
            writeln!(std::io::stderr(), "{}\nhelp: {}", printable(line), printable(help))
        }
        None => writeln!(std::io::stderr(), "{}", printable(&message)),
    };
}

pub(super) fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    warnings.into_iter().for_each(|warning| tell(format_args!("warning: {warning}")));
}

#[cfg(not(feature = "viewer"))]
pub(super) fn no_viewer() -> geometry::error::Error {
    geometry::error::Error::device("this build has no viewer")
        .with_help("install it with `cargo install`, and without --no-default-features")
}
