//! Answers a stream of rows on every thread, in order and in bounded memory.
//!
//! One thread reads the rows and deals them out in chunks, workers answer a chunk each, and the
//! caller's thread takes the answers. A chunk is a channel, so its first rows are answered while
//! its last are still to come. The reader may be blocked on its input for ever, so no thread is
//! joined: each ends when a channel of its own closes, or with the program.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use geometry::error::{Error, Result};

use crate::cli::interrupt;

/// Chunks depend on row numbers alone, so neither threads nor timing can change an answer.
const CHUNK_ROWS: usize = 32;
/// How far the workers may run ahead of the output.
const CHUNKS_PER_THREAD: usize = 8;
/// The longest that a finished answer is held back, or that Ctrl-C goes unnoticed.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A worker's end of a chunk.
struct ChunkJob<Row, Answer> {
    rows: Receiver<(u64, Row)>,
    answers: Sender<Vec<Answer>>,
}

/// The caller's end of a chunk, or how the input ended. Each comes with the number of rows before.
enum Next<Answer> {
    Chunk(Receiver<Vec<Answer>>),
    End(Result<()>),
}

/// `open` gives the rows. `begin_chunk` gives the function that answers one chunk's rows, which
/// are numbered from 1. `take` gets every answer up to the first error, in order.
pub(super) fn run<Row, Rows, Answer, Worker>(
    open: impl FnOnce() -> Result<Rows> + Send + 'static,
    begin_chunk: impl Fn() -> Worker + Send + Sync + 'static,
    mut take: impl FnMut(Vec<Answer>) -> Result<()>,
) -> Result<()>
where
    Row: Send + 'static,
    Rows: Iterator<Item = Result<Row>>,
    Answer: Send + 'static,
    Worker: FnMut(u64, Row) -> Answer,
{
    let threads = rayon::current_num_threads();
    let (jobs, queue) = mpsc::channel();
    let shared = Arc::new((Mutex::new(queue), begin_chunk));
    for _ in 0..threads {
        let shared = shared.clone();
        spawn(move || {
            let (queue, begin_chunk) = &*shared;
            while let Some(job) = queue.lock().ok().and_then(|queue| queue.recv().ok()) {
                work(job, begin_chunk());
            }
        })?;
    }
    let (order, chunks) = mpsc::sync_channel(CHUNKS_PER_THREAD * threads);
    spawn(move || {
        let mut count = 0;
        let outcome = open().and_then(|rows| distribute(rows, &mut count, &jobs, &order));
        let _ = order.send((count, Next::End(outcome)));
    })?;

    let mut taken = 0;
    loop {
        let (before, next) = receive(&chunks, taken)?.expect("the reader reports how it ended");
        assert_eq!(before, taken, "a worker ended without answering its rows");
        let answers = match next {
            Next::Chunk(answers) => answers,
            Next::End(outcome) => return outcome,
        };
        while let Some(batch) = receive(&answers, taken)? {
            taken += batch.len() as u64;
            take(batch)?;
        }
    }
}

fn spawn(task: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().spawn(task).map(drop).map_err(|it| Error::at("--threads", it))
}

/// The next message, or nothing once the channel has closed.
fn receive<T>(channel: &Receiver<T>, taken: u64) -> Result<Option<T>> {
    while !interrupt::pressed() {
        match channel.recv_timeout(POLL_INTERVAL) {
            Ok(message) => return Ok(Some(message)),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
    Err(Error::interrupted(format_args!("interrupted at row {}", taken + 1)))
}

fn distribute<Row, Answer>(
    rows: impl Iterator<Item = Result<Row>>,
    count: &mut u64,
    jobs: &Sender<ChunkJob<Row, Answer>>,
    order: &SyncSender<(u64, Next<Answer>)>,
) -> Result<()> {
    let mut rows = rows.peekable();
    while rows.peek().is_some() {
        let (to_worker, from_reader) = mpsc::channel();
        let (answers, from_worker) = mpsc::channel();
        if order.send((*count, Next::Chunk(from_worker))).is_err()
            || jobs.send(ChunkJob { rows: from_reader, answers }).is_err()
        {
            break;
        }
        for row in rows.by_ref().take(CHUNK_ROWS) {
            let _ = to_worker.send((*count + 1, row?));
            *count += 1;
        }
    }
    Ok(())
}

fn work<Row, Answer>(job: ChunkJob<Row, Answer>, mut answer: impl FnMut(u64, Row) -> Answer) {
    // Each batch is the rows that are ready, so answers never wait for input.
    while let Ok(first) = job.rows.recv() {
        let start = Instant::now();
        let mut batch = Vec::new();
        for (number, row) in std::iter::once(first).chain(job.rows.try_iter()) {
            batch.push(answer(number, row));
            if start.elapsed() > POLL_INTERVAL {
                break;
            }
        }
        if job.answers.send(batch).is_err() {
            return;
        }
    }
}
