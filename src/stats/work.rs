//! One view of a stage's work, whether the export lists its tasks or only sums them up.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{largest, lower_median, ratio, smallest, total};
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

    pub fn seconds(&self) -> f64 {
        self.duration_s.unwrap_or(0.0)
    }

    pub fn end_s(&self) -> Option<f64> {
        Some(self.start_s? + self.retry_s + self.duration_s?)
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
        let unfinished = counted.outcome != TaskStatus::Succeeded;
        let size = |size: Option<u64>| {
            size.filter(|&size| size > 0 || !unfinished).map(|size| size as f64)
        };
        Self {
            partition: Some(counted.partition),
            task: Some(index),
            start_s,
            duration_s: counted
                .duration_s
                .get()
                .map(|own| own.max(0.0) + if retried { 0.0 } else { delay_s }),
            retry_s: if retried { delay_s } else { 0.0 },
            rows: size(counted.rows.get()),
            bytes: size(counted.bytes.get()),
            output_rows: size(counted.output_rows.get()),
            unfinished,
            failed: with(TaskStatus::Failed).is_some(),
            overtaken: counted.backup && !unfinished,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct StageWork {
    /// In partition order where that is known.
    pub partitions: Vec<PartitionWork>,
    pub coverage: Coverage,
    /// A task that never ended was given the rows that no finished task read, and a time to match.
    pub projected: bool,
}

impl StageWork {
    pub fn of(stage: &Stage) -> Self {
        let mut work =
            if stage.tasks.is_empty() { Self::of_summary(stage) } else { Self::of_tasks(stage) };
        work.project_unfinished(stage);
        work.take_join_output(stage);
        work
    }

    pub fn sizes(&self, measure: Measure) -> impl Iterator<Item = f64> {
        self.partitions.iter().filter_map(move |partition| partition.size(measure))
    }

    pub fn is_timed(&self) -> bool {
        self.partitions.iter().any(|partition| partition.duration_s.is_some())
    }

    pub fn start_s(&self) -> Option<f64> {
        smallest(self.partitions.iter().filter_map(|partition| partition.start_s))
    }

    pub fn end_s(&self) -> Option<f64> {
        largest(self.partitions.iter().filter_map(PartitionWork::end_s))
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
        let partitions: Vec<PartitionWork> = order
            .chunk_by(|&a, &b| tasks[a as usize].partition == tasks[b as usize].partition)
            .map(|attempts| PartitionWork::of_attempts(tasks, attempts))
            .collect();
        let partial = stage.width.is_some_and(|width| partitions.len() < width as usize);
        Self {
            partitions,
            coverage: if partial { Coverage::Partial } else { Coverage::EveryTask },
            projected: false,
        }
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
        let mut partitions = vec![busiest];
        partitions.resize(with_rows as usize, other);
        partitions.resize(width as usize, empty);
        Self {
            partitions,
            coverage: if inferred { Coverage::BusiestOnly } else { Coverage::Summary },
            projected: false,
        }
    }

    /// The position of a partition that no attempt finished, that some failed at, and that had
    /// several times an ordinary one's rows, with that factor.
    pub fn fatal_partition(&self) -> Option<(usize, f64)> {
        let failed =
            self.partitions.iter().enumerate().filter(|(_, it)| it.unfinished && it.failed);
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
        let unfinished = || self.partitions.iter().enumerate().filter(|(_, it)| it.unfinished);
        let (at, &hot) = unfinished().reduce(|a, b| {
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
        self.partitions[at].rows = Some(rows);
        self.partitions[at].duration_s = Some(hot.seconds().max(projected_s));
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
        for partition in &mut self.partitions {
            partition.output_rows = Some(if partition.partition == Some(at) { max } else { each });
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
