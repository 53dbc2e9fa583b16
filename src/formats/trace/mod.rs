//! Traces: every body's AABB in every frame, as CSV or as Broadmark's `.aabbs`.

mod broadmark;
mod csv;
mod frame;
pub(crate) mod slots;

use std::path::Path;

use geometry::error::{Error, Result};
use geometry::math::aabb::Aabb;

use super::output::{OutputFile, extension};

pub(crate) use frame::{Frame, Frames};

pub(crate) fn is_trace(path: &Path) -> bool {
    ["csv", "tsv", "txt", "aabbs"].contains(&extension(path).as_str())
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn Frames>> {
    Ok(match extension(path).as_str() {
        "aabbs" => Box::new(broadmark::Reader::open(path)?),
        _ => Box::new(csv::Reader::open(path)?),
    })
}

pub(crate) struct TraceWriter {
    pub file: OutputFile,
    binary: bool,
    frames: u64,
}

impl TraceWriter {
    /// For a run of `bodies`: its start as frame 0, and then `frames` more.
    pub fn create(path: &Path, arena: &Aabb, bodies: usize, frames: u64) -> Result<Self> {
        let header = match extension(path).as_str() {
            "csv" => None,
            "aabbs" => Some(broadmark::header(arena, bodies, frames).ok_or_else(|| {
                Error::at(path.display(), "an .aabbs file holds at most 2,147,483,647 frames")
                    .past_limit()
            })?),
            _ => {
                return Err(Error::at(
                    path.display(),
                    "a trace's file name must end in .csv or .aabbs",
                ));
            }
        };
        let mut file = OutputFile::create(path)?;
        file.record(|out| {
            std::io::Write::write_all(out, header.as_deref().unwrap_or(csv::HEADER.as_bytes()))
        })?;
        Ok(Self { file, binary: header.is_some(), frames: 0 })
    }

    pub fn record(&mut self, aabbs: &[Aabb]) -> Result<()> {
        let number = self.frames;
        let binary = self.binary;
        let is_seekable = self.file.is_seekable();
        self.frames += 1;
        self.file.record(|out| {
            if !binary {
                return csv::write_frame(out, number, (0..).zip(aabbs));
            }
            broadmark::write_block(out, aabbs)?;
            // The header counts the frames so far, so that a run cut short leaves a valid trace.
            if is_seekable { broadmark::set_frames(out, number) } else { Ok(()) }
        })
    }
}

/// Some frames as the text of a CSV trace.
pub(crate) fn to_csv(frames: &[Frame]) -> String {
    let mut text = Vec::from(csv::HEADER);
    for frame in frames {
        csv::write_frame(&mut text, frame.number, frame.ids.iter().copied().zip(&frame.aabbs))
            .expect("memory takes any write");
    }
    String::from_utf8_lossy(&text).into_owned()
}
