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

/// Each line with its number. A line ends in LF, CR LF or CR, in any mix.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // The CRs ahead that are known to be one ending each.
    let (mut rest, mut lone) = (Some(text), 0);
    let lines = std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some(end) = memchr::memchr2(b'\n', b'\r', text.as_bytes()) else { return Some(text) };
        let (line, ending) = text.split_at(end);
        let mut length = 1;
        if lone == 0 {
            // Converting CR LF as if it were LF leaves CR CR LF, which is still one ending.
            let returns = ending.bytes().take_while(|&byte| byte == b'\r').count();
            match ending.as_bytes().get(returns) {
                Some(b'\n') => length = returns + 1,
                None => length = returns,
                Some(_) => lone = returns - 1,
            }
        } else {
            lone -= 1;
        }
        rest = Some(&ending[length..]);
        Some(line)
    });
    (1..).zip(lines.map(str::trim))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_run_of_returns_before_a_line_feed_or_the_end_is_one_ending() {
        let returns = "\r".repeat(20);
        let text = format!("a\r\r\rb{returns}\nc\n\nd\re{returns}");
        let found = Vec::from_iter(lines(&text).map(|it| it.1));
        assert_eq!(found, ["a", "", "", "b", "c", "", "d", "e", ""]);
    }
}
