//! The library's errors as Python's exceptions.

use collision_lab::internal::printable;
use collision_lab::{Error, ErrorKind};
use pyo3::exceptions::{PyFloatingPointError, PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

/// A name or a path in it may hold control characters, which are shown as escapes.
fn text(error: &Error) -> String {
    let place = error.place().map(|place| format!("{}: ", printable(place))).unwrap_or_default();
    let help = error.help().map(|help| format!("\nhelp: {}", printable(help))).unwrap_or_default();
    format!("{place}{}{help}", printable(error.message()))
}

impl<T> Raise<T> for Result<T, Error> {
    #[inline]
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| {
            let text = text(&error);
            match error.kind() {
                ErrorKind::Io(kind) => std::io::Error::new(kind, text).into(),
                ErrorKind::StaleHandle => pyo3::exceptions::PyKeyError::new_err(text),
                ErrorKind::Diverged => PyFloatingPointError::new_err(text),
                ErrorKind::Device => PyRuntimeError::new_err(text),
                ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(text),
                _ => PyValueError::new_err(text),
            }
        })
    }
}
