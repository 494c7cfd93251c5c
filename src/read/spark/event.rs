//! The events that matter, with the fields that matter, under the names of Spark's `JsonProtocol`.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::attempt::Attempt;
use super::lenient::{self, Count};
use super::lineage::Lineage;
use super::metric::StageTotals;
use super::plan::{CreatedTable, Plan};
use super::settings::Properties;
use crate::read::limits::Limit;

pub enum Event {
    LogStart(LogStart),
    ApplicationStart(ApplicationStart),
    ApplicationEnd(ApplicationEnd),
    Environment(Environment),
    ExecutorAdded(Executor),
    ExecutorRemoved(Executor),
    JobStart(JobStart),
    JobEnd(JobEnd),
    StageSubmitted(Box<StageEvent>),
    StageCompleted(Box<StageEvent>),
    /// The start or the end of a task.
    Task(Attempt),
    ExecutionStart(Execution),
    ExecutionUpdate(Execution),
    ExecutionEnd(Execution),
}

impl Event {
    /// The limit that its plan is past.
    pub fn breach(&self) -> Option<Limit> {
        match self {
            Self::ExecutionStart(event) | Self::ExecutionUpdate(event) => {
                event.plan.as_ref()?.breach
            }
            _ => None,
        }
    }
}

/// Spark's first event, or the one with which Databricks begins each part.
#[derive(Deserialize)]
pub struct LogStart {
    #[serde(rename = "Spark Version")]
    pub version: Option<String>,
    #[serde(rename = "Rollover Number", default)]
    pub part: Count,
}

#[derive(Deserialize)]
pub struct ApplicationStart {
    #[serde(rename = "App Name")]
    pub name: Option<String>,
    #[serde(rename = "App ID")]
    pub id: Option<String>,
    #[serde(rename = "Timestamp", default)]
    pub at: Count,
}

#[derive(Deserialize)]
pub struct ApplicationEnd {
    #[serde(rename = "ExitCode", default)]
    pub exit_code: Count,
    #[serde(rename = "Timestamp", default)]
    pub at: Count,
}

#[derive(Deserialize)]
pub struct Environment {
    #[serde(rename = "Spark Properties")]
    pub properties: Properties,
}

#[derive(Deserialize)]
pub struct Executor {
    #[serde(rename = "Timestamp", default)]
    pub at: Count,
    #[serde(rename = "Executor ID")]
    pub id: String,
    #[serde(rename = "Executor Info", default)]
    pub info: ExecutorInfo,
}

#[derive(Default, Deserialize)]
pub struct ExecutorInfo {
    #[serde(rename = "Total Cores", default)]
    pub cores: Count,
}

#[derive(Deserialize)]
pub struct JobStart {
    #[serde(rename = "Job ID", deserialize_with = "lenient::id")]
    pub id: u64,
    #[serde(rename = "Submission Time", default)]
    pub at: Count,
    #[serde(rename = "Stage IDs", default, deserialize_with = "lenient::ids")]
    pub stages: Vec<u32>,
    #[serde(rename = "Properties")]
    pub properties: Option<Properties>,
}

#[derive(Deserialize)]
pub struct JobEnd {
    #[serde(rename = "Job ID", deserialize_with = "lenient::id")]
    pub id: u64,
    #[serde(rename = "Completion Time", default)]
    pub at: Count,
    #[serde(rename = "Job Result")]
    pub result: Option<JobResult>,
}

#[derive(Deserialize)]
pub struct JobResult {
    #[serde(rename = "Result")]
    name: Option<String>,
    #[serde(rename = "Exception")]
    exception: Option<Exception>,
}

#[derive(Deserialize)]
struct Exception {
    #[serde(rename = "Message")]
    message: Option<String>,
}

impl JobResult {
    /// The message of a job that failed, which may be empty.
    pub fn error(self) -> Option<String> {
        let message = self.exception.and_then(|exception| exception.message);
        (self.name? == "JobFailed").then(|| message.unwrap_or_default())
    }
}

#[derive(Deserialize)]
pub struct StageEvent {
    #[serde(rename = "Stage Info")]
    pub info: StageInfo,
    #[serde(rename = "Properties")]
    pub properties: Option<Properties>,
}

#[derive(Deserialize)]
pub struct StageInfo {
    #[serde(rename = "Stage ID", deserialize_with = "lenient::id")]
    pub id: u32,
    #[serde(rename = "Stage Attempt ID", default, deserialize_with = "lenient::id")]
    pub attempt: u32,
    #[serde(rename = "Stage Name")]
    pub name: Option<String>,
    #[serde(rename = "Number of Tasks", default)]
    pub tasks: Count,
    #[serde(rename = "RDD Info", default)]
    pub lineage: Lineage,
    #[serde(rename = "Parent IDs", default, deserialize_with = "lenient::ids")]
    pub parents: Vec<u32>,
    #[serde(rename = "Submission Time", default)]
    pub submitted: Count,
    #[serde(rename = "Completion Time", default)]
    pub completed: Count,
    #[serde(rename = "Failure Reason")]
    pub failure: Option<IgnoredAny>,
    #[serde(rename = "Accumulables", default)]
    pub totals: StageTotals,
}

/// The start of a SQL execution, a new plan for it, or its end.
#[derive(Deserialize)]
pub struct Execution {
    #[serde(rename = "executionId", deserialize_with = "lenient::id")]
    pub id: u64,
    #[serde(rename = "rootExecutionId", default)]
    pub root: Count,
    pub description: Option<String>,
    #[serde(rename = "time", default)]
    pub at: Count,
    #[serde(rename = "sparkPlanInfo")]
    pub plan: Option<Plan>,
    /// Empty after a success. Older versions leave it out.
    #[serde(rename = "errorMessage")]
    pub error: Option<String>,
    #[serde(rename = "physicalPlanDescription")]
    pub created: Option<CreatedTable>,
    #[serde(rename = "modifiedConfigs")]
    pub properties: Option<Properties>,
}
