//! The model that every reader fills: [`Profile`] → [`Query`] → [`Stage`] → [`Task`].
//!
//! It holds facts, not verdicts. What an export does not say is `None`, never 0. Times are
//! seconds; points in time count from any origin that the whole query shares.

mod caveat;
mod dbt;
mod distribution;
mod engine;
mod figure;
pub(crate) mod graph;
mod keys;
mod operator;
mod origin;
mod plan;
mod size;
mod stage;
mod status;
mod summed_up;
mod table;
mod task;
mod version;

pub use caveat::Caveat;
pub use distribution::{KeySurvey, MeasuredKey};
pub use engine::{Engine, ExportKind};
pub use figure::Figure;
pub use keys::{AmbiguousBlank, KeyCount, KeyCounts};
pub(crate) use operator::RANK_FUNCTIONS;
pub use operator::{
    Api, Call, JoinKind, Operator, OperatorKind, Partitioning, Shuffle, Side, SplitObstacle,
};
pub use origin::Origin;
pub(crate) use size::size_in_bytes;
pub use stage::{
    Edge, Flow, Memory, SizedBy, Source, Spread, Stage, StageIndex, Summary, TimeSplit,
};
pub use status::{Failure, JobStatus};
pub use summed_up::SummedUp;
pub use table::TableColumns;
pub(crate) use table::{bare_table_name, same_table};
pub use task::{HostIndex, Task, TaskStatus};
pub use version::Version;

use std::collections::BTreeMap;

/// One export: a job, an application or a file of plans.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Profile {
    /// The system that ran it.
    pub engine: Engine,
    /// The engine's version as it states it, or the bare major version where only the layout tells.
    pub version: Option<String>,
    /// The kind of export.
    pub layout: ExportKind,
    /// What people call the job: the application's name, or the table that it writes.
    pub name: Option<String>,
    /// The engine's id of this one run.
    pub run_id: Option<String>,
    /// How the run ended, where the reader can tell. Otherwise [`Profile::job_status`] infers it.
    pub status: Option<JobStatus>,
    /// The last failure of a statement.
    pub failure: Option<Failure>,
    /// When the run began, in seconds since the Unix epoch.
    pub started_at: Option<f64>,
    /// How long any query was running. Only needed where queries overlap; otherwise it is their sum.
    pub wall_s: Option<f64>,
    /// The export logs whatever a session ran, which can be thousands of statements that nobody
    /// chose to look at.
    pub is_session_log: bool,
    /// Its statements. Of a long log that was read with a sieve, only those that the sieve kept.
    pub queries: Vec<Query>,
    /// What the sieve made of the others.
    pub summed_up: SummedUp,
    /// The names of the hosts that tasks ran on.
    pub hosts: Vec<String>,
    /// What limits the export.
    pub caveats: Vec<Caveat>,
}

/// One statement. Stage ids are unique within it, and a finding is weighed against it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    /// The engine's id of the statement, or else its position in the export.
    pub id: String,
    /// A short description, where the export has one that is not the SQL.
    pub name: Option<String>,
    /// Where it is in the program that ran it.
    pub origin: Origin,
    /// The tables that it wrote, where the export lists them all.
    pub outputs: Vec<String>,
    /// Its text, where the export has it.
    pub sql: Option<String>,
    /// Where the query began on its tasks' clock.
    pub start_s: Option<f64>,
    /// How long it took. `None` while it runs, and where the export has no times.
    pub wall_s: Option<f64>,
    /// The engine's own account of the cost. Without it, the tasks are summed.
    pub core_min: Option<f64>,
    /// The engine's own account of the memory held, in GB-minutes.
    pub gb_min: Option<f64>,
    /// How many of its tasks could run at once.
    pub capacity: Capacity,
    /// The engine gives slots back while they are idle, as under Spark's dynamic allocation.
    pub releases_idle_cores: bool,
    /// What divides a table's rows between the tasks that scan it, also in a stage that reads a
    /// shuffle too: [`Source::Segments`] where each task reads its own share of stored rows.
    pub scan_source: Source,
    /// The columns of the scanned tables, where the plan gives their types.
    pub columns: Vec<TableColumns>,
    /// Settings that a remedy could switch on, under the engine's own names. Never credentials.
    pub settings: BTreeMap<String, String>,
    /// The rules by which the engine splits skewed joins at run time, if it can.
    pub adaptive: Option<AdaptiveSkewJoin>,
    /// Its stages, in any order. Edges must not form a cycle.
    pub stages: Vec<Stage>,
}

/// How many tasks could run at once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Capacity {
    /// Workers come from a large pool and cost nothing once they end.
    #[default]
    OnDemand,
    /// The query's stages share this many slots, which stay reserved while idle.
    Slots(u32),
    /// Every stage runs at once, with one process on each of this many segments.
    Segments(u32),
}

/// The settings in force for run-time splitting of skewed joins, defaults filled in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AdaptiveSkewJoin {
    /// The engine may change the plan while the query runs.
    pub adaptive_enabled: bool,
    /// It may then split a join's skewed partitions.
    pub skew_join_enabled: bool,
    /// Split even where that adds a shuffle. `None` if this version has no such setting.
    pub forced: Option<bool>,
    /// A partition is split when it exceeds both `factor` times the median and `threshold_bytes`.
    pub factor: f64,
    /// The size up to which no partition is split.
    pub threshold_bytes: u64,
    /// The size that split partitions aim at.
    pub advisory_bytes: u64,
}

impl Profile {
    /// The name of the host that a task ran on.
    pub fn host(&self, task: &Task) -> Option<&str> {
        let HostIndex(index) = task.host?;
        self.hosts.get(index as usize).map(String::as_str)
    }
}

impl Query {
    /// The stage at a position, which must be one of this query's.
    pub fn stage(&self, index: StageIndex) -> &Stage {
        &self.stages[index.0]
    }

    /// Where the stage with this id is.
    pub fn position(&self, stage_id: &str) -> Option<StageIndex> {
        self.stages.iter().position(|stage| stage.id == stage_id).map(StageIndex)
    }
}
