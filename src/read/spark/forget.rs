//! Letting go of the events of finished queries, so that memory follows what runs at once.

use rustc_hash::FxHashSet;

use super::Millis;
use super::application::Application;
use crate::read::id_set::IdSet;

/// A sweep looks at all that is held, so it waits for this many jobs and executions to end.
const ENDS_PER_SWEEP: usize = 256;

/// Or for this many more tasks, which take about 3 MB.
const TASKS_PER_SWEEP: usize = 30_000;

/// A later job can run the plan of an execution that has ended, as `Dataset.rdd` does.
const SPARE_EXECUTIONS: usize = 128;

/// The report names the last real failure. Jobs that were cancelled on purpose can follow it.
const SPARE_FAILURES: usize = 64;

/// What is remembered of the queries that have been handed on.
#[derive(Default)]
pub struct Finished {
    pub stages: IdSet,
    pub ends_since_sweep: usize,
    tasks_after_sweep: usize,
}

/// Tells of each error, latest first, whether it is one of the last few failures.
fn late_failures() -> impl FnMut(&Option<String>) -> bool {
    let mut failures = 0;
    move |error| {
        let failed = error.as_ref().is_some_and(|error| !error.is_empty());
        failures += usize::from(failed);
        failed && failures <= SPARE_FAILURES
    }
}

impl Application {
    pub fn is_due_for_sweep(&self) -> bool {
        let Finished { ends_since_sweep, tasks_after_sweep, .. } = self.finished;
        let held = self.stages.len() + self.jobs.len() + self.executions.len();
        // Queries that never end must not make every sweep longer than the events between two.
        ends_since_sweep >= ENDS_PER_SWEEP.max(held / 8)
            || ends_since_sweep > 0 && self.task_ends >= tasks_after_sweep + TASKS_PER_SWEEP
    }

    /// Drops the jobs and executions that no stage needs any more, and the executors' history
    /// from before `open_since`.
    pub fn forget(&mut self, open_since: Millis) {
        let root = |id: u64| self.executions.get(&id).and_then(|it| it.root).unwrap_or(id);
        let is_open =
            |id: u64| self.executions.get(&root(id)).is_some_and(|it| it.started && !it.ended);
        let staged_jobs: FxHashSet<_> =
            self.stages.values().filter_map(|stage| stage.job).collect();
        let mut needed: FxHashSet<_> =
            self.stages.values().filter_map(|it| self.execution_of(it)).collect();
        let roots: FxHashSet<_> = needed.iter().map(|&id| root(id)).collect();
        let is_in_use = |id: u64| is_open(id) || roots.contains(&root(id));

        let mut is_late_failure = late_failures();
        let mut spent_jobs = Vec::new();
        for (id, job) in self.jobs.iter().rev() {
            let is_needed = is_late_failure(&job.error)
                || !job.ended
                || staged_jobs.contains(id)
                || job.execution.is_some_and(is_in_use);
            match is_needed {
                true => needed.extend(job.execution),
                false => spent_jobs.push(*id),
            }
        }
        let mut is_late_failure = late_failures();
        let spent_executions: Vec<u64> = (self.executions.iter().rev())
            .filter(|(id, execution)| {
                !(is_late_failure(&execution.error) || needed.contains(id) || is_in_use(**id))
            })
            .map(|(&id, _)| id)
            .skip(SPARE_EXECUTIONS)
            .collect();

        spent_jobs.iter().for_each(|id| drop(self.jobs.remove(id)));
        spent_executions.iter().for_each(|id| drop(self.executions.remove(id)));
        if !spent_executions.is_empty() {
            let plans = || self.executions.values().flat_map(|execution| &execution.plans);
            self.plan_bytes = plans().map(|plan| plan.bytes()).sum();
            self.local_twins = plans().flat_map(|plan| plan.byte_twins()).collect();
        }
        self.executors.forget_before(open_since);
        self.task_ends = self.stages.values().map(|stage| stage.tasks.len()).sum();
        (self.finished.ends_since_sweep, self.finished.tasks_after_sweep) = (0, self.task_ends);
    }
}
