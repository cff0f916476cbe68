//! Streams chunks through a transform on several threads, in order and in bounded memory.
//!
//! Each thread reads a batch, transforms it and writes it, so the bytes stay in one core's cache.
//! Only reading and writing take turns.

use std::io::{Read, Write};
use std::ops::{ControlFlow, Range};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use crate::error::{Error, Result};

pub const MAX_THREADS: usize = 128;
/// Shared out among the threads: 16 MiB of buffers, input and output together.
const CHUNKS_IN_FLIGHT: usize = 128;
/// A batch and its result fit in a core's second-level cache.
const MAX_BATCH_CHUNKS: usize = 4;
/// Small files are done before a thread would have started.
const BATCHES_BEFORE_THREADS: usize = 4;

pub trait Transform: Send + Sync + 'static {
    /// The length of every chunk but the last, which may be shorter.
    const INPUT_LEN: usize;
    const OUTPUT_LEN: usize;

    /// Transforms one chunk. The count is of output bytes fit to be written, even on failure.
    fn apply(
        &self,
        index: u64,
        is_last: bool,
        input: &[u8],
        output: &mut [u8],
    ) -> (usize, Result<()>);

    /// Transforms consecutive chunks, up to the first failure. Empty input is one empty chunk.
    fn apply_to_all(
        &self,
        first: u64,
        ends_input: bool,
        mut input: &[u8],
        output: &mut [u8],
    ) -> (usize, Result<()>) {
        let (mut index, mut written) = (first, 0);
        loop {
            let chunk;
            (chunk, input) = input.split_at(input.len().min(Self::INPUT_LEN));
            let is_last = ends_input && input.is_empty();
            let (count, outcome) = self.apply(index, is_last, chunk, &mut output[written..]);
            written += count;
            if outcome.is_err() || input.is_empty() {
                return (written, outcome);
            }
            index += 1;
        }
    }
}

pub struct Job<T> {
    pub transform: T,
    /// Starts at the first of `chunks`.
    pub reader: Box<dyn Read + Send>,
    /// The job ends with these, or with the input.
    pub chunks: Range<u64>,
    pub threads: usize,
}

impl<T: Transform> Job<T> {
    /// Returns `writer` once everything has been written to it. On failure it is dropped.
    pub fn run<W: Write + Send + 'static>(self, writer: W) -> Result<W> {
        let shared = Arc::new(Shared {
            transform: self.transform,
            batch_chunks: (CHUNKS_IN_FLIGHT / self.threads).clamp(1, MAX_BATCH_CHUNKS),
            intake: Mutex::new(Intake {
                reader: self.reader,
                chunks: self.chunks,
                carried: Vec::new(),
                next_turn: 0,
            }),
            outlet: Mutex::new(Outlet {
                writer: Some(writer),
                turn: 0,
            }),
            bells: (0..self.threads).map(|_| Condvar::new()).collect(),
        });
        let outcome = shared.drive();
        let writer = lock(&shared.outlet).writer.take();
        shared.bells.iter().for_each(Condvar::notify_all);
        let outcome = outcome.unwrap_or_else(|panic| panic::resume_unwind(panic));
        outcome.map(|()| writer.expect("only this function takes the writer"))
    }
}

struct Shared<T, W> {
    transform: T,
    batch_chunks: usize,
    intake: Mutex<Intake>,
    outlet: Mutex<Outlet<W>>,
    /// One for each turn that can be waiting, so that a finished write wakes only its successor.
    bells: Vec<Condvar>,
}

struct Outlet<W> {
    writer: Option<W>,
    turn: u64,
}

/// `Break(Some(_))` goes to the one thread that ends the job.
type Step = ControlFlow<Option<Result<()>>>;

