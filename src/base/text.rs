//! Text for people: reading the files they save, and writing numbers and tables for them.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use geometry::error::Error;
pub(crate) use geometry::files::bytes::{read, read_bytes};
pub(crate) use geometry::text::{counted, grouped, listed, rounded};
use unicode_normalization::UnicodeNormalization;
use unicode_width::UnicodeWidthStr;

/// The error for bytes at `place` that cannot be decoded.
pub(crate) fn not_text(place: impl Display) -> Error {
    Error::at(place, "the file is not valid UTF-8 text")
        .with_help("save it as plain text in the encoding UTF-8")
}

/// A name in Unicode's form NFC, in which names that differ only in how accents are stored are equal.
pub(crate) fn composed(name: &str) -> String {
    name.nfc().collect()
}

/// A name in a form that is the same for any letter case and any Unicode normal form.
pub(crate) fn folded(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    composed(&String::from_iter(name.nfkc()).to_lowercase())
}

/// One line of text that is safe to show. Characters that would control a terminal, break the line
/// or reorder it are escaped as JSON escapes them, so JSON keeps its meaning.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_control) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.chars() {
        match character {
            '\n' | '\r' | '\t' => shown.extend(character.escape_default()),
            _ if is_control(character) => _ = write!(shown, "\\u{:04x}", u32::from(character)),
            _ => shown.push(character),
        }
    }
    shown.into()
}

/// One line of text as HTML, for an element or a quoted attribute.
pub(crate) fn escaped_html(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// A duration in the unit that suits it.
pub(crate) fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds.abs() >= *size).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", rounded(seconds / size))
}

/// An amount of memory in the unit that suits it.
pub(crate) fn size(bytes: usize) -> String {
    let unit =
        [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|unit| bytes as f64 >= unit.0);
    unit.map_or_else(
        || format!("{bytes} B"),
        |(size, unit)| format!("{} {unit}", rounded(bytes as f64 / size)),
    )
}

/// Lines up rows of cells. `alignment` has one letter per column, `l` or `r`; the last one repeats.
pub(crate) fn columns<Row: IntoIterator<Item: Into<String>>>(
    alignment: &str,
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let shown = |cell: Row::Item| printable(&cell.into()).into_owned();
    let rows: Vec<Vec<String>> =
        rows.into_iter().map(|row| row.into_iter().map(shown).collect()).collect();
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.width()).max().unwrap_or(0)
    };
    let mut text = String::new();
    for row in &rows {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let padding = " ".repeat(width(column) - cell.width());
            match alignment.as_bytes()[column.min(alignment.len() - 1)] {
                b'r' => format!("{padding}{cell}  "),
                _ => format!("{cell}{padding}  "),
            }
        });
        text += cells.collect::<String>().trim_end();
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_people_write_them() {
        assert_eq!([0, 999, 1_225_000].map(grouped), ["0", "999", "1,225,000"]);
        assert_eq!(
            [0.012345, -12.345, 1234.5, 1.5e-7].map(rounded),
            ["0.0123", "-12.3", "1234", "1.50e-7"]
        );
        assert_eq!([2.5, 0.0421, 3e-7].map(duration), ["2.50 s", "42.1 ms", "300 ns"]);
    }

    #[test]
    fn columns_line_up_and_leave_no_trailing_spaces() {
        let rows = [["stage", "time", "share"], ["", "", ""], ["broad phase", "12 µs", ""]];
        assert_eq!(columns("lr", rows), "stage         time  share\n\nbroad phase  12 µs\n");
    }
}
