//! What a finding rests on, as figures that any language can put into words.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::profile::{StageIndex, Task};
use crate::stats::{Coverage, Measure, PartitionWork, StageWork, largest, ratio, rounded, total};

/// The most bars in a chart: as many as fit beside a label in 80 columns.
const MOST_BARS: usize = 48;

/// The figures behind a finding.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// How much of the stage the export shows.
    pub detail: Coverage,
    /// How many partitions the stage has.
    pub tasks: u32,
    /// How many of them the finding is about.
    pub slow_tasks: u32,
    /// How long only the slow tasks were running.
    pub waited_s: Option<f64>,
    /// How much sooner the stage would end with its work spread evenly, or without the failures.
    pub lost_s: Option<f64>,
    /// The size that explains the time, or that fails to.
    pub measure: Option<Measure>,
    /// The slowest of those.
    pub slowest: TaskFacts,
    /// The median task; where tasks are not listed, the mean of the others.
    pub typical: TaskFacts,
    /// The slowest task's share of the stage's size.
    pub share: Option<f64>,
    /// Size by partition, or time where size is not to blame. Neighbours share a bar in a wide stage.
    pub bars: Vec<f64>,
    /// What else the profile and the key counts show.
    #[serde(rename = "signs")]
    pub observations: Vec<Observation>,
}

/// The figures of one task.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskFacts {
    /// The number of its partition or segment.
    pub partition: Option<u32>,
    /// Where it ran.
    pub host: Option<String>,
    /// How long it took.
    pub duration_s: Option<f64>,
    /// Its size, in the evidence's measure.
    pub size: Option<f64>,
}

/// A heavy value of a key, as a probe counted it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HotValue {
    /// One for each key column; `null` is NULL.
    pub values: Vec<Option<String>>,
    /// How many rows have it.
    pub rows: u64,
}

/// A further observation about a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Observation {
    /// The hot partition is the one to which NULL is hashed, as is one value in `partitions`.
    NullFingerprint {
        /// How many partitions the stage has.
        partitions: u32,
    },
    /// The key counts show NULL as the heaviest value.
    NullCounted,
    /// The key counts show that the fingerprint was chance.
    NullWithdrawn,
    /// What a probe counted.
    HotValues {
        /// The hot values, heaviest first.
        heaviest: Vec<HotValue>,
    },
    /// The heaviest value looks like a placeholder for a missing one.
    StandsInForNull {
        /// The placeholder, such as `-1`.
        value: String,
    },
    /// No counted value is heavy enough to explain the hot task.
    CountsTooSmall {
        /// The rows of the heaviest counted value.
        heaviest_rows: u64,
    },
    /// Most tasks had no rows.
    EmptyTasks {
        /// How many; unknown where only a summary shows that some are.
        count: Option<u32>,
    },
    /// The share is a lower bound.
    ShareIsBound,
    /// The slowest task never ended; its size and time are worked out from what the others left.
    Projected,
    /// The stage wrote to disk what did not fit in memory.
    Spilled {
        /// How much the slow task wrote.
        bytes: Option<u64>,
    },
    /// One task used or wanted far more memory than the others.
    MemoryHungry {
        /// What that task used or wanted.
        bytes: u64,
        /// The mean of the stage's tasks.
        mean_bytes: Option<u64>,
    },
    /// Storage as a whole, by segment.
    UnevenStorage {
        /// The fullest segment over the mean.
        max_over_mean: Option<f64>,
        /// The standard deviation over the mean.
        variation: Option<f64>,
        /// The space left on other segments when the fullest is full.
        unusable_bytes: Option<f64>,
    },
    /// Other segments than the fullest hold far more than their share too.
    AlsoFull {
        /// Those segments, fullest first.
        segments: Vec<TaskFacts>,
    },
    /// The export has no sizes, so skew cannot be ruled out.
    NoSizes,
    /// Most of the slow tasks ran on one host, which ran few of the others.
    SlowHost {
        /// Its name.
        host: String,
        /// How many slow tasks it ran.
        slow_tasks: u32,
    },
    /// The slow task paused to collect garbage.
    GarbageCollection {
        /// For how long.
        seconds: f64,
    },
    /// The slow task waited for shuffled data.
    FetchWait {
        /// For how long.
        seconds: f64,
    },
    /// The slow task was long in getting going.
    SlowStart {
        /// The time before it read a row.
        seconds: f64,
    },
    /// The slow task ran away from the host that has its input.
    RemoteInput,
    /// A copy of the slow task ended first.
    BackupWon {
        /// How long the copy took.
        seconds: f64,
    },
    /// Attempts failed, and their work was thrown away.
    FailedAttempts {
        /// How many.
        count: u32,
        /// Their time, summed.
        seconds: f64,
    },
    /// Finished work of this stage or its inputs was lost and done again.
    Recomputed {
        /// How many tasks ran again.
        tasks: u32,
        /// Their time, summed.
        seconds: f64,
    },
}

