//! A table whose rows come frame by frame.

use std::path::Path;

use geometry::error::Result;

use super::reader::Table;

pub(crate) struct FrameRows<const N: usize> {
    pub table: Table,
    /// Where each named column is. The first is the frame's number.
    pub columns: [usize; N],
    frame: Option<u64>,
}

impl<const N: usize> FrameRows<N> {
    /// Opens the table at its first row.
    pub fn open(path: &Path, names: [&str; N]) -> Result<Self> {
        let table = Table::open(path, &names)?;
        let columns =
            names.map(|name| table.column(name).expect("the header has every required name"));
        let mut rows = Self { table, columns, frame: None };
        rows.advance()?;
        Ok(rows)
    }

    /// The current row's frame, or nothing past the last row.
    pub fn frame(&self) -> Option<u64> {
        self.frame
    }

    pub fn advance(&mut self) -> Result<()> {
        let next = self
            .table
            .advance()?
            .then(|| self.table.whole(self.columns[0], "frame"))
            .transpose()?;
        if let Some((before, next)) = self.frame.zip(next).filter(|(before, next)| next < before) {
            return Err(self
                .table
                .error(format_args!("frame {next} comes after frame {before}"))
                .with_help("sort the rows by frame"));
        }
        self.frame = next;
        Ok(())
    }
}
