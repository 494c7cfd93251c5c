use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Finding;
use super::clean::clean;
use crate::diagnose::Run;
use crate::estimate::{core_min, gb_min};
use crate::parallel;
use crate::profile::{
    Memory, OperatorKind, Partitioning, Source, Spread, StageIndex, Task, TaskStatus,
};
use crate::sql::redact_plan;
use crate::stats::{Coverage, Distribution, Measure, rounded, select, sort_key};

/// One stage with its statistics.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StageReport {
    /// The id of the stage's query.
    pub query: String,
    /// The engine's own id, unique within the query.
    pub id: String,
    /// How many partitions it has.
    pub tasks: Option<u32>,
    /// How much the export says about its tasks.
    pub detail: Coverage,
    /// How its tasks get their data.
    pub source: Source,
    /// Ids within the same query.
    pub upstream: Vec<String>,
    /// What it runs.
    pub operators: Vec<OperatorSummary>,
    /// The shuffles that it reads, as far as the export shows them.
    #[serde(default)]
    pub shuffles: Option<Vec<ShuffleSummary>>,
    /// The tables that it scans.
    pub tables: Vec<String>,
    /// From its query's start.
    pub start_s: Option<f64>,
    /// The time from start to end.
    pub wall_s: Option<f64>,
    /// On the chain of stages that set its query's time, by their measured ends.
    pub critical: bool,
    /// Task time multiplied by reserved cores, in minutes.
    pub core_min: Option<f64>,
    /// Task time multiplied by memory, in gigabyte-minutes.
    pub gb_min: Option<f64>,
    /// These four are over one successful attempt at each partition.
    pub duration_s: Option<Distribution>,
    /// The rows that each task read.
    pub rows: Option<Distribution>,
    /// The bytes that each task read.
    pub bytes: Option<Distribution>,
    /// The rows that each task wrote.
    pub output_rows: Option<Distribution>,
    /// Its slow tasks, if any stand out.
    pub tail: Option<TailReport>,
    /// The `QUERY/STAGE` of the finding that covers this stage's skew, if that is a costlier stage's.
    #[serde(default)]
    pub same_cause_as: Option<String>,
    /// How many attempts failed.
    pub failed_attempts: u32,
    /// The bytes that its tasks spilled.
    pub spill_bytes: Option<f64>,
    /// Its use of memory.
    pub memory: Memory,
    /// The slowest attempts and an even sample of the others, in the order in which they started.
    pub sample: Vec<TaskSample>,
}

/// One operator of a stage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OperatorSummary {
    /// What the operator does.
    pub kind: Option<OperatorKind>,
    /// The engine's own name for it.
    pub name: String,
    /// The key's expressions.
    pub key: Option<Vec<String>>,
    /// One input of this join is broadcast.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub broadcast: bool,
    /// The engine split this join's skewed partitions while it ran.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skew_split: bool,
}

/// Rows that reach a stage from another one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ShuffleSummary {
    /// The id of the stage that sends them.
    pub from: Option<String>,
    /// How they are divided between the tasks.
    pub distribution: Partitioning,
    /// The hashed expressions.
    pub key: Option<Vec<String>>,
    /// What the operator that needs them does.
    pub consumer: Option<OperatorKind>,
    /// A filter below it drops rows whose key is NULL.
    pub nulls_excluded: bool,
    /// Senders cut each key down to a few rows first.
    pub pre_aggregated: bool,
    /// The rows that the planner expects all senders to put in, before any are copied.
    pub estimated_rows: Option<f64>,
    /// The most rows that one task read from it.
    pub max_rows: Option<f64>,
}

/// The tasks that a stage waits for: far slower than the others, or slower and with more data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TailReport {
    /// How many they are.
    pub tasks: u32,
    /// How long the stage waited for them alone.
    pub waited_s: f64,
    /// The time that the stage lost to its slow tasks.
    pub lost_s: f64,
}

/// One attempt at a task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskSample {
    /// The partition that it worked on.
    pub partition: u32,
    /// How it ended.
    pub outcome: TaskStatus,
    /// Whether it is one of the stage's slow tasks.
    pub in_tail: bool,
    /// From its query's start.
    pub start_s: Option<f64>,
    /// How long it ran.
    pub duration_s: Option<f64>,
    /// The rows that it read.
    pub rows: Option<u64>,
    /// The bytes that it read.
    pub bytes: Option<u64>,
    /// The rows that it wrote.
    pub output_rows: Option<u64>,
}

