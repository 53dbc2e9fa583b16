//! Text for people: reading the files they save, and writing numbers and tables for them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::base::error::{Error, Result};

/// Reads at most `limit` bytes, and refuses a file with more.
pub(crate) fn read(path: &Path, limit: u64) -> Result<String> {
    Ok(decode(&read_bytes(path, limit)?).into_owned())
}

pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let too_large = path.metadata().is_ok_and(|about| about.len() > limit);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(if too_large { 0 } else { limit + 1 }).read_to_end(&mut bytes))
        .map_err(|cause| Error::io("read", path, &cause))?;
    if too_large || bytes.len() as u64 > limit {
        return Err(Error::at(
            path.display(),
            format_args!("the file is larger than the limit of {} MiB", limit >> 20),
        )
        .past_limit());
    }
    Ok(bytes)
}

/// UTF-16 by its byte-order mark, otherwise UTF-8; the mark is dropped. A byte from an older code
/// page becomes U+FFFD, which is harmless in a comment and an error anywhere else.
pub(crate) fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A count with its thousands marked: 1,225,000.
pub(crate) fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A count with its noun: 1 body, 2,000 bodies.
pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// `a, b and c`, cut short after a dozen.
pub(crate) fn listed(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        _ if items.len() > 13 => {
            format!("{} and {} more", items[..12].join(", "), items.len() - 12)
        }
        [first @ .., last] => format!("{} and {last}", first.join(", ")),
    }
}

/// A number to three significant figures, or to the unit if it is larger.
pub(crate) fn rounded(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 || !size.is_finite() {
        format!("{value}")
    } else if (1e-4..1e9).contains(&size) {
        format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize)
    } else {
        format!("{value:.2e}")
    }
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
    let rows: Vec<Vec<String>> =
        rows.into_iter().map(|row| row.into_iter().map(Into::into).collect()).collect();
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let mut text = String::new();
    for row in &rows {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            match alignment.as_bytes()[column.min(alignment.len() - 1)] {
                b'r' => format!("{cell:>0$}  ", width(column)),
                _ => format!("{cell:<0$}  ", width(column)),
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
