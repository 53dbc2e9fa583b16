//! Prints a list of records row by row, so that none has to be kept.

use geometry::error::Result;
use serde_json::{Value, json};

use super::format::{Format, FormatOption};
use crate::base::text::printable;
use crate::formats::records::{self, Record};

/// The columns that hold words, and are aligned to the left.
const WORDS: [&str; 4] = ["result", "status", "a", "b"];

/// A record as text. Any thread can make one.
pub(super) enum EncodedRow {
    /// JSON or CSV, with whatever goes before the record.
    Text(String),
    /// A table's cells, with its column names if this is the first row. A null is empty.
    Cells { names: Vec<String>, cells: Vec<String> },
}

impl EncodedRow {
    pub fn new(format: FormatOption, record: &Record, is_first: bool) -> Self {
        match format.format {
            Format::Json => {
                let list = serde_json::to_string_pretty(&[record]).expect("records are plain data");
                let item = &list["[".len()..list.len() - "\n]".len()];
                Self::Text([if is_first { "[" } else { "," }, item].concat())
            }
            Format::Csv if is_first => Self::Text(records::csv(std::slice::from_ref(record))),
            Format::Csv => Self::Text(records::csv_row(record)),
            Format::Table => Self::Cells {
                names: if is_first { record.keys().cloned().collect() } else { Vec::new() },
                cells: record.iter().map(|(name, value)| cell(name, value)).collect(),
            },
        }
    }
}

fn cell(name: &str, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => printable(text).into_owned(),
        Value::Array(items) if items.len() > 4 => {
            format!("{} and more: see --format json", json!(items[..4]))
        }
        // A time keeps all its digits, since it may count from 1970.
        Value::Number(number) if number.is_f64() && name != "time" => {
            format!("{:?}", number.as_f64().unwrap_or(0.0) as f32)
        }
        other => other.to_string(),
    }
}

pub(super) struct RowPrinter {
    format: Format,
    /// What is ready for the next flush.
    text: String,
    has_begun: bool,
    /// A table's first rows, which wait until there are enough to set the widths.
    held: Vec<Vec<String>>,
    rows_to_align: usize,
    names: Vec<String>,
    /// A column that has only had nulls has a width of 0, and is left out.
    widths: Vec<usize>,
}

impl RowPrinter {
    /// A table's columns fit its first `rows_to_align` rows, and widen later if they must. The
    /// first has room for row numbers up to `total`.
    pub fn new(format: FormatOption, rows_to_align: usize, total: Option<u64>) -> Self {
        Self {
            format: format.format,
            text: String::new(),
            has_begun: false,
            held: Vec::new(),
            rows_to_align,
            names: Vec::new(),
            widths: vec![total.unwrap_or(0).to_string().len()],
        }
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn add(&mut self, row: EncodedRow) {
        match row {
            EncodedRow::Text(text) => {
                self.text += &text;
                self.has_begun = true;
            }
            EncodedRow::Cells { names, cells } => {
                self.names.extend(names);
                self.held.push(cells);
                if self.has_begun || self.held.len() >= self.rows_to_align {
                    self.lay_out();
                }
            }
        }
    }

    /// Turns the held rows into text, under a header if a column is new.
    fn lay_out(&mut self) {
        self.widths.resize(self.names.len(), 0);
        let mut needs_header = !self.has_begun;
        for row in &self.held {
            for ((width, name), cell) in self.widths.iter_mut().zip(&self.names).zip(row) {
                if !cell.is_empty() {
                    needs_header |= *width == 0;
                    *width = (*width).max(name.len()).max(cell.chars().count());
                }
            }
        }
        for row in needs_header.then_some(&self.names).into_iter().chain(&self.held) {
            for (index, (cell, &width)) in row.iter().zip(&self.widths).enumerate() {
                let padding = std::iter::repeat_n(' ', width.saturating_sub(cell.chars().count()));
                match index {
                    _ if width == 0 => continue,
                    _ if WORDS.contains(&self.names[index].as_str()) => {
                        self.text.extend(cell.chars().chain(padding))
                    }
                    _ => self.text.extend(padding.chain(cell.chars())),
                }
                self.text += "  ";
            }
            self.text.truncate(self.text.trim_end_matches(' ').len());
            self.text.push('\n');
        }
        self.held.clear();
        self.has_begun = true;
    }

    pub fn flush(&mut self) -> Result<()> {
        self.format.print(&std::mem::take(&mut self.text))
    }

    /// Prints what is left, and ends a JSON list. With no rows, nothing is printed.
    pub fn finish(mut self) -> Result<()> {
        match self.format {
            Format::Json if self.has_begun => self.text += "\n]\n",
            Format::Table if !self.held.is_empty() => self.lay_out(),
            _ => {}
        }
        self.flush()
    }
}
