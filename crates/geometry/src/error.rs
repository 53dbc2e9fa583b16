//! The one error type: a place, a cause and a way out.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the lab refused or stopped. The text names the place and the cause.
#[derive(Clone, Debug)]
pub struct Error {
    place: Option<String>,
    message: String,
    help: Option<String>,
    kind: ErrorKind,
}

/// The kinds of [`Error`] that a caller may want to handle differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, a scene or a file's content is invalid.
    InvalidInput,
    /// A file could not be found, read or written.
    Io(io::ErrorKind),
    /// A [`Handle`](crate::Handle) names no object of the world that it was given to.
    StaleHandle,
    /// The input, or the work that it asks for, is past a documented limit on size.
    LimitExceeded,
    /// A GPU, a display or a feature of the build is missing, or the device failed.
    Device,
    /// The user stopped the work.
    Interrupted,
    /// A simulated body's state became NaN, infinite, or larger than 1e100.
    Diverged,
}

impl Error {
    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where it is, such as a file with a line and column, if it has a place.
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }

    /// What is wrong, without the place or the help.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// A way out, if there is one to suggest.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    #[doc(hidden)]
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    #[doc(hidden)]
    pub fn past_limit(self) -> Self {
        self.of_kind(ErrorKind::LimitExceeded)
    }

    #[doc(hidden)]
    pub fn device(message: impl Display) -> Self {
        Self::new(message).of_kind(ErrorKind::Device)
    }

    /// Whether the reader of our output has gone, which is not a failure.
    #[doc(hidden)]
    pub fn is_closed_pipe(&self) -> bool {
        self.kind == ErrorKind::Io(io::ErrorKind::BrokenPipe)
    }

    /// The same error, at another place.
    #[doc(hidden)]
    pub fn placed(self, place: impl Display) -> Self {
        Self { place: Some(place.to_string()), ..self }
    }

    #[doc(hidden)]
    pub fn new(message: impl Display) -> Self {
        Self {
            place: None,
            message: message.to_string(),
            help: None,
            kind: ErrorKind::InvalidInput,
        }
    }

    #[doc(hidden)]
    pub fn at(place: impl Display, cause: impl Display) -> Self {
        Self { place: Some(place.to_string()), ..Self::new(cause) }
    }

    /// A failure to `verb` the file at `path`.
    #[doc(hidden)]
    pub fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        Self::at(path.display(), format_args!("cannot {verb}: {cause}"))
            .of_kind(ErrorKind::Io(cause.kind()))
    }

    #[doc(hidden)]
    pub fn interrupted(message: impl Display) -> Self {
        Self { kind: ErrorKind::Interrupted, ..Self::new(message) }
    }

    #[doc(hidden)]
    pub fn with_help(mut self, help: impl Display) -> Self {
        self.help = Some(help.to_string());
        self
    }

    /// Adds a circumstance after the cause.
    #[doc(hidden)]
    pub fn noting(self, note: impl Display) -> Self {
        Self { message: format!("{} ({note})", self.message), ..self }
    }

    /// Adds a did-you-mean for `word`, or else the list of what is `known`.
    #[doc(hidden)]
    pub fn suggesting(self, word: &str, known: &[&str]) -> Self {
        match closest(word, known) {
            Some(name) => self.with_help(format_args!("did you mean `{name}`?")),
            None => self.with_help(format_args!("choose from: {}", known.join(", "))),
        }
    }
}

/// The name that `word` is most likely a misspelling of, if any is near.
pub fn closest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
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