impl StageReport {
    /// `origin_s` is the query's start on its tasks' clock.
    pub(super) fn of(run: &Run, index: StageIndex, origin_s: f64) -> Self {
        let (stage, work) = (run.stage(index), run.work(index));
        let tasks = Some(run.width(index)).filter(|&width| width > 0 || stage.width.is_some());
        let tasks = if work.coverage == Coverage::Quartiles { stage.width } else { tasks };
        let finished = || work.partitions.iter().filter(|part| !part.unfinished);
        let or_summary = |listed: Option<Distribution>, summary: Spread| {
            listed.or_else(|| Distribution::of_spread(summary, tasks))
        };
        let sizes = |measure, summary| {
            let is_listed = !stage.tasks.is_empty() && work.sizes(measure).next().is_some();
            let values = finished().filter_map(|part| part.size(measure));
            or_summary(is_listed.then(|| Distribution::of(values)).flatten(), summary)
        };
        let times = || {
            let own = finished()
                .filter_map(|part| stage.tasks.get(part.task? as usize)?.duration_s.get());
            or_summary(Distribution::of(own), stage.summary.duration_s)
        };
        let ((duration_s, bytes), (rows, output_rows)) = parallel::join(
            stage.tasks.len(),
            || (times(), sizes(Measure::Bytes, stage.summary.bytes)),
            || {
                (
                    sizes(Measure::Rows, stage.summary.rows),
                    sizes(Measure::OutputRows, stage.summary.output_rows),
                )
            },
        );
        let (mut failed_attempts, mut spill_bytes) = (0, None);
        for task in &stage.tasks {
            failed_attempts += u32::from(task.outcome == TaskStatus::Failed);
            if let Some(bytes) = task.spill_bytes.get() {
                *spill_bytes.get_or_insert(0.0) += bytes as f64;
            }
        }
        let stated =
            (stage.summary.max_over_mean.or(stage.summary.variation)).map(|_| Distribution {
                max_over_mean: stage.summary.max_over_mean.map(rounded),
                variation: stage.summary.variation.map(rounded),
                ..Distribution::default()
            });
        let clean_all = |texts: &[String]| texts.iter().map(|text| clean(text)).collect();
        let clean_key = |key: &Option<Vec<String>>| {
            key.as_ref().map(|key| key.iter().map(|part| clean(&redact_plan(part))).collect())
        };
        let shuffles = stage.shuffles.iter().map(|shuffle| ShuffleSummary {
            from: shuffle.from.map(|from| clean(&run.stage(from).id)),
            distribution: shuffle.distribution,
            key: clean_key(&shuffle.key),
            consumer: shuffle.consumer.and_then(|at| stage.operators.get(at)?.kind),
            nulls_excluded: shuffle.nulls_excluded,
            pre_aggregated: shuffle.pre_aggregated,
            estimated_rows: shuffle.estimated_rows.filter(|rows| rows.is_finite()).map(rounded),
            max_rows: shuffle.rows.max.map(rounded),
        });
        let operators = stage.operators.iter().map(|operator| OperatorSummary {
            kind: operator.kind,
            name: clean(&operator.name),
            key: clean_key(&operator.key),
            broadcast: operator.broadcast,
            skew_split: operator.skew_split,
        });
        Self {
            query: clean(&run.query.id),
            id: clean(&stage.id),
            tasks,
            detail: work.coverage,
            source: stage.source,
            upstream: stage.upstream.iter().map(|edge| clean(&run.stage(edge.from).id)).collect(),
            operators: operators.collect(),
            shuffles: Some(shuffles.collect()),
            tables: clean_all(&stage.tables),
            start_s: work.start_s().map(|start_s| rounded((start_s - origin_s).max(0.0))),
            wall_s: work.span_s().map(rounded),
            critical: false,
            core_min: core_min(stage, work).map(rounded),
            gb_min: gb_min(stage, work).map(rounded),
            duration_s,
            rows: rows.or(stated),
            bytes,
            output_rows,
            tail: run.tail(index).map(|tail| TailReport {
                tasks: tail.partitions.len() as u32,
                waited_s: rounded(tail.waited_s),
                lost_s: rounded(tail.lost_s),
            }),
            same_cause_as: None,
            failed_attempts,
            spill_bytes,
            memory: stage.memory.clone(),
            sample: Vec::new(),
        }
    }

