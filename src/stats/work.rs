//! One view of a stage's work, whether the export lists its tasks or only sums them up.

use std::iter::repeat_n;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Partitions, largest, lower_median, ratio, smallest, sort_key, total};
use crate::profile::{OperatorKind, Source, Spread, Stage, Task, TaskStatus};

/// The most partitions to make of a summary. No engine runs a stage this wide, so more is damage.
pub(super) const WIDEST_SUMMARY: u32 = 1_000_000;

/// Unfinished tasks are taken to be hot only when they hold this many times a finished one's rows.
/// Small tasks end first, so a factor of two is to be expected in mid-run.
const UNFINISHED_EXCESS: f64 = 3.0;

/// A way to size a task's data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The rows that it read.
    Rows,
    /// The bytes that it read.
    Bytes,
    /// The rows that it put out.
    OutputRows,
}

/// How much of a stage the export shows.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// Nothing, as in a plan that was never run.
    #[default]
    Unmeasured,
    /// The busiest task; the others' times are inferred from their rows.
    BusiestOnly,
    /// Minimum, mean and maximum; the slowest task is taken to be the largest.
    Summary,
    /// Minimum, quartiles and maximum; the slowest task is taken to be the largest.
    Quartiles,
    /// Some of the tasks.
    Partial,
    /// All of the tasks.
    EveryTask,
}

/// One partition's work, over all its attempts.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PartitionWork {
    pub partition: Option<u32>,
    /// The position in [`Stage::tasks`] of the attempt that counts.
    pub task: Option<u32>,
    /// When its first attempt began.
    pub start_s: Option<f64>,
    /// How long it took, from the original's start if a backup copy overtook it.
    pub duration_s: Option<f64>,
    /// How much later it ended because of failed attempts.
    pub retry_s: f64,
    pub rows: Option<f64>,
    pub bytes: Option<f64>,
    pub output_rows: Option<f64>,
    /// No attempt had succeeded when the export ends.
    pub unfinished: bool,
    /// Some attempt at it failed.
    pub failed: bool,
    /// A backup copy ended first, so the original would have taken longer still.
    pub overtaken: bool,
}

