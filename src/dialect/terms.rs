//! The words that an engine's users know.

use crate::page::Translated;

/// What reports and messages call things on one engine.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    pub engine: Translated,
    pub task: Translated,
    pub stage: Translated,
    /// What stands before a task's number where the engine gives it a name, as in `seg3`.
    pub task_prefix: Option<&'static str>,
    /// The unit of a job's cost.
    pub cost_unit: Translated,
    /// Tasks reserve cores, so the cost counts cores and not processes.
    pub reserves_cores: bool,
    /// What to say where an export sums a stage up, and which export would list its tasks.
    pub summary_note: Translated,
    /// Which inputs a smaller split size does not divide.
    pub split_note: Option<Translated>,
    /// How to get more tasks where the export does not show what sets their number.
    pub more_tasks_note: Translated,
    /// What multiplies rows, other than a join of shuffled inputs.
    pub expanders: Translated,
    /// Its plan is an export of its own, which `--plan` takes.
    pub has_separate_plan: bool,
    /// What to do about an export that cannot be read.
    pub export_help: Translated,
    /// How to export a profile.
    pub export_page: Translated,
}
