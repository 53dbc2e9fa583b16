//! Evens out line endings before the CSV reader sees them.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

const MAX_LINE_BYTES: usize = 512 << 10;

/// Ends every line, the last one too, with one `\n`, and refuses a line that never ends.
pub(super) struct PlainLines<R> {
    source: R,
    last: u8,
    line_length: usize,
    length: u64,
    unfinished_at: Rc<Cell<Option<u64>>>,
}

impl<R> PlainLines<R> {
    /// `unfinished_at` gets the length of the text, if that lacked its last line ending.
    pub fn new(source: R, unfinished_at: Rc<Cell<Option<u64>>>) -> Self {
        Self { source, last: b'\n', line_length: 0, length: 0, unfinished_at }
    }
}

impl<R: Read> Read for PlainLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut kept = 0;
        while kept == 0 && !buffer.is_empty() {
            let count = match self.source.read(buffer)? {
                0 if self.line_length == 0 => break,
                0 => {
                    buffer[0] = b'\n';
                    self.unfinished_at.set(Some(self.length + 1));
                    1
                }
                count => count,
            };
            for at in 0..count {
                let byte = buffer[at];
                let ends_line = byte == b'\n' || byte == b'\r';
                buffer[kept] = if ends_line { b'\n' } else { byte };
                kept += usize::from(!(byte == b'\n' && self.last == b'\r'));
                (self.last, self.line_length) =
                    (byte, if ends_line { 0 } else { self.line_length + 1 });
            }
            if self.line_length >= MAX_LINE_BYTES {
                return Err(io::Error::other(
                    "a line is longer than 512 KiB, so this is not a table",
                ));
            }
        }
        self.length += kept as u64;
        Ok(kept)
    }
}
