//! Reads a scene file as text.

use std::path::Path;

use geometry::error::Result;
use geometry::files::bytes::decode;

use crate::base::text::{not_text, read_bytes};

/// Refuses bytes that are not text, except in a comment, where they change nothing.
pub(super) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read_bytes(path, limit)?;
    let text = decode(&bytes).into_owned();
    let is_utf8 = str::from_utf8(&bytes).is_ok();
    let is_invalid = |c: char| c == '\0' || (c == char::REPLACEMENT_CHARACTER && !is_utf8);
    for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        if let Some(column) = before_comment(line).chars().position(is_invalid) {
            return Err(not_text(format_args!("{}:{}:{}", path.display(), index + 1, column + 1)));
        }
    }
    Ok(text)
}

/// A line of TOML up to its first `#` outside quotes.
fn before_comment(line: &str) -> &str {
    let mut quote = None;
    let mut characters = line.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (None, '#') => return &line[..at],
            (None, '"' | '\'') => quote = Some(character),
            (Some('"'), '\\') => _ = characters.next(),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
    }
    line
}
