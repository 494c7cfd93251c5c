//! How a run ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Caveat, Profile, Stage, TaskStatus};

/// What had become of a job when it was exported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    /// It ended, and no statement failed.
    Succeeded,
    /// It failed or was cancelled, or one of its statements did.
    Failed,
    /// The export has no end: the job was still running, or was killed without a trace.
    Running,
    /// The export does not say.
    #[default]
    Unknown,
}

/// The last failure that an export tells of.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// The engine's message. A report has its first line, with quoted values masked.
    pub reason: Option<String>,
    /// Later statements ran, as they do in a notebook.
    pub went_on: bool,
}

impl JobStatus {
    /// Whether the job is known not to have done all its work.
    pub fn fell_short(self) -> bool {
        matches!(self, Self::Failed | Self::Running)
    }
}

impl Profile {
    /// The status that the export states, or else the one that its tasks show. Tasks cannot show
    /// success, because the export may leave out a later stage.
    pub fn job_status(&self) -> JobStatus {
        self.status.unwrap_or_else(|| {
            let mut stages = self.queries.iter().flat_map(|query| &query.stages);
            match () {
                () if self.caveats.contains(&Caveat::Unfinished) => JobStatus::Running,
                () if stages.any(Stage::gave_up) => JobStatus::Failed,
                () => JobStatus::Unknown,
            }
        })
    }
}

impl Stage {
    /// Whether no attempt at some partition succeeded. A partial list may just lack the one that did.
    pub(crate) fn gave_up(&self) -> bool {
        if self.tasks.iter().all(|task| task.outcome == TaskStatus::Succeeded) {
            return false;
        }
        let mut succeeded = rustc_hash::FxHashMap::<u32, bool>::default();
        for task in &self.tasks {
            *succeeded.entry(task.partition).or_default() |= task.outcome == TaskStatus::Succeeded;
        }
        succeeded.len() >= self.width.unwrap_or(0) as usize && succeeded.values().any(|done| !done)
    }
}
