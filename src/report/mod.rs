//! Everything that any output needs, already free of secrets. Its JSON form is the schema.

mod analysis;
mod applied;
mod bottleneck;
mod budget;
mod build;
mod clean;
mod clues;
pub mod compare;
mod digest;
mod failure;
mod figures;
mod finding;
mod fix;
pub mod fleet;
mod gate;
mod hot_values;
mod omitted;
mod position;
pub(crate) mod probe;
mod repeats;
mod saved;
pub(crate) mod scrub;
mod selection;
mod sql_text;
mod stage;
mod stage_ref;
mod verify;
mod views;
mod warning;

pub use bottleneck::{Advice, Bottleneck, BottleneckKind, Load};
pub use budget::{Accepted, Budget, Settings, SettingsError};
pub use clean::clean;
pub use clues::{Clues, LinkError};
pub use compare::{Comparison, Unmeasured};
pub use digest::Digest;
pub use finding::{Candidate, Excerpt, Finding, OperatorRef, Place, Risk, ViewLine};
pub use fix::{Fix, FixRequest, Unsafe};
pub use gate::{Baseline, Breach, CheckError, Checked, Doubt, Gate, Limit, Status, Worsening};
pub use hot_values::MASKED_VALUE;
pub use omitted::{Omitted, UnlistedStages};
pub use position::Position;
pub use repeats::{OtherStage, Repeats};
pub use saved::SavedError;
pub use selection::{Selection, WriteError};
pub use stage::{OperatorSummary, ShuffleSummary, StageReport, TailReport, TaskSample};
pub use stage_ref::{StageError, StageRef};
pub use verify::{Caution, Edition, Verification, VerifyError, VerifyRequest};
pub use views::SqlFile;
pub use warning::Warning;

pub use crate::diagnose::{Ambiguity, Elsewhere};
pub use crate::edit::{ChangedRows, Grade, Refusal, SaltChoice, SaltedFiles};
pub use crate::estimate::{Range, Saving};
pub use crate::remedy::{
    CandidateKey, Condition, FixedSql, KeyAdvice, KeyFlaw, NotSplit, Remedy, RemedyId,
};
pub use crate::sql::SqlLimit;
pub use crate::stats::{Coverage, Distribution, Measure};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::profile::{Engine, ExportKind, Failure, JobStatus, Origin};

/// Raised when a field is removed or changes its meaning.
pub const SCHEMA_VERSION: u32 = 1;

/// What `unskew analyze --format json` prints. Times are seconds; unknown values are null.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The version of this JSON format.
    pub schema_version: u32,
    /// The run as a whole.
    pub job: Job,
    /// The inputs.
    pub files: Files,
    /// Best first, by what a fix would save.
    pub findings: Vec<Finding>,
    /// Long stages that are even, and so not findings. Longest first.
    #[serde(default)]
    pub bottlenecks: Vec<Bottleneck>,
    /// Unmeasured shuffles that nothing would protect if their key were skewed.
    pub risks: Vec<Risk>,
    /// Shuffles that a skewed key cannot hurt, because senders aggregate first.
    pub protected: Vec<Risk>,
    /// What limits the report.
    pub warnings: Vec<Warning>,
    /// The statements of the run. Of more than 1,000, those with findings and the longest.
    pub queries: Vec<QueryReport>,
    /// The stages of those queries, query by query.
    pub stages: Vec<StageReport>,
    /// What the lists leave out.
    #[serde(default)]
    pub omitted: Omitted,
    /// The stages that they leave out.
    #[serde(skip)]
    pub unlisted: UnlistedStages,
}

/// A run as a whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    /// The engine that ran it.
    pub engine: Engine,
    /// The engine's version.
    pub version: Option<String>,
    /// The kind of export.
    pub layout: ExportKind,
    /// What people call the job.
    pub name: Option<String>,
    /// The engine's id of this one run.
    pub run_id: Option<String>,
    /// What had become of it when it was exported.
    #[serde(default)]
    pub status: JobStatus,
    /// The last failure of a statement, where the export tells of one.
    #[serde(default)]
    pub failure: Option<Failure>,
    /// Seconds since the Unix epoch.
    pub started_at: Option<f64>,
    /// How long any query was running; at least the projected time of one that never ended.
    pub wall_s: Option<f64>,
    /// Task time multiplied by reserved cores; on Greenplum, minutes of segment processes.
    pub core_min: Option<f64>,
    /// The cores that it held, multiplied by its time. Given only where that is what it pays for.
    #[serde(default)]
    pub held_core_min: Option<f64>,
    /// The export does not say how many cores a task reserved, so one is assumed.
    pub cores_assumed: bool,
    /// Task time multiplied by memory, in gigabyte-minutes.
    pub gb_min: Option<f64>,
}

