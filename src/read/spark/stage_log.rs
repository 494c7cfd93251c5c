//! What the events have told of one stage, over all its attempts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::attempt::Attempt;
use super::event::StageInfo;
use super::lineage::Lineage;
use super::metric::{MetricId, Reading, Tally};
use super::{Millis, seconds};
use crate::profile::{Memory, Spread, Task, TaskStatus, TimeSplit};

/// Bounds the list of missing partitions by the tasks seen, not by a number that the log claims.
const RERUN_FACTOR: usize = 1000;

/// A task's memory stands out when it is this many times the stage's mean.
const OUTSTANDING_MEMORY: u64 = 2;

#[derive(Default)]
pub struct StageLog {
    pub job: Option<u64>,
    /// The SQL execution that it ran for.
    pub execution: Option<u64>,
    pub name: Option<String>,
    pub width: Option<u32>,
    pub parents: Vec<u32>,
    pub lineage: Lineage,
    pub submitted: Option<Millis>,
    /// Of its latest attempt.
    pub end: Option<End>,
    last_attempt: u32,
    pub tasks: Vec<Task>,
    /// Every SQL metric that it reported. This and the tallies count each partition once.
    pub metrics: FxHashMap<MetricId, Tally>,
    pub shuffle_rows: Tally,
    pub shuffle_bytes: Tally,
    pub written_rows: Tally,
    pub written_bytes: Tally,
    pub reads_input: bool,
    pub time_split: TimeSplit,
    peak_memory: Tally,
    done: FxHashSet<u32>,
    /// Attempts, by partition and start, that succeeded and then lost their output.
    lost: Vec<Task>,
    /// The partitions behind the task indexes of a later attempt, which restart at 0.
    reruns: FxHashMap<u32, Vec<u32>>,
}

#[derive(Clone, Copy)]
pub struct End {
    pub at: Option<Millis>,
    pub failed: bool,
}

impl StageLog {
    pub fn submit(&mut self, info: StageInfo) {
        if let (Some(width), Some(tasks)) = (self.width, info.tasks.small())
            && self.done.len() + tasks as usize == width as usize
            && tasks as usize <= self.tasks.len().saturating_mul(RERUN_FACTOR)
        {
            let missing = (0..width).filter(|partition| !self.done.contains(partition));
            self.reruns.insert(info.attempt, missing.collect());
        }
        self.end = None;
        self.learn(info);
    }

    pub fn complete(&mut self, info: StageInfo) {
        if info.attempt >= self.last_attempt {
            self.end = Some(End { at: info.completed.moment(), failed: info.failure.is_some() });
        }
        self.tasks.shrink_to_fit();
        self.learn(info);
    }

    fn learn(&mut self, info: StageInfo) {
        self.width = self.width.max(info.tasks.small());
        self.submitted = self.submitted.or(info.submitted.moment());
        self.last_attempt = self.last_attempt.max(info.attempt);
        (self.name, self.parents, self.lineage) = (info.name, info.parents, info.lineage);
        for id in info.totals.metrics {
            self.metrics.entry(id).or_default();
        }
        // A later attempt runs only the missing partitions.
        if info.attempt == 0 {
            self.time_split = info.totals.time_split;
        }
    }

    /// Spark before 3.3 logs only a task's index, which in a rerun counts the missing partitions.
    pub fn find_partition(&self, attempt: &mut Attempt) {
        if attempt.is_indexed
            && let Some(missing) = attempt.stage_attempt.and_then(|number| self.reruns.get(&number))
            && let Some(&partition) = missing.get(attempt.task.partition as usize)
        {
            attempt.task.partition = partition;
        }
    }

