//! What the readers share: limits, errors, and the numbers and lines of a text file.

use std::fmt::Display;

pub(super) const MAX_FILE_BYTES: u64 = 2 << 30;

/// An object's name is cut to this many characters.
pub(super) const MAX_NAME: usize = 200;

/// The line, or 0 if the cause says where, and the cause.
pub(super) type ParseError = (usize, String);

pub(super) fn parse_error<T>(line: usize, cause: impl Display) -> Result<T, ParseError> {
    Err((line, cause.to_string()))
}

/// A number in a text file. No mesh format separates values with commas alone, so one within a
/// number is a decimal mark. Fortran writes its exponents with a D.
pub(super) fn number(word: Option<&str>) -> Result<f64, String> {
    let word = word.ok_or("a number is missing, so the file may be truncated")?;
    let parsed = word.parse().or_else(|_| {
        let word = word.trim_end_matches(',').replace(',', ".");
        word.replace('\u{2212}', "-").replace(['D', 'd'], "e").parse()
    });
    parsed.map_err(|_| {
        format!("expected a number, found {:?}", word.chars().take(30).collect::<String>())
    })
}

/// Each line with its number, whichever line endings the text has.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(ending).map(str::trim))
}
