//! A stage's partitions, kept as one list for each figure. A figure that the export lacks takes no
//! room, and a pass over one figure reads nothing else.

use super::{Measure, PartitionWork};
use crate::profile::Figure;

/// One figure of each partition, up to the last one that has it.
#[derive(Debug, Clone, Default, PartialEq)]
struct Column<T>(Vec<T>);

impl<T: Copy + Default> Column<T> {
    #[inline]
    fn get(&self, at: usize) -> T {
        self.0.get(at).copied().unwrap_or_default()
    }

    /// Sets a value, in a column that will have `capacity` at most.
    #[inline]
    fn set(&mut self, at: usize, value: Option<T>, capacity: usize) {
        match (self.0.get_mut(at), value) {
            (Some(known), _) => *known = value.unwrap_or_default(),
            (None, None) => {}
            (None, Some(value)) => {
                if at > self.0.len() || at == 0 {
                    self.0.reserve_exact(capacity.saturating_sub(self.0.len()));
                    self.0.resize(at, T::default());
                }
                self.0.push(value);
            }
        }
    }
}

impl Column<Figure<f64>> {
    fn known(&self) -> impl Iterator<Item = f64> {
        self.0.iter().filter_map(|figure| figure.get())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Fate {
    unfinished: bool,
    failed: bool,
    overtaken: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Partitions {
    len: usize,
    /// How many are expected.
    capacity: usize,
    /// The partitions that have a number, or a task, come before those that do not.
    number: Column<u32>,
    task: Column<u32>,
    start_s: Column<Figure<f64>>,
    duration_s: Column<Figure<f64>>,
    retry_s: Column<f64>,
    rows: Column<Figure<f64>>,
    bytes: Column<Figure<f64>>,
    output_rows: Column<Figure<f64>>,
    fate: Column<Fate>,
}

impl Partitions {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The partition in this position.
    #[inline(always)]
    pub fn at(&self, at: usize) -> PartitionWork {
        let Fate { unfinished, failed, overtaken } = self.fate.get(at);
        PartitionWork {
            partition: self.number.0.get(at).copied(),
            task: self.task.0.get(at).copied(),
            start_s: self.start_s.get(at).get(),
            duration_s: self.duration_s.get(at).get(),
            retry_s: self.retry_s.get(at),
            rows: self.rows.get(at).get(),
            bytes: self.bytes.get(at).get(),
            output_rows: self.output_rows.get(at).get(),
            unfinished,
            failed,
            overtaken,
        }
    }

    pub fn get(&self, at: usize) -> Option<PartitionWork> {
        (at < self.len).then(|| self.at(at))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = PartitionWork> {
        (0..self.len).map(|at| self.at(at))
    }

    pub fn starts(&self) -> impl Iterator<Item = f64> {
        self.start_s.known()
    }

    pub fn durations(&self) -> impl Iterator<Item = f64> {
        self.duration_s.known()
    }

    pub fn sizes(&self, measure: Measure) -> impl Iterator<Item = f64> {
        match measure {
            Measure::Rows => self.rows.known(),
            Measure::Bytes => self.bytes.known(),
            Measure::OutputRows => self.output_rows.known(),
        }
    }

    /// The partitions that no attempt finished, with their positions.
    pub fn unfinished(&self) -> impl Iterator<Item = (usize, PartitionWork)> {
        let positions = self.fate.0.iter().enumerate().filter(|(_, fate)| fate.unfinished);
        positions.map(|(at, _)| (at, self.at(at)))
    }

    /// So many at most.
    pub(super) fn of(capacity: usize, works: impl Iterator<Item = PartitionWork>) -> Self {
        let mut partitions = Self { capacity, ..Self::default() };
        for work in works {
            partitions.set(partitions.len, work);
            partitions.len += 1;
        }
        partitions
    }

    #[inline(always)]
    pub(super) fn set(&mut self, at: usize, work: PartitionWork) {
        let PartitionWork { unfinished, failed, overtaken, .. } = work;
        let (fate, capacity) = (Fate { unfinished, failed, overtaken }, self.capacity);
        let figure = |value: Option<f64>| value.map(|_| value.into());
        self.number.set(at, work.partition, capacity);
        self.task.set(at, work.task, capacity);
        self.start_s.set(at, figure(work.start_s), capacity);
        self.duration_s.set(at, figure(work.duration_s), capacity);
        self.retry_s.set(at, Some(work.retry_s).filter(|&seconds| seconds != 0.0), capacity);
        self.rows.set(at, figure(work.rows), capacity);
        self.bytes.set(at, figure(work.bytes), capacity);
        self.output_rows.set(at, figure(work.output_rows), capacity);
        self.fate.set(at, Some(fate).filter(|&fate| fate != Fate::default()), capacity);
    }
}
