//! A task event, reduced to what its stage keeps.

use std::ops::Range;

use super::lenient::Count;
use super::metric::Reading;
use super::task_event::{Locality, RanOn, Reason, TaskEvent, TaskMetrics, Transfer};
use super::{Millis, seconds};
use crate::profile::{Task, TaskStatus};

/// Holds the parts of a batch's attempts that vary in size, which saves two allocations a task.
#[derive(Default)]
pub struct Arena {
    pub hosts: String,
    pub readings: Vec<Reading>,
}

pub struct Attempt {
    pub id: u64,
    pub stage: u32,
    pub stage_attempt: Option<u32>,
    /// Whether `task.partition` is only the task's index in its attempt at the stage.
    pub is_indexed: bool,
    pub is_resubmitted: bool,
    pub last_moment: Millis,
    /// Its times count from the epoch.
    pub task: Task,
    pub sizes: Sizes,
    pub host: Range<usize>,
    pub readings: Range<usize>,
}

/// What the stage sums up beside the task's own figures.
#[derive(Default)]
pub struct Sizes {
    pub shuffle_rows: Option<u64>,
    pub shuffle_bytes: Option<u64>,
    pub written_rows: Option<u64>,
    pub written_bytes: Option<u64>,
    pub peak_memory: Option<u64>,
    pub reads_input: bool,
}

impl Attempt {
    pub fn new(event: &TaskEvent, has_ended: bool, arena: &mut Arena) -> Self {
        let info = &event.info;
        let reason = event.end.as_ref().map_or(Reason::Success, |end| end.reason);
        let times = info.finished.moment().zip(info.launched.moment());
        let mut task = Task {
            partition: info.partition.small().unwrap_or(info.index),
            outcome: match reason {
                _ if !has_ended => TaskStatus::Running,
                Reason::Success => TaskStatus::Succeeded,
                Reason::Killed => TaskStatus::Killed,
                Reason::Failure | Reason::Resubmitted => TaskStatus::Failed,
            },
            backup: info.speculative,
            remote: info.locality == Locality::Remote && info.ran_on != RanOn::Driver,
            start_s: info.launched.moment().map(seconds).into(),
            duration_s: times
                .map(|(finished, launched)| seconds(finished.saturating_sub(launched)))
                .into(),
            ..Task::default()
        };
        let sizes = event.metrics.as_ref().map(|metrics| measure(&mut task, metrics));
        let (host, readings) = (arena.hosts.len(), arena.readings.len());
        arena.hosts.push_str(info.host.as_ref().map_or("", |host| &host.0));
        arena
            .readings
            .extend(info.readings.0.iter().filter(|reading| reading.metric.is_per_task()));
        Self {
            id: info.id,
            stage: event.stage,
            stage_attempt: event.stage_attempt.small(),
            is_indexed: info.partition.small().is_none(),
            is_resubmitted: reason == Reason::Resubmitted,
            last_moment: info.launched.or_zero().max(info.finished.or_zero()),
            task,
            sizes: sizes.unwrap_or_default(),
            host: host..arena.hosts.len(),
            readings: readings..arena.readings.len(),
        }
    }
}

fn measure(task: &mut Task, metrics: &TaskMetrics) -> Sizes {
    // Old versions leave out a section that a task did not use; the oldest count no records.
    let rows =
        |section: &Option<Transfer>| section.as_ref().map_or(Some(0), |section| section.rows.get());
    let sum = |a: Option<u64>, b: Option<u64>| Some(a? + b?);
    let millis = |count: Count| count.get().map(|millis| seconds(millis) as f32);
    let (read, written) = (metrics.shuffle_read.as_ref(), metrics.shuffle_write.as_ref());
    let shuffle_bytes = read.map(|read| read.local_bytes.or_zero() + read.remote_bytes.or_zero());
    let input_bytes = metrics.input.as_ref().map_or(0, |input| input.bytes.or_zero());
    task.rows = sum(read.map_or(Some(0), |read| read.rows.get()), rows(&metrics.input)).into();
    task.bytes = Some(shuffle_bytes.unwrap_or(0) + input_bytes).into();
    task.output_rows = sum(rows(&metrics.shuffle_write), rows(&metrics.output)).into();
    task.spill_bytes = metrics.spilled.get().into();
    task.gc_s = millis(metrics.gc_ms).into();
    task.fetch_wait_s = read.and_then(|read| millis(read.wait_ms)).into();
    task.startup_s = millis(metrics.deserialize_ms).into();
    Sizes {
        shuffle_rows: read.and_then(|read| read.rows.get()),
        shuffle_bytes,
        written_rows: written.and_then(|written| written.rows.get()),
        written_bytes: written.and_then(|written| written.bytes.get()),
        peak_memory: metrics.peak_memory.get(),
        reads_input: input_bytes > 0 || rows(&metrics.input) > Some(0),
    }
}
