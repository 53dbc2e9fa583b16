//! Audits a table of pairs that some other program found.

use std::collections::HashMap;
use std::path::Path;

use geometry::broad_phase::MAX_PAIRS;
use geometry::error::Result;

use super::audit::{ProgressCallback, truth};
use super::score::Score;
use crate::formats::table::FrameRows;
use crate::formats::trace::Frames;

pub(super) const NAME: &str = "external";

/// Returns the score and the number of frames. A frame that the table leaves out has no pairs.
pub(super) fn run(
    frames: &mut dyn Frames,
    path: &Path,
    on_progress: ProgressCallback,
) -> Result<(Score, u64)> {
    let mut rows = FrameRows::open(path, ["frame", "a", "b"])?;
    let mut score = Score::named(NAME, false);
    let mut done = 0;
    let mut ids = Vec::new();
    let mut indices = HashMap::new();
    let mut pairs = Vec::new();
    while let Some(frame) = frames.next()? {
        if rows.frame().is_some_and(|listed| listed < frame.number) {
            break;
        }
        if ids != frame.ids {
            ids.clone_from(&frame.ids);
            indices = ids.iter().copied().zip(0u32..).collect();
        }
        pairs.clear();
        while rows.frame() == Some(frame.number) {
            let table = &rows.table;
            let index = |column: usize, name: &str| {
                let id = table.whole(rows.columns[column], name)?;
                indices.get(&id).copied().ok_or_else(|| {
                    table.error(format_args!(
                        "{name}: frame {} of the trace has no id {id}",
                        frame.number
                    ))
                })
            };
            let a = index(1, "a")?;
            let b = index(2, "b")?;
            if a == b {
                return Err(
                    table.error(format_args!("id {} is paired with itself", ids[a as usize]))
                );
            } else if pairs.len() == MAX_PAIRS {
                return Err(table
                    .error("the frame has more than 50,000,000 pairs, which is the limit")
                    .past_limit());
            }
            pairs.push([a, b]);
            rows.advance()?;
        }
        score.candidates += pairs.len() as u64;
        score.check(frame, done, &truth(frame)?, &pairs);
        done += 1;
        on_progress(done, frames.expected())?;
    }
    match rows.frame() {
        Some(listed) => {
            Err(rows.table.error(format_args!("frame: the trace has no frame {listed}")))
        }
        None => Ok((score, done)),
    }
}