impl TaskFacts {
    pub(super) fn of(
        run: &Run,
        stage: StageIndex,
        work: &PartitionWork,
        measure: Option<Measure>,
    ) -> Self {
        let host = task_of(run, stage, work).and_then(|task| run.profile.host(task));
        Self {
            partition: work.partition,
            host: host.map(str::to_owned),
            duration_s: work.duration_s.map(rounded),
            size: measure.and_then(|measure| work.size(measure)).map(f64::round),
        }
    }
}

impl Evidence {
    /// The evidence for `slow_partitions`, which is not empty and starts with the one to describe.
    pub(super) fn of(
        run: &Run,
        stage: StageIndex,
        slow_partitions: &[usize],
        measure: Option<Measure>,
    ) -> Self {
        let work = run.work(stage);
        let slowest = &work.partitions.at(slow_partitions[0]);
        let size = measure.and_then(|measure| slowest.size(measure));
        let sizes = || measure.into_iter().flat_map(|measure| work.sizes(measure));
        let share = size.zip(total(sizes())).and_then(|(size, all)| ratio(size, all));
        Self {
            detail: work.coverage,
            tasks: run.width(stage),
            slow_tasks: slow_partitions.len() as u32,
            waited_s: run
                .tail(stage)
                .map(|tail| rounded(run.within_query(tail.waited_s + slowest.retry_s))),
            lost_s: run
                .tail(stage)
                .map(|tail| rounded(run.within_query(tail.lost_s + slowest.retry_s))),
            measure,
            slowest: TaskFacts::of(run, stage, slowest, measure),
            typical: TaskFacts {
                duration_s: work.typical_s().map(rounded),
                size: measure.and_then(|measure| work.typical(measure)).map(f64::round),
                ..TaskFacts::default()
            },
            share: share
                .filter(|_| !matches!(work.coverage, Coverage::Partial | Coverage::Quartiles))
                .map(rounded),
            bars: bars(work, |partition| partition.size(measure?)),
            observations: Vec::new(),
        }
    }
}

/// The attempt whose figures a partition has.
pub(super) fn task_of<'a>(
    run: &Run<'a>,
    stage: StageIndex,
    partition: &PartitionWork,
) -> Option<&'a Task> {
    run.stage(stage).tasks.get(partition.task? as usize)
}

pub(super) fn bars(work: &StageWork, value: impl Fn(&PartitionWork) -> Option<f64>) -> Vec<f64> {
    if work.coverage < Coverage::Partial || work.partitions.len() < 2 {
        return Vec::new();
    }
    let (count, step) = (work.partitions.len(), work.partitions.len().div_ceil(MOST_BARS));
    let groups = (0..count).step_by(step).map(|first| first..count.min(first + step));
    let tallest =
        |group: Range<usize>| largest(group.filter_map(|at| value(&work.partitions.at(at))));
    groups.filter_map(tallest).map(rounded).collect()
}
