//! The values that follow a PLY header, as text or as binary of either byte order.

use std::iter::Peekable;
use std::str::SplitWhitespace;

use super::header::{Kind, Type};
use crate::files::builder::Builder;
use crate::files::parse::{lines, number};

const TRUNCATED: &str = "the file is truncated";

pub(super) trait Body {
    /// The line of the last value, or 0.
    fn line(&self) -> usize;

    fn begin_item(&mut self) -> Result<(), String>;

    /// The next value. The outer error is for one that is missing, and the inner for one that is
    /// not a number.
    fn value(&mut self, of: Type) -> Result<Result<f64, String>, String>;

    /// Passes a value that is not used.
    fn skip(&mut self, of: Type) -> Result<(), String>;

    /// Whether the item has ended early, which is allowed if the rest of it is not used.
    fn item_has_ended(&self) -> bool;

    /// Notes what was skipped, and returns the line of any data past the last item.
    fn finish(self, mesh: &mut Builder) -> Option<usize>;
}

pub(super) struct Binary<'a> {
    pub rest: &'a [u8],
    pub big_endian: bool,
}

impl Body for Binary<'_> {
    fn line(&self) -> usize {
        0
    }

    fn begin_item(&mut self) -> Result<(), String> {
        Ok(())
    }

    fn value(&mut self, (kind, size): Type) -> Result<Result<f64, String>, String> {
        let bytes = self.rest.split_off(..size).ok_or(TRUNCATED)?;
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match self.big_endian {
            true => bytes.iter().fold(0, push),
            false => bytes.iter().rev().fold(0, push),
        };
        let spare = 64 - 8 * size;
        Ok(Ok(match kind {
            Kind::Unsigned => bits as f64,
            Kind::Signed => ((bits << spare) as i64 >> spare) as f64,
            Kind::Float if size == 2 && bits & 0x7C00 == 0x7C00 => f64::NAN,
            // Placed in an f32, a half's fields lack only the difference of the exponent biases.
            Kind::Float if size == 2 => {
                let fields = (bits & 0x8000) << 16 | (bits & 0x7FFF) << 13;
                f64::from(f32::from_bits(fields as u32)) * (1u128 << 112) as f64
            }
            Kind::Float if size == 4 => f32::from_bits(bits as u32).into(),
            Kind::Float => f64::from_bits(bits),
        }))
    }

    fn skip(&mut self, (_, size): Type) -> Result<(), String> {
        Ok(self.rest.split_off(..size).map(drop).ok_or(TRUNCATED)?)
    }

    fn item_has_ended(&self) -> bool {
        false
    }

    fn finish(self, mesh: &mut Builder) -> Option<usize> {
        let rest = if self.rest.trim_ascii().is_empty() { 0 } else { self.rest.len() as u64 };
        mesh.skipped(rest, "byte after the declared data", "bytes after the declared data");
        (rest > 0).then_some(0)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// Line endings are white space like any other, so the values must match the header exactly.
    Free,
    /// Each item has one line, which shows where values are missing or undeclared.
    ItemPerLine,
}

pub(super) struct Text<'a> {
    lines: Peekable<Box<dyn Iterator<Item = (usize, &'a str)> + 'a>>,
    words: SplitWhitespace<'a>,
    line: usize,
    /// Whether the line is the last and has no line ending, in which case it must be whole.
    may_be_cut: bool,
    layout: Layout,
    unreadable: u64,
    undeclared: u64,
}

impl<'a> Text<'a> {
    /// `above` is the number of lines before `text`.
    pub fn new(text: &'a str, above: usize, layout: Layout) -> Self {
        let numbered: Box<dyn Iterator<Item = _>> =
            Box::new(lines(text).map(move |(line, content)| (above + line, content)));
        let (lines, words) = (numbered.peekable(), "".split_whitespace());
        Self { lines, words, line: 0, may_be_cut: false, layout, unreadable: 0, undeclared: 0 }
    }

    fn next_line(&mut self) -> Result<(), String> {
        let has_data = |(_, content): &(usize, &str)| {
            !(content.is_empty() || content.starts_with('#') || content.starts_with("comment"))
        };
        self.undeclared += self.words.by_ref().count() as u64;
        let (line, content) = self.lines.find(has_data).ok_or(TRUNCATED)?;
        (self.line, self.words) = (line, content.split_whitespace());
        self.may_be_cut = self.lines.peek().is_none();
        Ok(())
    }

    fn word(&mut self) -> Result<&'a str, String> {
        loop {
            match (self.words.next(), self.layout) {
                (Some(word), _) => return Ok(word),
                (None, Layout::Free) => self.next_line()?,
                (None, _) if self.may_be_cut => return Err(TRUNCATED.into()),
                (None, Layout::ItemPerLine) => return Err("the line has too few values".into()),
            }
        }
    }
}

impl Body for Text<'_> {
    fn line(&self) -> usize {
        self.line
    }

    fn begin_item(&mut self) -> Result<(), String> {
        if self.layout == Layout::ItemPerLine { self.next_line() } else { Ok(()) }
    }

    fn value(&mut self, _: Type) -> Result<Result<f64, String>, String> {
        Ok(number(Some(self.word()?)))
    }

    fn skip(&mut self, of: Type) -> Result<(), String> {
        self.unreadable += u64::from(self.value(of)?.is_err());
        Ok(())
    }

    fn item_has_ended(&self) -> bool {
        self.layout == Layout::ItemPerLine
            && !self.may_be_cut
            && self.words.clone().next().is_none()
    }

    fn finish(mut self, mesh: &mut Builder) -> Option<usize> {
        let (mut rest, mut first) = (0, None);
        while self.next_line().is_ok() {
            (rest, first, self.words) =
                (rest + 1, first.or(Some(self.line)), "".split_whitespace());
        }
        mesh.skipped(
            self.unreadable,
            "unreadable value of an unused property",
            "unreadable values of unused properties",
        );
        mesh.skipped(self.undeclared, "undeclared value", "undeclared values");
        mesh.skipped(rest, "line after the declared data", "lines after the declared data");
        first.or((self.layout == Layout::Free && self.undeclared > 0).then_some(self.line))
    }
}
