//! The library's errors as Python's exceptions.

use collision_lab::{Error, ErrorKind};
use pyo3::exceptions::{PyFloatingPointError, PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T> Raise<T> for Result<T, Error> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| {
            let text = error.to_string();
            match error.kind() {
                ErrorKind::Io(kind) => std::io::Error::new(kind, text).into(),
                ErrorKind::Diverged => PyFloatingPointError::new_err(text),
                ErrorKind::Device => PyRuntimeError::new_err(text),
                ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(text),
                _ => PyValueError::new_err(text),
            }
        })
    }
}
