//! Makes a user's text safe to show.

/// A user's text without what XML forbids or a terminal would obey.
pub(super) fn printable(text: &str) -> String {
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(['\t', '\n', '\r'], " ").replace(is_forbidden, "\u{fffd}")
}

/// As much of a user's text as is safe in the name of a file.
pub(crate) fn file_name(text: &str) -> String {
    text.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect()
}
