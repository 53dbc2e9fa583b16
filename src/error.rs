//! The one error type: a place, a cause and a way out.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the lab refused or stopped. The text names the place and the cause.
#[derive(Clone, Debug)]
pub struct Error {
    place: Option<String>,
    message: String,
    help: Option<String>,
    pub(crate) kind: ErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    Input,
    /// Whoever read our output has gone, which is no failure of ours.
    ClosedPipe,
    Interrupted,
}

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { place: None, message: message.to_string(), help: None, kind: ErrorKind::Input }
    }

    pub(crate) fn at(place: impl Display, cause: impl Display) -> Self {
        Self { place: Some(place.to_string()), ..Self::new(cause) }
    }

    /// A failure to `verb` the file at `path`.
    pub(crate) fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        let mut error = Self::at(path.display(), format_args!("cannot {verb}: {cause}"));
        if cause.kind() == io::ErrorKind::BrokenPipe {
            error.kind = ErrorKind::ClosedPipe;
        }
        error
    }

    pub(crate) fn interrupted(message: impl Display) -> Self {
        Self { kind: ErrorKind::Interrupted, ..Self::new(message) }
    }

    pub(crate) fn with_help(mut self, help: impl Display) -> Self {
        self.help = Some(help.to_string());
        self
    }

    /// Adds a circumstance after the cause.
    pub(crate) fn noting(self, note: impl Display) -> Self {
        Self { message: format!("{} ({note})", self.message), ..self }
    }

    /// The message without its place or help.
    pub(crate) fn cause(&self) -> &str {
        &self.message
    }

    /// Adds a did-you-mean for `word`, or else the list of what is `known`.
    pub(crate) fn suggesting(self, word: &str, known: &[&str]) -> Self {
        match closest(word, known) {
            Some(name) => self.with_help(format_args!("did you mean `{name}`?")),
            None => self.with_help(format_args!("choose from: {}", known.join(", "))),
        }
    }
}

/// The name that `word` is most likely a misspelling of, if any is near.
pub(crate) fn closest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(64).collect();
    known
        .iter()
        .map(|name| (strsim::jaro_winkler(&word, name), *name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        match &self.help {
            Some(help) => write!(f, "\nhelp: {help}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