impl<T: Transform, W: Write + Send + 'static> Shared<T, W> {
    fn drive(self: &Arc<Self>) -> thread::Result<Result<()>> {
        let mut step = self.worker();
        for _ in 0..BATCHES_BEFORE_THREADS {
            if let ControlFlow::Break(Some(outcome)) = step() {
                return Ok(outcome);
            }
        }
        // Never joined: after a failure, one of them may wait for ever on a silent pipe.
        let (sender, receiver) = mpsc::channel();
        let spawn = |_: &usize| {
            let (shared, sender) = (Arc::clone(self), sender.clone());
            let work = move || {
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| finish(shared.worker())));
                outcome
                    .transpose()
                    .map(|outcome| sender.send(outcome).is_ok())
            };
            thread::Builder::new().spawn(work).is_ok()
        };
        let threads = self.bells.len();
        if threads == 1 || (0..threads).filter(spawn).count() == 0 {
            return Ok(finish(step).expect("a lone worker ends the job itself"));
        }
        drop(step);
        receiver.recv().expect("the sender is still in scope")
    }

    /// A function that takes one batch from reader to writer, with buffers of its own.
    fn worker(&self) -> impl FnMut() -> Step {
        let mut input = vec![0; self.batch_chunks * T::INPUT_LEN + 1];
        let mut output = vec![0; self.batch_chunks * T::OUTPUT_LEN];
        move || {
            let Some(batch) = lock(&self.intake).take(&mut input, T::INPUT_LEN) else {
                return ControlFlow::Break(None);
            };
            let input = &input[..batch.len];
            let (count, outcome) = match batch.failure {
                Some(error) => (0, Err(error)),
                None => {
                    self.transform
                        .apply_to_all(batch.first, batch.ends_input, input, &mut output)
                }
            };

            let mut outlet = self
                .bell(batch.turn)
                .wait_while(lock(&self.outlet), |outlet| {
                    outlet.turn != batch.turn && outlet.writer.is_some()
                })
                .unwrap_or_else(PoisonError::into_inner);
            let Some(writer) = &mut outlet.writer else {
                return ControlFlow::Break(None);
            };
            let outcome = writer
                .write_all(&output[..count])
                .map_err(Into::into)
                .and(outcome);
            if outcome.is_err() || batch.ends_job {
                // The turn is never passed on, so nothing after a failure is written.
                return ControlFlow::Break(Some(outcome));
            }
            outlet.turn += 1;
            drop(outlet);
            self.bell(batch.turn + 1).notify_all();
            ControlFlow::Continue(())
        }
    }

    fn bell(&self, turn: u64) -> &Condvar {
        &self.bells[(turn % self.bells.len() as u64) as usize]
    }
}

fn finish(mut step: impl FnMut() -> Step) -> Option<Result<()>> {
    loop {
        if let ControlFlow::Break(outcome) = step() {
            return outcome;
        }
    }
}

/// A panic reaches the main thread by the channel, so poison adds nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Intake {
    reader: Box<dyn Read + Send>,
    /// Those not yet handed out.
    chunks: Range<u64>,
    /// The start of the next chunk: a chunk is known not to be the last only once a byte follows it.
    carried: Vec<u8>,
    next_turn: u64,
}

struct Batch {
    turn: u64,
    first: u64,
    len: usize,
    ends_input: bool,
    ends_job: bool,
    failure: Option<Error>,
}

impl Intake {
    /// Takes the whole chunks that have arrived, without waiting for `buffer` to fill.
    fn take(&mut self, buffer: &mut [u8], chunk_len: usize) -> Option<Batch> {
        if self.chunks.is_empty() {
            return None;
        }
        let first = self.chunks.start;
        let wanted = (self.chunks.end - first).min((buffer.len() / chunk_len) as u64);
        let buffer = &mut buffer[..wanted as usize * chunk_len + 1];
        let mut filled = self.carried.len();
        buffer[..filled].copy_from_slice(&self.carried);

        let (mut ends_input, mut failure) = (false, None);
        while filled <= chunk_len && !ends_input && failure.is_none() {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => ends_input = true,
                Ok(count) => filled += count,
                Err(error) => failure = Some(error.into()),
            }
        }
        let mut len = filled;
        if filled > chunk_len {
            len = (filled - 1) / chunk_len * chunk_len;
            self.carried.clear();
            self.carried.extend_from_slice(&buffer[len..filled]);
            self.chunks.start += (len / chunk_len) as u64;
        } else {
            self.chunks.end = first;
        }
        self.next_turn += 1;
        Some(Batch {
            turn: self.next_turn - 1,
            first,
            len,
            ends_input,
            ends_job: self.chunks.is_empty(),
            failure,
        })
    }
}
