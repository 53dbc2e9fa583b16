//! A trace as a table: one row for each AABB of each frame.

use std::io::{self, Write};
use std::path::Path;

use geometry::error::Result;
use geometry::math::aabb::Aabb;

use super::frame::{Frame, Frames, MAX_AABBS};
use super::slots::{DuplicateId, Slots};
use crate::formats::table::{FrameRows, Table};

pub(super) const HEADER: &str = "frame,id,min_x,min_y,min_z,max_x,max_y,max_z\n";
const NAMES: [&str; 8] = ["frame", "id", "min_x", "min_y", "min_z", "max_x", "max_y", "max_z"];

pub(super) fn write_frame<'a>(
    out: &mut impl Write,
    number: u64,
    aabbs: impl Iterator<Item = (u64, &'a Aabb)>,
) -> io::Result<()> {
    for (id, Aabb { min: [a, b, c], max: [d, e, f], .. }) in aabbs {
        writeln!(out, "{number},{id},{a:?},{b:?},{c:?},{d:?},{e:?},{f:?}")?;
    }
    Ok(())
}

pub(super) struct Reader {
    rows: FrameRows<8>,
    read: Frame,
    lines: Vec<u64>,
    slots: Slots,
    frames_read: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let rows = FrameRows::open(path, NAMES)?;
        if rows.frame().is_none() {
            return Err(rows.table.error("the trace has no AABBs"));
        }
        Ok(Self {
            rows,
            read: Frame::default(),
            lines: Vec::new(),
            slots: Slots::default(),
            frames_read: 0,
        })
    }
}

fn aabb(table: &Table, columns: &[usize; 8]) -> Result<Aabb> {
    let mut ends = [0.0; 6];
    for (k, end) in ends.iter_mut().enumerate() {
        *end = table.any_number(columns[k + 2], NAMES[k + 2])?;
    }
    let [a, b, c, d, e, f] = ends;
    Aabb::new([a, b, c], [d, e, f]).checked().map_err(|cause| table.error(cause))
}

impl Frames for Reader {
    fn next(&mut self) -> Result<Option<&Frame>> {
        let Self { rows, read, lines, .. } = self;
        let Some(number) = rows.frame() else { return Ok(None) };
        read.number = number;
        read.ids.clear();
        read.aabbs.clear();
        lines.clear();
        while rows.frame() == Some(number) {
            if lines.len() == MAX_AABBS {
                return Err(rows
                    .table
                    .error(format_args!(
                        "frame {number} has more than 10,000,000 AABBs, which is the limit"
                    ))
                    .past_limit());
            }
            read.ids.push(rows.table.whole(rows.columns[1], "id")?);
            read.aabbs.push(aabb(&rows.table, &rows.columns)?);
            lines.push(rows.table.line());
            rows.advance()?;
        }
        self.frames_read += 1;
        let repeated = |DuplicateId { row }| {
            rows.table.error_at(
                lines[row],
                format_args!("id {} is repeated in frame {number}", read.ids[row]),
            )
        };
        self.slots.fill(read).map(Some).map_err(repeated)
    }

    fn expected(&self) -> u64 {
        let fraction = self.rows.frame().and(self.rows.table.fraction_read()).unwrap_or(1.0);
        (self.frames_read as f64 / fraction).round() as u64
    }
}
