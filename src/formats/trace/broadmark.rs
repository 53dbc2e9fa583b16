//! Broadmark's `.aabbs`. All of it is little-endian: two zero-padded names of 128 bytes; the
//! numbers of objects and of frames and two zeros, as int32; the arena's AABB; and then frames + 1
//! blocks of one AABB per object. An AABB is eight f32: min x, y, z, 0, max x, y, z, 0.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use geometry::error::{Error, Result};
use geometry::math::aabb::Aabb;

use super::frame::{Frame, Frames, MAX_AABBS};
use crate::formats::output::is_partial;

const NAME: usize = 128;
const AABB_BYTES: usize = 32;
const HEADER: usize = 2 * NAME + 16 + AABB_BYTES;

pub(super) fn header(arena: &Aabb, objects: usize, frames: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for name in ["collision-lab", "spheres"] {
        bytes.extend(name.bytes().chain(std::iter::repeat(0)).take(NAME));
    }
    let counts = [i32::try_from(objects).ok()?, i32::try_from(frames).ok()?, 0, 0];
    bytes.extend(counts.iter().flat_map(|count| count.to_le_bytes()));
    write_block(&mut bytes, &[*arena]).ok()?;
    Some(bytes)
}

/// Rewrites the header's number of frames, and goes back to the end of the file.
pub(super) fn set_frames(out: &mut (impl Write + Seek), frames: u64) -> io::Result<()> {
    out.seek(SeekFrom::Start(2 * NAME as u64 + 4))?;
    out.write_all(&i32::try_from(frames).map_err(io::Error::other)?.to_le_bytes())?;
    out.seek(SeekFrom::End(0)).map(drop)
}

/// Rounds outwards, so that no overlap is lost.
pub(super) fn write_block(out: &mut impl Write, aabbs: &[Aabb]) -> io::Result<()> {
    let down = |value: f64| {
        if f64::from(value as f32) > value { (value as f32).next_down() } else { value as f32 }
    };
    aabbs.iter().try_for_each(|aabb| {
        let [a, b, c] = aabb.min.map(down);
        let [d, e, f] = aabb.max.map(|value| -down(-value));
        out.write_all([a, b, c, 0.0, d, e, f, 0.0].map(f32::to_le_bytes).as_flattened())
    })
}

fn aabb(bytes: &[u8]) -> Result<Aabb, String> {
    let at = |index: usize| f64::from(f32::from_le_bytes(bytes.as_chunks().0[index]));
    Aabb::new([0, 1, 2].map(at), [4, 5, 6].map(at)).checked()
}

pub(super) struct Reader {
    path: PathBuf,
    source: BufReader<File>,
    objects: usize,
    blocks: u64,
    blocks_read: u64,
    arena: Option<Aabb>,
    frame: Frame,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| Error::io("read", path, &cause))?;
        let length = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
        let mut source = BufReader::with_capacity(1 << 16, file);
        let mut header = [0; HEADER];
        source.read_exact(&mut header).map_err(|cause| failure(path, "the header", &cause))?;
        let [objects, frames] =
            [0, 1].map(|index| i32::from_le_bytes(header[2 * NAME..].as_chunks().0[index]));
        if !(0..=MAX_AABBS as i32).contains(&objects)
            || frames < 0
            || (objects == 0 && frames > 1 << 24)
        {
            let cause = format_args!("the header declares {objects} objects and {frames} frames");
            let error = Error::at(path.display(), cause)
                .with_help("check that this is an .aabbs file, with at most 10,000,000 objects");
            return Err(if objects > MAX_AABBS as i32 { error.past_limit() } else { error });
        }
        let objects = objects as usize;
        let blocks = frames as u64 + 1;
        let block = (objects * AABB_BYTES) as u64;
        let declared = (objects * AABB_BYTES) as u64 * blocks;
        match length.map(|length| length.saturating_sub(HEADER as u64)) {
            Some(held) if held < declared => {
                let cause = format_args!(
                    "frame {}: the file is truncated: its header declares frames 0 to {frames} of {objects} objects",
                    held / block
                );
                return Err(Error::at(path.display(), cause));
            }
            // A run that was killed, or is still running, may be partway through its next frame.
            Some(held) if held > declared && !is_partial(path) => {
                let cause = format_args!(
                    "{} bytes follow frame {frames}, which the header says is the last",
                    held - declared
                );
                return Err(Error::at(path.display(), cause));
            }
            _ => {}
        }
        let arena =
            aabb(&header[HEADER - AABB_BYTES..]).ok().filter(|arena| arena.longest_side() > 0.0);
        let frame = Frame { ids: (0..objects as u64).collect(), ..Frame::default() };
        Ok(Self { path: path.into(), source, objects, blocks, blocks_read: 0, arena, frame })
    }
}

fn failure(path: &Path, part: &str, cause: &io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => {
            Error::at(path.display(), format_args!("{part}: the file is truncated"))
        }
        _ => Error::io("read", path, cause),
    }
}

impl Frames for Reader {
    fn next(&mut self) -> Result<Option<&Frame>> {
        let number = self.blocks_read;
        let path = &self.path;
        if number == self.blocks {
            return Ok(None);
        }
        (self.frame.number, self.blocks_read) = (number, number + 1);
        self.frame.aabbs.clear();
        for object in 0..self.objects {
            let mut bytes = [0; AABB_BYTES];
            self.source
                .read_exact(&mut bytes)
                .map_err(|cause| failure(path, &format!("frame {number}"), &cause))?;
            let bad = |cause| {
                Error::at(path.display(), format_args!("frame {number}, object {object}: {cause}"))
            };
            self.frame.aabbs.push(aabb(&bytes).map_err(bad)?);
        }
        Ok(Some(&self.frame))
    }

    fn expected(&self) -> u64 {
        self.blocks
    }

    fn arena(&self) -> Option<Aabb> {
        self.arena
    }
}