impl Job {
    /// The core-minutes on its bill.
    pub fn billed_core_min(&self) -> Option<f64> {
        self.held_core_min.or(self.core_min)
    }
}

/// The inputs, as they were named.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Files {
    /// The export.
    pub profile: Option<String>,
    /// The `--sql` file.
    pub sql: Option<String>,
    /// The further `--sql` files and folders, which supply views.
    #[serde(default)]
    pub views: Vec<String>,
    /// The `--plan` file.
    pub plan: Option<String>,
    /// The `--keys` file.
    pub keys: Option<String>,
    /// The value of each `--link`.
    pub links: Vec<String>,
    /// The `--schema` files.
    #[serde(default)]
    pub schema: Vec<String>,
    /// The columns of `--salt-by`.
    #[serde(default)]
    pub salt_by: Vec<String>,
    /// The `--encoding` that the files were read with.
    #[serde(default)]
    pub encoding: Option<String>,
    /// The inputs can no longer be read under these names, so no command that needs them is suggested.
    #[serde(skip)]
    pub are_gone: bool,
    /// The export's name lacks the link's secret, so suggested commands leave a place for the link.
    #[serde(skip)]
    pub needs_link: bool,
}

impl Files {
    /// The names of all inputs.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let single = [&self.profile, &self.sql, &self.plan, &self.keys].into_iter().flatten();
        single.chain(&self.views).chain(&self.schema).map(String::as_str)
    }

    /// How a diff names the script.
    fn diff_path(&self) -> &str {
        self.sql.as_deref().unwrap_or("query.sql")
    }
}

/// One statement of the run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QueryReport {
    /// Unique within the export.
    pub id: String,
    /// A short description, where the export has one.
    pub name: Option<String>,
    /// Where it is in the program that ran it.
    #[serde(default)]
    pub origin: Origin,
    /// The start of its SQL, up to the first string, comment or value.
    #[serde(default)]
    pub first_words: Option<String>,
    /// A table that its longest scan reads.
    #[serde(default)]
    pub main_table: Option<String>,
    /// The time from start to end.
    pub wall_s: Option<f64>,
    /// The time that a replay with no change gives, as a check on the estimates.
    pub replayed_s: Option<f64>,
    /// Task time multiplied by reserved cores, in minutes.
    pub core_min: Option<f64>,
    /// Task time multiplied by memory, in gigabyte-minutes.
    pub gb_min: Option<f64>,
    /// How many tasks could run at once, where that is limited.
    pub slots: Option<u32>,
    /// The cores that it paid for, busy or not. Null where only tasks are paid for.
    #[serde(default)]
    pub held_cores: Option<f64>,
    /// Its masked SQL from the export of a single job, for recognising a remedy. It is not saved.
    #[serde(skip)]
    pub(crate) sql: Option<String>,
    /// The export holds its SQL.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_sql: bool,
}

impl Report {
    /// The query with this id.
    pub fn query(&self, id: &str) -> Option<&QueryReport> {
        self.queries.iter().find(|query| query.id == id)
    }

    /// The stage of a finding or a risk.
    pub fn stage_of(&self, place: &Place) -> Option<&StageReport> {
        self.stages.iter().find(|stage| stage.query == place.query && stage.id == place.stage)
    }

    /// The findings that are data skew, best first.
    pub fn skew(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.cause.is_skew())
    }

    /// Whether the whole run was measured and nothing was found.
    pub fn is_healthy(&self) -> bool {
        self.is_measured() && self.findings.is_empty() && self.is_complete()
    }

    /// Whether the job ran to its end and the export shows all of it.
    pub fn is_complete(&self) -> bool {
        !self.job.status.fell_short() && !self.warnings.iter().any(Warning::hides_evidence)
    }

    /// Whether any stage has times or sizes. A plain plan has neither.
    pub fn is_measured(&self) -> bool {
        !self.findings.is_empty() || self.stages.iter().any(StageReport::is_measured)
    }
}
