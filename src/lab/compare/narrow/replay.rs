//! Replays the same queries through several narrow phases, and times them batch by batch.

use std::time::Instant;

use geometry::error::Result;

use super::contender::NarrowContender;
use super::queries::QuerySet;
use super::score::NarrowScore;
use crate::base::text::{duration, grouped};
use crate::lab::compare::audit::ProgressCallback;
use crate::lab::interference::Interference;

/// The queries are timed in about this many batches. A batch is long enough that the contender's
/// data is in the cache for most of it, as it would be in a program that used only that one.
const BATCHES: usize = 50;
/// The number of queries between two readings of the clock.
const STRIDE: usize = 64;
/// A batch's time is its minimum over this many passes through all the queries. That removes the
/// time that other programs took, but a batch that is really slow stays slow.
const PASSES: usize = 3;
/// A contender whose pass takes longer than this, in seconds, gets no further pass.
const LONG_PASS: f64 = 3.0;

pub(super) struct Entry<'a> {
    pub contender: Box<dyn NarrowContender + 'a>,
    pub score: NarrowScore,
    /// It is stopped once its total time is forecast to pass this, in seconds.
    pub limit: f64,
}

/// Returns each entry's answers, which are cut short if it was stopped.
pub(super) fn run(
    set: &QuerySet,
    entries: &mut [Entry],
    interference: &mut Interference,
    on_progress: ProgressCallback,
) -> Result<Vec<Vec<bool>>> {
    let count = set.queries.len();
    let size = set.queries.len().div_ceil(BATCHES).max(1);
    let mut answers = vec![Vec::new(); entries.len()];
    let mut repeated = [false; STRIDE];
    for pass in 0..PASSES {
        for (batch, queries) in set.queries.chunks(size).enumerate() {
            // Rotate the order, so that no algorithm always runs first, with cold caches.
            for turn in 0..entries.len() {
                let index = (turn + batch) % entries.len();
                let Entry { contender, score, limit } = &mut entries[index];
                let answers = &mut answers[index];
                let before: f64 = score.batch_seconds.iter().sum();
                if score.skipped.is_some() || (pass > 0 && before > LONG_PASS) {
                    continue;
                }
                let mut seconds = 0.0;
                for some in queries.chunks(STRIDE) {
                    let given = &mut repeated[..some.len()];
                    let start = Instant::now();
                    contender.answer(some, given);
                    seconds += start.elapsed().as_secs_f64();
                    if pass == 0 {
                        answers.extend_from_slice(given);
                        score.skipped = too_slow(before + seconds, answers.len(), count, *limit);
                    }
                    if score.skipped.is_some() {
                        break;
                    }
                }
                match score.batch_seconds.get_mut(batch) {
                    Some(least) => interference.keep_minimum(least, seconds),
                    None => score.batch_seconds.push(seconds),
                }
                on_progress((pass * count + batch * size) as u64, (PASSES * count) as u64)?;
            }
        }
        for entry in entries.iter_mut().filter(|_| pass == 0) {
            entry.score.test_counts = entry.contender.test_counts();
        }
    }
    Ok(answers)
}

/// A forecast is trusted once it rests on a second of work, or on the whole limit.
fn too_slow(spent: f64, done: usize, count: usize, limit: f64) -> Option<String> {
    let forecast = spent * count as f64 / done as f64;
    (done < count && spent > limit.min(1.0) && forecast > limit).then(|| {
        format!("{} queries would take about {}", grouped(count as u64), duration(forecast))
    })
}