    /// Whether anything is known of how its work is spread; totals alone do not tell.
    pub fn is_measured(&self) -> bool {
        self.detail != Coverage::Unmeasured
            || self
                .rows
                .as_ref()
                .is_some_and(|rows| rows.max_over_mean.or(rows.variation).is_some())
    }

    /// Of its tasks' sizes in this measure, or else of their times.
    pub(crate) fn distribution(&self, measure: Option<Measure>) -> Option<&Distribution> {
        match measure {
            None => self.duration_s.as_ref(),
            Some(Measure::Rows) => self.rows.as_ref(),
            Some(Measure::Bytes) => self.bytes.as_ref(),
            Some(Measure::OutputRows) => self.output_rows.as_ref(),
        }
    }

    /// The median to show beside these findings. Of two middle tasks a finding names the smaller and
    /// the statistics the larger, as Spark does; a reader should meet only one of them.
    pub(crate) fn median<'a>(
        &self,
        measure: Option<Measure>,
        findings: impl IntoIterator<Item = &'a Finding>,
    ) -> Option<f64> {
        let median = self.distribution(measure)?.median?;
        let mut own = findings
            .into_iter()
            .filter(|it| it.place.query == self.query && it.place.stage == self.id);
        let named = own.find_map(|Finding { evidence, .. }| match measure {
            None => evidence.typical.duration_s,
            Some(_) => evidence.typical.size.filter(|_| evidence.measure == measure),
        });
        named.or(Some(median))
    }

    /// The slowest task's time.
    pub fn slowest_s(&self) -> Option<f64> {
        self.duration_s.as_ref()?.max
    }

    /// The largest task's data over the mean: 1 when even.
    pub fn imbalance(&self) -> Option<f64> {
        [&self.rows, &self.bytes].into_iter().find_map(|sizes| sizes.as_ref()?.max_over_mean)
    }
}

/// At most `size` attempts: the slowest quarter, and the others at even steps through their times.
pub(super) fn sample(run: &Run, index: StageIndex, origin_s: f64, size: usize) -> Vec<TaskSample> {
    let all = &run.stage(index).tasks;
    let seconds = |task: &Task| task.duration_s.get().unwrap_or(0.0);
    let identity = |task: &Task| (task.partition, task.attempt);
    let mut tasks: Vec<&Task> = if all.len() > size {
        let (slowest, others) = (size / 4, size - size / 4);
        let steps = (slowest..all.len()).step_by((all.len() - slowest).div_ceil(others));
        let ranks: Vec<usize> = (0..slowest).chain(steps).collect();
        // Slowest first, then by partition and position. One integer is the quickest to compare.
        let key = |(position, task): (u32, &Task)| {
            let place = u64::from(task.partition) << u32::BITS | u64::from(position);
            u128::from(!sort_key(seconds(task))) << u64::BITS | u128::from(place)
        };
        let mut keys: Vec<u128> = (0..).zip(all).map(key).collect();
        select(&mut keys, &ranks);
        ranks.iter().map(|&rank| &all[keys[rank] as u32 as usize]).collect()
    } else {
        all.iter().collect()
    };
    let start = |task: &Task| task.start_s.get().unwrap_or(0.0);
    tasks.sort_by(|a, b| start(a).total_cmp(&start(b)).then(identity(a).cmp(&identity(b))));
    let tail_from_s = run
        .tail(index)
        .and_then(|tail| Some(run.work(index).partitions.at(*tail.partitions.last()?).seconds()));
    let to_sample = |task: &Task| TaskSample {
        partition: task.partition,
        outcome: task.outcome,
        in_tail: tail_from_s.is_some_and(|from_s| {
            seconds(task) >= from_s * 0.9 || task.outcome == TaskStatus::Running
        }),
        start_s: task.start_s.get().map(|start_s| rounded((start_s - origin_s).max(0.0))),
        duration_s: task.duration_s.get().map(rounded),
        rows: task.rows.get(),
        bytes: task.bytes.get(),
        output_rows: task.output_rows.get(),
    };
    tasks.into_iter().map(to_sample).collect()
}
