use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Figure;

/// A position in [`Profile::hosts`](super::Profile::hosts).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct HostIndex(pub u32);

/// How an attempt ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    /// It finished its partition.
    #[default]
    Succeeded,
    /// It stopped with an error, or its output was lost.
    Failed,
    /// Stopped from outside, as when its backup copy ended first.
    Killed,
    /// Started and never ended. Its duration runs to the last moment in the export.
    Running,
}

/// One attempt at one partition: a worker, a task, or a slice's process on a segment.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Task {
    /// The number of its partition, which is the same for every attempt at the same data.
    pub partition: u32,
    /// Which attempt at that partition it is. Later ones have higher numbers.
    pub attempt: u16,
    /// How it ended.
    pub outcome: TaskStatus,
    /// A speculative copy of another attempt.
    pub backup: bool,
    /// Ran away from the host that has its input.
    pub remote: bool,
    /// Where it ran.
    pub host: Option<HostIndex>,
    /// When it started. In a pipeline, the time that it waited for senders is added.
    pub start_s: Figure<f64>,
    /// How long it took. In a pipeline, the time that it waited for senders is left out.
    pub duration_s: Figure<f64>,
    /// The rows that it read, over all inputs.
    pub rows: Figure<u64>,
    /// The bytes that it read, over all inputs.
    pub bytes: Figure<u64>,
    /// The rows that it put out.
    pub output_rows: Figure<u64>,
    /// The bytes that it spilled to disk.
    pub spill_bytes: Figure<u64>,
    /// Time spent collecting garbage.
    pub gc_s: Figure<f32>,
    /// Time spent waiting for shuffled data to arrive.
    pub fetch_wait_s: Figure<f32>,
    /// Time to get going, such as loading code, before any row was read.
    pub startup_s: Figure<f32>,
}

impl Task {
    /// When it ended.
    pub fn end_s(&self) -> Option<f64> {
        Some(self.start_s.get()? + self.duration_s.get()?)
    }
}