    pub fn end_task(&mut self, attempt: Attempt, readings: &mut [Reading]) {
        let Attempt { task, sizes, is_resubmitted, .. } = attempt;
        if is_resubmitted {
            return self.lost.push(task);
        }
        let counts = task.outcome == TaskStatus::Succeeded && self.done.insert(task.partition);
        let add = |tally: &mut Tally, value: Option<u64>| {
            if let Some(value) = value.filter(|_| counts) {
                tally.add(task.partition, value);
            }
        };
        add(&mut self.shuffle_rows, sizes.shuffle_rows);
        add(&mut self.shuffle_bytes, sizes.shuffle_bytes);
        add(&mut self.written_rows, sizes.written_rows);
        add(&mut self.written_bytes, sizes.written_bytes);
        add(&mut self.peak_memory, sizes.peak_memory);
        self.reads_input |= sizes.reads_input;
        readings.sort_unstable_by_key(|reading| reading.id);
        for same in readings.chunk_by(|a, b| a.id == b.id) {
            let sum = same.iter().filter_map(|reading| reading.update).reduce(u64::saturating_add);
            add(self.metrics.entry(same[0].id).or_default(), sum);
        }
        self.tasks.push(task);
    }

    /// Adds an attempt that started and has no end. `over` is when its job ended, if it did.
    pub fn leave_open(&mut self, mut task: Task, over: Option<Millis>, last_moment: Millis) {
        let until = self.end.and_then(|end| end.at).or(over);
        if until.is_some() {
            if self.succeeded() && !self.done.contains(&task.partition) {
                // It must have ended, and the event was dropped: when is unknown.
                return;
            }
            task.outcome = TaskStatus::Killed;
        }
        let until = seconds(until.unwrap_or(last_moment));
        task.duration_s =
            task.start_s.get().map(|start| whole_millis(until - start).max(0.0)).into();
        self.tasks.push(task);
    }

    pub fn succeeded(&self) -> bool {
        self.end.is_some_and(|end| !end.failed)
    }

    pub fn partitions_done(&self) -> usize {
        self.done.len()
    }

    pub fn has_every_partition(&self) -> bool {
        self.width.is_some_and(|width| self.done.len() >= width as usize)
    }

    pub fn spread(&self, tally: Tally) -> Spread {
        tally.spread(self.done.len())
    }

    pub fn spread_of(&self, id: MetricId) -> Spread {
        self.metrics.get(&id).map(|&tally| self.spread(tally)).unwrap_or_default()
    }

    pub fn memory(&self) -> Memory {
        let peak = self.peak_memory;
        let mean = (peak.max > 0).then(|| peak.total / peak.count as u64);
        let spills = || self.tasks.iter().filter_map(|task| task.spill_bytes.get());
        let spilling = spills().filter(|&bytes| bytes > 0).count() as u32;
        Memory {
            mean_bytes: mean,
            max_bytes: mean.map(|_| peak.max),
            max_at: mean.filter(|mean| peak.max > mean * OUTSTANDING_MEMORY).map(|_| peak.max_at),
            wanted_bytes: None,
            spilled: spilling > 0,
            spilling_tasks: spills().next().map(|_| spilling),
        }
    }

    /// The attempts by partition and start, numbered in that order, with times counted from `origin`.
    pub fn take_tasks(&mut self, origin: Millis) -> Vec<Task> {
        let mut tasks = std::mem::take(&mut self.tasks);
        let place =
            |task: &Task| (task.partition, task.start_s.get().map(f64::to_bits), task.backup);
        tasks.sort_unstable_by_key(|task| (place(task), task.duration_s.get().map(f64::to_bits)));
        for lost in &self.lost {
            if let Ok(at) = tasks.binary_search_by_key(&place(lost), place) {
                tasks[at].outcome = TaskStatus::Failed;
            }
        }
        for attempts in tasks.chunk_by_mut(|a, b| a.partition == b.partition) {
            for (number, task) in attempts.iter_mut().enumerate() {
                task.attempt = number.try_into().unwrap_or(u16::MAX);
                task.start_s =
                    task.start_s.get().map(|start| whole_millis(start - seconds(origin))).into();
            }
        }
        tasks
    }
}

/// Drops the rounding error of a difference between two moments since the epoch.
fn whole_millis(seconds: f64) -> f64 {
    (seconds * 1e3).round() / 1e3
}
