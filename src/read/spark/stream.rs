//! Reads, decompresses and parses on several cores at once.
//!
//! Every thread does all three, taking turns at the input, so a chunk is parsed while it is still in
//! that core's cache. The threads are our own and never wait for each other's results, so a caller
//! may itself run in a thread pool.

use std::io::{ErrorKind, Read};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use super::lines::{Batch, Parser};
use crate::parallel::Reorder;
use crate::read::limits::LINE;
use crate::read::{Fault, ReadError};

/// Chunks double from the first size to the last, so that a small log needs little memory.
const FIRST_CHUNK: usize = 32 << 10;
const FULL_CHUNK: usize = 512 << 10;
/// About 2 MB: below that, starting threads costs more than it saves.
const CHUNKS_BEFORE_THREADS: usize = 7;
/// Reading is serial and takes at least a quarter of the time, so more threads would only queue.
const MAX_THREADS: usize = 4;
/// Reading this many chunks takes about as long as finishing a sweep's queries.
const MOST_WAITING: usize = 32;
/// A chunk this large is one enormous line. Only one is held at a time.
const LONE_CHUNK: usize = 16 << 20;

/// Hands `take` the input's lines in batches, in order, until it fails.
pub fn read(
    input: impl Read + Send,
    take: impl FnMut(Batch) -> Result<(), ReadError> + Send,
) -> Result<(), ReadError> {
    let shared = Shared {
        chunks: Mutex::new(Chunks {
            input,
            carried: Vec::new(),
            size: FIRST_CHUNK,
            count: 0,
            ended: false,
        }),
        waiting: Mutex::new(Reorder::new()),
        taker: Mutex::new(Taker { take, outcome: Ok(()) }),
        failed: AtomicBool::new(false),
    };
    let mut worker = Worker::default();
    if (0..CHUNKS_BEFORE_THREADS).all(|_| shared.step(&mut worker)) {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        thread::scope(|scope| {
            for _ in 1..threads {
                // If the system has no thread to give, this one does the work.
                drop(thread::Builder::new().spawn_scoped(scope, || shared.work(Worker::default())));
            }
            shared.work(worker);
        });
    }
    shared.drain(&mut lock(&shared.taker));
    shared.taker.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

#[derive(Default)]
struct Worker {
    buffer: Vec<u8>,
    parser: Parser,
}

struct Shared<R, F> {
    chunks: Mutex<Chunks<R>>,
    /// Batches that are parsed, until it is their turn.
    waiting: Mutex<Reorder<Batch>>,
    taker: Mutex<Taker<F>>,
    failed: AtomicBool,
}

impl<R: Read, F: FnMut(Batch) -> Result<(), ReadError>> Shared<R, F> {
    fn work(&self, mut worker: Worker) {
        while self.step(&mut worker) {}
    }

    /// Handles one chunk, and says whether there was one.
    fn step(&self, Worker { buffer, parser }: &mut Worker) -> bool {
        let mut chunks = lock(&self.chunks);
        if chunks.ended || self.failed.load(Relaxed) {
            return false;
        }
        let position = chunks.count;
        let batch = match chunks.next(buffer) {
            Ok(length) if length > LONE_CHUNK => {
                let batch = parser.parse(&std::mem::take(buffer)[..length]);
                drop(chunks);
                batch
            }
            Ok(length) => {
                drop(chunks);
                parser.parse(&buffer[..length])
            }
            Err(batch) => {
                chunks.ended = true;
                *batch
            }
        };
        let backlog = {
            let mut waiting = lock(&self.waiting);
            waiting.push(position, batch);
            waiting.len()
        };
        // While another thread finishes queries, this one reads on.
        let taker = if backlog > MOST_WAITING {
            Some(lock(&self.taker))
        } else {
            self.taker.try_lock().ok()
        };
        taker.into_iter().for_each(|mut taker| self.drain(&mut taker));
        true
    }

    fn drain(&self, taker: &mut Taker<F>) {
        let next = || lock(&self.waiting).pop();
        while taker.outcome.is_ok()
            && let Some(batch) = next()
        {
            taker.outcome = (taker.take)(batch);
        }
        self.failed.store(taker.outcome.is_err(), Relaxed);
    }
}

/// A panic in another thread is raised again when the scope ends.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Chunks<R> {
    input: R,
    /// The start of the line that the last chunk stopped in.
    carried: Vec<u8>,
    size: usize,
    count: u64,
    ended: bool,
}

impl<R: Read> Chunks<R> {
    /// Puts whole lines at the start of `buffer`, and gives their length.
    fn next(&mut self, buffer: &mut Vec<u8>) -> Result<usize, Box<Batch>> {
        self.count += 1;
        let size = self.size;
        self.size = (size * 2).min(FULL_CHUNK);
        let mut length = self.carried.len();
        room(buffer, 0, length).copy_from_slice(&self.carried);
        self.carried.clear();
        loop {
            let fresh = room(buffer, length, size);
            let count = self.fill(fresh).map_err(|fault| Batch::failed(fault, None))?;
            if self.ended {
                return Ok(length + count);
            }
            if let Some(last) = memchr::memrchr(b'\n', fresh) {
                self.carried.extend_from_slice(&fresh[last + 1..]);
                return Ok(length + last + 1);
            }
            length += count;
            LINE.check(length).map_err(|fault| Batch::failed(fault, Some(1)))?;
        }
    }

    fn fill(&mut self, space: &mut [u8]) -> Result<usize, Fault> {
        let mut filled = 0;
        while filled < space.len() && !self.ended {
            match self.input.read(&mut space[filled..]) {
                Ok(0) => self.ended = true,
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(filled)
    }
}

/// The buffer never shrinks, so its bytes are zeroed only once.
fn room(buffer: &mut Vec<u8>, start: usize, length: usize) -> &mut [u8] {
    if buffer.len() < start + length {
        buffer.resize(start + length, 0);
    }
    &mut buffer[start..start + length]
}

/// What takes the batches, in the order of their chunks.
struct Taker<F> {
    take: F,
    outcome: Result<(), ReadError>,
}
