use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{KeySurvey, Operator, Shuffle, Task};

/// A position in [`Query::stages`](super::Query::stages).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StageIndex(pub usize);

/// A stage's dependence on an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    /// The earlier stage.
    pub from: StageIndex,
    /// Whether the later one waits for it to end.
    pub flow: Flow,
}

/// How rows pass from one stage to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// The stage starts once its upstream has ended.
    Barrier,
    /// Both run at once and rows stream between them.
    Pipeline,
}

/// What decides how a stage's rows are divided between its tasks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The export does not say.
    #[default]
    Unknown,
    /// Splits of files or tables.
    Splits,
    /// A shuffle, also where the stage scans something beside it.
    Shuffle,
    /// A table's distribution over segments.
    Segments,
}

/// What chooses the number of a stage's tasks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SizedBy {
    /// The engine's SQL settings, as far as the export shows.
    #[default]
    Settings,
    /// A call that merges partitions, such as `coalesce(n)`.
    Coalesce,
    /// An argument of the program's call that reads or shuffles the rows.
    Program,
    /// The options of a connector or table format.
    Connector,
}

/// What is known of one measure over a stage's tasks when they are not listed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Spread {
    /// The smallest task's figure.
    pub min: Option<f64>,
    /// The largest task's figure.
    pub max: Option<f64>,
    /// The sum over all tasks.
    pub total: Option<f64>,
    /// The partition that has `max`.
    pub max_at: Option<u32>,
    /// The lower quartile, the median and the upper quartile.
    pub quartiles: Option<[f64; 3]>,
}

/// A stage's figures as the export sums them up. Listed tasks take precedence.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    /// How long the tasks took.
    pub duration_s: Spread,
    /// The rows that they read.
    pub rows: Spread,
    /// The bytes that they read.
    pub bytes: Spread,
    /// The rows that they put out.
    pub output_rows: Spread,
    /// `rows.total` is an upper bound, so the largest task's share is a lower one.
    pub total_is_bound: bool,
    /// How many tasks had any rows.
    pub tasks_with_rows: Option<u32>,
    /// Imbalance as a skew view states it, without the sizes behind it.
    pub max_over_mean: Option<f64>,
    /// The coefficient of variation, as a skew view states it.
    pub variation: Option<f64>,
}

/// Memory and spills of a stage as a whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    /// The memory that a task used on average.
    pub mean_bytes: Option<u64>,
    /// The most memory that a task used.
    pub max_bytes: Option<u64>,
    /// The partition that used `max_bytes`, where that stands out.
    pub max_at: Option<u32>,
    /// What the hungriest task needed to avoid spilling.
    pub wanted_bytes: Option<u64>,
    /// Some task went to disk.
    pub spilled: bool,
    /// How many tasks went to disk.
    pub spilling_tasks: Option<u32>,
}

/// What parts of a stage's work took, in seconds summed over its tasks.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TimeSplit {
    /// Sorting. `None` if the stage has no sort that the export times.
    pub sort_s: Option<f32>,
    /// Filling an aggregate's hash table, with whatever makes its rows.
    pub aggregate_s: Option<f32>,
    /// Reading tables.
    pub scan_s: Option<f32>,
    /// Writing a shuffle's files.
    pub shuffle_write_s: Option<f32>,
    /// Reading a join's other side into a hash table.
    pub hash_build_s: Option<f32>,
}

/// Tasks that run the same operators over different partitions.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stage {
    /// The engine's own id.
    pub id: String,
    /// The stages that feed it.
    pub upstream: Vec<Edge>,
    /// What divides its rows between its tasks.
    pub source: Source,
    /// How many partitions the stage has, listed or not.
    pub width: Option<u32>,
    /// What chose that number.
    pub sized_by: SizedBy,
    /// Every attempt, in any order. Empty where the export only sums them up.
    pub tasks: Vec<Task>,
    /// Its figures as the export sums them up.
    pub summary: Summary,
    /// When its work ended, for a stage whose tasks are not listed.
    pub end_s: Option<f64>,
    /// Its operators, from the inputs to the output.
    pub operators: Vec<Operator>,
    /// The shuffles that it reads.
    pub shuffles: Vec<Shuffle>,
    /// The tables that it scans.
    pub tables: Vec<String>,
    /// Those of them that the plan shows to be partitioned.
    pub partitioned_tables: Vec<String>,
    /// The keys that were measured, where the stage is a stored table.
    pub key_survey: Option<Box<KeySurvey>>,
    /// The partitions of `tables` that a plan names, such as `shop.orders/ds=20250115`.
    pub partitions: Vec<String>,
    /// The partition to which an all-NULL key is hashed, unless renumbering has erased that.
    pub null_partition: Option<u32>,
    /// Its tasks are merged or split partitions of this many hashed ones.
    pub repacked_from: Option<u32>,
    /// The cores that each task reserved.
    pub cores_per_task: Option<f64>,
    /// The memory that each task reserved.
    pub gb_per_task: Option<f64>,
    /// The memory that its tasks used, and their spills.
    pub memory: Memory,
    /// What its tasks spent their time on.
    pub time_split: TimeSplit,
}

impl Stage {
    /// A stage with these tasks and nothing else known.
    pub fn with_tasks(id: impl Into<String>, source: Source, tasks: Vec<Task>) -> Self {
        Self { id: id.into(), source, tasks, ..Self::default() }
    }
}
