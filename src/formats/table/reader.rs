//! Finds a table's header, and then reads its rows and parses their cells.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;
use geometry::error::{Error, Result};

use super::lines::PlainLines;
use crate::base::text::{folded, not_text};

/// The header must be within this many bytes of the start of the file.
const MAX_HEADER_OFFSET: usize = 1 << 20;
const MAX_TITLE_LINES: usize = 100;

pub(crate) struct Table {
    path: PathBuf,
    reader: csv::Reader<Box<dyn Read>>,
    separator: u8,
    names: Vec<String>,
    /// The line and the cells of the header, or of its latest repeat.
    header: (u64, ByteRecord),
    lines_above: u64,
    bytes_above: u64,
    /// The length of the text, once it is known to have lacked its last line ending.
    unfinished_at: Rc<Cell<Option<u64>>>,
    row: ByteRecord,
    /// The decimal mark seen so far. A file that uses both is ambiguous.
    mark: Cell<Option<char>>,
    /// True unless a row of data may look like the header.
    pub skips_repeated_headers: bool,
    /// True if the last row may have been cut short, even within a character.
    pub may_be_cut_short: bool,
}

/// A header cell without its case, spacing, punctuation or unit: `Min X (m)` is `minx`.
fn plain(name: &[u8]) -> String {
    let name = folded(&String::from_utf8_lossy(name));
    let before_unit = name.split(['(', '[']).next().unwrap_or("");
    before_unit.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Whether a line is UTF-8 with no NUL, which marks a binary file or UTF-16 with no byte-order mark.
fn is_text(line: &[u8]) -> bool {
    str::from_utf8(line).is_ok() && !line.contains(&0)
}

fn reader<R: Read>(source: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(source)
}

impl Table {
    /// Finds the header, which is the first line with all the `required` names.
    pub fn open(path: &Path, required: &[&str]) -> Result<Self> {
        let file = File::open(path).map_err(|cause| Error::io("read", path, &cause))?;
        Self::read(path, file, required)
    }

    /// Like `open`, with `path` only naming the `source`. It never waits for a line that it does
    /// not need yet, so the source may be a slow pipe.
    pub fn read(path: &Path, source: impl Read + 'static, required: &[&str]) -> Result<Self> {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let unfinished_at = Rc::new(Cell::new(None));
        let mut source = BufReader::new(PlainLines::new(decoded, unfinished_at.clone()));

        let mut nearest = (1, required.to_vec());
        let mut first_invalid = None;
        let mut head = Vec::new();
        for index in 0..MAX_TITLE_LINES {
            let start = head.len();
            source.read_until(b'\n', &mut head).map_err(|it| Error::io("read", path, &it))?;
            let line = &head[start..];
            if line.is_empty() || head.len() > MAX_HEADER_OFFSET {
                break;
            }
            let invalid = (!is_text(line)).then(|| format!("{}:{}", path.display(), index + 1));
            for separator in *b",;\t| " {
                let cells = reader(line, separator)
                    .into_byte_records()
                    .next()
                    .and_then(Result::ok)
                    .unwrap_or_default();
                let names: Vec<String> = cells.iter().map(plain).collect();
                let uses = |name: &str| {
                    names.iter().filter(|&found| *found == plain(name.as_bytes())).count()
                };
                let missing: Vec<&str> =
                    required.iter().copied().filter(|name| uses(name) == 0).collect();
                if missing.is_empty() {
                    if let Some(place) = invalid {
                        return Err(not_text(place));
                    }
                    if let Some(name) = required.iter().find(|name| uses(name) > 1) {
                        return Err(Error::at(
                            format_args!("{}:{}", path.display(), index + 1),
                            format_args!("two columns are named {name}"),
                        ));
                    }
                    let rest: Box<dyn Read> = Box::new(source);
                    let reader = reader(rest, separator);
                    let row = ByteRecord::new();
                    let mark = Cell::new(None);
                    return Ok(Self {
                        path: path.into(),
                        reader,
                        separator,
                        names,
                        header: (index as u64 + 1, cells),
                        lines_above: index as u64 + 1,
                        bytes_above: head.len() as u64,
                        unfinished_at,
                        row,
                        mark,
                        skips_repeated_headers: true,
                        may_be_cut_short: false,
                    });
                } else if missing.len() < nearest.1.len() {
                    nearest = (index + 1, missing);
                }
            }
            first_invalid = first_invalid.or(invalid);
        }
        if let Some(place) = first_invalid {
            return Err(not_text(place));
        }
        let cause = match head.trim_ascii().is_empty() {
            true => "the file is empty".into(),
            false => format!("the header has no column named {}", nearest.1.join(", ")),
        };
        Err(Error::at(format_args!("{}:{}", path.display(), nearest.0), cause)
            .with_help(format_args!("the table needs a header line with: {}", required.join(","))))
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        let name = plain(name.as_bytes());
        self.names.iter().position(|found| *found == name)
    }

    pub fn required_column(&self, name: &str) -> Result<usize> {
        let missing = format_args!("the header has no column named {name}");
        self.column(name).ok_or_else(|| self.error_at(self.header_line(), missing))
    }

    /// The names of the columns, without case, spacing, punctuation or unit.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The line of the header, or of its latest repeat.
    pub fn header_line(&self) -> u64 {
        self.header.0
    }

    /// A cell of that line, as it was written.
    pub fn heading(&self, column: usize) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.header.1.get(column).unwrap_or_default())
    }

    /// Whether a number so far has had a decimal point, so that a comma cannot be a decimal mark.
    pub fn has_decimal_points(&self) -> bool {
        self.mark.get() == Some('.')
    }

    /// Moves to the next row, past blank rows, comments and repeats of the header.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            if !self
                .reader
                .read_byte_record(&mut self.row)
                .map_err(|cause| self.error(format_args!("cannot read: {cause}")))?
            {
                return Ok(false);
            }
            let row = &self.row;
            let Some(filled) = row.iter().rposition(|cell| !cell.trim_ascii().is_empty()) else {
                continue;
            };
            let may_be_header =
                self.skips_repeated_headers && !row[0].first().is_some_and(u8::is_ascii_digit);
            // A spreadsheet's #N/A in the first column is no comment.
            let is_comment = row[0].starts_with(b"# ") || (row[0].starts_with(b"#") && filled == 0);
            if is_comment {
                continue;
            }
            self.check_text()?;
            if may_be_header && row.iter().map(plain).eq(self.names.iter().cloned()) {
                self.header = (self.line(), row.clone());
                continue;
            }
            if filled < self.names.len() {
                return Ok(true);
            }
            let error = self.error(format_args!(
                "the row has {} cells, and the header {}",
                filled + 1,
                self.names.len()
            ));
            return Err(if self.separator == b',' {
                error.with_help("decimal commas need `;` between the cells")
            } else {
                error
            });
        }
    }

    /// Refuses a row that is not UTF-8.
    fn check_text(&self) -> Result<()> {
        if self.row.as_slice().is_ascii() || (self.may_be_cut_short && self.is_unfinished()) {
            return Ok(());
        }
        let Some(column) = self.row.iter().position(|cell| str::from_utf8(cell).is_err()) else {
            return Ok(());
        };
        let error = not_text(format_args!("{}:{}", self.path.display(), self.line()));
        Err(error.noting(format_args!("in column {}", column + 1)))
    }

    /// Whether the current row is the last and has no line ending, as when a write was cut short.
    pub fn is_unfinished(&self) -> bool {
        self.unfinished_at.get() == Some(self.bytes_above + self.reader.position().byte())
    }

    /// The line on which the current row ends.
    pub fn line(&self) -> u64 {
        self.lines_above + self.reader.position().line() - 1
    }

    pub fn error(&self, cause: impl Display) -> Error {
        self.error_at(self.line(), cause)
    }

    /// Puts an error at the current row.
    pub fn place(&self, error: Error) -> Error {
        self.place_at(self.line(), error)
    }

    pub fn place_at(&self, line: u64, error: Error) -> Error {
        error.placed(format_args!("{}:{line}", self.path.display()))
    }

    pub fn error_at(&self, line: u64, cause: impl Display) -> Error {
        Error::at(format_args!("{}:{line}", self.path.display()), cause)
    }

    /// About how much of the file has been read, if its size is known.
    pub fn fraction_read(&self) -> Option<f64> {
        let size = self.path.metadata().ok().map(|about| about.len()).filter(|&size| size > 0)?;
        Some(((self.bytes_above + self.reader.position().byte()) as f64 / size as f64).min(1.0))
    }

    pub fn has(&self, column: usize) -> bool {
        column < self.row.len()
    }

    pub fn text(&self, column: usize) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.row.get(column).unwrap_or_default().trim_ascii())
    }

    pub fn bad_cell(&self, column: usize, name: &str, expected: &str) -> Error {
        let found: String = self.text(column).chars().take(40).collect();
        self.error(match self.row.get(column) {
            None => {
                format!("{name}: the row ends before this column, so the file may be truncated")
            }
            Some(_) => format!("{name}: expected {expected}, found {found:?}"),
        })
    }

    /// A finite number. `name` is for errors.
    pub fn number(&self, column: usize, name: &str) -> Result<f64> {
        Some(self.any_number(column, name)?)
            .filter(|number| number.is_finite())
            .ok_or_else(|| self.bad_cell(column, name, "a finite number"))
    }

    /// A number that may be infinite or NaN.
    pub fn any_number(&self, column: usize, name: &str) -> Result<f64> {
        let text = self.text(column);
        if let Some(mark) = text.bytes().find(|byte| b".,".contains(byte)).map(char::from)
            && self.mark.replace(Some(mark)).is_some_and(|before| before != mark)
        {
            return Err(self
                .error(format_args!(
                    "{name}: {text:?} is ambiguous, as the file has both `.` and `,` in its numbers"
                ))
                .with_help("save it with one decimal mark and no thousands separator"));
        }
        let parsed = text
            .parse()
            .or_else(|_| text.trim().replace(',', ".").replace('\u{2212}', "-").parse());
        parsed.map_err(|_| self.bad_cell(column, name, "a number"))
    }

    /// An integer of 0 or more, which may be written as `12.0` or `1.2e1`.
    pub fn whole(&self, column: usize, name: &str) -> Result<u64> {
        let text = self.text(column);
        if let Ok(whole) = text.parse() {
            return Ok(whole);
        }
        let thousands = text
            .rsplit_once(['.', ','])
            .is_some_and(|(_, end)| end.len() == 3 && !end.contains(['e', 'E']));
        let number = self
            .number(column, name)
            .ok()
            .filter(|n| !thousands && n.fract() == 0.0 && (0.0..9e15).contains(n));
        number.map(|n| n as u64).ok_or_else(|| {
            self.bad_cell(column, name, "a whole number of 0 or more, with no thousands separator")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<(u64, f64)>, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let rows = || -> Result<_> {
            let (mut table, mut rows) = (Table::open(file.path(), &["id", "min_x"])?, Vec::new());
            let [id, x] = ["id", "min_x"].map(|name| table.column(name).unwrap());
            while table.advance()? {
                rows.push((table.whole(id, "id")?, table.number(x, "min_x")?));
            }
            Ok(rows)
        };
        rows().map_err(|error| error.to_string().replace(file.path().to_str().unwrap(), "t"))
    }

    #[test]
    fn a_table_reads_the_same_however_it_was_saved() {
        let utf16: Vec<u8> = "\u{feff}id\tmin_x\r\n1\t-0.5\r\n20\t1234\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let texts = [
            "id,min_x\n1,-0.5\n20,1234",
            "\u{feff}ID, Min X (m)\r\n\r\n1, -.5\r\n,\r\n20.0,1.234e3,\r\n",
            "My AABBs; run 3\rsep=;\rnote;min_x;id\r\"a;\rb\";\u{2212}0,5;1\r;1234,0;20\r",
            "id,min_x\n1,\"-0,5\"\n# later\nid,min_x\n2e1,1234\n",
        ];
        for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
            assert_eq!(read(bytes), Ok(vec![(1, -0.5), (20, 1234.0)]));
        }
    }

    #[test]
    fn an_error_names_the_line_and_the_cause() {
        for (text, message) in [
            ("", "t:1: the file is empty"),
            ("title\nid,x\n", "t:2: the header has no column named min_x"),
            ("id,min_x,ID\n", "t:1: two columns are named id"),
            ("title\r\nid,min_x\r\n\r\n1,nan\r\n", "t:4: min_x: expected a finite number"),
            ("id,min_x\n1,2\n3", "t:3: min_x: the row ends before"),
            ("id,min_x\n1,0,5\n", "t:2: the row has 3 cells"),
            ("id;min_x\n1;0.5\n2;1,234\n", "t:3: min_x: \"1,234\" is ambiguous"),
            ("id;min_x\n1.000;5\n", "t:2: id: expected a whole number"),
            ("id,min_x\n#N/A,5\n", "t:2: id: expected a whole number"),
            ("id,min_x\n-1,5\n", "t:2: id: expected a whole number"),
            (&"x".repeat(MAX_HEADER_OFFSET), "t: cannot read: a line is longer"),
        ] {
            let error = read(text.as_bytes()).unwrap_err();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