impl PartitionWork {
    pub fn size(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Rows => self.rows,
            Measure::Bytes => self.bytes,
            Measure::OutputRows => self.output_rows,
        }
    }

    pub fn seconds(self) -> f64 {
        self.duration_s.unwrap_or(0.0)
    }

    pub fn end_s(self) -> Option<f64> {
        Some(self.start_s? + self.retry_s + self.duration_s?)
    }

    /// From the attempt in position `index` alone.
    #[inline]
    fn of_attempt(index: u32, task: &Task) -> Self {
        let unfinished = task.outcome != TaskStatus::Succeeded;
        let size = |size: Option<u64>| {
            size.filter(|&size| size > 0 || !unfinished).map(|size| size as f64)
        };
        Self {
            partition: Some(task.partition),
            task: Some(index),
            start_s: task.start_s.get(),
            duration_s: task.duration_s.get().map(|own| own.max(0.0)),
            retry_s: 0.0,
            rows: size(task.rows.get()),
            bytes: size(task.bytes.get()),
            output_rows: size(task.output_rows.get()),
            unfinished,
            failed: task.outcome == TaskStatus::Failed,
            overtaken: task.backup && !unfinished,
        }
    }

    /// From all attempts at one partition, in the order in which they started.
    fn of_attempts(tasks: &[Task], attempts: &[u32]) -> Self {
        let all = || attempts.iter().map(|&index| (index, &tasks[index as usize]));
        let with = |outcome| all().find(|(_, task)| task.outcome == outcome);
        let (index, counted) =
            with(TaskStatus::Succeeded).or_else(|| with(TaskStatus::Running)).unwrap_or((
                attempts[attempts.len() - 1],
                &tasks[attempts[attempts.len() - 1] as usize],
            ));
        let earlier = || all().take_while(|&(other, _)| other != index).map(|(_, task)| task);
        let start_s = smallest(all().filter_map(|(_, task)| task.start_s.get()));
        let delay_s = match start_s.zip(counted.start_s.get()) {
            Some((first, own)) => own - first,
            None => earlier().filter_map(|task| task.duration_s.get()).sum(),
        };
        let retried = earlier().any(|task| task.outcome == TaskStatus::Failed) && !counted.backup;
        let alone = Self::of_attempt(index, counted);
        Self {
            start_s,
            duration_s: alone.duration_s.map(|own| own + if retried { 0.0 } else { delay_s }),
            retry_s: if retried { delay_s } else { 0.0 },
            failed: with(TaskStatus::Failed).is_some(),
            ..alone
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct StageWork {
    /// In partition order where that is known.
    pub partitions: Partitions,
    pub coverage: Coverage,
    /// A task that never ended was given the rows that no finished task read, and a time to match.
    pub projected: bool,
    found: Found,
}

/// Figures that take a pass over all partitions, and that many rules ask for.
#[derive(Debug, Clone, Default, PartialEq)]
struct Found {
    end_s: OnceLock<Option<f64>>,
    start_s: OnceLock<Option<f64>>,
    typical_s: OnceLock<Option<f64>>,
    /// By [`Measure`].
    typical_size: [OnceLock<Option<f64>>; 3],
    /// Empty where the partitions are in that order already.
    by_start: OnceLock<Vec<u32>>,
}

impl StageWork {
    pub fn of(stage: &Stage) -> Self {
        let mut work =
            if stage.tasks.is_empty() { Self::of_summary(stage) } else { Self::of_tasks(stage) };
        work.project_unfinished(stage);
        work.take_join_output(stage);
        work
    }

    pub(super) fn new(partitions: Partitions, coverage: Coverage) -> Self {
        Self { partitions, coverage, ..Self::default() }
    }

    pub fn sizes(&self, measure: Measure) -> impl Iterator<Item = f64> {
        self.partitions.sizes(measure)
    }

    /// The lower median of the partitions' times.
    pub fn typical_s(&self) -> Option<f64> {
        *self.found.typical_s.get_or_init(|| lower_median(self.partitions.durations()))
    }

    /// The lower median of their sizes.
    pub fn typical(&self, measure: Measure) -> Option<f64> {
        *self.found.typical_size[measure as usize].get_or_init(|| lower_median(self.sizes(measure)))
    }

    pub fn is_timed(&self) -> bool {
        self.partitions.durations().next().is_some()
    }

    pub fn start_s(&self) -> Option<f64> {
        *self.found.start_s.get_or_init(|| smallest(self.partitions.starts()))
    }

    pub fn end_s(&self) -> Option<f64> {
        self.start_s()?;
        *self
            .found
            .end_s
            .get_or_init(|| largest(self.partitions.iter().filter_map(PartitionWork::end_s)))
    }

    /// The partitions' positions in the order in which they started, each with how long after the first.
    pub fn by_start(&self) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let first_s = self.start_s();
        let offset_s = move |at: usize| {
            self.partitions.at(at).start_s.zip(first_s).map_or(0.0, |(own, first)| own - first)
        };
        let count = self.partitions.len();
        let order = self.found.by_start.get_or_init(|| {
            if first_s.is_none() || (0..count).map(offset_s).is_sorted() {
                return Vec::new();
            }
            let mut order: Vec<u32> = (0..count as u32).collect();
            order.sort_by_cached_key(|&at| sort_key(offset_s(at as usize)));
            order
        });
        let positions = (0..count).map(|rank| order.get(rank).map_or(rank, |&at| at as usize));
        positions.map(move |at| (at, offset_s(at)))
    }

    /// From the first start to the last end, or the longest task where there is no clock.
    pub fn span_s(&self) -> Option<f64> {
        let by_clock = self.end_s().zip(self.start_s()).map(|(end, start)| end - start);
        by_clock.or_else(|| {
            largest(
                self.partitions
                    .iter()
                    .filter_map(|partition| Some(partition.duration_s? + partition.retry_s)),
            )
        })
    }

    fn of_tasks(stage: &Stage) -> Self {
        let tasks = &stage.tasks;
        let partitions = if tasks.is_sorted_by(|a, b| a.partition < b.partition) {
            let works =
                (0..).zip(tasks).map(|(index, task)| PartitionWork::of_attempt(index, task));
            Partitions::of(tasks.len(), works)
        } else {
            Self::of_any_attempts(tasks)
        };
        let partial = stage.width.is_some_and(|width| partitions.len() < width as usize);
        Self::new(partitions, if partial { Coverage::Partial } else { Coverage::EveryTask })
    }

    fn of_any_attempts(tasks: &[Task]) -> Partitions {
        let mut order: Vec<u32> = (0..tasks.len() as u32).collect();
        order.sort_by(|&a, &b| {
            let (a, b) = (&tasks[a as usize], &tasks[b as usize]);
            let by_time = |time: fn(&Task) -> Option<f64>| {
                time(a).unwrap_or(0.0).total_cmp(&time(b).unwrap_or(0.0))
            };
            (a.partition.cmp(&b.partition))
                .then_with(|| by_time(|task| task.start_s.get()))
                .then(a.attempt.cmp(&b.attempt))
                .then_with(|| by_time(|task| task.duration_s.get()))
        });
        let works = order
            .chunk_by(|&a, &b| tasks[a as usize].partition == tasks[b as usize].partition)
            .map(|attempts| PartitionWork::of_attempts(tasks, attempts));
        Partitions::of(tasks.len(), works)
    }

    /// The busiest task, and the rest shared equally between the others.
    fn of_summary(stage: &Stage) -> Self {
        if let Some(work) = Self::of_quartiles(stage) {
            return work;
        }
        let summary = &stage.summary;
        let Some(width) = stage.width.filter(|width| (1..=WIDEST_SUMMARY).contains(width)) else {
            return Self::default();
        };
        let busiest_of = |spread: Spread| spread.max.or(spread.total.filter(|_| width == 1));
        let mut busiest = PartitionWork {
            partition: summary
                .rows
                .max_at
                .or(summary.duration_s.max_at)
                .or(summary.output_rows.max_at),
            duration_s: busiest_of(summary.duration_s),
            rows: busiest_of(summary.rows),
            bytes: busiest_of(summary.bytes),
            output_rows: busiest_of(summary.output_rows),
            ..PartitionWork::default()
        };
        if busiest.duration_s.or(busiest.rows).or(busiest.bytes).is_none() {
            return Self::default();
        }
        let with_rows = summary
            .tasks_with_rows
            .or_else(|| inferred_tasks_with_rows(stage, width))
            .unwrap_or(width)
            .clamp(1, width);
        let others = f64::from(with_rows - 1).max(1.0);
        let rest = |spread: Spread| {
            let max = spread.max?;
            Some(((spread.total? - max) / others).min(max).max(0.0))
        };
        let mut other = PartitionWork {
            duration_s: rest(summary.duration_s),
            rows: rest(summary.rows),
            bytes: rest(summary.bytes),
            output_rows: rest(summary.output_rows),
            ..PartitionWork::default()
        };
        let inferred = other.duration_s.is_none() && busiest.duration_s.is_some();
        if inferred {
            let shares = [Measure::Rows, Measure::Bytes, Measure::OutputRows]
                .map(|measure| ratio(other.size(measure)?, busiest.size(measure)?));
            other.duration_s =
                Some(busiest.seconds() * smallest(shares.into_iter().flatten()).unwrap_or(1.0));
        }
        busiest.start_s = stage.end_s.zip(busiest.duration_s).map(|(end, duration)| end - duration);
        other.start_s = busiest.start_s;
        let empty = PartitionWork {
            duration_s: other.duration_s.map(|_| 0.0),
            rows: Some(0.0),
            bytes: other.bytes.map(|_| 0.0),
            output_rows: other.output_rows.map(|_| 0.0),
            ..other
        };
        let works = std::iter::once(busiest)
            .chain(repeat_n(other, with_rows as usize - 1))
            .chain(repeat_n(empty, (width - with_rows) as usize));
        let coverage = if inferred { Coverage::BusiestOnly } else { Coverage::Summary };
        Self::new(Partitions::of(width as usize, works), coverage)
    }

    /// The position of a partition that no attempt finished, that some failed at, and that had
    /// several times an ordinary one's rows, with that factor.
    pub fn fatal_partition(&self) -> Option<(usize, f64)> {
        let failed = self.partitions.unfinished().filter(|(_, it)| it.failed);
        let (at, rows) = failed
            .filter_map(|(at, it)| Some((at, it.rows?)))
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        let factor = ratio(rows, self.ordinary()?.0)?;
        (factor > UNFINISHED_EXCESS).then_some((at, factor))
    }

    /// The median rows and time of the finished tasks that had rows. Empty ones show no pace.
    fn ordinary(&self) -> Option<(f64, f64)> {
        let busy = || self.partitions.iter().filter(|it| !it.unfinished && it.rows > Some(0.0));
        let seconds = lower_median(busy().filter_map(|partition| partition.duration_s));
        Some((lower_median(busy().filter_map(|partition| partition.rows))?, seconds.unwrap_or(0.0)))
    }

    /// Gives the longest unfinished task the rows that were sent to the stage and never
    /// read, and the time that all its rows would take.
    fn project_unfinished(&mut self, stage: &Stage) -> Option<()> {
        let unfinished = || self.partitions.unfinished();
        let (at, hot) = unfinished().reduce(|a, b| {
            if (b.1.seconds(), b.1.rows) >= (a.1.seconds(), a.1.rows) { b } else { a }
        })?;
        let (width, finished) =
            (stage.width? as usize, self.partitions.len() - unfinished().count());
        if finished * 2 < width || finished >= width {
            return None;
        }
        let (typical_rows, typical_s) = self.ordinary().unwrap_or_default();
        let written = total(stage.shuffles.iter().filter_map(|shuffle| shuffle.rows.total));
        let missing = written.map_or(0.0, |all| all - self.sizes(Measure::Rows).sum::<f64>());
        let (unread, read) = ((width - finished) as f64, hot.rows.unwrap_or(0.0));
        let is_running = stage.tasks[hot.task? as usize].outcome == TaskStatus::Running;
        let rows = match () {
            () if missing > UNFINISHED_EXCESS * typical_rows * unread => {
                read + missing - typical_rows * (unread - 1.0)
            }
            () if is_running && read > UNFINISHED_EXCESS * typical_rows => read,
            () => return None,
        };
        let projected_s = ratio(rows, typical_rows).unwrap_or(0.0) * typical_s;
        let duration_s = Some(hot.seconds().max(projected_s));
        self.partitions.set(at, PartitionWork { rows: Some(rows), duration_s, ..hot });
        self.projected = true;
        Some(())
    }

    /// Takes a join's row counts as the output, as a later aggregate or missing sink hides explosions.
    fn take_join_output(&mut self, stage: &Stage) -> Option<()> {
        let joins =
            stage.operators.iter().filter(|operator| operator.kind == Some(OperatorKind::Join));
        let (max, all, at) = joins
            .filter_map(|join| {
                Some((join.output_rows.max?, join.output_rows.total?, join.output_rows.max_at?))
            })
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        let shown = largest(self.sizes(Measure::OutputRows)).unwrap_or(0.0);
        if shown >= max || !self.partitions.iter().any(|partition| partition.partition == Some(at))
        {
            return None;
        }
        let each = ratio((all - max).max(0.0), self.partitions.len() as f64 - 1.0)?;
        for position in 0..self.partitions.len() {
            let work = self.partitions.at(position);
            let output_rows = Some(if work.partition == Some(at) { max } else { each });
            self.partitions.set(position, PartitionWork { output_rows, ..work });
        }
        Some(())
    }
}

/// How many tasks had rows, where a summary shows that some had none. Hashing many values leaves no
/// task empty, so the key has few, and the rows are taken to fill the fewest tasks that can hold
/// them. That says nothing if it is one task (a hot value) or over half of them (a stray empty one).
fn inferred_tasks_with_rows(stage: &Stage, width: u32) -> Option<u32> {
    let rows = stage.summary.rows;
    let fewest = ratio(rows.total?, rows.max?)?.round() as u32;
    let has_few_values = stage.source == Source::Shuffle && rows.min == Some(0.0);
    (has_few_values && fewest > 1 && fewest <= width / 2).then_some(fewest)
}
