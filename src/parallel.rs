//! Work on all cores whose results keep their order, so that no output depends on timing.

use std::collections::BTreeMap;
use std::sync::mpsc;

use rayon::prelude::*;

/// The number of tasks from which threads pay off: analysing them takes about a millisecond.
const TASKS_WORTH_THREADS: usize = 4000;

/// Maps queries or stages in order, on all cores if they have enough tasks in all to pay for starting threads.
pub fn map<T: Send, R: Send>(
    queries: Vec<T>,
    tasks: usize,
    work: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    if queries.len() > 1 && tasks >= TASKS_WORTH_THREADS {
        queries.into_par_iter().map(work).collect()
    } else {
        queries.into_iter().map(work).collect()
    }
}

/// Maps one item for each task, in order, on all cores if there are enough.
pub fn map_mut<T: Send, R: Send>(
    items: &mut [T],
    work: impl Fn(&mut T) -> R + Send + Sync,
) -> Vec<R> {
    if items.len() >= 2 * TASKS_WORTH_THREADS {
        items.par_iter_mut().with_min_len(TASKS_WORTH_THREADS).map(work).collect()
    } else {
        items.iter_mut().map(work).collect()
    }
}

/// Does two things, side by side if they have enough tasks in all.
pub fn join<A: Send, B: Send>(
    tasks: usize,
    one: impl FnOnce() -> A + Send,
    other: impl FnOnce() -> B + Send,
) -> (A, B) {
    if tasks >= TASKS_WORTH_THREADS { rayon::join(one, other) } else { (one(), other()) }
}

/// The first result in the order of `items`, which have so many tasks in all.
pub fn find_map<T: Sync, R: Send>(
    items: &[T],
    tasks: usize,
    work: impl Fn(&T) -> Option<R> + Send + Sync,
) -> Option<R> {
    if items.len() > 1 && tasks >= TASKS_WORTH_THREADS {
        items.par_iter().find_map_first(work)
    } else {
        items.iter().find_map(work)
    }
}

/// Maps items on all cores, and gives `take` each result as soon as the earlier ones are done.
/// The work stops when `take` returns. Work that mostly waits for a server names its `threads`.
pub fn in_order<T: Send, R: Send, Taken>(
    threads: Option<usize>,
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> R + Send + Sync,
    take: impl FnOnce(&mut dyn Iterator<Item = R>) -> Taken,
) -> Taken {
    let pool =
        threads.and_then(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build().ok());
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let numbered = (0..).zip(items).par_bridge();
            let run = || numbered.try_for_each(|(at, item)| sender.send((at, work(item))).ok());
            match pool {
                Some(pool) => pool.install(run),
                None => run(),
            }
        });
        let mut results = Reorder::new();
        take(&mut std::iter::from_fn(move || {
            loop {
                if let Some(result) = results.pop() {
                    return Some(result);
                }
                let (position, result) = receiver.recv().ok()?;
                results.push(position, result);
            }
        }))
    })
}

/// Results that are numbered from 0 and come in any order, each held until the earlier ones are out.
pub struct Reorder<R> {
    next: u64,
    waiting: BTreeMap<u64, R>,
}

impl<R> Reorder<R> {
    pub fn new() -> Self {
        Self { next: 0, waiting: BTreeMap::new() }
    }

    pub fn push(&mut self, position: u64, result: R) {
        self.waiting.insert(position, result);
    }

    /// How many results wait.
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// The next result, if it has come.
    pub fn pop(&mut self) -> Option<R> {
        self.waiting.remove(&self.next).inspect(|_| self.next += 1)
    }
}
