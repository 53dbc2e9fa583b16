//! Text that cannot be shown as it is: control characters, and bytes that were not valid text.

use super::parse::{ParseError, lines};
use crate::shape::mesh::soup::{PAST_LIMIT, Soup};

const NOT_TEXT: &str = "is not valid UTF-8 text; save the file as UTF-8";

/// With each character that would control a terminal, or the direction of text, as an escape.
pub(super) fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => printable.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                printable.extend(character.escape_default())
            }
            _ if character.is_control() => printable.extend(character.escape_default()),
            _ => printable.push(character),
        }
    }
    printable
}

/// Decodes and parses a format that is made of lines. Bytes that are not text are harmless in a
/// comment, so they are reported only if they are on the line of an error, or nothing could be read.
pub(super) fn parse_lines(
    bytes: &[u8],
    parse: fn(&str) -> Result<Soup, ParseError>,
) -> Result<Soup, ParseError> {
    let text = super::bytes::decode(bytes);
    let is_invalid =
        |(_, content): &(usize, &str)| content.contains(['\0', char::REPLACEMENT_CHARACTER]);
    match parse(&text) {
        Ok(soup) if soup.vertices.is_empty() => match lines(&text).find(is_invalid) {
            Some((line, _)) => Err((line, format!("the line {NOT_TEXT}"))),
            None => Ok(soup),
        },
        Err((line, cause))
            if !cause.ends_with(PAST_LIMIT)
                && lines(&text).find(|it| it.0 == line).is_some_and(|it| is_invalid(&it)) =>
        {
            Err((line, format!("{cause}; the line {NOT_TEXT}")))
        }
        other => other,
    }
}

/// A name with undecodable bytes cannot match the same name in a table.
pub(super) fn note_invalid_name(soup: &mut Soup) {
    let mut names =
        soup.objects.iter().map(|it| &it.1).chain(soup.hierarchy.nodes.iter().map(|it| &it.name));
    if let Some(name) = names.find(|it| it.contains(char::REPLACEMENT_CHARACTER)) {
        soup.notes.push(format!("the name \"{name}\" {NOT_TEXT}"));
    }
}
