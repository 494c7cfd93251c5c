//! Long stages whose tasks are about even, and what their figures show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::profile::{Capacity, Source, StageIndex};
use crate::stats::{Measure, ratio, rounded, total};

/// Nobody tunes a shorter stage: starting its workers can take half of this.
const LONG_STAGE_S: f64 = 30.0;
/// A stage that loses more of its time than this to a few tasks is not even.
const MOST_TAIL_SHARE: f64 = 0.5;
/// Rows out for each row in. Ordinary one-to-many joins and CUBEs of three columns stay below it.
const EXPLOSION: f64 = 10.0;
/// Fewer rows than this are made in a second or two, so they explain no long stage.
const MANY_ROWS: f64 = 1e6;
/// What a task of a default split holds: 256 MB of 50-byte rows.
const FULL_TASK_ROWS: f64 = 5e6;
/// Twice the largest default split.
const FULL_TASK_BYTES: f64 = 512.0 * 1024.0 * 1024.0;
/// What Spark takes opening a file to cost. A task that reads less spends most of its time on that.
const SMALL_SPLIT_BYTES: f64 = 4.0 * 1024.0 * 1024.0;
/// With fewer tasks than this, starting them cannot add up to a long stage.
const MANY_TASKS: u32 = 200;
/// One core does plain SQL on some hundred thousand rows, or tens of megabytes, a second.
const SLOW_ROWS_PER_S: f64 = 50e3;
const SLOW_BYTES_PER_S: f64 = 5.0 * 1024.0 * 1024.0;
/// Where workers start on demand, shorter tasks gain little against the time to start them.
const WANTED_TASK_S: f64 = 60.0;
/// More workers than this seldom fit a quota at once.
const MOST_WANTED_TASKS: f64 = 1000.0;

/// Why an even stage is slow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BottleneckKind {
    /// Too few tasks work at once for so much data.
    FewTasks,
    /// The stage puts out far more rows than it reads.
    RowExplosion,
    /// Very many tasks each read very little.
    SmallFiles,
    /// Each row takes long.
    SlowRows,
}

impl BottleneckKind {
    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::FewTasks => "few_tasks",
            Self::RowExplosion => "row_explosion",
            Self::SmallFiles => "small_files",
            Self::SlowRows => "slow_rows",
        }
    }
}

/// A stage's totals.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Load {
    /// The time from start to end.
    pub wall_s: f64,
    /// How many tasks it has.
    pub tasks: u32,
    /// Their mean time.
    pub task_s: f64,
    /// The rows that they read.
    pub rows: Option<f64>,
    /// The bytes that they read.
    pub bytes: Option<f64>,
    /// The rows that they put out.
    pub output_rows: Option<f64>,
    /// How many tasks would suit it, where that is at least twice as many.
    pub wanted_tasks: Option<u32>,
}

impl Load {
    /// `None` unless the stage is long, even and finished.
    pub(crate) fn of(run: &Run, index: StageIndex) -> Option<Self> {
        let work = run.work(index);
        let wall_s = run.within_query(work.span_s()?);
        if wall_s < LONG_STAGE_S
            || run.tail(index).is_some_and(|tail| tail.lost_s > wall_s * MOST_TAIL_SHARE)
            || work.partitions.unfinished().next().is_some()
        {
            return None;
        }
        let (tasks, listed) = (run.width(index), work.partitions.len() as f64);
        let task_s = ratio(work.partitions.iter().map(|part| part.seconds()).sum(), listed)?;
        let sum = |measure| {
            let sum = total(work.sizes(measure)).filter(|&sum| sum > 0.0)?;
            Some((sum * f64::from(tasks) / listed).round())
        };
        let wanted = match run.query.capacity {
            Capacity::Slots(slots) => slots,
            Capacity::Segments(_) => 0,
            Capacity::OnDemand => {
                (f64::from(tasks) * task_s / WANTED_TASK_S).min(MOST_WANTED_TASKS) as u32
            }
        };
        Some(Self {
            wall_s: rounded(wall_s),
            tasks,
            task_s: rounded(task_s),
            rows: sum(Measure::Rows),
            bytes: sum(Measure::Bytes),
            output_rows: sum(Measure::OutputRows),
            wanted_tasks: (wanted / 2 >= tasks).then_some(wanted),
        })
    }

    /// One task's part of a total.
    pub fn each(&self, sum: Option<f64>) -> Option<f64> {
        ratio(sum?, f64::from(self.tasks))
    }

    /// How much of a total one task gets through in a second.
    pub fn pace(&self, sum: Option<f64>) -> Option<f64> {
        ratio(self.each(sum)?, self.task_s)
    }

    /// `None` where the figures explain nothing, as when the stage mostly waited for slots.
    pub(crate) fn kind(&self, run: &Run, index: StageIndex) -> Option<BottleneckKind> {
        self.rows.or(self.bytes)?;
        let at_least = |figure: Option<f64>, least| figure.is_some_and(|figure| figure >= least);
        let (rows, bytes) = (self.each(self.rows), self.each(self.bytes));
        let is_full = at_least(rows, FULL_TASK_ROWS) || at_least(bytes, FULL_TASK_BYTES);
        let is_brisk = at_least(self.pace(self.rows), SLOW_ROWS_PER_S)
            || at_least(self.pace(self.bytes), SLOW_BYTES_PER_S);
        let at_once = run.parallel_tasks().map_or(self.tasks, |slots| slots.clamp(1, self.tasks));
        let busy_s = self.task_s * f64::from(self.tasks) / f64::from(at_once);
        let leaves_slots_idle = self.wanted_tasks.is_some() && run.parallel_tasks().is_some();
        if explodes(self.rows, self.output_rows) && at_least(self.output_rows, MANY_ROWS) {
            Some(BottleneckKind::RowExplosion)
        } else if run.stage(index).source == Source::Splits
            && self.tasks >= MANY_TASKS
            && self.task_s < LONG_STAGE_S
            && bytes.is_some_and(|bytes| bytes < SMALL_SPLIT_BYTES)
            && !is_brisk
        {
            Some(BottleneckKind::SmallFiles)
        } else if busy_s < self.wall_s * MOST_TAIL_SHARE {
            None
        } else if leaves_slots_idle || (self.wanted_tasks.is_some() && (is_full || is_brisk)) {
            Some(BottleneckKind::FewTasks)
        } else if is_brisk {
            (self.tasks > at_once).then_some(BottleneckKind::FewTasks)
        } else {
            Some(BottleneckKind::SlowRows)
        }
    }
}

/// Whether the output is far above the input.
pub fn explodes(rows: Option<f64>, output_rows: Option<f64>) -> bool {
    rows.zip(output_rows).and_then(|(read, out)| ratio(out, read)).is_some_and(|by| by >= EXPLOSION)
}
